"""Files that are written whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Iterator
from typing import IO, Any

from dynfeat._errors import Error, require
from dynfeat._names import StrPath


def check_writable(path: StrPath) -> None:
    """So that a long job fails at its start, and not at its end."""
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path):
        raise Error(f"{os.fspath(path)}: is a folder")
    if not os.path.exists(path) and not os.access(folder, os.W_OK):
        cause = "is not writable" if os.path.isdir(folder) else "does not exist"
        raise Error(f"{os.fspath(path)}: its folder {cause}")


@contextlib.contextmanager
def whole_file(path: StrPath) -> Iterator[IO[bytes]]:
    """Writes beside the path, then renames. Until then the old file is intact."""
    check_writable(path)
    try:
        if os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as file:
                yield file
        else:
            with _replacing(os.path.realpath(path)) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{os.fspath(path)}: {error.strerror or error}") from None


@contextlib.contextmanager
def _replacing(target: str) -> Iterator[IO[bytes]]:
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.part")
    nameless = _open_nameless(folder)
    try:
        with open(temporary, "xb") if nameless is None else open(nameless, "wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
            if nameless is not None:
                _give_name(nameless, temporary)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _open_nameless(folder: str) -> int | None:
    """Linux can write a file before it has a name, so that even a kill leaves no litter."""
    if not hasattr(os, "O_TMPFILE") or not os.path.isdir("/proc/self/fd"):
        return None
    try:
        return os.open(folder, os.O_TMPFILE | os.O_RDWR, 0o666)
    except OSError:
        return None


def _give_name(descriptor: int, path: str) -> None:
    links = os.open("/proc/self/fd", os.O_RDONLY)
    try:
        os.link(str(descriptor), path, src_dir_fd=links, follow_symlinks=True)
    except OSError:  # the file system has no links
        import shutil

        shutil.copyfile(f"/proc/self/fd/{descriptor}", path)
    finally:
        os.close(links)


@contextlib.contextmanager
def open_output(path: StrPath | None) -> Iterator[IO[bytes]]:
    """Standard output for None or "-"; else a whole file, compressed as its name says."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    with whole_file(path) as file, _compressor(os.path.splitext(path)[1].lower(), file) as packed:
        yield packed


def _compressor(suffix: str, file: IO[bytes]) -> Any:
    if suffix == ".gz":
        import gzip

        # No name and no time, so that equal output is equal bytes.
        return gzip.GzipFile("", "wb", compresslevel=3, fileobj=file, mtime=0)
    if suffix == ".bz2":
        import bz2

        return bz2.open(file, "wb")
    if suffix == ".xz":
        import lzma

        return lzma.open(file, "wb", preset=1)
    if suffix == ".zst":
        return require("zstandard", "zstd").ZstdCompressor().stream_writer(file, closefd=False)
    return contextlib.nullcontext(file)
