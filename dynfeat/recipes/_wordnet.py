"""Reads WordNet's files."""

from __future__ import annotations

import functools
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

PARTS = {"noun": "NOUN", "verb": "VERB", "adj": "ADJ", "adv": "ADV"}
_SENSE_TYPES = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
_FILES_OF_THE_LIVING = (5, 18)  # the lexicographer files of animals and of people
_FILE_OF_QUANTITIES = 23


def inflections(part: str, lemma: str) -> Iterator[tuple[str, str]]:
    """Regular forms, each with a name for its rule, which also tells the way back to the lemma."""
    consonant_y = lemma.endswith("y") and lemma[-2:-1] not in "aeiou"
    if part in ("noun", "verb"):
        if consonant_y:
            yield lemma[:-1] + "ies", "ies"
        elif lemma.endswith(("s", "x", "z", "ch", "sh")):
            yield lemma + "es", "es"
        else:
            yield lemma + "s", "s"
    if part == "noun" and lemma.endswith("man"):
        yield lemma[:-2] + "en", "men"
    short_adjective = part == "adj" and len(lemma) < 7
    for ending in ("ed", "ing") if part == "verb" else ("er", "est") * short_adjective:
        if lemma.endswith("e") and not (ending == "ing" and lemma.endswith("ee")):
            yield lemma[:-1] + ending, "e" + ending
        elif consonant_y and ending != "ing":
            yield lemma[:-1] + "i" + ending, "y" + ending
        else:
            yield lemma + ending, ending


def spellings(synset: list[str]) -> list[str]:
    """Its words, with their capitals."""
    return [word.partition("(")[0] for word in synset[4 : 4 + 2 * int(synset[3], 16) : 2]]


class WordNet:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def rows(self, name: str) -> Iterator[list[str]]:
        lines = (self._folder / name).read_text(encoding="utf-8").splitlines()
        return (x.split() for x in lines if not x.startswith(" "))  # the licence is indented

    def headwords(self, part: str) -> Iterator[tuple[str, int, str]]:
        """Those of letters alone, each with a weight for its senses, and its first synset."""
        for lemma, _, senses, pointers, *rest in self.rows(f"index.{part}"):
            if lemma.isalpha():
                tagged, first = rest[int(pointers) + 1 : int(pointers) + 3]
                yield lemma, int(senses) + 3 * int(tagged), first

    @functools.cached_property
    def nouns(self) -> dict[str, list[str]]:
        """Each noun's first synset."""
        synsets = {row[0]: row for row in self.rows("data.noun")}
        return {lemma: synsets[first] for lemma, _, first in self.headwords("noun")}

    def uses(self) -> dict[str, Counter[str]]:
        """By part of speech, how often each headword occurs in the sense-tagged texts."""
        counts: dict[str, Counter[str]] = defaultdict(Counter)
        for key, _, count in self.rows("cntlist.rev"):
            lemma, _, sense = key.partition("%")
            counts[_SENSE_TYPES[sense[0]]][lemma] += int(count)
        return counts

    def living(self) -> set[str]:
        """Nouns for people and animals."""
        return {x for x, synset in self.nouns.items() if int(synset[1]) in _FILES_OF_THE_LIVING}

    def currencies(self) -> list[list[str]]:
        """Each as its words, such as "Danish" and "krone". None is above all something else."""
        return [
            name.split("_")
            for synset in self.rows("data.noun")
            if int(synset[1]) == _FILE_OF_QUANTITIES and {"monetary", "money"} & {*synset}
            for name in spellings(synset)
            if self.nouns.get(name) == synset or (name[0].isupper() and _is_national(name))
        ]


def _is_national(name: str) -> bool:
    return name.count("_") == 1 and not name.endswith("_unit")
