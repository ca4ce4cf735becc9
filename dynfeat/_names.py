"""The names of tasks, of their parts and of speeds."""

from __future__ import annotations

import os
from collections.abc import Iterable

from dynfeat._errors import check_choice

StrPath = str | os.PathLike[str]

TASKS = ("tokenize", "upos", "xpos", "feats", "lemma", "parse", "ner")
SPEEDS = ("full", "conservative", "aggressive", "very-aggressive")
DEFAULT_SPEED = "conservative"
# Multilingual, since the user's language is unknown.
DEFAULT_ENCODER = "FacebookAI/xlm-roberta-base"
PRECISIONS = ("int8", "float")
MAX_LABELLED_SENTENCE = 5000  # words, to learn from or for a teacher to label
# The comment by which a sentence of CoNLL-U names the teacher that labelled it.
MODEL_LABELLED = "# model_labelled_by"
# A part is one cascade.
PARTS: dict[str, tuple[str, ...]] = {task: (task,) for task in TASKS} | {
    "tokenize": ("boundaries", "splits"),
    "parse": ("moves", "relations"),
}


def task_list(tasks: str | Iterable[str] | None) -> list[str]:
    """In running order. A string is split at commas."""
    if isinstance(tasks, str):
        tasks = [name.strip() for name in tasks.split(",") if name.strip()]
    named = {check_choice("task", task, TASKS) for task in tasks or ()}
    return [task for task in TASKS if task in named]


def tasks_of(parts: Iterable[str]) -> list[str]:
    present = set(parts)
    return [task for task in TASKS if PARTS[task][0] in present]
