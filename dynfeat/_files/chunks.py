"""Cuts a stream into chunks that can be read and annotated independently."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._files.compression import BLOCK_BYTES
from dynfeat._files.source import MAX_LINE_BYTES, Source, not_utf8

_MAX_SENTENCE_BYTES = 4 << 20  # of CoNLL-U or columns; annotating takes a hundred times that
_LONG_WAIT = 1 << 20
# The last blank line, unless it follows a document break, which belongs with what comes next.
_LAST_BLANK_LINE = re.compile(
    rb"(?s:.*)\n(?!-DOCSTART-|#)[^\n]*\n(?:[ \t\f\v]|\xc2\xa0|\xe3\x80\x80)*\n"
)
_COLUMN_NAMES = re.compile(rb"\s*(?:#.*\n)*?#\s*global\.columns\s*=(.*)")


class Chunk(NamedTuple):
    data: bytes
    first_line: int
    is_first: bool
    continues: bool  # its last token touches the next chunk's first


class Reading(NamedTuple):
    """How to read the inputs of one job. Columns count from 1."""

    encoding: str | None = None
    skip_errors: bool = False
    token_column: int | None = None
    label_column: int | None = None

    @property
    def flags(self) -> list[str]:
        """Those that imply a format."""
        given = {"--token-column": self.token_column, "--label-column": self.label_column}
        return [flag for flag, column in given.items() if column is not None]


class ChunkReader:
    """Turns one source into documents. `read` may run on any thread."""

    def __init__(
        self,
        source: Source,
        format: str,
        reading: Reading,
        gold: bool = False,
        keep_tags: bool = False,
        by_line: bool = False,
    ) -> None:
        self.source = source
        self.format = format
        self._skip = reading.skip_errors
        self._gold = gold
        self._breaks = 1 if by_line or format != "text" else 2  # that end a passage
        self._column_names = b""  # of CoNLL-U Plus
        self.layout = None
        if format == "bio":
            token, label = (
                None if column is None else max(column - 1, 0)
                for column in (reading.token_column, reading.label_column)
            )
            sample = source.sample()
            try:
                self.layout = _core.ColumnLayout(sample, token, label)
            except Error as error:
                raise Error(f"{source.name}:1: {error}") from None
            # Plain labels might be of any tag set, so they pass for UPOS only on request.
            if self.layout.task != "ner" and not (gold or keep_tags):
                self.layout.label = None

    def chunks(self) -> Iterator[Chunk]:
        held, line, is_first, searched, waited = bytearray(), 1, True, 0, 0
        by_sentence = self.format in ("conllu", "bio")
        limit = _MAX_SENTENCE_BYTES if by_sentence else MAX_LINE_BYTES
        for block in self.source.blocks() if by_sentence else self.source.exact_blocks():
            held += block
            # Megabytes of white space would be searched again for each block, in quadratic time.
            if not by_sentence and max(_LONG_WAIT, len(held) // 2) < waited and len(held) <= limit:
                continue
            while size := self._complete(held, searched):
                data = bytes(held[:size])
                del held[:size]
                if is_first and self.format == "conllu" and (named := _COLUMN_NAMES.match(data)):
                    self._column_names = named[1].strip()
                continues = _core.blank_length(held[:4]) == 0
                yield Chunk(data, line, is_first, continues)
                line, is_first, searched = line + _core.count_line_ends(data), False, 0
            searched, waited = max(0, len(held) - 4096), len(held)
            if len(held) > limit:
                cause = "a blank line must follow each" if by_sentence else "it is all white space"
                raise Error(
                    f"{self.source.name}:{line}: no sentence ends within the limit of "
                    f"{limit >> 20} MiB; {cause}"
                )
        if held:
            yield Chunk(bytes(held), line, is_first, False)

    def _complete(self, held: bytearray, searched: int) -> int:
        if self.format in ("conllu", "bio"):
            found = _LAST_BLANK_LINE.match(held, searched)
            return found.end() if found else 0
        # After a blank line, a page break may yet follow. But a pipe's writer may be waiting.
        waits = self.source.is_file and held[-1:].isspace()
        return _core.complete_passages(held.rstrip() if waits else held, self._breaks, BLOCK_BYTES)

    def valid_text(self, chunk: Chunk) -> tuple[bytes, int]:
        """The chunk's text, and the number of lines left out of it."""
        at = _core.find_invalid_utf8(chunk.data)
        if at < 0:
            return chunk.data, 0
        if not self._skip:
            raise not_utf8(
                self.source.name, chunk.first_line + _core.count_line_ends(chunk.data[:at])
            )
        lines = re.split(rb"([\r\n])", chunk.data)
        kept = [line if _core.find_invalid_utf8(line) < 0 else _blanked(line) for line in lines]
        return b"".join(kept), sum(a != b for a, b in zip(lines, kept, strict=True))

    def read(self, chunk: Chunk, doc: _core.Document, enhanced: bool = False) -> int:
        """For CoNLL-U and columns. Returns the number of sentences skipped."""
        options = _core.ReadOptions(
            self.source.name, chunk.first_line, self._skip, self._gold, self._column_names, enhanced
        )
        try:
            if self.layout is not None:
                return _core.read_columns(chunk.data, doc, self.layout, options)
            return _core.read_conllu(chunk.data, doc, options)
        except Error:
            self.valid_text(chunk)  # for the error that names --encoding
            raise


def _blanked(line: bytes) -> bytes:
    """A space for each character, so that later offsets stay right."""
    return b" " * len(line.decode(errors="surrogateescape"))
