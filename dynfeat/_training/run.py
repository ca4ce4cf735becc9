"""The public entry to training."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from dynfeat._corpus import Data
from dynfeat._io.chunks import Reading
from dynfeat._names import StrPath
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._progress import Progress
from dynfeat._training.checkpoint import Checkpoint
from dynfeat._training.knowledge import read_user_tables
from dynfeat._training.school import School
from dynfeat._training.settings import settings_by_task
from dynfeat._training.syllabus import Request, Syllabus


def train(
    data: Data,
    dev: Data | None = None,
    *,
    tasks: str | Iterable[str] | None = None,
    seed: int = 0,
    templates: Mapping[str, StrPath] | None = None,
    training: str = "dynamic",
    loss: str = "logistic",
    base: Pipeline | StrPath | None = None,
    silver: Data | None = None,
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
    Other keywords are settings, such as `epochs=5` or `parse_rate=0.1`. See docs/training.md.
    """
    request = Request(
        data,
        settings_by_task(training, loss, settings),
        dev,
        tasks,
        seed,
        templates or {},
        None if base is None else as_pipeline(base)._model,
        silver,
        read_user_tables(gazetteers or {}, clusters or {}, encoding),
        Reading(encoding, skip_errors, token_column, label_column),
    )
    return carry_out(
        request, Progress(progress), {"licence": licence, "credit": credit}, checkpoint
    )


def carry_out(
    request: Request,
    progress: Progress,
    notes: Mapping[str, str | None] | None = None,
    checkpoint_path: StrPath | None = None,
    common_words: Sequence[str] = (),
) -> Pipeline:
    syllabus = Syllabus(request, progress)
    try:
        school = School(syllabus, progress)
        checkpoint = Checkpoint(checkpoint_path, school) if checkpoint_path else None
        finished = checkpoint.restore() if checkpoint else []
        if finished:
            progress.say(f"resuming after {', '.join(finished)}")
        for task in syllabus.stages[len(finished) :]:
            school.study(task)
            finished.append(task)
            if checkpoint and len(syllabus.stages) > 1:
                checkpoint.save(finished)
    finally:
        if syllabus.silver is not None:
            syllabus.silver.close()
    for key, note in (notes or {}).items():
        # What was kept of a base model stays under its licence, and keeps its credit.
        kept = school.builder.info.get(key)
        if note is not None and note not in (kept or ""):
            school.builder.info[key] = f"{note}; the base model's: {kept}" if kept else note
    school.builder.words += common_words
    return Pipeline(school.builder.finish())
