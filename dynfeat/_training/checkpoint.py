"""Saves finished work and a long task's epochs, so that the same command can go on from there."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.database import open_database
from dynfeat._names import StrPath
from dynfeat._training.sections import Section

_TABLE = "pieces (slot TEXT, fingerprint TEXT, name TEXT, version INTEGER, content BLOB)"


@dataclass(frozen=True)
class Slot:
    """A place for one piece of work. What it holds under another fingerprint is out of date."""

    database: sqlite3.Connection
    lock: threading.Lock
    name: str = ""
    fingerprint: str = ""

    def inner(self, name: str, fingerprint: str | None = None) -> Slot:
        return replace(
            self, name=f"{self.name}/{name}", fingerprint=fingerprint or self.fingerprint
        )

    def get(self) -> Iterator[tuple[str, Section]]:
        query = "SELECT name, version, content FROM pieces WHERE slot = ? AND fingerprint = ?"
        with self.lock:
            for name, version, content in self.database.execute(
                query, (self.name, self.fingerprint)
            ):
                yield name, (version, content)

    def put(self, sections: Iterable[tuple[str, Section]]) -> None:
        """Whole or not at all. It replaces what the slots inside it held, too."""
        rows = ((self.name, self.fingerprint, name, *section) for name, section in sections)
        with self.lock, self.database:
            inside = self.name + "/*"
            self.database.execute(
                "DELETE FROM pieces WHERE slot = ? OR slot GLOB ?", (self.name, inside)
            )
            self.database.executemany("INSERT INTO pieces VALUES (?, ?, ?, ?, ?)", rows)


@contextlib.contextmanager
def open_checkpoint(path: StrPath | None) -> Iterator[Slot | None]:
    if path is None:
        yield None
        return
    with contextlib.suppress(Error):
        # Release 1.0's checkpoints were models, and are of no use now.
        if (
            os.path.isfile(path)
            and "checkpoint" in _core.Model.open(os.fspath(path)).section_sizes()
        ):
            os.unlink(path)
    # An epoch is hundreds of megabytes. Large pages, not zeroed when freed, write it much faster.
    with open_database(path, b"DYNC", _TABLE, "checkpoint", "move it", page_size=65536) as database:
        database.execute("PRAGMA secure_delete = OFF")
        yield Slot(database, threading.Lock())
