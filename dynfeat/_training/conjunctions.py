"""Searches for templates: the conjunctions of attributes that help most, on several treebanks."""

from __future__ import annotations

import heapq
import random
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._base.threads import ordered_map
from dynfeat._training.settings import Settings

# The numbers of the attributes that one template joins.
Joined = frozenset[int]

_MOST_JOINED = 4
_CLIMBS, _TRIED_AGAIN, _REMEMBERED = 3, 60, 40
_ROUNDS_A_REFIT = 8


@dataclass
class Decisions:
    """One part's examples from one treebank, in the order of its sentences."""

    values: NDArray[np.uint16]  # a row for each attribute
    legal: NDArray[np.uint8]
    gold: NDArray[np.uint8]
    scores: NDArray[np.float32] | None = None  # each from before its decision was learned from

    def fit(self, templates: Sequence[Joined], on_top: bool) -> None:
        """One pass, from nothing or on top of the present scores."""
        keys = np.zeros((len(templates), len(self.legal)), np.uint32)
        for row, template in zip(keys, templates, strict=True):
            for attribute in template:
                row += self.values[attribute] * np.uint32(pow(0x9E3779B1, attribute + 1, 1 << 32))
        rate = 0.2 if on_top else 0.8 / len(templates) ** 0.5
        settings = Settings(training="static", rate=rate, delta=0.5, dropout=0, admission=0)
        learner = _core.LinearLearner(settings.for_learner(len(keys)), 0, self.legal.shape[1])
        offsets = self.scores if on_top else None
        self.scores = learner.fit(np.ascontiguousarray(keys.T), self.legal, self.gold, offsets)

    def gains(self) -> _core.TemplateGains:
        scores = np.zeros(self.legal.shape, np.float32) if self.scores is None else self.scores
        return _core.TemplateGains(scores, self.legal, self.gold, self.values)


def search(
    treebanks: Sequence[Decisions],
    starts: Iterable[Joined],
    wanted: int,
    threads: int,
    advance: Callable[[float], None],
) -> list[Joined]:
    """Each round appends the template that saves the largest share of the treebanks' losses."""
    chosen: list[Joined] = []
    attributes = len(treebanks[0].values)
    # A template's gain mostly falls from round to round, so only the best are tried again.
    known = dict.fromkeys(starts, np.inf)
    picks = random.Random(0)
    while len(chosen) < wanted and known:
        refits = len(chosen) < 4 or len(chosen) % _ROUNDS_A_REFIT == 0
        for treebank in treebanks if chosen else ():
            treebank.fit(chosen if refits else chosen[-1:], on_top=not refits)
        this = _Round([treebank.gains() for treebank in treebanks], chosen, threads)
        while not this.gains or max(known, key=known.__getitem__) not in this.gains:
            known |= this.measure(heapq.nlargest(_TRIED_AGAIN, known, key=known.__getitem__))
        # One climb starts somewhere new, so that the search does not stay on one hill.
        for start in (this.best(), frozenset([picks.randrange(attributes)])):
            this.climb(start, attributes)
        # Most that a climb tries are much alike, and would only be tried again in vain.
        known |= {x: this.gains[x] for x in heapq.nlargest(_REMEMBERED, this.gains, key=this.gain)}
        chosen.append(this.best())
        known.pop(chosen[-1], None)
        advance(1 / wanted)
    return chosen


class _Round:
    def __init__(
        self, meters: Sequence[_core.TemplateGains], chosen: Sequence[Joined], threads: int
    ) -> None:
        self.gains: dict[Joined, float] = {}
        self._meters, self._chosen, self._threads = meters, chosen, threads

    def measure(self, templates: Iterable[Joined]) -> dict[Joined, float]:
        def gain(template: Joined) -> float:
            return sum(meter.gain(sorted(template)) for meter in self._meters)

        tried = [template for template in templates if template not in self._chosen]
        new = [template for template in tried if template not in self.gains]
        self.gains.update(zip(new, ordered_map(gain, new, self._threads), strict=True))
        return {template: self.gains[template] for template in tried}

    def gain(self, template: Joined) -> float:
        return self.gains[template]

    def best(self) -> Joined:
        return max(self.gains, key=self.gain)

    def climb(self, template: Joined, attributes: int) -> None:
        """Adds or drops the attribute that helps most, for as long as one does."""
        for _ in range(_CLIMBS):
            near = (template ^ {attribute} for attribute in range(attributes))
            found = self.measure(x for x in near if 0 < len(x) <= _MOST_JOINED)
            if not found or max(found.values()) <= self.gains.get(template, -np.inf):
                return
            template = max(found, key=found.__getitem__)
