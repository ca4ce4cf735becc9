"""Decides, before any work, whether an output may be written."""

from __future__ import annotations

import contextlib
import hashlib
import os
from collections.abc import Iterable

from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._files.inputs import find_inputs
from dynfeat._files.kinds import Kind
from dynfeat._files.output import is_ordinary, whole_file
from dynfeat._files.source import printable


def digest(path: StrPath) -> str | None:
    """A pipe cannot be read twice, and so has none."""
    if not os.path.isfile(path):
        return None
    found = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            found.update(block)
    return found.hexdigest()


def _identity(path: StrPath, standard: int) -> tuple[int, int] | None:
    """The same through every link."""
    try:
        found = os.stat(standard if path == "-" else path)
    except (OSError, ValueError):
        return None
    return found.st_dev, found.st_ino


def is_same(input: StrPath, output: StrPath) -> bool:
    """Whether a folder's reader must leave the input out."""
    return (identity := _identity(input, 0)) is not None and identity == _identity(output, 1)


def _note_beside(path: str) -> str:
    folder, name = os.path.split(os.path.realpath(path))
    return os.path.join(folder, f".{name[:200]}.dynfeat")


class Guard:
    """It is given the files and folders that a command reads; anything else is passed over."""

    def __init__(self, *reads: object) -> None:
        paths = [os.fspath(x) for x in _flattened(reads) if isinstance(x, str | os.PathLike)]
        self._folders = [path for path in paths if os.path.isdir(path)]
        self._named = {_identity(path, 0) for path in paths}

    def check(self, path: StrPath | None, kind: Kind) -> None:
        """None is standard output."""
        path = "-" if path is None else os.fspath(path)
        name, identity = "<stdout>" if path == "-" else printable(path), _identity(path, 1)
        if identity is None:
            folder = os.path.dirname(os.path.realpath(path))
            if path != "-" and not os.access(folder, os.W_OK):
                cause = "is not writable" if os.path.isdir(folder) else "does not exist"
                raise Error(f"{name}: its folder {cause}")
            return
        if path != "-" and os.path.isdir(path):
            raise Error(f"{name}: is a folder")
        if not os.path.isfile(1 if path == "-" else path):
            return
        if identity in self._named:
            is_own_format = kind.may_be_input and path != "-" and bool(kind.fits(path))
            remedy = ", or pass annotate's --in-place" * is_own_format
            raise Error(f"{name}: it is read too, and would be lost; name another output{remedy}")
        # What the shell has opened is emptied already, or is added to.
        if not is_ordinary(path) or os.path.getsize(path) == 0:
            return
        if not kind.fits(path):
            raise Error(
                f"{name}: it exists and is not {kind.name}, so it would be lost; {kind.remedy}"
            )
        if kind.needs_note and not _is_noted(path):
            raise Error(
                f"{name}: it exists and is not this command's earlier output, so it would be "
                f"lost; {kind.remedy}"
            )
        if kind.may_be_input and self._is_in_a_folder(identity) and not _is_noted(path):
            raise Error(
                f"{name}: it is in a folder that is read, and is not this command's earlier "
                "output, so it would be lost; name another output"
            )

    def note(self, path: StrPath | None, kind: Kind) -> None:
        """After writing. In a folder that is read, nothing else tells an output from an input."""
        if path is None or not is_ordinary(path):
            return
        if kind.needs_note or self._is_in_a_folder(_identity(path, 1)):
            with whole_file(_note_beside(os.fspath(path))) as file:
                file.write(f"{digest(path)}\n".encode())

    def _is_in_a_folder(self, identity: tuple[int, int] | None) -> bool:
        files = find_inputs(self._folders) if self._folders else []
        return any(_identity(file.path, 0) == identity for file in files)


def _is_noted(path: str) -> bool:
    with contextlib.suppress(OSError), open(_note_beside(path), "rb") as file:
        return file.read(100) == f"{digest(path)}\n".encode()
    return False


def _flattened(reads: Iterable[object]) -> Iterable[object]:
    for item in reads:
        if isinstance(item, dict):
            yield from item.values()
        else:
            yield from item if isinstance(item, list | tuple) else [item]
