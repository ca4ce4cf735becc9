"""The names of tasks, of their parts and of speeds."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._base.errors import check_choice

StrPath = str | os.PathLike[str]


class TaskInfo(NamedTuple):
    """An entry of the table in text/task.hpp."""

    name: str
    parts: tuple[str, ...]  # a part is one cascade
    codec: str
    max_labels: int
    nothing: str
    is_read: bool


TASK_TABLE = {entry[0]: TaskInfo(*entry) for entry in _core.tasks()}
TASKS = tuple(TASK_TABLE)
PARTS = {name: task.parts for name, task in TASK_TABLE.items()}
# The tasks whose labels later tasks may read.
TAGS = tuple(name for name, task in TASK_TABLE.items() if task.is_read)
# The tasks that give each word a label of its own, which a caller may supply.
WORD_LABELS = tuple(
    n for n, task in TASK_TABLE.items() if task.codec in ("tags", "features", "lemmas")
)
# The tasks whose labels mark spans of words.
SPAN_LABELS = tuple(name for name, task in TASK_TABLE.items() if task.codec == "entities")
SPEEDS = ("full", "conservative", "aggressive", "very-aggressive")
READOUTS = ("rectified", "linear")
TRAININGS = ("dynamic", "static", "stagewise")
LOSSES = ("logistic", "hinge")
NEWLINES = ("space", "break")
MISC_ITEMS = ("spaces", "ranges")
DEFAULT_SPEED = "conservative"
# Multilingual, since the user's language is unknown.
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
PRECISIONS = ("int8", "float")
MAX_LABELLED_SENTENCE = 5000  # words, to learn from or for a teacher to label
# The comment by which a sentence of CoNLL-U names the teacher that labelled it.
TEACHER_COMMENT = "model_labelled_by"


def listed(given: str | Iterable[str] | None, valid: Sequence[str], kind: str) -> list[str]:
    """A string is split at commas."""
    names = filter(None, map(str.strip, given.split(","))) if isinstance(given, str) else given
    return [check_choice(kind, name, valid) for name in names or ()]


def task_list(tasks: str | Iterable[str] | None) -> list[str]:
    """In running order."""
    return sorted(set(listed(tasks, TASKS, "task")), key=TASKS.index)


def one_or_many(given: StrPath | Iterable[Any] | None) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) else list(() if given is None else given)
