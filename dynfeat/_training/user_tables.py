"""Word tables from a user's gazetteers and cluster files."""

from __future__ import annotations

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

from dynfeat import _core
from dynfeat._base.errors import Error, TrainingWarning
from dynfeat._base.names import StrPath
from dynfeat._files.source import Source
from dynfeat._training.sections import Section

_CSV_ROW = re.compile(r'[^\t]+[,;][^\s][^\t]*|".+"')
_COLUMN = "(name|word|token|form|entry|entity|term|phrase|class|type|label|category|cluster|id)s?"
_HEADER = re.compile(rf"(?i){_COLUMN}([\s_]+{_COLUMN})+")
_TOTAL = re.compile(r"(Grand )?([Tt]otals?:|Totals?|TOTALS?|Sum|Count)[\s:=]+[\d.,]+( \w+)?")
_TABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


Row = tuple[int, str]  # a line and its number


def word_table(values: Mapping[str, str]) -> Section:
    """Without regard to case. Of words that are spelled alike, the first counts."""
    lower = _core.spellings(list(values))[2]
    return _core.write_word_table(list(zip(lower, values.values(), strict=True)), False)


def _gazetteer(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
    """From (name, class): each word's classes, with its place in the names that hold it."""
    roles: dict[str, set[str]] = defaultdict(set)
    for name, kind in entries:
        words = _core.spellings(name.split())[2]
        marks = "U" if len(words) == 1 else "B" + "I" * (len(words) - 2) + "L"
        for word, mark in zip(words, marks, strict=False):
            roles[word].add(f"{mark}-{kind}")
    return {word: " ".join(sorted(found)) for word, found in roles.items()}


def read_user_tables(
    gazetteers: Mapping[str, StrPath], clusters: Mapping[str, StrPath], encoding: str | None
) -> dict[str, dict[str, str]]:
    tables: dict[str, dict[str, str]] = {}
    for name, path in [*gazetteers.items(), *clusters.items()]:
        _check_name(name, tables)
        source = Source(path, encoding)
        rows = [(n, line.strip()) for n, line in source.lines() if line.strip()]
        rows = _without_titles(source.name, rows, name in clusters)
        if not rows:
            raise Error(f"{source.name}: there are no words")
        if len(rows) > 1 and all(_CSV_ROW.fullmatch(line) for _, line in rows):
            raise Error(f"{source.name}:1: this looks like CSV; save it with tabs and no quotes")
        if name in gazetteers:
            tables[name] = _gazetteer(_entry(source.name, *row) for row in rows)
        else:
            tables[name] = dict(_cluster(source.name, *row) for row in rows)
    return tables


def _without_titles(source: str, rows: list[Row], are_clusters: bool) -> list[Row]:
    """A spreadsheet's first and last rows may be no entries. Each such row gets a warning."""

    def shape(line: str) -> tuple[bool, ...]:
        fields = line.split("\t" if "\t" in line or not are_clusters else None)
        return tuple(field.strip().isdigit() for field in fields[1:])

    def warn(row: Row, verdict: str) -> None:
        message = f"{source}:{row[0]}: {row[1][:60]!r} looks like a {verdict}"
        warnings.warn(message, TrainingWarning, stacklevel=2)

    rows = list(rows)
    usual = Counter(shape(line) for _, line in rows).most_common(1)
    is_odd = {row: usual[0][1] > 1 and shape(row[1]) != usual[0][0] for row in rows[:4] + rows[-2:]}
    for at, sure, kind in ((0, _HEADER, "title"), (-1, _TOTAL, "total")):
        for _ in range(2):  # a title may stand above a header
            if len(rows) < 2:
                break
            row, neighbour = rows[at], rows[1 + 3 * at]
            # Only blank lines part it from entries that follow each other directly.
            apart = abs(row[0] - neighbour[0]) > 1 and rows[-1][0] - rows[0][0] < len(rows) + 4
            above_header = at == 0 and _HEADER.fullmatch(neighbour[1])
            if sure.fullmatch(row[1]) or above_header or (is_odd[row] and are_clusters and at == 0):
                warn(rows.pop(at), f"{kind}, so it is left out")
                continue
            if apart or is_odd[row] or (at == 0 and re.fullmatch(_COLUMN, row[1], re.I)):
                warn(row, f"{kind}, but is taken for an entry; remove it if it is none")
            break
    return rows


def _entry(source: str, number: int, line: str) -> tuple[str, str]:
    entry, _, kind = line.partition("\t")
    if "\t" in kind.strip():
        raise Error(f"{source}:{number}: expected a name and its class, found more fields")
    return entry, kind.strip()


def _cluster(source: str, number: int, line: str) -> tuple[str, str]:
    fields = [field.strip() for field in line.split("\t" if "\t" in line else None)]
    if len(fields) == 3 and set(fields[0]) <= set("01"):  # Brown clusters: path, word, count
        return fields[1], fields[0]
    if len(fields) != 2:
        raise Error(
            f"{source}:{number}: expected a word and its cluster, found {len(fields)} fields"
        )
    return fields[0], fields[1]


def _check_name(name: str, taken: Iterable[str]) -> None:
    if not _TABLE_NAME.fullmatch(name):
        raise Error(f"the table name {name!r} must be up to 32 lower-case letters, digits and _")
    built_in = r"word|form|shape|case|length|(pre|suf)fix\d?|bias|tag|path|space|[ux]pos|feats|ner"
    parser = r"boundaries|deprel|[lr]count|[lr]set|marker|distance|question"
    # Release 1.0 allowed every other name, so a user's table takes the place of a newer one.
    counted = r"x?class|entry|stems|names"
    if name in taken or re.fullmatch(f"{built_in}|{parser}|{counted}", name):
        raise Error(f"the table name {name!r} is taken; choose another")
