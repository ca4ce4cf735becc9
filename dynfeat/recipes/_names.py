"""Sentences with names of kinds that the text lacks, and with capitals on what is no name."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from dynfeat.recipes._silver import FORM, UPOS, Rows, Tagged, entity_tag, entity_tags

_COMMON_ENDINGS = 40


def _entities(rows: Rows, kind: str) -> Iterator[tuple[int, int]]:
    tags = [*map(entity_tag, rows), "O"]
    for first in (at for at, tag in enumerate(tags) if tag == f"B-{kind}"):
        yield first, next(at for at in range(first + 1, len(tags)) if tags[at] != f"I-{kind}")


class Names:
    """Each kind changes a sentence, or declines it."""

    def __init__(self, sentences: Sequence[Rows]) -> None:
        self._rng = random.Random(0)

        def names(kind: str) -> list[tuple[str, ...]]:
            spans = ((rows, x) for rows in sentences for x in _entities(rows, kind))
            found = {tuple(row[FORM] for row in rows[slice(*x)]) for rows, x in spans}
            return sorted(name for name in found if all(word[0].isupper() for word in name))

        self._people = [name for name in names("PER") if len(name) == 2]
        companies = names("ORG")
        self._short = [name for name in companies if len(name) <= 2]
        endings = Counter(x[-1] for x in companies if len(x) > 1 and len(x[-1].strip(".")) <= 4)
        common = (word for word, _ in endings.most_common(_COMMON_ENDINGS))
        self._legal_forms = [word for word in common if word.isupper() or word[-1] == "."]
        self.kinds: dict[str, Callable[[Rows], Tagged | None]] = {
            "companies": self._company,
            "capitalised-terms": self._term,
        }

    def _company(self, rows: Rows) -> Tagged | None:
        """In the place of another, with "&" or a person's name."""
        rng = self._rng
        if not (spans := [(x, y) for x, y in _entities(rows, "ORG") if y - x <= 2]):
            return None
        one, two, three = (rng.choice(self._people)[-1] for _ in range(3))
        legal = [rng.choice(self._legal_forms)] * (rng.random() < 0.4)
        names = [
            [one, "&", two, *legal],
            [one, ",", two, "&", three, *legal],
            [one, "&", rng.choice(["Co.", "Sons", "Partners", "Company"])],
            [*rng.choice(self._people), rng.choice(self._legal_forms)],
            [one, *legal],
            [*rng.choice(self._short)],
        ]
        first, *others = rng.choices(names, [5, 1, 1, 1, 3, 3])[0]
        start, end = rng.choice(spans)
        name = [(first, "B-ORG"), *((word, "I-ORG") for word in others)]
        return [*entity_tags(rows[:start]), *name, *entity_tags(rows[end:])]

    def _term(self, rows: Rows) -> Tagged | None:
        """A noun and its modifiers get capitals, as skills and the terms of a contract do."""
        plain = [entity_tag(row) == "O" and row[FORM].islower() for row in rows]
        ends = [at for at, row in enumerate(rows) if row[UPOS] == "NOUN" and plain[at]]
        if not ends:
            return None
        tagged, last = (
            entity_tags(rows),
            max(self._rng.choices(ends, k=2), key=lambda x: len(rows[x][1])),
        )
        for at in range(last, max(last - 3, 0), -1):
            if not plain[at] or rows[at][UPOS] not in ("NOUN", "ADJ"):
                break
            tagged[at] = rows[at][FORM].title(), "O"
        return tagged
