"""Reads back the JSON Lines that dynfeat writes: a sentence a line, or records with their words."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._documents.columns import TEXT_COLUMNS

Record = Mapping[str, Any]

_LONGEST_GAP = 1000  # between sentences; a longer one is where lines have been filtered out
_BREAK = re.compile(r"[\t\n\r]")


def has_words(record: object) -> bool:
    words = record.get("words") if isinstance(record, dict) else None
    return isinstance(words, list) and all(isinstance(x, dict) and "form" in x for x in words[:1])


def is_sentence(record: Record) -> bool:
    """A record's words say which of its sentences they are in."""
    is_placed = isinstance(record.get("start"), int) and record["start"] >= 0
    return is_placed and any("sentence" not in word for word in record["words"][:1])


def document_of(records: Sequence[Record], field: str = "text", start: int = 0) -> _core.Document:
    """Of one record; or of some sentences, with spaces for the text between them and `start`."""
    try:
        return _document_of(records, field, start)
    except (KeyError, TypeError, AttributeError, UnicodeError):
        raise Error(f"its words, or its field {field!r}, are not as dynfeat writes them") from None


def _document_of(records: Sequence[Record], field: str, start: int) -> _core.Document:
    texts, size = list[str](), 0
    sentences: list[list[tuple[str, int, int, int]]] = []
    for record in records:
        shift = 0
        if is_sentence(record):
            gap = min(max(record["start"] - start, 0), _LONGEST_GAP)
            texts.append(" " * gap)
            size += gap
            shift, start = size - record["start"], record["start"] + len(record[field])
        texts.append(record[field])
        size += len(record[field])
        for _, words in groupby(record["words"], lambda word: word.get("sentence")):
            sentences.append(
                [(x["form"], x["start"] + shift, x["end"] + shift, _head(x)) for x in words]
            )
    doc = _core.read_words("".join(texts), sentences)
    for name in TEXT_COLUMNS:
        column = [word.get(name) for record in records for word in record["words"]]
        if _BREAK.search("".join(filter(None, column))):
            raise Error(f"a word's {name} has a tab or a line break in it")
        if name != "form":
            doc.set_labels("parse" if name == "deprel" else name, column)
    return doc


def _head(word: Record) -> int:
    head: int | None = word.get("head")
    return -1 if head is None else head


def name_document(doc: _core.Document, id: object) -> None:
    if len(doc) and id not in (None, ""):
        doc.start_document(0, str(id).encode(errors="backslashreplace"))
