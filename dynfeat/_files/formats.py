"""Decides an input's format."""

from __future__ import annotations

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Sequence

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._files.signatures import PARQUET
from dynfeat._files.source import Source, plain_suffix

RECORDS = ("jsonl", "parquet", "csv", "tsv")
MARKUPS = ("html", "markdown", "subtitles")
# The formats that each flag means something for. It implies the first.
_TAKEN_BY = {
    "--field": RECORDS,
    "--id-field": RECORDS,
    "--token-column": ("bio", "vrt"),
    "--label-column": ("bio",),
}
_BY_SUFFIX = {
    **dict.fromkeys((".conllu", ".conllx", ".conllup", ".cupt"), "conllu"),
    **dict.fromkeys((".bio", ".iob", ".iob2"), "bio"),
    **dict.fromkeys((".vrt", ".vert"), "vrt"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".srt", ".vtt"), "subtitles"),
    ".parquet": "parquet",
    ".csv": "csv",
}
_BY_START = {
    "html": re.compile(rb"(?i)\s*(<\?xml[^>]*>\s*)?<(!doctype html|html[\s>])"),
    "subtitles": re.compile(rb"WEBVTT\s|\s*\d+\s*\n\d+:\d\d:\d\d[,.]\d+ --> "),
}
# By the extension, or by the start. Their markup would be taken for words.
_UNREAD = {
    ".xml": (
        rb"\s*<\?xml\s",
        "XML; pass --input html for the text in it, or vrt for a token a line",
    ),
    ".json": (rb'\s*(\[\s*)?\{\s*"[^"\n]*"\s*:', "JSON, not JSON Lines; write one object a line"),
}
_WORD_ID = re.compile(rb"\d+([-.]\d+)?")

Row = list[bytes]


def format_by_name(path: str) -> str | None:
    return _BY_SUFFIX.get(plain_suffix(path))


def check_flags(flags: Collection[str], paths: Sequence[str], named: str | None = None) -> None:
    """Refuses a flag that none of the inputs could obey."""
    formats = {named or format_by_name(path) for path in paths}
    for flag in flags:
        if formats and formats.isdisjoint([None, *_TAKEN_BY[flag]]):
            raise Error(
                f"{flag} is for {' or '.join(_TAKEN_BY[flag])} input, and "
                + (f"--input is {named}" if named else f"{paths[0]} is {format_by_name(paths[0])}")
            )


def choose_format(
    source: Source, named: str | None = None, flags: Sequence[str] = (), otherwise: str = "text"
) -> str:
    """`--input`, or the extension, or what a flag implies, or content that is beyond doubt."""
    if format := named or format_by_name(source.path):
        return format
    implied = _TAKEN_BY[flags[0]][0] if flags else None
    if source.path == "-" and os.isatty(0):  # looking ahead would leave the typist waiting
        return implied or otherwise
    if source.start.startswith(PARQUET):
        return "parquet"
    suffix, sample = plain_suffix(source.path), source.sample()
    if implied == "jsonl" and not sample.lstrip().startswith((b"{", b"[")) and sample.strip():
        return "tsv" if suffix == ".tsv" or b"\t" in sample.lstrip().partition(b"\n")[0] else "csv"
    format = implied or _by_content(sample)
    if format == "bio" and not implied and otherwise == "text" and _has_texts(sample):
        return "tsv"
    if format:
        return format
    for kind, (start, cause) in _UNREAD.items():
        if (suffix == kind and sample.strip()) or re.match(start, sample):
            raise Error(f"{source.name}: this is {cause}. To read it anyway, pass --input text")
    # Column files are named so too.
    if suffix == ".tsv" and otherwise == "text":
        return "tsv"
    return "bio" if suffix == ".conll" else otherwise


def _has_texts(sample: bytes) -> bool:
    """Whether a header names the column `text`, and that is no column of tagged tokens."""
    header, *rows = (line.split(b"\t") for line in sample.strip(b"\n").split(b"\n")[:200])
    if b"text" not in (names := [name.strip(b' "') for name in header]):
        return False
    at, cells = names.index(b"text"), [cell.strip() for row in rows for cell in row]
    spaced = sum(b" " in row[at].strip() for row in rows if len(row) > at)
    return 2 * spaced > len(rows) or not any(map(_core.is_entity_tag, set(cells) - {b"O"}))


def _by_content(sample: bytes) -> str | None:
    for format, start in _BY_START.items():
        if start.match(sample):
            return format
    lines = list(filter(None, (line.strip() for line in sample.split(b"\n"))))
    if lines and re.match(rb"#\s*global\.columns\s*=", lines[0]):
        return "conllu"
    if 2 * sum(map(_is_json_object, lines[:20])) > len(lines[:20]):
        return "jsonl"
    lines = [line for line in lines if not line.startswith((b"#", b"-DOCSTART-"))][:200]
    tabs = any(b"\t" in line for line in lines)
    rows = [line.split(b"\t" if b"\t" in line else None) for line in lines]
    if rows and _is_conllu(rows, tabs):
        return "conllu"
    return "bio" if len(rows) > 1 and _has_entity_column(rows, tabs) else None


def _is_json_object(line: bytes) -> bool:
    try:
        return line.startswith(b"{") and b'"' in line and isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return False


def _is_conllu(rows: Sequence[Row], tabs: bool) -> bool:
    # With tabs, a row with a column or two too few is broken CoNLL-U, and deserves its error.
    widths, heads = (range(8, 12), slice(5, 7)) if tabs else ([10], slice(6, 7))
    shaped = [
        row
        for row in rows
        if len(row) in widths
        and _WORD_ID.fullmatch(row[0])
        and any(field == b"_" or field.isdigit() for field in row[heads])
    ]
    marked = sum(b"_" in row[2:] or row[6:8] == [b"0", b"root"] for row in shaped)
    starts = tabs or re.match(rb"[01]\b", rows[0][0])
    return bool(starts and marked) and 2 * len(shaped) >= len(rows)


def _has_entity_column(rows: Sequence[Row], tabs: bool) -> bool:
    """Prose has "E-mail" and "I-95", so the tags must also look like a whole tagging."""
    ((width, _),) = Counter(map(len, rows)).most_common(1)
    for column in zip(*(row for row in rows if len(row) == width > 1), strict=True):
        cells = [x.strip().upper() if x.islower() else x.strip() for x in column]
        tags = list(filter(_core.is_entity_tag, cells))
        names = [tag for tag in tags if tag != b"O"]
        if len(tags) + tabs < 0.8 * len(rows) or len(tags) < 2:  # a header row may come first
            continue
        if names and len(names) < len(tags):
            return True
        if (tabs or width == 2 or len(rows) >= 10) and b"O" in column and not names:
            return True
        if (tabs or width == 2) and all(re.fullmatch(rb".-[A-Z_]+", x.strip()) for x in column):
            return True
    return False
