"""Saves finished work and a long task's epochs, so that the same command can go on from there."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from dynfeat._base.names import StrPath
from dynfeat._files.database import open_database
from dynfeat._training.sections import Section

_TABLE = "pieces (slot TEXT, fingerprint TEXT, name TEXT, version INTEGER, content BLOB)"
_MARK, _DIGEST = b"DYNC", "#sha256"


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
        """Nothing, if any of it is damaged. It is read twice, since it may be large."""
        query = "SELECT name, version, content FROM pieces WHERE slot = ? AND fingerprint = ?"
        with self.lock:
            found, stored = hashlib.sha256(), None
            with contextlib.suppress(sqlite3.DatabaseError, TypeError):
                for name, version, content in self.database.execute(query, self._key):
                    if name == _DIGEST:
                        stored = content
                    else:
                        _add(found, name, version, content)
            if stored == found.digest():
                rows = self.database.execute(query, self._key)
                yield from ((x[0], (x[1], x[2])) for x in rows if x[0] != _DIGEST)

    def put(self, sections: Iterable[tuple[str, Section]]) -> None:
        """Whole or not at all. It replaces what the slots inside it held, too."""
        insert, digest = "INSERT INTO pieces VALUES (?, ?, ?, ?, ?)", hashlib.sha256()
        with self.lock, self.database:
            inside = self.name + "/*"
            self.database.execute(
                "DELETE FROM pieces WHERE slot = ? OR slot GLOB ?", (self.name, inside)
            )
            for name, section in sections:
                _add(digest, name, *section)
                self.database.execute(insert, (*self._key, name, *section))
            self.database.execute(insert, (*self._key, _DIGEST, 0, digest.digest()))

    @property
    def _key(self) -> tuple[str, str]:
        return self.name, self.fingerprint


def _add(digest: Any, name: str, version: int, content: bytes) -> None:
    digest.update(f"{name} {version} {len(content)}\n".encode())
    digest.update(content)


def _is_damaged(path: StrPath) -> bool:
    """Whether it is ours, and SQLite finds a fault in it."""
    with open(path, "rb") as file:
        if file.read(72)[68:] != _MARK:
            return False
    try:
        with contextlib.closing(sqlite3.connect(path)) as database:
            database.execute("SELECT slot, fingerprint, name, version, content FROM pieces LIMIT 0")
            return bool(database.execute("PRAGMA quick_check").fetchone() != ("ok",))
    except (sqlite3.DatabaseError, UnicodeError) as error:
        return "locked" not in str(error)


@contextlib.contextmanager
def open_checkpoint(path: StrPath | None) -> Iterator[Slot | None]:
    if path is None:
        yield None
        return
    if os.path.isfile(path) and _is_damaged(path):
        os.unlink(path)
    # An epoch is hundreds of megabytes. Large pages, not zeroed when freed, write it much faster.
    with open_database(path, _MARK, _TABLE, "checkpoint", "move it", page_size=65536) as database:
        database.execute("PRAGMA secure_delete = OFF")
        yield Slot(database, threading.Lock())
