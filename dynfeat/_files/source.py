"""Every input as blocks of UTF-8."""

from __future__ import annotations

import codecs
import copy
import itertools
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._files import compression
from dynfeat._files.signatures import refuse_unless_text

MAX_LINE_BYTES = 1 << 28

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
# What the next block may go on with: a CR LF, or a byte order mark that starts a line.
_UNFINISHED = re.compile(rb"(\r|\xef\xbb?)?\Z")


def plain_suffix(path: StrPath) -> str:
    """The extension that says what is inside: ".conllu" for "a.conllu.gz"."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in compression.SUFFIXES else suffix


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="backslashreplace").decode()


def not_utf8(name: str, line: int) -> Error:
    return Error(
        f"{name}:{line}: the line is not UTF-8; name the file's encoding with --encoding, "
        "such as --encoding cp1252"
    )


class Source:
    """A file, or standard input for "-". Invalid UTF-8 passes through, for its reader to place."""

    def __init__(
        self,
        path: StrPath,
        encoding: str | None = None,
        on_read: Callable[[int], None] = lambda _: None,
    ) -> None:
        self.path = os.fspath(path)
        self.name = "<stdin>" if self.path == "-" else printable(self.path)
        self.is_file = self.path != "-" and os.path.isfile(path)  # and so can be read again
        try:
            self.encoding = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
            b"a\0\0\0".decode(self.encoding, "ignore")
        except (LookupError, UnicodeError):
            raise Error(f"unknown encoding {encoding!r}") from None
        self._raw = compression.unpacked(self.path, self.name, on_read)
        self._ahead: list[bytes] = []

    @cached_property
    def start(self) -> bytes:
        """The first block, before it is decoded."""
        return next(self._raw, b"")

    def sample(self) -> bytes:
        return _with_line_feeds(self.exact_sample())

    def exact_sample(self, size: int = 1 << 16) -> bytes:
        """The first whole lines, the same however the input arrives. Consumes nothing."""
        while sum(map(len, self._ahead)) <= size and (block := next(self._text, None)):
            self._ahead.append(block)
        start = b"".join(self._ahead)
        if len(start) > size:
            start = start[: max(start.rfind(end, 0, size) for end in b"\r\n") + 1 or size]
        return start

    def giving(self, blocks: Iterator[bytes]) -> Source:
        """The same input, with other text in place of its own."""
        other = copy.copy(self)
        other._ahead, other._text = [], filter(None, blocks)
        return other

    def close(self) -> None:
        """Windows cannot replace a file that is open."""
        self._raw.close()

    def binary(self) -> Iterator[bytes]:
        return itertools.chain([self.start], self._raw)

    def exact_blocks(self) -> Iterator[bytes]:
        """With the line ends as they are, so that offsets count in the file itself."""
        while self._ahead:
            yield self._ahead.pop(0)
        yield from self._text

    def blocks(self) -> Iterator[bytes]:
        """With LF line ends."""
        last, held = b"", b""
        for block in self.exact_blocks():
            data = held + block
            held = next(_UNFINISHED.finditer(data[-2:]))[0]
            data = _with_line_feeds(last + data[: len(data) - len(held)])
            if len(data) > len(last):
                yield data[len(last) :]
                last = data[-1:]
        if held:
            yield _with_line_feeds(held)

    def line_blocks(self, end: bytes | None = None) -> Iterator[tuple[int, list[bytes]]]:
        """Some lines at a time, without their ends, and the number of the first.

        With `end`, nothing else ends a line.
        """
        number, held = 1, bytearray()
        for block in self.exact_blocks() if end else self.blocks():
            ended, newline, rest = block.rpartition(end or b"\n")
            if newline:
                lines = b"".join([held, ended]).split(newline)
                held.clear()
                number += len(lines)
                yield number - len(lines), lines
            held += rest
            if len(held) > MAX_LINE_BYTES:
                raise Error(f"{self.name}:{number}: the line is over {MAX_LINE_BYTES >> 20} MiB")
        if held:
            yield number, [bytes(held)]

    def lines(self, skip: Callable[[], None] | None = None) -> Iterator[tuple[int, str]]:
        """Numbered. If `skip` is given, it is called in place of a line that is not UTF-8."""
        for first, lines in self.line_blocks():
            for number, line in enumerate(lines, first):
                try:
                    yield number, line.decode()
                except UnicodeDecodeError:
                    if skip is None:
                        raise not_utf8(self.name, number) from None
                    skip()

    @property
    def marked_encoding(self) -> str | None:
        return next((name for mark, name in _MARKS.items() if self.start.startswith(mark)), None)

    @cached_property
    def _text(self) -> Iterator[bytes]:
        encoding = self.marked_encoding or self.encoding
        refuse_unless_text(self.name, self.start, encoding)
        if encoding != "utf-8":
            return filter(None, _transcoded(self.binary(), encoding, self.name))
        return filter(None, itertools.chain([self.start.removeprefix(codecs.BOM_UTF8)], self._raw))


def _with_line_feeds(data: bytes) -> bytes:
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    # Files joined by `cat` have byte order marks at the start of any line.
    return data.replace(b"\n" + codecs.BOM_UTF8, b"\n") if b"\xef" in data else data


def _transcoded(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    line = 1
    try:
        for text in codecs.iterdecode(blocks, encoding):
            yield (data := text.encode())
            line += _core.count_line_ends(data)
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += bytes(error.object[: error.start]).count(b"\n")
        raise Error(f"{name}:{line}: the line is not {encoding}; check --encoding") from None
