"""Opens, decompresses and transcodes: every input becomes blocks of UTF-8 with LF line ends."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import IO, Any

from dynfeat._errors import Error, require
from dynfeat._names import StrPath

BLOCK_BYTES = 1 << 18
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
        on_read: Callable[[int], None] | None = None,
    ) -> None:
        self.path = os.fspath(path)
        self.name = "<stdin>" if self.path == "-" else printable(self.path)
        self._on_read = on_read  # told the size of each block, as it is stored
        try:
            self._encoding = codecs.lookup(encoding or "utf-8").name.removesuffix("-sig")
            b"a\0\0\0".decode(self._encoding, "ignore")
        except (LookupError, UnicodeError):
            raise Error(f"unknown encoding {encoding!r}") from None
        self._blocks = _with_lf(self._decoded())
        self._ahead: list[bytes] = []

    def sample(self, size: int = 1 << 16) -> bytes:
        """The first whole lines, the same however the input arrives. Consumes nothing."""
        while sum(map(len, self._ahead)) <= size and (block := next(self._blocks, None)):
            self._ahead.append(block)
        start = b"".join(self._ahead)
        return start if len(start) <= size else start[: start.rfind(b"\n", 0, size) + 1 or size]

    def seekable(self) -> IO[bytes]:
        """For a format whose index is at its end. A pipe or a compressed file is read whole."""
        if os.path.isfile(self.path) and not self.path.lower().endswith(COMPRESSED_SUFFIXES):
            return open(self.path, "rb")
        return io.BytesIO(b"".join(self._decompressed()))

    def blocks(self) -> Iterator[bytes]:
        while self._ahead:
            yield self._ahead.pop(0)
        yield from self._blocks

    def lines(self, skipped: list[int] | None = None) -> Iterator[tuple[int, str]]:
        """Numbered, without their ends. Those that are not UTF-8 go to `skipped` if it is given."""
        number = 0
        pieces: list[bytes] = []
        for block in _with_last_newline(self.blocks()):
            *ended, rest = block.split(b"\n")
            for line in ended:
                number += 1
                try:
                    text = (b"".join([*pieces, line]) if pieces else line).decode()
                except UnicodeDecodeError:
                    if skipped is None:
                        raise not_utf8(self.name, number) from None
                    skipped.append(number)
                else:
                    yield number, text
                pieces.clear()
            pieces.append(rest)

    def _stored(self) -> Iterator[bytes]:
        try:
            with contextlib.ExitStack() as stack:
                stdin = self.path == "-"
                if stdin and sys.stdin is None:
                    raise OSError("it is closed")
                file: Any = (
                    sys.stdin.buffer if stdin else stack.enter_context(open(self.path, "rb"))
                )
                # read1 returns what has arrived, so a slow pipe is answered as it goes.
                while block := file.read1(BLOCK_BYTES):
                    if self._on_read:
                        self._on_read(len(block))
                    yield block
        except OSError as error:
            raise Error(f"{self.name}: {error.strerror or error}") from None

    def _decompressed(self) -> Iterator[bytes]:
        start, blocks = _peek(self._stored(), 10)
        file: Any = io.BufferedReader(_BlockFile(blocks))
        errors: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error)
        if start.startswith(b"\x1f\x8b"):
            import gzip

            file = gzip.open(file)  # noqa: SIM115
        elif start.startswith(b"BZh") and start[4:10] in (b"1AY&SY", b"\x17rE8P\x90"):
            import bz2

            file = bz2.open(file)  # noqa: SIM115
        elif start.startswith(b"\xfd7zXZ\0"):
            import lzma

            file, errors = lzma.open(file), (*errors, lzma.LZMAError)  # noqa: SIM115
        elif start.startswith(b"\x28\xb5\x2f\xfd") or start[1:4] == b"\x2a\x4d\x18":
            zstandard = require("zstandard", "zstd")
            file, errors = _BlockFile(_unzstd(zstandard, blocks)), (*errors, zstandard.ZstdError)
        else:
            yield from blocks
            return
        try:
            while block := file.read(BLOCK_BYTES):
                yield block
        except errors as error:
            raise Error(
                f"{self.name}: the compressed file is damaged or cut short: {error}"
            ) from None

    def _decoded(self) -> Iterator[bytes]:
        start, blocks = _peek(self._decompressed(), 4)
        encoding = next((e for mark, e in _MARKS.items() if start.startswith(mark)), self._encoding)
        if encoding == "utf-8":
            if start.startswith(b"\x89DYN"):
                raise Error(f"{self.name}: this is a model, not data; pass a model with -m")
            if start.startswith(b"PAR1\x15"):
                raise Error(f"{self.name}:1: this is Parquet, not text; pass --input parquet")
            if start[:4].count(0) >= 2 or start.startswith(
                (b"PK\3\4", b"%PDF-", b"\x89PNG", b"\xff\xd8\xff")
            ):
                raise Error(
                    f"{self.name}:1: this is not UTF-8 text; for UTF-16 without a byte order mark, "
                    "pass --encoding utf-16-le or utf-16-be"
                )
            yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
            yield from blocks
            return
        decoder = codecs.getincrementaldecoder(encoding)()
        line = 1
        try:
            for block in blocks:
                text = decoder.decode(block)
                line += text.count("\n")
                yield text.encode()
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += bytes(error.object[: error.start]).count(b"\n")
            raise Error(
                f"{self.name}:{line}: the line is not {encoding}; check --encoding"
            ) from None


def printable(name: str) -> str:
    """A file's name may hold bytes that are not text."""
    return name.encode(errors="backslashreplace").decode()


def _peek(blocks: Iterator[bytes], size: int) -> tuple[bytes, Iterator[bytes]]:
    start = b""
    while len(start) < size and (block := next(blocks, None)) is not None:
        start += block

    def again() -> Iterator[bytes]:
        if start:
            yield start
        yield from blocks

    return start, again()


def _with_lf(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Also drops empty blocks."""
    after_cr = False
    for block in filter(None, blocks):
        rest = block.removeprefix(b"\n") if after_cr else block
        after_cr = block.endswith(b"\r")
        if rest:
            yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def _with_last_newline(blocks: Iterator[bytes]) -> Iterator[bytes]:
    block = b"\n"
    for block in blocks:
        yield block
    if not block.endswith(b"\n"):
        yield b"\n"


def _unzstd(zstandard: Any, blocks: Iterator[bytes]) -> Iterator[bytes]:
    # The library's stream reader takes a truncated file for a whole one.
    decoder, frame = zstandard.ZstdDecompressor(max_window_size=1 << 31), None
    for block in blocks:
        for start in range(0, len(block), 2048):
            data = block[start : start + 2048]
            while data:
                frame = frame or decoder.decompressobj()
                yield frame.decompress(data)
                data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame is not None:
        raise EOFError("it ends inside a frame")


class _BlockFile(io.RawIOBase):
    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = filter(None, blocks)
        self._rest = memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._blocks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size
