"""The route that searches texts."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._documents.found import each_piece
from dynfeat._search.counts import Counts, check_scores
from dynfeat._search.query import Query
from dynfeat._server import records
from dynfeat._server.models import Models

_FIELDS = ("request", "text", "texts", "model", "by", "limit", "speed", "newline")
_USUAL_LIMIT, _MOST_LIMIT, _MOST_KEYS = 1000, 10_000, 10
_MOST_STEPS, _MOST_BYTES = 200_000_000, 64 << 20


def search(models: Models, given: Mapping[str, Any]) -> Iterator[bytes]:
    """The answer is made whole before it is sent, since any sentence may meet a limit."""
    for key in given:
        check_choice("field", key[:80], _FIELDS)
    if "request" not in given or len(given.keys() & {"text", "texts"}) != 1:
        raise Error("give 'request', and either 'text' or a list of them as 'texts'")
    keys, limit = given.get("by") or [], given.get("limit", _USUAL_LIMIT)
    if not isinstance(keys, list) or len(keys) > _MOST_KEYS:
        raise Error(f"'by' must be a list of at most {_MOST_KEYS} keys")
    if type(limit) is not int or not 1 <= limit <= _MOST_LIMIT:
        raise Error(f"'limit' must be a whole number from 1 to {_MOST_LIMIT}")
    for text in (given["request"], *keys):
        records.utf8(text, "the request or a key")
    check_scores(keys, False, False)
    query, name = Query(given["request"]).with_keys(keys), models.name_for(given.get("model"))
    nlp = models.tuned(name, **records.options_in(given))
    if lacking := [task for task in query.tasks()[1:] if task not in nlp.tasks]:
        raise Error(f"the request reads {', '.join(lacking)}, which the model {name} lacks")
    docs = nlp.engine().annotate_texts([text.decode() for text in records.texts_in(given)], 0)
    for number, doc in enumerate(docs if "texts" in given else ()):
        if len(doc):
            doc.start_document(0, b"%d" % number)
    stream = _core.DocumentStream(docs, offsets=[0] * len(docs))
    pieces = _within_limit(_core.Findings(query, stream, "counts" if keys else "jsonl"))
    field, (items, has_more) = (
        ("counts", _counts(pieces, keys, limit)) if keys else ("matches", _matches(pieces, limit))
    )
    start = json.dumps({"model": name, "more": has_more, field: []}).encode()
    yield start.removesuffix(b"]}") + b",".join(items) + b"]}"


def _within_limit(findings: _core.Findings) -> Iterator[_core.Findings]:
    findings.advance()
    steps = 0
    for piece in each_piece(findings):
        if (steps := steps + piece.steps) > _MOST_STEPS:
            raise Error(f"the search takes more than the limit of {_MOST_STEPS:,} steps")
        yield piece


def _matches(pieces: Iterator[_core.Findings], limit: int) -> tuple[list[bytes], bool]:
    lines, size = list[bytes](), 0
    for piece in pieces:
        lines += (text := piece.text()).splitlines()
        if len(lines) > limit or (size := size + len(text)) > _MOST_BYTES:
            return lines[:limit], True
    return lines, False


def _counts(
    pieces: Iterator[_core.Findings], keys: list[str], limit: int
) -> tuple[list[bytes], bool]:
    counts, size = Counts(), 0
    for piece in pieces:
        found = piece.counts(len(keys))
        size += sum(100 + sum(map(len, values)) for values in found if values not in counts)
        if size > _MOST_BYTES:
            raise Error("the keys have too many different values; search less text")
        counts.update(found)
    return list(counts.json_rows(keys, "count", limit)), len(counts) > limit
