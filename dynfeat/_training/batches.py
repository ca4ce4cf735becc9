"""Which shards each epoch learns from, and reading them as batches."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from dynfeat import _core
from dynfeat._names import TAGS
from dynfeat._training.dataset import Dataset, Shard
from dynfeat._training.layouts import Layout
from dynfeat._training.sections import Sections

_SHARDS_A_BATCH = 8
_SILVER_VISITS = 3
_LEAST_SILVER_AN_EPOCH = 500_000


def schedule(
    shards: Sequence[Shard], part: str, epoch: int, epochs: int, seed: int
) -> list[list[Shard]]:
    """All the gold, spread evenly through this epoch's share of the silver."""
    gold, silver = ([shard for shard in shards if shard.gold == kind] for kind in (True, False))
    random.Random(f"{seed} gold {epoch}").shuffle(gold)
    gold_size, size = (sum(shard.sizes[part] for shard in kind) for kind in (gold, silver))
    # All of it is seen three times or more, unless that would take ten times the gold's time.
    most = max(10 * gold_size, _LEAST_SILVER_AN_EPOCH)
    wanted = max(size / epochs, min(_SILVER_VISITS * size / epochs, most), gold_size)
    count = min(math.ceil(wanted / max(size, 1) * len(silver)), len(silver))
    # It comes round in laps, each in a new order.
    first_lap, skipped = divmod(epoch * count, max(len(silver), 1))
    laps = [
        shard
        for lap in (first_lap, first_lap + 1)
        for shard in random.Random(f"{seed} silver {lap}").sample(silver, len(silver))
    ]
    # Gold has the last word.
    timed = [((i + 0.5) / count, x) for i, x in enumerate(laps[skipped : skipped + count])]
    timed += [((i + 1) / len(gold), shard) for i, shard in enumerate(gold)]
    ordered = [shard for _, shard in sorted(timed, key=lambda pair: pair[0])]
    return [ordered[i : i + _SHARDS_A_BATCH] for i in range(0, len(ordered), _SHARDS_A_BATCH)]


class Batches:
    """The examples of parts that learn together."""

    def __init__(
        self, layouts: Sequence[Layout], dataset: Dataset, model: Sections, silver_weight: float
    ) -> None:
        sections = {**model, **{n: x for layout in layouts for n, x in layout.sections().items()}}
        self.examples = _core.Examples(sections, {layout.part: layout.lanes for layout in layouts})
        labelled = layouts[-1]
        read = {x for layout in layouts for template in layout.templates for x in template.sources}
        self._tags = [tag for tag in TAGS if tag in read or (tag == "upos" and labelled.contexts)]
        self._dataset, self._silver_weight = dataset, silver_weight

        def contexts(upos: Sequence[str]) -> list[int]:
            known = labelled.contexts
            return [known.index(tag) if tag in known else len(known) for tag in upos]

        by_upos = bool(labelled.contexts)
        self._reader = _core.BatchReader(
            self.examples,
            dataset.vocabularies,
            [{**model, **tables} for tables in dataset.fold_tables],
            labelled.part,
            labelled.numbers(dataset.vocabularies.texts(labelled.part)),
            contexts(dataset.vocabularies.texts("upos")) if by_upos else [],
            contexts(dataset.tags["upos"].labels) if by_upos else [],
            dataset.tag_labels(self._tags),
        )

    def read(self, shards: Sequence[Shard]) -> _core.TrainingBatch:
        dataset = self._dataset
        return self._reader.read(
            [
                (
                    dataset.spool.read(shard.place),
                    shard.fold,
                    dataset.tag_numbers(shard, self._tags),
                    1.0 if shard.gold else self._silver_weight,
                )
                for shard in shards
            ]
        )
