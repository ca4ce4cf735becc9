"""Every input as blocks of UTF-8 with LF line ends."""

from __future__ import annotations

import codecs
import contextlib
import copy
import io
import itertools
import os
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import IO, Any

from dynfeat._errors import Error
from dynfeat._io.signatures import refuse_unless_text
from dynfeat._names import StrPath

BLOCK_BYTES = 1 << 18
MAX_LINE_BYTES = 1 << 28
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}


def plain_suffix(path: StrPath) -> str:
    """The extension that says what is inside: ".conllu" for "a.conllu.gz"."""
    stem, suffix = os.path.splitext(os.fspath(path).lower())
    return os.path.splitext(stem)[1] if suffix in COMPRESSED_SUFFIXES else suffix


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
        self._raw = _decompressed(self.path, self.name, on_read)
        self._ahead: list[bytes] = []

    @cached_property
    def start(self) -> bytes:
        """The first block, before it is decoded."""
        return next(self._raw, b"")

    def sample(self, size: int = 1 << 16) -> bytes:
        """The first whole lines, the same however the input arrives. Consumes nothing."""
        while sum(map(len, self._ahead)) <= size and (block := next(self._text, None)):
            self._ahead.append(block)
        start = b"".join(self._ahead)
        return start if len(start) <= size else start[: start.rfind(b"\n", 0, size) + 1 or size]

    def giving(self, blocks: Iterator[bytes]) -> Source:
        """The same input, with other text in place of its own."""
        other = copy.copy(self)
        other._ahead, other._text = [], filter(None, blocks)
        return other

    def binary(self) -> Iterator[bytes]:
        return itertools.chain([self.start], self._raw)

    def blocks(self) -> Iterator[bytes]:
        while self._ahead:
            yield self._ahead.pop(0)
        yield from self._text

    def line_blocks(self) -> Iterator[tuple[int, list[bytes]]]:
        """Some lines at a time, without their ends, and the number of the first."""
        number, held = 1, bytearray()
        for block in self.blocks():
            ended, newline, rest = block.rpartition(b"\n")
            if newline:
                lines = b"".join([held, ended]).split(b"\n")
                held.clear()
                yield number, lines
                number += block.count(b"\n")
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

    @cached_property
    def _text(self) -> Iterator[bytes]:
        marked = (name for mark, name in _MARKS.items() if self.start.startswith(mark))
        encoding = next(marked, self.encoding)
        refuse_unless_text(self.name, self.start, encoding)
        return filter(None, _transcoded(self.binary(), encoding, self.name))


def _transcoded(blocks: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """With TextIOWrapper's decoder, since its `read` would wait on a slow pipe."""
    codec = ("utf-8-sig", "surrogateescape") if encoding == "utf-8" else (encoding, "strict")
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(codec[0])(codec[1]), True)
    line, last = 1, "\n"
    try:
        for block in itertools.chain(blocks, [b""]):
            text = last + decoder.decode(block, final=not block)
            # Files joined by `cat` have byte order marks at the start of any line.
            text, last = text.replace("\n\ufeff", "\n")[1:], text[-1]
            line += text.count("\n") if encoding != "utf-8" else 0
            yield text.encode(errors=codec[1])
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError):
            line += bytes(error.object[: error.start]).count(b"\n")
        raise Error(f"{name}:{line}: the line is not {encoding}; check --encoding") from None


def _decompressed(path: str, name: str, on_read: Callable[[int], None]) -> Iterator[bytes]:
    from xopen import xopen

    with contextlib.ExitStack() as stack:
        stored = file = None
        try:
            raw = stack.enter_context(io.FileIO(0 if path == "-" else path, closefd=path != "-"))
            stored = io.BufferedReader(_Counted(raw, on_read))
            # Only by its name is a file known that pzstd wrote.
            file = xopen(stored, "rb", threads=0, format="zst" if path.endswith(".zst") else None)
            # read1 returns what has arrived, so a slow pipe is answered as it goes.
            while block := (stored.read1 if file is stored else file.read)(BLOCK_BYTES):
                yield block
        except Exception as error:  # each decompressor has its own
            if file is not None and file is not stored:
                error = OSError(f"the compressed file is damaged or cut short: {error}")
            raise Error(f"{name}: {getattr(error, 'strerror', None) or error}") from None


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file, self._on_read = file, on_read
        self._least = 6  # at first, enough to tell how it is compressed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        while 0 < len(data) < self._least and (more := self._file.read(self._least - len(data))):
            data += more
        buffer[: len(data)], self._least = data, 0
        self._on_read(len(data))
        return len(data)
