"""Opens files that are annotated already."""

from __future__ import annotations

import re
from collections.abc import Iterator

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._documents.doc import Doc
from dynfeat._files.chunks import Chunk, ChunkReader, Reading
from dynfeat._files.formats import choose_format
from dynfeat._files.source import Source

# The blank line before a sentence that starts a document.
_DOCUMENT = re.compile(rb"\n[ \t]*\n(?=(?:#.*\n)*?(?:#[ \t]*newdoc\b|-DOCSTART-))")


def read(
    path: StrPath,
    *,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
) -> Iterator[Doc]:
    """The documents of a CoNLL-U or column file, lazily. A file that marks none is one."""
    source, reading = Source(path, encoding), Reading(encoding, False, token_column, label_column)
    format = choose_format(source, flags=reading.flags, otherwise="bio")
    if format not in ("conllu", "bio"):
        raise Error(f"{source.name}: this is {format}; expected CoNLL-U or a column file")
    return _documents(ChunkReader(source, format, reading, keep_tags=True))


def _documents(reader: ChunkReader) -> Iterator[Doc]:
    held, line = bytearray(), 1

    def take(size: int) -> Iterator[Doc]:
        nonlocal line
        core, chunk = _core.Document(), Chunk(bytes(held[:size]), line, line == 1, False)
        del held[:size]
        line += chunk.data.count(b"\n")
        reader.read(chunk, core)
        if len(core):
            yield Doc(core)

    for chunk in reader.chunks():
        searched = max(len(held) - 64, 0)
        held += chunk.data
        while found := _DOCUMENT.search(held, searched):
            yield from take(found.end())
            searched = 0
    yield from take(len(held))
