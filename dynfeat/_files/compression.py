"""A file's or a pipe's bytes, unpacked if they are compressed."""

from __future__ import annotations

import io
import re
from collections.abc import Callable, Generator, Iterator
from typing import IO, Any

from dynfeat._base.errors import Error

BLOCK_BYTES = 1 << 18
SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

_SIGNATURE_BYTES = 10
# Text may start with "BZh" too. pzstd starts with a frame that zstd skips.
_SIGNATURE = re.compile(
    rb"(?P<gz>\x1f\x8b)|(?P<bz2>BZh[1-9](?:1AY&SY|\x17rE8P\x90))|(?P<xz>\xfd7zXZ\0)"
    rb"|(?P<zst>\x28\xb5\x2f\xfd|[P-_]\*M\x18)"
)


def unpacked(path: str, name: str, on_read: Callable[[int], None]) -> Generator[bytes, None, None]:
    """`on_read` is told each number of stored bytes."""
    format = None
    try:
        with io.FileIO(0 if path == "-" else path, closefd=path != "-") as raw:
            stored = io.BufferedReader(_Counted(raw, on_read))
            found = _SIGNATURE.match(stored.peek())
            format = found.lastgroup if found else None
            if format in ("bz2", "xz"):
                yield from _streams(stored, format)
            elif format:
                from xopen import xopen

                with xopen(stored, "rb", threads=0, format=format) as file:
                    yield from iter(lambda: file.read(BLOCK_BYTES), b"")
            else:  # read1 returns what has arrived, so a slow pipe is answered as it goes
                yield from iter(lambda: stored.read1(BLOCK_BYTES), b"")
    except Exception as error:  # each decompressor has its own
        cause = getattr(error, "strerror", None) or error
        damaged = "the compressed file is damaged or cut short: " * bool(format)
        raise Error(f"{name}: {damaged}{cause}") from None


def _streams(stored: IO[bytes], format: str) -> Iterator[bytes]:
    """Python's own readers take padding, or a later stream that is damaged, for the file's end."""
    import bz2
    import lzma

    data = b""
    while data or (data := stored.read(BLOCK_BYTES)):
        if not (data := data.lstrip(b"\0")):
            continue
        stream = bz2.BZ2Decompressor() if format == "bz2" else lzma.LZMADecompressor()
        while not stream.eof:
            if stream.needs_input and not (data := data or stored.read(BLOCK_BYTES)):
                raise EOFError("it ends inside a stream")
            if block := stream.decompress(data, BLOCK_BYTES):
                yield block
            data = b""
        data = stream.unused_data


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], on_read: Callable[[int], None]) -> None:
        self._file, self._on_read, self._is_first = file, on_read, True

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._file.read(len(buffer))
        # A pipe may bring a signature in pieces. None holds a line feed, as a short line does.
        while self._is_first and 0 < len(data) < _SIGNATURE_BYTES and b"\n" not in data:
            if not (more := self._file.read(_SIGNATURE_BYTES - len(data))):
                break
            data += more
        buffer[: len(data)], self._is_first = data, False
        self._on_read(len(data))
        return len(data)
