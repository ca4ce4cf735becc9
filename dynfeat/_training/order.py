"""Learns the order of a task's templates."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from dynfeat import _core
from dynfeat._corpus import Data, document
from dynfeat._errors import Error, check_choice
from dynfeat._io.chunks import Reading
from dynfeat._io.output import check_writable, whole_file
from dynfeat._names import TASKS, StrPath
from dynfeat._progress import Progress
from dynfeat._threads import available_cores
from dynfeat._training.courses import Batch, Course, Lessons
from dynfeat._training.knowledge import read_user_tables
from dynfeat._training.order_methods import METHODS, Search
from dynfeat._training.school import School
from dynfeat._training.settings import settings_by_task
from dynfeat._training.syllabus import Request, Syllabus

SAMPLE = 200_000


def order(
    data: Data,
    dev: Data | None = None,
    *,
    task: str,
    method: str = "wrapper",
    output: StrPath | None = None,
    templates: StrPath | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
    gazetteers: Mapping[str, StrPath] | None = None,
    clusters: Mapping[str, StrPath] | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    progress: bool = False,
) -> str:
    """Returns a template file, the preset's or `templates`, reordered; and saves it as `output`.

    The method is "wrapper", "gomp" or "group-lasso". It searches on `sample` decisions at most.
    """
    check_choice("method", method, METHODS)
    if sample < 1:
        raise Error(f"the sample must be at least 1, not {sample}")
    if output is not None:
        check_writable(output)
    request = Request(
        data,
        settings_by_task("dynamic", "logistic", {"fold": False}),
        dev,
        [check_choice("task", task, TASKS)],
        seed,
        {task: templates} if templates else {},
        tables=read_user_tables(gazetteers or {}, clusters or {}, encoding),
        reading=Reading(encoding, False, token_column, label_column),
        with_tags=True,
    )
    shown = Progress(progress)
    school = School(Syllabus(request, shown), shown)
    for earlier in school.syllabus.stages[:-1]:
        school.study(earlier)
    text = f"# Templates for {task}, in the order that the {method} method found.\n"
    for part, search in searches(school, task, sample).items():
        with shown.stage(f"ordering {part}") as advance:
            found = METHODS[method](replace(search, advance=advance))
        listed = school.syllabus.templates[task][part]
        text += f"\n[{part}]\n" + "".join(listed[column].text + "\n" for column in found)
    if output is not None:
        with whole_file(output) as file:
            file.write(text.encode())
    return text


def searches(school: School, task: str, sample: int) -> dict[str, Search]:
    """By part. The school has studied the tasks that this one reads."""
    plan = school.syllabus
    dev = plan.dev_for(task)
    doc = document(dev)
    tags = [tag for tag in plan.read_later if TASKS.index(tag) < TASKS.index(task)]
    if tags:
        _core.Pipeline(school.builder.open(), tags).annotate(doc)
    found = {}
    for course in school.courses(task):
        train = _lessons(course, school.folds, sample, plan.seed)
        held_out = _lessons(
            course, [Batch(dev, doc, school.builder.tables)], sample // 3 + 1, plan.seed
        )
        for part, lessons in train.items():
            if not len(lessons[0]) or not len(held_out[part][0]):
                raise Error(f"the data leaves {part} no decision to make")
            threads = min(available_cores(), 8)
            found[part] = Search(
                lessons, held_out[part], course.settings, plan.seed, threads, lambda _: None
            )
    return found


def _lessons(course: Course, batches: list[Batch], most: int, seed: int) -> dict[str, Lessons]:
    examples, _ = course.examples(batches)
    random = np.random.default_rng(seed)
    # No sentence of a usual length makes fewer than five decisions.
    sentences = random.permutation(len(examples))[: most // 5 + 1].astype(np.uint32)
    found = {}
    for part, (keys, legal, gold) in course.lessons(examples, sentences).items():
        rows = random.permutation(len(keys))[:most]
        found[part] = keys[rows], legal[rows], gold[rows]
    return found
