"""A teacher's labels, kept by each sentence's words, so that none is asked for twice."""

from __future__ import annotations

import contextlib
import hashlib
import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from dynfeat._base.names import StrPath
from dynfeat._files.database import open_database


class Labelled(NamedTuple):
    """One sentence's columns by task, and each label's probability in percent."""

    labels: dict[str, list[str]]
    heads: list[int]
    confidence: dict[str, list[int]]


class LabelStore:
    def __init__(self, database: sqlite3.Connection, teacher: str) -> None:
        self._database = database
        self._teacher = teacher

    def _key(self, forms: Sequence[str]) -> bytes:
        return hashlib.sha256(json.dumps([self._teacher, *forms]).encode()).digest()[:16]

    def get(self, forms: Sequence[str]) -> Labelled | None:
        query = self._database.execute("SELECT value FROM labels WHERE key = ?", [self._key(forms)])
        row = query.fetchone()
        with contextlib.suppress(zlib.error):  # a damaged one is labelled again
            return None if row is None else Labelled(*json.loads(zlib.decompress(row[0])))
        return None

    def put(self, sentences: Iterable[tuple[Sequence[str], Labelled]]) -> None:
        rows = [(self._key(forms), zlib.compress(json.dumps(x).encode())) for forms, x in sentences]
        with self._database:
            self._database.executemany("INSERT OR REPLACE INTO labels VALUES (?, ?)", rows)


@contextlib.contextmanager
def open_store(path: StrPath | None, teacher: str) -> Iterator[LabelStore]:
    """`teacher` is whatever decides the labels. Without a path, they last only for this run."""
    table, remedy = "labels (key BLOB PRIMARY KEY, value BLOB)", "name another file with --labels"
    with open_database(path, b"DYNF", table, "file of a teacher's labels", remedy) as database:
        yield LabelStore(database, teacher)
