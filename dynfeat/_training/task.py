"""Trains one task: its parts, their margins, and the record of how it went."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._corpus import Sentence, document, sentences_of
from dynfeat._names import SPEEDS
from dynfeat._pipeline import Pipeline
from dynfeat._scoring.evaluate import evaluate_sentences, predict
from dynfeat._scoring.metrics import score_task
from dynfeat._scoring.segments import compare, raw_text
from dynfeat._training import lemmas
from dynfeat._training.calibrate import calibrate
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset
from dynfeat._training.plan import TaskPlan, TrainingPlan
from dynfeat._training.sections import Section, Sections, before, open_model
from dynfeat._training.trainer import Advance, Score, Trainer
from dynfeat._training.unique import unique_relations

# With fewer dev words, the best epoch of a model that is good already is mere chance.
_FEWEST_TO_JUDGE_BY = 5000


class TrainedTask(NamedTuple):
    sections: Sections
    record: dict[str, Any]


def train_task(
    plan: TrainingPlan,
    name: str,
    dataset: Dataset,
    model: Sections,
    advance: Advance,
    slot: Slot | None = None,
) -> TrainedTask:
    """`model` has the tables, and the tasks that this one reads; `dataset` has their tags."""
    task, dev, model = plan.tasks[name], dataset.dev_for(name), before(model, name)
    judged = (
        task.base is None or sum(len(sentence.forms) for sentence in dev) >= _FEWEST_TO_JUDGE_BY
    )
    sections: dict[str, Section] = {}
    results = []
    for layouts in task.groups:
        results.append(
            Trainer(task, layouts, dataset, model, plan.seed).run(
                lambda share: advance(share / len(task.groups)),
                _scorer(name, dev, {**model, **sections}) if judged else None,
                slot and slot.inner(layouts[0].part),
            )
        )
        sections |= results[-1].sections
    if name == "lemma":
        sections |= _lemma_sections(plan, task, dataset)
    if name == "parse" and task.settings.unique:
        sections |= unique_relations(task.layouts[1].labels, dev, task.base_part("relations"))
    sections |= _margins(task, dev, open_model(model, sections))
    record = {
        "settings": asdict(task.settings) | {"seed": plan.seed},
        "epoch": results[0].epoch,
        "dev": _dev_scores(name, dev, open_model(model, sections)),
        "data": dataset.provenance(name),
    }
    flags = {
        "adapted": task.base is not None,
        "dev_is_training_data": dataset.dev_is_training_data,
        "reached_max_megabytes": any(result.is_full for result in results),
    }
    return TrainedTask(sections, record | {key: True for key, value in flags.items() if value})


def _scorer(task: str, dev: Sequence[Sentence], others: Sections) -> Score:
    doc, text = document(dev), raw_text(dev)

    def score(sections: Sections) -> float:
        engine = _core.Pipeline(open_model(others, sections), [task], speed=0)
        if task != "tokenize":
            return float(score_task(task, dev, predict(engine, doc))["score"])
        engine.tokenize(text, doc)
        scores = compare(dev, list(sentences_of(doc, "", with_tokens=True)))[0]
        return float(scores["words"] + scores["sentences"] / 10)

    return score


def _lemma_sections(plan: TrainingPlan, task: TaskPlan, dataset: Dataset) -> dict[str, Section]:
    base = task.base_part("lemma")
    made = {"lemma.guards": lemmas.guards(dataset, task.layouts[0].labels, base)}
    if entries := lemmas.dictionary(dataset, plan.dictionary, base):
        made["lemma.dictionary"] = _core.write_dictionary(entries)
    if task.base is not None and "lemma.known" in task.base.section_sizes():
        made["lemma.known"] = task.base.section("lemma.known")  # the old scripts keep their numbers
    elif base is None and "upos" in task.tags and task.settings.known_lemmas:
        scripts, by_xpos = task.layouts[0].labels, "xpos" in task.tags
        made["lemma.known"] = lemmas.known(dataset, scripts, plan.dictionary, by_xpos)
    return made


def _margins(task: TaskPlan, dev: Sequence[Sentence], model: _core.Model) -> dict[str, Section]:
    if task.settings.training == "static":
        return {}
    speeds = calibrate(model, task.name, dev, task.settings) if task.base is None else None
    made = {}
    for part in (layout.part for layout in task.layouts):
        # An adapted part keeps its base's, which were found on more dev data.
        old = task.base_part(part)
        margins = [speed[part] for speed in speeds] if speeds else old.margins if old else []
        if margins and margins[0]:
            made[f"{part}.margins"] = _core.write_margins(margins)
    return made


def _dev_scores(
    task: str, dev: Sequence[Sentence], model: _core.Model
) -> dict[str, dict[str, float]]:
    nlp, scores = Pipeline(model, tasks=[task]), {}
    for speed in SPEEDS:
        found = evaluate_sentences(
            nlp.with_options(speed=speed), dev, "dev", raw=task == "tokenize"
        )
        scores[speed] = {key: round(found[task][key], 2) for key in ("score", "templates")}
    return scores
