"""Word tables: what the training data, or a user's lists, say about each word."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from dynfeat import _core
from dynfeat._corpus import Sentence, column
from dynfeat._errors import Error
from dynfeat._io.source import Source
from dynfeat._names import StrPath
from dynfeat._training.codecs import encode
from dynfeat._training.lemma_scripts import shared_start

Tables = dict[str, bytes]

# Each table that is counted from the training data, and the column that it needs.
COUNTED = {"class": "upos", "entry": "upos", "xclass": "xpos", "stems": "lemma", "names": "ner"}
_COMMON = 8  # a word seen this often has an entry of its own
_CSV_ROW = re.compile(r'[^\t]+[,;][^\s][^\t]*|".+"')
_TABLE_NAME = re.compile(r"[a-z][a-z0-9_]{0,31}")


class WordCounts:
    """(word, label) counts for each table."""

    def __init__(self, sentences: Sequence[Sentence], names: Iterable[str]) -> None:
        _, cased, lower = _core.spellings([form for s in sentences for form in s.forms])
        self._counts: dict[str, Counter[tuple[str, str | None]]] = {}
        for name in names:
            words, labels = cased, column(sentences, COUNTED[name])
            if name == "names":
                labels = [label for s in sentences for label in encode("ner", s)]
            if name == "stems":
                lemmas = _core.spellings([lemma or "" for lemma in labels])[2]
                words = [a[: shared_start(a, b)] for a, b in zip(lower, lemmas, strict=True)]
                labels = [
                    f"{upos}+{lemma[len(stem) :]}"
                    if len(stem) > 1 and len(lemma) - len(stem) < 3
                    else None
                    for stem, lemma, upos in zip(
                        words, lemmas, column(sentences, "upos"), strict=True
                    )
                ]
            self._counts[name] = Counter(zip(words, labels, strict=True))

    @staticmethod
    def tables(parts: Sequence[WordCounts]) -> Tables:
        tables = {}
        for name in parts[0]._counts if parts else ():
            by_word: dict[str, dict[str, int]] = defaultdict(dict)
            for part in parts:
                for (word, label), count in part._counts[name].items():
                    if label is not None:
                        by_word[word][label] = by_word[word].get(label, 0) + count
            values = {word: _value(name, word, labels) for word, labels in by_word.items()}
            tables[name] = _core.write_word_table(list(values.items()), name != "stems")
        return tables


def _value(name: str, word: str, labels: dict[str, int]) -> str:
    """The ambiguity class: the commonest label, then the others that are not mere accidents."""
    total = sum(labels.values())
    if name == "entry" and total >= _COMMON:
        return "word " + word
    first, *others = sorted(labels, key=lambda label: (-labels[label], label))
    value = " ".join([first, *sorted(x for x in others if labels[x] * 20 >= total)])
    return value + " once" if total == 1 and name in ("entry", "names") else value


def word_table(values: Mapping[str, str]) -> bytes:
    """Without regard to case. Of words that are spelled alike, the first counts."""
    lower = _core.spellings(list(values))[2]
    return _core.write_word_table(list(zip(lower, values.values(), strict=True)), False)


def gazetteer(entries: Iterable[tuple[str, str]]) -> dict[str, str]:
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
            tables[name] = gazetteer(_entry(source.name, *row) for row in rows)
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
