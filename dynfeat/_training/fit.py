"""The epochs of one course."""

from __future__ import annotations

import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from dynfeat import _core
from dynfeat._training.courses import Batch, Course, Learners
from dynfeat._training.model_builder import Sections

_SENTENCES_A_CALL = 256  # short enough for progress and Ctrl-C


@dataclass
class Fitted:
    sections: Sections
    epoch: int
    score: float


@dataclass
class Fit:
    course: Course
    examples: _core.Examples
    sentences: Sequence[int]  # the examples to learn from
    seed: int
    # Told the share of the work that each step was; it may raise to stop.
    advance: Callable[[float], None]
    # Gives an epoch's model-labelled batches, and their number.
    silver: Callable[[random.Random], tuple[Iterator[Batch], int]] | None = None

    def run(self, score: Callable[[Sections], float] | None = None) -> Fitted:
        """Keeps the epoch that scores best, or else the last."""
        learners = self.course.learners(self.seed)
        shuffler = random.Random(self.seed)
        epochs = self.course.settings.epochs
        if self.course.settings.training == "stagewise":
            self._stagewise(learners, shuffler)
            sections = self.course.freeze(learners)
            return Fitted(sections, epochs, score(sections) if score else 0.0)
        best = Fitted({}, 0, -1.0)
        for epoch in range(epochs):
            self._epoch(learners, shuffler, epoch, 1 / epochs)
            # The first third are never the best, and judging an epoch costs as much as running it.
            if epoch + 1 == epochs or (score and epoch >= epochs // 3):
                sections = self.course.freeze(learners)
                reached = score(sections) if score else 0.0
                if reached >= best.score:
                    best = Fitted(sections, epoch + 1, reached)
        return best

    def _stagewise(self, learners: Learners, shuffler: random.Random) -> None:
        """Trains a template, freezes it, and adds the next."""
        stages = max(map(len, self.course.templates.values()))
        epochs = self.course.settings.epochs
        for stage in range(stages):
            for learner in learners.values():
                learner.restart_average()
                learner.settings.frozen, learner.settings.active = stage, stage + 1
            for _ in range(epochs):
                # A parser of few templates is too poor to learn from its own mistakes.
                self._epoch(learners, shuffler, stage // 8, 1 / (stages * epochs))

    def _epoch(self, learners: Learners, shuffler: random.Random, epoch: int, share: float) -> None:
        gold = list(self.sentences)
        shuffler.shuffle(gold)
        batches, count = self.silver(shuffler) if self.silver else (iter(()), 0)
        # Gold is spread through the silver, and has the last word.
        steps = max(count, -(-len(gold) // _SENTENCES_A_CALL), 1)
        for step, order in enumerate(np.array_split(np.array(gold, np.uint32), steps), 1):
            if step * count // steps > (step - 1) * count // steps:
                examples, (size,) = self.course.examples([next(batches)])
                mixed = np.array(shuffler.sample(range(size), size), np.uint32)
                self.course.teach(
                    learners, examples, mixed, self.course.settings.silver_weight, epoch
                )
            self.course.teach(learners, self.examples, order, 1.0, epoch)
            self.advance(share / steps)
