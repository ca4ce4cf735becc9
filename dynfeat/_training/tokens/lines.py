"""Gold sentences set out in lines: headings, lists, and prose that is broken anywhere."""

from __future__ import annotations

import random
from collections.abc import Iterator

from dynfeat._training.tokens.marks import Mark, Marked, Token
from dynfeat._training.tokens.noise import Gold, list_marker

# No heading or item ends in one of these.
_LEAD_ON = ("ADP", "DET", "CCONJ", "SCONJ", "AUX", "PART")
_FEWEST_WRAPPED = 28  # characters; a shorter line that could be a heading is taken for one


class Lines:
    def __init__(self, gold: Gold, rng: random.Random) -> None:
        self._gold, self._rng, self._pick = gold, rng, rng.choice
        self._stopped = {x.text for x in gold.tokens if x.upos == "PUNCT"}
        self._phrase_ends = [x for x in gold.tokens if x.upos in ("NOUN", "PROPN", "NUM", "ADJ")]
        spaced = [x for x in gold.tokens if x.after[:1] == " " and not x.after[1:2].islower()]
        self._leading_on = [x for x in spaced if _leads_on(x)]
        self._wrapped = [x for x in spaced if len(x.before + x.text) >= _FEWEST_WRAPPED]

    def examples(self, each: int) -> Iterator[Marked]:
        gold = self._gold
        for _ in range(each if gold.ends and gold.starts and self._phrase_ends else 0):
            yield from (self._headings(), self._headings(), self._items(), self._whole_line())
            for tokens in filter(None, (self._leading_on, self._leading_on, self._wrapped)):
                yield self._broken(self._pick(tokens))

    def _heading(self) -> str:
        last, rng = self._pick(self._phrase_ends), self._rng
        if rng.random() < 0.2:
            return self._pick(self._gold.ends)[0]
        words = (last.before + last.text).split()[-self._pick([1, 1, 2, 2, 3, 3, 4, 5, 6]) :]
        text = " ".join(word for word in words if word[-1] not in self._stopped) or last.text
        return rng.choices([text[0].upper() + text[1:], text.title(), text.upper()], [6, 3, 1])[0]

    def _headings(self) -> Marked:
        lines = [self._heading() + self._pick(["", "", "", "", ":"]) for _ in range(3)]
        before = self._whole_line()[:-1] if self._rng.random() < 0.3 else []
        marked = (x for line in lines[self._pick([0, 2, 2]) :] for x in (line, Mark.SENTENCE, "\n"))
        return [*before, *marked, self._pick(self._gold.starts)]

    def _items(self) -> Marked:
        items: list[str | Mark] = [self._heading() + self._pick(["", ":"])]
        for _ in range(3):
            item = self._pick([self._heading(), self._heading().lower()])
            items += [Mark.SENTENCE, "\n", list_marker(self._rng), Mark.TOKEN, " ", item]
        return items

    def _whole_line(self) -> Marked:
        return [*self._pick(self._gold.ends), Mark.SENTENCE, "\n", self._pick(self._gold.starts)]

    def _broken(self, last: Token) -> Marked:
        before = last.before
        if _leads_on(last) and self._rng.random() < 0.5:
            before = " ".join(before.split(" ")[-self._rng.randint(2, 4) :])
        return [before, last.text, Mark.TOKEN, "\n", last.after[1:]]


def _leads_on(token: Token) -> bool:
    is_title = token.upos == "PROPN" and token.text.endswith(".")
    return token.upos in _LEAD_ON or token.text == "," or is_title
