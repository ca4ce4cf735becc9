"""The paper's three ways to order templates. Each works on one part's examples, as arrays."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._base.threads import ordered_map
from dynfeat._training.settings import Settings

Scores = NDArray[np.float32]
Keys = NDArray[np.uint32]
# Keys, legal labels and right labels: one row for each decision.
Examples = tuple[Keys, NDArray[np.uint8], NDArray[np.uint8]]

_EPOCHS = 3
_GOMP_EXPONENT = 0.375  # the paper takes it from 0.25 to 0.5
_PATH_STEPS = 40
# After the first rounds a template's merit changes slowly, so only the best are tried again.
_FULL_ROUNDS, _SHORT_LIST = 10, 16


@dataclass
class Search:
    train: Examples  # shuffled
    dev: Examples
    settings: Settings
    seed: int
    threads: int
    advance: Callable[[float], None]

    @property
    def size(self) -> int:
        return int(self.train[0].shape[1])

    def fit(
        self, templates: list[int], offsets: Scores | None = None, epochs: int = _EPOCHS
    ) -> _core.LinearLearner:
        """A static model of these templates, on top of the scores in `offsets`."""
        keys, legal, gold = self.train
        # Few templates and few epochs need a high rate, and have no use for dropout.
        quick = replace(
            self.settings,
            training="static",
            dropout=0.0,
            rate=max(self.settings.rate, 0.6 / len(templates) ** 0.5),
        )
        learner = _core.LinearLearner(quick.for_learner(len(templates)), self.seed, legal.shape[1])
        chosen = keys[:, templates]
        for _ in range(epochs):
            learner.fit(chosen, legal, gold, offsets)
        return learner

    def scores(self, templates: list[int]) -> tuple[Scores, Scores]:
        """On the training and the dev examples, of a model fitted to these templates."""
        if not templates:
            return np.zeros(self.train[1].shape, np.float32), np.zeros(
                self.dev[1].shape, np.float32
            )
        learner = self.fit(templates)
        train, dev = (learner.scores(keys[:, templates]) for keys, _, _ in (self.train, self.dev))
        return train, dev

    def gains(self, chosen: list[int]) -> Callable[[list[int]], dict[int, float]]:
        """Tells how much each further template would lower the dev loss of the chosen ones."""
        train, dev = self.scores(chosen)
        before = _dev_loss(self, dev)

        def gain(template: int) -> float:
            learner = self.fit([template], train, epochs=1 if chosen else _EPOCHS)
            return before - _dev_loss(self, dev + learner.scores(self.dev[0][:, [template]]))

        return lambda tried: dict(zip(tried, ordered_map(gain, tried, self.threads), strict=True))


def _probabilities(scores: Scores, legal: NDArray[np.uint8]) -> Scores:
    masked = np.where(legal, scores, np.float32(-1e30))
    powers = np.exp(np.maximum(masked - masked.max(1, keepdims=True), -30))
    return np.asarray(powers / powers.sum(1, keepdims=True))


def _dev_loss(search: Search, scores: Scores) -> float:
    """Log loss: it rewards a sure answer, which stops the cascade, as well as a right one."""
    _, legal, gold = search.dev
    return float(-np.log((_probabilities(scores, legal) * gold).sum(1)).mean())


def wrapper(search: Search) -> list[int]:
    """Appends the template that helps most on dev. The prefix is refitted after each."""
    chosen: list[int] = []
    gains = dict.fromkeys(range(search.size), np.inf)
    while gains:
        tried = sorted(gains, key=lambda template: -gains[template])
        if len(chosen) >= _FULL_ROUNDS and len(chosen) % 8:
            del tried[_SHORT_LIST:]
        fresh = search.gains(chosen)(tried)
        chosen.append(max(fresh, key=fresh.__getitem__))
        gains |= fresh
        del gains[chosen[-1]]
        search.advance(1 / search.size)
    return chosen


def gomp(search: Search) -> list[int]:
    """Group orthogonal matching pursuit: appends the template that best explains the gradient r.

    That maximises tr(r'X (X'X + lambda I)^-1 X'r). X is one-hot, so X'X is the features' counts.
    """
    keys, legal, gold = search.train
    groups = {}
    for column in range(search.size):
        order = np.argsort(keys[:, column], kind="stable")
        _, starts, counts = np.unique(keys[order, column], return_index=True, return_counts=True)
        groups[column] = order, starts, counts + len(counts) ** _GOMP_EXPONENT
    chosen: list[int] = []
    while groups:
        predicted = _probabilities(search.scores(chosen)[0], legal)
        right = predicted * gold
        residual = right / right.sum(1, keepdims=True) - predicted

        def explained(column: int, residual: Scores = residual) -> float:
            order, starts, damped = groups[column]
            return float(
                (np.square(np.add.reduceat(residual[order], starts)).sum(1) / damped).sum()
            )

        merits = dict(zip(groups, ordered_map(explained, groups, search.threads), strict=True))
        chosen.append(max(merits, key=lambda column: merits[column]))
        del groups[chosen[-1]]
        search.advance(1 / search.size)
    return chosen


def group_lasso(search: Search) -> list[int]:
    """The order in which templates enter the model as the penalty on each one's norm falls."""
    keys, legal, gold = search.train
    chosen: list[int] = []
    for penalty in np.geomspace(1, 1e-4, _PATH_STEPS):
        settings = replace(
            search.settings, training="static", dropout=0.0, dual_averaging=True, rate=1.0
        )
        made = settings.for_learner(search.size)
        made.group_l1 = penalty
        learner = _core.LinearLearner(made, search.seed, legal.shape[1])
        if len(chosen) < search.size:
            learner.fit(keys, legal, gold)
        shares = list(map(learner.group_share, range(search.size)))
        entering = [
            column for column, share in enumerate(shares) if share > 0 and column not in chosen
        ]
        chosen += sorted(entering, key=lambda column: -shares[column])
        search.advance(1 / _PATH_STEPS)
    return chosen + [column for column in range(search.size) if column not in chosen]


METHODS = {"wrapper": wrapper, "gomp": gomp, "group-lasso": group_lasso}
