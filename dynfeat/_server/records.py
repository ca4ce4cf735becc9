"""The JSON route: each text's words, entities and noun chunks, as in a record of JSON Lines."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import task_list
from dynfeat._documents.columns import RECORD_FIELDS
from dynfeat._pipeline import Pipeline
from dynfeat._server import pieces
from dynfeat._server.models import Models

_OPTIONS = ("tasks", "speed", "newline")
_MOST_TEXTS = 10_000
_SENTENCES_A_PIECE = 100


def annotate(models: Models, given: Mapping[str, Any]) -> Iterator[bytes]:
    for key in given:
        check_choice("field", key[:80], ("text", "texts", "tokens", "model", *_OPTIONS))
    if len(given.keys() & {"text", "texts", "tokens"}) != 1:
        raise Error("give either 'text', or a list of them as 'texts', or 'tokens'")
    name = models.name_for(given.get("model"))
    nlp = models.tuned(name, **options_in(given))
    start = b'{"model":' + json.dumps(name).encode()
    if "tokens" in given:
        yield from _record(start, _from_tokens(nlp, given["tokens"]), nlp.tasks, 1)
        return
    encoded = texts_in(given)
    if "text" in given:
        yield from _records(nlp, [start], encoded)
        return
    yield start + b',"results":['
    yield from _records(nlp, [b'{"index":%d' % i for i in range(len(encoded))], encoded)
    yield b"]}"


def texts_in(given: Mapping[str, Any]) -> list[bytes]:
    texts = given["texts"] if "texts" in given else [given["text"]]
    if not isinstance(texts, list) or len(texts) > _MOST_TEXTS:
        raise Error(f"'texts' must be a list of at most {_MOST_TEXTS} strings")
    return [utf8(text, f"text {number}") for number, text in enumerate(texts)]


def _records(nlp: Pipeline, starts: list[bytes], texts: list[bytes]) -> Iterator[bytes]:
    """With commas between them. Short texts share a batch."""
    engine, first = nlp.engine(), 0
    while first < len(texts):
        end, size = first, 0
        while end < len(texts) and (size := size + len(texts[end])) <= pieces.BYTES_A_PIECE:
            end += 1
        comma = b"," * (first > 0)
        if end > first:
            records = [start + b"}" for start in starts[first:end]]
            lines = engine.annotate_records(
                records, texts[first:end], [RECORD_FIELDS] * len(records)
            )
            yield comma + lines[:-1].replace(b"\n", b",")
        else:
            docs = pieces.annotated(engine, texts[first], nlp.options["newline"] == "break")
            yield from _record(comma + starts[first], (doc for doc, _ in docs), nlp.tasks)
        first = max(end, first + 1)


def _record(
    start: bytes, docs: Iterator[_core.Document], tasks: list[str], gap: int = 0
) -> Iterator[bytes]:
    """Of the documents that one text was cut into, with `gap` characters between them."""
    before, comma = [0, 0, 0], b""
    spans: dict[str, list[bytes]] = {"ner": [], "parse": []}
    yield start + b',"words":['
    for doc in docs:
        words, entities, chunks = (x[1:-1] for x in _core.record_lists(doc, before))
        spans["ner"] += [entities] * bool(entities)
        spans["parse"] += [chunks] * bool(chunks)
        yield from (comma, words) if words else ()
        comma = b"," if words else comma
        sizes = len(doc.sentences()), len(doc), len(doc.text()) + gap
        before = [a + b for a, b in zip(before, sizes, strict=True)]
    yield b"]"
    for field, (task, found) in zip(RECORD_FIELDS[1:], spans.items(), strict=True):
        yield b',"%b":%b' % (field.encode(), b"[" if task in tasks else b"null")
        yield from (b"," * (at > 0) + some for at, some in enumerate(found))
        yield b"]" * (task in tasks)
    yield b"}"


def _from_tokens(nlp: Pipeline, sentences: object) -> Iterator[_core.Document]:
    """Offsets count in the tokens' text, which has a sentence a line."""
    if not isinstance(sentences, list) or not all(isinstance(x, list) for x in sentences):
        raise Error("'tokens' must be a list of sentences, each a list of strings")
    longest = nlp.options["max_sentence_length"]
    for number, tokens in enumerate(sentences):
        if len(tokens) > longest:
            raise Error(f"sentence {number} has {len(tokens)} tokens, and the limit is {longest}")
        for token in tokens:
            utf8(token, f"a token of sentence {number}")

    def annotated() -> Iterator[_core.Document]:
        for first in range(0, len(sentences), _SENTENCES_A_PIECE):
            nlp.engine().annotate(
                doc := _core.Document(sentences[first : first + _SENTENCES_A_PIECE])
            )
            yield doc

    return annotated()


def utf8(text: object, place: str) -> bytes:
    if not isinstance(text, str):
        raise Error(f"{place} is {type(text).__name__}, not a string")
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise Error(f"{place} holds a lone surrogate, which is not text") from None


def options_in(given: Mapping[str, Any]) -> dict[str, str]:
    options = {key: given[key] for key in _OPTIONS if given.get(key) is not None}
    if isinstance(tasks := options.get("tasks"), list) and all(isinstance(x, str) for x in tasks):
        options["tasks"] = ",".join(tasks)
    for key, value in options.items():
        if not isinstance(value, str):
            raise Error(f"'{key}' must be a string")
    return options | (
        {"tasks": ",".join(task_list(options["tasks"]))} if "tasks" in options else {}
    )
