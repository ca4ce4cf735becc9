"""Trains one task: its parts, their margins, and the record of how it went."""

from __future__ import annotations

import json
from collections.abc import Sequence

from dynfeat import _core
from dynfeat._base.names import SPEEDS
from dynfeat._files.corpus import Sentence
from dynfeat._models.info import parts_of
from dynfeat._pipeline import Pipeline
from dynfeat._scoring.evaluate import evaluate_sentences
from dynfeat._training.calibrate import calibrate, rescaled
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset
from dynfeat._training.kinds import kind_of
from dynfeat._training.plan import TaskPlan
from dynfeat._training.sections import Section, Sections, open_model, with_taggers_alone
from dynfeat._training.trainer import Advance, Epochs, fold_models

RECORDS = "records"


def train_task(
    task: TaskPlan,
    dataset: Dataset,
    model: Sections,
    seed: int,
    advance: Advance,
    slot: Slot | None,
) -> Sections:
    """`model` has the tables, and the tasks that this one reads; `dataset` has their tags.

    Among the sections is RECORDS, with what the model is to say of each task.
    """
    model = with_taggers_alone(model)
    candidates = kind_of(task).candidates(task, dataset)
    trainer = Epochs(task, dataset, fold_models(task, dataset, model, candidates), seed)
    sections = {
        **task.sections(),
        **candidates[-1],
        **trainer.run(advance, slot and slot.inner("")),
    }
    flags = {
        "adapted": task.base is not None,
        "dev_is_training_data": dataset.dev_is_training_data,
        "reached_max_megabytes": trainer.is_full,
    }
    del trainer, candidates
    sections |= _margins(task, dataset, open_model(model, sections))
    finished = open_model(model, sections)
    records = {
        name: {
            "settings": task.settings.to_record() | {"seed": seed},
            "dev": _dev_scores(name, dataset.dev_for(name), finished),
            "data": dataset.provenance(name),
        }
        | {flag: True for flag, holds in flags.items() if holds}
        for name in task.taught
    }
    return sections | {RECORDS: (1, json.dumps(records).encode())}


def _margins(task: TaskPlan, dataset: Dataset, model: _core.Model) -> dict[str, Section]:
    if task.settings.training == "static":
        return {}
    speeds = calibrate(model, task, dataset) if task.base is None else None
    made = {}
    for part in (layout.part for layout in task.learning):
        if speeds:
            made[f"{part}.margins"] = _core.write_margins([speed[part] for speed in speeds])
        elif (old := task.base_part(part)) and old.margins[0]:
            # An adapted part keeps its base's, which were found on more dev data.
            made[f"{part}.margins"] = _core.write_margins(rescaled(old, parts_of(model)[part]))
    return made


def _dev_scores(
    task: str, dev: Sequence[Sentence], model: _core.Model
) -> dict[str, dict[str, float]]:
    nlp, scores = Pipeline(model, {"tasks": [task]}), {}
    for speed in SPEEDS:
        found = evaluate_sentences(
            nlp.with_options(speed=speed), dev, "dev", raw=task == "tokenize"
        )
        scores[speed] = {key: round(found[task][key], 2) for key in ("score", "templates")}
    return scores
