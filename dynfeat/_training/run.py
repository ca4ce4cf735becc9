"""The public entry to training."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from dynfeat._base.names import StrPath, one_or_many, task_list
from dynfeat._base.progress import Progress
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Data
from dynfeat._files.guard import is_same
from dynfeat._files.inputs import find_inputs
from dynfeat._models.info import stored_info
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._training import sections
from dynfeat._training.attributes import write_attributes
from dynfeat._training.checkpoint import open_checkpoint
from dynfeat._training.counted_tables import common_words, count_tables
from dynfeat._training.dataset import Dataset
from dynfeat._training.encoding import Sources, read_dataset
from dynfeat._training.plan import TrainingPlan
from dynfeat._training.planning import make_plan
from dynfeat._training.request import Request
from dynfeat._training.rounds import Rounds
from dynfeat._training.settings import Choices
from dynfeat._training.spool import Spool
from dynfeat._training.tagging import tagged
from dynfeat._training.text_tables import count_text, text_tables
from dynfeat._training.tokens.shards import with_token_examples
from dynfeat._training.user_tables import read_user_tables, word_table

_OF_THE_BASE = "; the base model's: "


def train(
    data: Data,
    dev: Data | None = None,
    *,
    tasks: str | Iterable[str] | None = None,
    seed: int = 0,
    templates: Mapping[str, StrPath] | None = None,
    readout: str | None = None,
    training: str = "dynamic",
    loss: str = "logistic",
    base: Pipeline | StrPath | None = None,
    adapt: bool | None = None,
    silver: Data | None = None,
    model_labelled: bool = False,
    text: StrPath | Iterable[StrPath] | None = None,
    dictionary: StrPath | None = None,
    gazetteers: Mapping[str, StrPath] | None = None,
    clusters: Mapping[str, StrPath] | None = None,
    licence: str | None = None,
    credit: str | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    skip_errors: bool = False,
    checkpoint: StrPath | None = None,
    progress: bool = False,
    **settings: object,
) -> Pipeline:
    """Trains a model from files (CoNLL-U or columns), or from (tokens, labels) pairs.

    Without `tasks`, it trains all that the data supports; without `dev`, it holds some data out.
    A task that `base` has goes on from its weights, unless `adapt` is False.
    Other keywords are settings, such as `epochs=5` or `parse_rate=0.1`. See docs/training.md.
    """
    kept = None if base is None else as_pipeline(base)
    request = Request(
        Choices.read(settings, readout=readout, training=training, loss=loss),
        task_list(tasks),
        seed,
        templates or {},
        kept.model if kept else None,
        adapt,
        read_user_tables(gazetteers or {}, clusters or {}, encoding),
        files_in(text, checkpoint),
        dictionary,
        encoding,
    )
    reading = Reading(encoding, skip_errors, token_column, label_column)
    sources = Sources(data, dev, silver, reading, model_labelled=model_labelled)
    notes = {"licence": licence, "credit": credit}
    nlp = train_model(request, sources, Progress(progress), notes, checkpoint)
    nlp.files += kept.files if kept else []
    return nlp


def files_in(given: StrPath | Iterable[StrPath] | None, *outputs: StrPath | None) -> list[str]:
    """Folders stand for their files, less the outputs."""
    paths = one_or_many(given)

    def is_output(path: str) -> bool:
        return any(is_same(path, output) for output in outputs if output)

    return (
        [file.path for file in find_inputs([os.fspath(x) for x in paths], is_output)]
        if paths
        else []
    )


class Prepared(NamedTuple):
    plan: TrainingPlan
    dataset: Dataset
    model: sections.Sections  # the word tables, the featurizers, and what is kept of the base
    common_words: list[str]


@contextlib.contextmanager
def prepare(request: Request, sources: Sources, progress: Progress) -> Iterator[Prepared]:
    with contextlib.closing(Spool()) as spool:
        dataset, remarks = read_dataset(sources, request.tasks, spool, progress)
        plan, notes, warnings = make_plan(request, dataset)
        for note in (*remarks, *notes):
            progress.say(note)
        for warning in warnings:
            progress.warn(warning)
        tables = {name: word_table(request.tables[x]) for name, x in plan.user_tables.items()}
        in_text: dict[str, int] = {}
        texts: list[bytes] = []
        if request.text:
            counts, texts = count_text(
                request.text, dataset.vocabularies, sources.reading, progress
            )
            made = text_tables(counts, plan.text_tables.values(), progress)
            tables |= {name: made[known] for name, known in plan.text_tables.items()}
            in_text = dict(zip(*counts.forms(), strict=True))
            del counts
        if plan.tasks[0].name == "tokenize":
            dataset = with_token_examples(dataset, texts, in_text, plan.seed)
            plan = make_plan(request, dataset)[0]  # they bring labels of their own
        del texts
        dataset = replace(dataset, fold_tables=count_tables(dataset, plan.counted_tables))
        if (base := request.base) and plan.borrowed:
            dataset = tagged(dataset, plan.borrowed, lambda _: base)
        model = {**plan.kept, **sections.as_tables(tables), **dataset.fold_tables[-1]}
        for name in dict.fromkeys(task.attributes for task in plan.tasks):
            sharing = [task for task in plan.tasks if task.attributes == name]
            model[f"{name}.values"] = write_attributes(sharing, dataset, model)
        yield Prepared(plan, dataset, model, common_words(dataset, in_text))


def train_model(
    request: Request,
    sources: Sources,
    progress: Progress,
    notes: Mapping[str, str | None] | None = None,
    checkpoint: StrPath | None = None,
) -> Pipeline:
    with (
        prepare(request, sources, progress) as (plan, dataset, model, words),
        open_checkpoint(checkpoint) as saved,
    ):
        rounds = Rounds(plan, dataset, model, progress, saved)
        rounds.run(plan.tasks)
    info = stored_info(request.base) if request.base else {"tasks": {}}
    _record(info, plan, rounds.records, notes or {})
    return Pipeline(sections.finish(rounds.model, info, words))


def _record(
    info: dict[str, Any],
    plan: TrainingPlan,
    records: Mapping[str, dict[str, Any]],
    notes: Mapping[str, str | None],
) -> None:
    for task in plan.stale:
        info["tasks"].get(task, {}).pop("dev", None)
    for task, record in records.items():
        earlier = info["tasks"].get(task, {}).get("data", []) if record.get("adapted") else []
        info["tasks"][task] = record | {"data": [*earlier, *record["data"]]}
    for key, note in notes.items():
        # What was kept of a base model stays under its licence, and keeps its credit.
        kept = str(info.get(key) or "")
        if note and note not in kept.split(_OF_THE_BASE):
            info[key] = note + _OF_THE_BASE + kept if kept else note
