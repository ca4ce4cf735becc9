"""A temporary file where encoded data waits, so that its size costs no memory."""

from __future__ import annotations

import tempfile
import threading
from typing import NamedTuple

from dynfeat._base.errors import Error


class Place(NamedTuple):
    start: int
    size: int


class Spool:
    """Threads may share it."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._lock = threading.Lock()
        self._size = 0

    def write(self, data: bytes) -> Place:
        with self._lock:
            place, rest = Place(self._size, len(data)), memoryview(data)
            try:
                self._file.seek(self._size)
                while rest:
                    rest = rest[self._file.write(rest) :]
            except OSError as error:
                raise Error(
                    f"{tempfile.gettempdir()}: cannot spool the training data there: "
                    f"{error.strerror}; free some room, or name another folder in TMPDIR"
                ) from None
            self._size += len(data)
            return place

    def read(self, place: Place) -> bytes:
        with self._lock:
            self._file.seek(place.start)
            return self._file.read(place.size)

    def close(self) -> None:
        self._file.close()
