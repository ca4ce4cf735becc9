"""Tags the training data as new text will be tagged, for the tasks that read those tags."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from dynfeat import _core
from dynfeat._names import TAGS
from dynfeat._threads import available_cores, ordered_map
from dynfeat._training.dataset import Dataset, Shard, Tags
from dynfeat._training.plan import TaskPlan
from dynfeat._training.sections import Sections, before, open_model
from dynfeat._training.spool import Place
from dynfeat._training.trainer import Advance, Trainer

JACKKNIVES = 4
_JACKKNIFE_EPOCHS = 4  # their mistakes need only be like the real tagger's


def train_jackknife(
    task: TaskPlan, number: int, dataset: Dataset, model: Sections, seed: int, advance: Advance
) -> Sections:
    """A model that has seen no silver, nor the gold folds that it is to tag."""

    def wanted(shard: Shard) -> bool:
        return shard.gold and shard.fold % JACKKNIVES != number

    model = before(model, task.name)
    epochs = min(task.settings.epochs, _JACKKNIFE_EPOCHS)
    task = replace(task, settings=replace(task.settings, epochs=epochs))
    return Trainer(task, task.layouts, dataset, model, seed, wanted).run(advance).sections


def predict_tags(
    task: str, dataset: Dataset, model: Sections, jackknives: Sequence[Sections]
) -> Tags:
    """Gold words get their jackknives' tags, if there are any, and all others the model's."""
    earlier = [tag for tag in TAGS[: TAGS.index(task)] if tag in dataset.tags]
    given = dataset.tag_labels(earlier)
    labels: list[str] = []
    numbers: dict[Place, Place] = {}

    def tag(tagger: _core.Model, speed: int, wanted: Callable[[Shard], bool]) -> None:
        engine, part = _core.Pipeline(tagger, [task], speed=speed), tagger.part(task)
        known = set(labels)
        labels.extend(label for label in part.labels if label not in known)
        number = {label: i for i, label in enumerate(labels)}
        ours = np.array([number[label] for label in part.labels], np.uint16)

        def predict(shard: Shard) -> bytes:
            words, tags = dataset.spool.read(shard.place), dataset.tag_numbers(shard, earlier)
            doc = _core.shard_document(dataset.vocabularies, words, tags, given)
            engine.annotate(doc)
            return bytes(ours[np.frombuffer(_core.tag_numbers(doc, part), np.uint16)].tobytes())

        shards = [
            shard
            for shard in (*dataset.shards, *dataset.dev_shards)
            if shard.of_words and wanted(shard)
        ]
        for shard, found in zip(
            shards, ordered_map(predict, shards, available_cores()), strict=True
        ):
            numbers[shard.place] = dataset.spool.write(found)

    tag(
        open_model(model),
        1,
        lambda shard: not (shard.gold and jackknives) or shard.fold == _core.FOLDS,
    )
    others = before(model, task)
    for fold, tables in enumerate(dataset.fold_tables[: _core.FOLDS] if jackknives else ()):
        tagger = open_model(others, tables, jackknives[fold % JACKKNIVES])
        tag(tagger, 0, lambda shard: shard.gold and shard.fold == fold)  # noqa: B023
    return Tags(labels, numbers)
