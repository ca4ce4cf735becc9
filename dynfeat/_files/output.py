"""Files that are written whole or not at all."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Iterator
from typing import IO

from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath

# Shown the finished file, just before that takes the output's name.
OnWhole = Callable[[str], None]

_LEVELS = {"gz": 3, "bz2": 9, "xz": 1, "zst": 3}


def _descriptor(path: StrPath) -> int | None:
    """Of a path such as /dev/stdout, which leads to a file that the shell has opened."""
    ours = {os.path.realpath(folder) for folder in ("/dev/fd", "/proc/self/fd")}
    for _ in range(40):  # the system's own limit on links
        folder, name = os.path.split(os.path.abspath(path))
        if name.isdigit() and os.path.realpath(folder) in ours:
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


def is_ordinary(path: StrPath) -> bool:
    """Whether it is, or will be, a file of its own, beside which others may be kept."""
    is_file = os.path.isfile(path) or not os.path.exists(path)
    return path != "-" and is_file and _descriptor(path) is None


def is_standard_output(file: IO[bytes]) -> bool:
    return file is getattr(sys.stdout, "buffer", None)


@contextlib.contextmanager
def whole_file(path: StrPath, on_whole: OnWhole = lambda _: None) -> Iterator[IO[bytes]]:
    """Writes beside the path, then renames. Until then the old file is intact."""
    try:
        if (descriptor := _descriptor(path)) is not None:  # where the shell put it, as with >>
            with open(descriptor, "wb", closefd=False) as file:
                yield file
        elif os.path.exists(path) and not os.path.isfile(path):  # a device or a pipe
            with open(path, "wb") as file:
                yield file
        else:
            with _replacing(os.path.realpath(path), on_whole) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise Error(f"{os.fspath(path)}: {error.strerror or error}") from None


@contextlib.contextmanager
def _replacing(target: str, on_whole: OnWhole) -> Iterator[IO[bytes]]:
    folder, name = os.path.split(target)
    temporary = os.path.join(folder, f".{name[:50]}.{os.urandom(6).hex()}.part")
    try:
        with open(temporary, "xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        on_whole(temporary)
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


@contextlib.contextmanager
def open_output(path: StrPath | None, on_whole: OnWhole = lambda _: None) -> Iterator[IO[bytes]]:
    """Standard output for None or "-"; else a whole file, compressed as its name says."""
    if path is None or path == "-":
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    format = os.path.splitext(path)[1][1:].lower()
    with whole_file(path, on_whole) as file:
        if format not in _LEVELS:
            yield file
            return
        from xopen import xopen

        with xopen(file, "wb", _LEVELS[format], threads=0, format=format) as packed:
            yield packed
