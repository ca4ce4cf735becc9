"""The epochs of one task."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence

from dynfeat import _core
from dynfeat._base.names import SPAN_LABELS
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset
from dynfeat._training.kinds import trees
from dynfeat._training.plan import Layout, TaskPlan
from dynfeat._training.schedule import schedule
from dynfeat._training.sections import ATTRIBUTES, Section, Sections

_EXPLORATION = 0.9
# The share of training. A parser that knows nothing learns nothing from its mistakes.
_BEFORE_EXPLORING = 0.06
_NEGATIVES = 1_000_000  # at most, however few the sentences with a new entity type
_SECONDS_A_CHECKPOINT = 20  # a quicker epoch is not worth saving

# Told the share of the work that each step was; it may raise to stop.
Advance = Callable[[float], None]
_Learner = _core.LinearLearner | _core.RectifiedLearner


def fold_models(
    task: TaskPlan, dataset: Dataset, model: Sections, candidates: Sequence[Sections]
) -> list[_core.Model]:
    """With the task's parts alone, and no weights."""
    shared = {x: model[x] for x in model if x.startswith(("table.", ATTRIBUTES))} | task.sections()
    folds = zip(dataset.fold_tables, candidates, strict=True)
    return [_core.Model({**shared, **tables, **own}) for tables, own in folds]


def core_trainer(
    task: TaskPlan,
    dataset: Dataset,
    models: Sequence[_core.Model],
    learners: Mapping[str, _core.Learner],
) -> _core.Trainer:
    parts = {x.part: (learners.get(x.part), x.right_labels()) for x in task.layouts}
    return _core.Trainer(dataset.vocabularies, models, parts)


class Epochs:
    """An epoch's randomness comes from the seed and its number, so a resumed run is the same."""

    def __init__(
        self, task: TaskPlan, dataset: Dataset, models: Sequence[_core.Model], seed: int
    ) -> None:
        self._task, self._dataset, self._seed = task, dataset, seed
        self._shards = dataset.with_labels(*(x for own in task.layouts for x in own.columns))
        self._stages = {x.part: len(x.settings.stages(len(x.templates))) for x in task.learning}
        self._learners = {x.part: self._make_learner(x, models[-1]) for x in task.learning}
        self._core = core_trainer(task, dataset, models, self._learners)
        if task.base and task.name in SPAN_LABELS and task.has_new_labels(task.layouts):
            words = sum(shard.sizes[task.name] for shard in self._shards) * task.settings.epochs
            self._core.add_negatives(task.base, -(-_NEGATIVES // words))

    def _make_learner(self, layout: Layout, model: _core.Model) -> _Learner:
        task, old = self._task, self._task.base_part(layout.part)
        settings = layout.settings.for_learner(self._stages[layout.part])
        base = task.base if old else None
        if layout.settings.readout == "linear":
            return _core.LinearLearner(settings, self._seed, model, layout.part, base)
        summands = layout.summands or [[label] for label in layout.labels]
        # Labels keep their numbers in a model that goes on from a base.
        base_scores = list(range(len(summands)))
        if len(task.layouts) > len(task.learning):
            summands = [[name] for name in trees.scores_of(task.layouts[1].labels)]
            relations = task.base_part("relations")
            had = {
                x: i for i, x in enumerate(trees.scores_of(relations.labels if relations else ()))
            }
            base_scores = [had.get(name, -1) for (name,) in summands]
        numbers: dict[tuple[bool, str], int] = {}
        numbered = [
            [numbers.setdefault((i == 0, name), len(numbers)) for i, name in enumerate(names)]
            for names in summands
        ]
        shape = (numbered, base_scores, layout.settings.hash_bits)
        return _core.RectifiedLearner(settings, self._seed, model, layout.part, base, *shape)

    @property
    def is_full(self) -> bool:
        """Whether its weights have reached their limit."""
        return any(learner.is_full() for learner in self._learners.values())

    def run(self, advance: Advance, slot: Slot | None = None) -> dict[str, Section]:
        """Stagewise training has its epochs for each stage, which it then freezes."""
        settings, is_stagewise = self._task.settings, self._task.settings.training == "stagewise"
        rounds = max(self._stages.values()) if is_stagewise else 1
        total, done = rounds * settings.epochs, self._restore(slot) if slot else 0
        advance(done / total)
        due = time.monotonic() + _SECONDS_A_CHECKPOINT
        for number in range(done, total):
            stage, epoch = divmod(number, settings.epochs)
            for learner in self._learners.values() if is_stagewise else ():
                if epoch == 0:
                    learner.restart_average()
                learner.settings.frozen, learner.settings.active = stage, stage + 1
            self._epoch(number, total, advance)
            if slot and number + 1 < total and time.monotonic() >= due:
                slot.put(self._state(number + 1))
                due = time.monotonic() + _SECONDS_A_CHECKPOINT
        frozen = ((x, self._learners[x.part].freeze()) for x in self._task.learning)
        return {f"{x.part}.{x.settings.readout}": weights for x, weights in frozen}

    def _epoch(self, number: int, total: int, advance: Advance) -> None:
        settings = self._task.settings
        shards = schedule(self._shards, number, settings, self._seed)
        seeds = random.Random(f"{self._seed} order {number}")
        for i, shard in enumerate(shards):
            for learner in self._learners.values():
                learnt = (number % settings.epochs + i / len(shards)) / settings.epochs
                learner.settings.remaining = 1 - learnt
            explores = number + i / len(shards) > _BEFORE_EXPLORING * total
            self._core.learn(
                self._dataset.spool.read(shard.place),
                shard.fold,
                1.0 if shard.gold else settings.silver_weight,
                _EXPLORATION * explores,
                settings.swaps,
                seeds.getrandbits(64),
            )
            advance(1 / (total * len(shards)))

    def _state(self, epochs: int) -> Iterator[tuple[str, Section]]:
        yield "epochs", (1, str(epochs).encode())
        for part, learner in self._learners.items():
            yield from ((f"{part} {i}", learner.write_state(i)) for i in range(self._stages[part]))

    def _restore(self, slot: Slot) -> int:
        epochs = 0
        for key, section in slot.get():
            part, _, stage = key.partition(" ")
            if stage:
                self._learners[part].read_state(int(stage), section)
            else:
                epochs = int(section[1])
        return epochs
