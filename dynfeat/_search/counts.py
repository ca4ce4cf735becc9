"""Counts of matches, and the scores that compare them."""

from __future__ import annotations

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dynfeat._base.errors import Error

Values = tuple[str, ...]  # one for each key


class Counts(Counter[Values]):
    """`log_dice`, `log_likelihood` and `reference` have its keys too, if they were asked for."""

    def __init__(self, counts: Any = None, /) -> None:
        super().__init__(counts)
        self.words = 0  # that were searched
        self._scores: tuple[str, ...] = ()
        self.reference: Counter[Values] = Counter()
        self.log_dice: dict[Values, float] = {}
        self.log_likelihood: dict[Values, float] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Counts, (dict(self),), vars(self)

    def associate(self) -> None:
        """Of each pair's two values, among all the pairs (Rychlý, 2008; Dunning, 1993)."""
        firsts, seconds, total = Counter[str](), Counter[str](), self.total()
        self._scores = "log_dice", "log_likelihood"
        for (first, second), count in self.items():
            firsts[first] += count
            seconds[second] += count
        for pair, both in self.items():
            x, y = firsts[pair[0]], seconds[pair[1]]
            self.log_dice[pair] = 14 + math.log2(2 * both / (x + y))
            seen = both, x - both, y - both, total - x - y + both
            expected = (a * b / total for a in (x, total - x) for b in (y, total - y))
            self.log_likelihood[pair] = _g_squared(seen, expected)

    def compare(self, other: Counts) -> None:
        """By the corpora's sizes in words (Rayson and Garside, 2000). Below 0 is rarer here."""
        if not other.words:
            raise Error("the reference corpus has no words")
        self.reference, words = Counter(other), self.words + other.words
        self._scores = "reference", "log_likelihood"
        self.update(dict.fromkeys(other, 0))
        for values, own in self.items():
            expected = [(own + other[values]) * x / words for x in (self.words, other.words)]
            size = _g_squared((own, other[values]), expected)
            self.log_likelihood[values] = -size if own < expected[0] else size

    def table(self, order: str, limit: int | None) -> tuple[list[Values], dict[str, list[float]]]:
        """The keys' values, with the highest first, and each column of numbers."""
        rows = sorted(self)
        rows.sort(key=self._columns[order].__getitem__, reverse=True)
        rows = rows[:limit]
        return rows, {name: [*map(x.__getitem__, rows)] for name, x in self._columns.items()}

    def json_rows(self, keys: Sequence[str], order: str, limit: int | None) -> Iterator[bytes]:
        rows, numbers = self.table(order, limit)
        names, encode = (
            [*keys, *numbers],
            json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode,
        )
        for values, *own in zip(rows, *numbers.values(), strict=True):
            yield encode(dict(zip(names, [*values, *own], strict=True))).encode()

    @property
    def _columns(self) -> dict[str, Any]:
        return {"count": self} | {name: getattr(self, name) for name in self._scores}


def _g_squared(seen: Sequence[int], expected: Iterable[float]) -> float:
    pairs = zip(seen, expected, strict=True)
    return max(2 * sum(count * math.log(count / mean) for count, mean in pairs if count), 0.0)


def check_scores(keys: Sequence[str], association: bool, has_reference: bool) -> None:
    if association and len(keys) != 2:
        raise Error(f"--association needs two keys, and --by gives {len(keys)}")
    if association and has_reference:
        raise Error("give --association or --against, not both")
    if len(set(keys)) < len(keys):
        raise Error(f"the key {max(keys, key=keys.count)!r} is given twice")
