"""Opens files that are annotated already."""

from __future__ import annotations

import json
import os
import re
import warnings
from collections.abc import Iterator

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._documents.doc import Doc
from dynfeat._files import json_words
from dynfeat._files.chunks import Chunk, ChunkReader, Reading
from dynfeat._files.formats import choose_format
from dynfeat._files.inputs import Input, find_inputs
from dynfeat._files.source import Source, printable

_FORMATS = ("conllu", "bio", "jsonl")
# The blank line before a sentence that starts a document.
_DOCUMENT = re.compile(rb"\n[ \t]*\n(?=(?:#.*\n)*?(?:#[ \t]*newdoc\b|-DOCSTART-))")


def read(
    path: StrPath,
    *,
    field: str = "text",
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
) -> Iterator[Doc]:
    """The documents of a file or folder, lazily. A file that marks none is one.

    It takes CoNLL-U, column files, and the JSON Lines that dynfeat writes.
    """
    reading, inputs = (
        Reading(encoding, False, token_column, label_column),
        find_inputs([os.fspath(path)]),
    )
    if not os.path.isdir(path):
        return _read(inputs[0], reading, field)
    # A treebank's folder also has a README, a licence and the like.
    annotated: list[Input] = []
    others: list[Input] = []
    for file in inputs:
        (annotated if _is_annotated(file, reading) else others).append(file)
    if not annotated:
        raise Error(f"{printable(os.fspath(path))}: it has no CoNLL-U, columns or JSON Lines")
    if others:
        warnings.warn(
            f"not annotated, and so left out: {', '.join(x.name for x in others[:5])}"
            + ", ..." * (len(others) > 5),
            stacklevel=2,
        )
    return (doc for file in annotated for doc in _read(file, reading, field))


def _is_annotated(file: Input, reading: Reading) -> bool:
    try:
        return choose_format(Source(file.path, reading.encoding), flags=reading.flags) in _FORMATS
    except Error:  # such as an image, or XML
        return False


def _read(file: Input, reading: Reading, field: str) -> Iterator[Doc]:
    source = Source(file.path, reading.encoding)
    format = choose_format(source, flags=reading.flags, otherwise="bio")
    if format not in _FORMATS:
        raise Error(f"{source.name}: this is {format}; expected CoNLL-U, columns or JSON Lines")
    if format == "jsonl":
        return (_named(core, file) for core in _json_documents(source, field))
    reader = ChunkReader(source, format, reading, keep_tags=True)
    return (_named(core, file) for core in _documents(reader))


def _named(core: _core.Document, file: Input) -> Doc:
    json_words.name_document(core, None if core.id() else file.id)
    return Doc(core)


def _json_documents(source: Source, field: str) -> Iterator[_core.Document]:
    held: list[json_words.Record] = []
    first = start = 0  # the held sentences' first line, and where their text starts

    def take() -> Iterator[_core.Document]:
        try:
            core = json_words.document_of(held, field, start)
        except Error as error:
            raise Error(
                f"{source.name}:{first}: in the document that starts here, {error}"
            ) from None
        json_words.name_document(
            core, held[0].get("document" if json_words.is_sentence(held[0]) else "id")
        )
        held.clear()
        yield core

    for number, line in (x for x in source.lines() if x[1].strip()):
        try:
            record = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise Error(f"{source.name}:{number}: not JSON: {error}") from None
        if isinstance(record, dict) and record.get("words", 0) is None:  # it had no text
            record |= {"words": [], field: ""}
        if not json_words.has_words(record):
            raise Error(
                f"{source.name}:{number}: it has no words as dynfeat writes them; annotate it first"
            )
        last = held[-1] if held else {}
        goes_on = (
            last
            and all(map(json_words.is_sentence, (last, record)))
            and record["start"] >= last["start"]
        )
        if held and not (goes_on and last.get("document") == record.get("document")):
            yield from take()
            start = last["start"] + len(last[field]) if goes_on else 0
        first = first if held else number
        held.append(record)
    yield from take() if held else ()


def _documents(reader: ChunkReader) -> Iterator[_core.Document]:
    held, line = bytearray(), 1

    def take(size: int) -> Iterator[_core.Document]:
        nonlocal line
        core, chunk = _core.Document(), Chunk(bytes(held[:size]), line, line == 1, False)
        del held[:size]
        line += chunk.data.count(b"\n")
        reader.read(chunk, core)
        if len(core):
            yield core

    for chunk in reader.chunks():
        searched = max(len(held) - 64, 0)
        held += chunk.data
        while found := _DOCUMENT.search(held, searched):
            yield from take(found.end())
            searched = 0
    yield from take(len(held))
