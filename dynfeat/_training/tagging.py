"""Tags the training data, for the tasks that read those tags."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import groupby

from dynfeat import _core
from dynfeat._base.threads import available_cores, ordered_map
from dynfeat._training.dataset import Dataset, Shard


def tagged(
    dataset: Dataset, tasks: Sequence[str], model_of: Callable[[int], _core.Model]
) -> Dataset:
    """Each fold has its own model."""
    shards = sorted((x for x in (*dataset.shards, *dataset.dev_shards) if x.of_words), key=_fold)
    made: dict[tuple[int, int], Shard] = {}
    for fold, some in groupby(shards, _fold):
        model, own = model_of(fold), list(some)
        for task in tasks:
            for label in model.labels(task):
                dataset.vocabularies.add(task, label)

        def tag(shard: Shard, model: _core.Model = model) -> bytes:
            data = dataset.spool.read(shard.place)
            return _core.tag_shard(model, tasks, dataset.vocabularies, data)

        for shard, data in zip(own, ordered_map(tag, own, available_cores()), strict=True):
            made[shard.place] = shard._replace(place=dataset.spool.write(data))
    return replace(
        dataset,
        shards=[made.get(shard.place, shard) for shard in dataset.shards],
        dev_shards=[made.get(shard.place, shard) for shard in dataset.dev_shards],
    )


def _fold(shard: Shard) -> int:
    return shard.fold
