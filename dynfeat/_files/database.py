"""The SQLite files in which long jobs save their work, and the locks that keep jobs apart."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator

from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath


@contextlib.contextmanager
def locked(path: StrPath, busy: str) -> Iterator[None]:
    """`busy` is the error for a second process that asks meanwhile."""
    import filelock

    try:
        lock = filelock.FileLock(path).acquire(timeout=0.2)
    except filelock.Timeout:
        raise Error(busy) from None
    with lock:
        yield


@contextlib.contextmanager
def open_database(
    path: StrPath | None,
    mark: bytes,
    table: str,
    kind: str,
    remedy: str,
    page_size: int = 4096,
) -> Iterator[sqlite3.Connection]:
    """Makes the file if need be. Four bytes of `mark` tell it from others, which are left alone.

    Without a path, it is a temporary file.
    """
    name = "a temporary file" if path is None else os.fspath(path)
    foreign = Error(f"{name}: it is no {kind}, and would be overwritten; {remedy}")
    application = int.from_bytes(mark, "big")
    try:
        place = "" if path is None else os.path.abspath(path)
        with contextlib.closing(
            sqlite3.connect(place, timeout=60, check_same_thread=False)
        ) as database:
            database.execute(f"PRAGMA page_size = {page_size}")
            database.execute("BEGIN EXCLUSIVE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute(f"PRAGMA application_id = {application}")
                database.execute(f"CREATE TABLE {table}")
            if database.execute("PRAGMA application_id").fetchone() != (application,):
                raise foreign
            database.commit()
            yield database
    except sqlite3.OperationalError as error:
        raise Error(f"{name}: cannot keep a {kind} there: {error}") from None
    except sqlite3.DatabaseError:
        raise foreign from None
