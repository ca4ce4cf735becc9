"""The epochs of parts that learn together."""

from __future__ import annotations

import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from dynfeat import _core
from dynfeat._threads import read_ahead
from dynfeat._training.batches import Batches, schedule
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset, Shard
from dynfeat._training.layouts import Layout
from dynfeat._training.plan import TaskPlan
from dynfeat._training.sections import Section, Sections

_EXPLORATION = 0.9
_SECONDS_A_CHECKPOINT = 20  # a quicker epoch is not worth saving

# Told the share of the work that each step was; it may raise to stop.
Advance = Callable[[float], None]
Score = Callable[[Sections], float]


class Trained(NamedTuple):
    sections: Sections
    epoch: int = 0
    score: float = -1.0
    is_full: bool = False  # whether its weights reached their limit


class Trainer:
    """An epoch's randomness comes from the seed and its number, so a resumed run is the same."""

    def __init__(
        self,
        task: TaskPlan,
        layouts: Sequence[Layout],
        dataset: Dataset,
        model: Sections,
        seed: int,
        wanted: Callable[[Shard], bool] = lambda _: True,
    ) -> None:
        self._settings, self._layouts, self._seed = task.settings, layouts, seed
        self._shards = list(filter(wanted, dataset.with_labels(layouts[0].part)))
        self._batches = Batches(layouts, dataset, model, task.settings.silver_weight)
        self._learners = [
            _core.Learner(
                layout.lanes,
                task.settings.for_part(layout.part).for_learner(
                    layout.temperatures, layout.stops, layout.exact
                ),
                seed,
                task.base_part(layout.part),
            )
            for layout in layouts
        ]

    def run(
        self, advance: Advance, score: Score | None = None, slot: Slot | None = None
    ) -> Trained:
        """Keeps the epoch that scores best, or else the last."""
        epochs = self._settings.epochs
        if self._settings.training == "stagewise":
            self._stagewise(advance)
            return self._freeze(epochs, None)
        done, best = self._restore(slot) if slot else (0, Trained({}))
        advance(done / epochs)
        due = time.monotonic() + _SECONDS_A_CHECKPOINT
        for epoch in range(done, epochs):
            self._epoch(epoch, epoch > 0, lambda share: advance(share / epochs))
            # The first third are never the best, and judging an epoch costs as much as running it.
            for learner in self._learners if epoch >= epochs // 3 else ():
                learner.make_direct()
            if epoch + 1 == epochs or (score and epoch >= epochs // 3):
                best = max(self._freeze(epoch + 1, score), best, key=lambda found: found.score)
            if slot and epoch + 1 < epochs and time.monotonic() >= due:
                slot.put(self._state(epoch + 1, best))
                due = time.monotonic() + _SECONDS_A_CHECKPOINT
        return best._replace(is_full=any(learner.is_full() for learner in self._learners))

    def _epoch(self, number: int, explores: bool, advance: Advance) -> None:
        part, epochs = self._layouts[0].part, self._settings.epochs
        groups = schedule(self._shards, part, number, epochs, self._seed)
        seeds = random.Random(f"{self._seed} order {number}")
        for batch in read_ahead(map(self._batches.read, groups)):
            explore = _EXPLORATION * explores
            self._batches.examples.learn(self._learners, batch, explore, seeds.getrandbits(64))
            advance(1 / len(groups))

    def _stagewise(self, advance: Advance) -> None:
        """Trains a template, freezes it, and adds the next."""
        stages = max(len(layout.templates) for layout in self._layouts)
        epochs = self._settings.epochs
        for stage in range(stages):
            for learner in self._learners:
                learner.restart_average()
                learner.settings.frozen, learner.settings.active = stage, stage + 1
            for number in range(stage * epochs, (stage + 1) * epochs):
                # A parser of few templates is too poor to learn from its own mistakes.
                self._epoch(number, stage >= 8, lambda share: advance(share / (stages * epochs)))

    def _freeze(self, epoch: int, score: Score | None) -> Trained:
        sections: dict[str, Section] = {}
        for layout, learner in zip(self._layouts, self._learners, strict=True):
            sections |= layout.sections(learner.settings.active)
            sections |= learner.freeze(layout.part, self._settings.steps, self._settings.prune)
        return Trained(sections, epoch, score(sections) if score else 0.0)

    def _state(self, epochs: int, best: Trained) -> Iterator[tuple[str, Section]]:
        yield "position", (1, json.dumps([epochs, best.epoch, best.score]).encode())
        yield from ((f"best/{name}", section) for name, section in best.sections.items())
        for number, layout in enumerate(self._layouts):
            for stage in range(len(layout.templates)):
                yield f"{number}/{stage}", self._learners[number].write_state(stage)

    def _restore(self, slot: Slot) -> tuple[int, Trained]:
        epochs, best_epoch, score, sections = 0, 0, -1.0, {}
        for key, section in slot.get():
            group, _, name = key.partition("/")
            if group == "position":
                epochs, best_epoch, score = json.loads(section[1])
            elif group == "best":
                sections[name] = section
            else:
                self._learners[int(group)].read_state(int(name), section)
        return epochs, Trained(sections, best_epoch, score)
