"""The SQLite files in which long jobs save their work."""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterator

from dynfeat._errors import Error
from dynfeat._names import StrPath


@contextlib.contextmanager
def open_database(
    path: StrPath | None,
    mark: bytes,
    table: str,
    kind: str,
    remedy: str,
    busy: str = "",
    page_size: int = 4096,
) -> Iterator[sqlite3.Connection]:
    """Makes the file if need be. Four bytes of `mark` tell it from others, which are left alone.

    Without a path, it is a temporary file. With `busy`, no other process can open it meanwhile,
    and that is the error for one that tries.
    """
    name = "a temporary file" if path is None else os.fspath(path)
    foreign = Error(f"{name}: it is no {kind}, and would be overwritten; {remedy}")
    application = int.from_bytes(mark, "big")
    try:
        place = "" if path is None else os.path.abspath(path)
        with contextlib.closing(
            sqlite3.connect(place, 0.2 if busy else 60, check_same_thread=False)
        ) as database:
            database.execute(f"PRAGMA page_size = {page_size}")
            database.execute("BEGIN EXCLUSIVE")
            if busy:
                database.execute("PRAGMA locking_mode = EXCLUSIVE")
            if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
                database.execute(f"PRAGMA application_id = {application}")
                database.execute(f"CREATE TABLE {table}")
            if database.execute("PRAGMA application_id").fetchone() != (application,):
                raise foreign
            database.commit()
            yield database
    except sqlite3.OperationalError as error:
        if busy and "locked" in str(error):
            raise Error(busy) from None
        raise Error(f"{name}: cannot keep a {kind} there: {error}") from None
    except sqlite3.DatabaseError:
        raise foreign from None
