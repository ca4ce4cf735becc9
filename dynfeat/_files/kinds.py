"""The kinds of output, and how an earlier one of each is known."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable
from typing import NamedTuple

from dynfeat._base.errors import Error, require
from dynfeat._files import compression


class Kind(NamedTuple):
    name: str
    fits: Callable[[str], object]  # whether the file could be an earlier output
    may_be_input: bool = False
    remedy: str = "name another output, or delete it"
    needs_note: bool = False  # it looks like data that would be lost, so the guard notes its own


def _start(path: str, size: int = 1 << 16) -> bytes:
    """With the whole of the first line."""
    start = bytearray()
    with contextlib.suppress(Error):
        for block in compression.unpacked(path, path, lambda _: None):
            start += block
            if (len(start) >= size and b"\n" in block) or len(start) > 1 << 26:
                break
    return bytes(start).removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")


def _starting(pattern: bytes) -> Callable[[str], object]:
    return lambda path: re.match(pattern, _start(path))


def _lines(path: str) -> list[bytes]:
    """Only whole ones, and none of a file that is not text."""
    return [] if b"\0" in (start := _start(path)) else start.split(b"\n")[:-1]


def _is_columns(path: str) -> bool:
    lines = _lines(path)
    return any(lines) and all(line.count(b"\t") == 1 for line in lines if line)


def _is_horizontal(path: str) -> bool:
    """Prose has no space before its full stops."""
    lines = _lines(path)
    stopped = sum(bool(re.search(rb"[a-z]{2}[.!?]$", line)) for line in lines)
    return all(x and x == b" ".join(x.split()) for x in lines) and 2 * stopped < len(lines)


def _is_vertical(path: str) -> bool:
    lines = _lines(path)
    return b"" in lines and all(b"\t" not in x and x.count(b" ") < 4 for x in lines)


def _is_plain_text(path: str) -> bool:
    start = _start(path)
    is_table = 2 * start.count(b"\t") > start.count(b"\n")
    return not (b"\0" in start or start.startswith(b'{"') or is_table)


def _is_concordance(path: str) -> bool:
    """Each line has a marked word in its column, or else white space up to that column."""
    line = re.compile(rb".{50,}\[[^\W\d][\w$,]*:\S.*\].*|\S* {30}.*")
    return any(lines := _lines(path)) and all(map(line.fullmatch, lines[:100]))


def _has_column(name: str) -> Callable[[str], object]:
    def fits(path: str) -> bool:
        with contextlib.suppress(ValueError, OSError):
            return name in require("pyarrow.parquet", "arrow").read_schema(path).names
        return False

    return fits


_PAGE = rb'<!doctype html>\n<html lang="en"><meta charset="utf-8"><meta name="viewport"'
_PLOT = rb"(?s)(\x89PNG|<\?xml).{0,2000}Matplotlib|%PDF-1.4\n%\xac\xdc \xab\xba"
_CONLLU = rb"# global\.columns|(#.*\n|\n)*[\d.-]+(\t[^\t\n]*){9}\n"
_RECORD = rb'\{.*"words":(\[\{"(id|form)"|\[\]|null)'

MODEL = Kind("a model", _starting(rb"\x89DYN"))
PAGE = Kind("a page that dynfeat wrote", _starting(_PAGE))
PLOT = Kind("a plot", _starting(_PLOT))
TEMPLATES = Kind("an order that dynfeat found", _starting(rb"# Templates for \w+, in the order"))
ANNOTATIONS = {
    "conllu": Kind("CoNLL-U", _starting(_CONLLU), True),
    "jsonl": Kind("annotated JSON Lines", _starting(_RECORD), True),
    "parquet": Kind("annotated Parquet", _has_column("words"), True),
    "table": Kind("a table of words", _starting(rb"document,sent_id,sentence,id,"), True),
    "parquet table": Kind("a table of words", _has_column("sent_id"), True),
    "bio": Kind("two columns", _is_columns, True),
    "vrt": Kind("a vertical file", _starting(rb"(?s)(.*\n)?[ \t]*<(s|sentence)[ >]"), True),
    "horizontal": Kind("a sentence a line", _is_horizontal, True),
    "vertical": Kind("a word a line", _is_vertical, True),
    "plaintext": Kind("plain text", _is_plain_text, True),
}
MATCHES = {
    "kwic": Kind("a concordance", _is_concordance, True),
    "csv": Kind("a table of matches", _starting(rb"document,sent_id,text,left,"), True),
    "jsonl": Kind("a list of matches", _starting(rb'\{"document":.*,"nodes":\{'), True),
    "conllu": ANNOTATIONS["conllu"]._replace(needs_note=True),
}
COUNTS = {
    "kwic": Kind("a table of counts", _starting(rb"\d+\n\Z| *count  +\S"), True),
    "csv": Kind(
        "a table of counts", _starting(rb"(.*[.#{>(].*,)?count(,log_\w+|,reference)*\n"), True
    ),
    "jsonl": Kind("a list of counts", _starting(rb'\{(".*[.#{>(].*,)?"count":\d+[,}]'), True),
}
TRIPLES = {
    "csv": Kind("a table of triples", _starting(rb"document,sent_id,text,subject,"), True),
    "jsonl": Kind("a list of triples", _starting(rb'\{"document":.*,"predicate":\{'), True),
}
