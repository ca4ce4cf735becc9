"""Keeps the `sent_id`s of several CoNLL-U files apart in one output."""

from __future__ import annotations

import re
import sqlite3
from urllib.parse import quote

_ID = re.compile(rb"(?m)^(#[ \t]*sent_id[ \t]*=[ \t]*)(.+)")


class SentenceIds:
    """An id stays as it is unless it is taken. Those seen are on disk, so memory stays flat."""

    def __init__(self) -> None:
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE ids (id BLOB PRIMARY KEY) WITHOUT ROWID")

    def made_unique(self, conllu: bytes, document: str) -> bytes:
        prefix = re.sub(r"[\s/%]", lambda x: quote(x[0], safe=""), document).encode() + b"-"

        def rename(found: re.Match[bytes]) -> bytes:
            id, copies = found[2], 0
            while not self._seen.execute("INSERT OR IGNORE INTO ids VALUES (?)", [id]).rowcount:
                copies += 1
                id = prefix + found[2] + (b"+%d" % self._seen.total_changes) * (copies - 1)
            return found[1] + id

        return _ID.sub(rename, conllu)

    def close(self) -> None:
        self._seen.close()
