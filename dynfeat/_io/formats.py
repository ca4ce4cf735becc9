"""Tells an input's format from its extension or its first lines."""

from __future__ import annotations

import re
from collections import Counter

from dynfeat import _core
from dynfeat._io.source import Source, plain_suffix

_BY_SUFFIX = {
    ".conllu": "conllu",
    ".conllx": "conllu",
    ".bio": "bio",
    ".iob": "bio",
    ".iob2": "bio",
    ".vrt": "vrt",
    ".vert": "vrt",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}
_WORD_ID = re.compile(rb"\d+([-.]\d+)?")


def format_by_name(path: str) -> str | None:
    return _BY_SUFFIX.get(plain_suffix(path))


def sniff(source: Source, labelled: bool = False) -> str:
    """A file that must be `labelled` and is not CoNLL-U can only be columns."""
    if named := format_by_name(source.path):
        return named
    lines = [line.strip() for line in source.sample().split(b"\n")]
    rows = [
        line.split(b"\t" if b"\t" in line else None)
        for line in lines
        if line and not line.startswith((b"#", b"-DOCSTART-"))
    ][:200]
    if rows and sum(map(_is_conllu_row, rows)) * 2 >= len(rows):
        return "conllu"
    if labelled or plain_suffix(source.path) == ".conll" or _are_entity_rows(rows):
        return "bio"
    return "text"


def _is_conllu_row(row: list[bytes]) -> bool:
    # A row with a column or two too few is broken CoNLL-U, and deserves its error.
    return (
        8 <= len(row) <= 11
        and _WORD_ID.fullmatch(row[0]) is not None
        and any(field == b"_" or field.isdigit() for field in row[5:7])
        and (b"_" in row or len(row) == 10)
    )


def _are_entity_rows(rows: list[list[bytes]]) -> bool:
    tagged = Counter(
        (len(row), column)
        for row in rows
        for column, field in enumerate(row[1:], 1)
        if _core.is_entity_tag(field)
    )
    return len(rows) > 1 and max(tagged.values(), default=0) >= 0.8 * len(rows)
