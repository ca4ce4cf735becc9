"""Word tables from a user's gazetteers and cluster files."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.source import Source
from dynfeat._names import StrPath
from dynfeat._training.sections import Section
from dynfeat._training.templates import COUNTED

_CSV_ROW = re.compile(r'[^\t]+[,;][^\s][^\t]*|".+"')
_TABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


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
        if not rows:
            raise Error(f"{source.name}: there are no words")
        if len(rows) > 1 and all(_CSV_ROW.fullmatch(line) for _, line in rows):
            raise Error(f"{source.name}:1: this looks like CSV; save it with tabs and no quotes")
        if name in gazetteers:
            tables[name] = _gazetteer(_entry(source.name, *row) for row in rows)
        else:
            tables[name] = dict(_cluster(source.name, *row) for row in rows)
    return tables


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
    if name in (*COUNTED, *taken) or re.fullmatch(f"{built_in}|{parser}", name):
        raise Error(f"the table name {name!r} is taken; choose another")
