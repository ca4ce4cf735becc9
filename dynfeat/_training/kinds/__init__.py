"""What is particular to each kind of task in training: its labels and their candidates."""

from __future__ import annotations

from typing import Protocol

from dynfeat._base.names import TASK_TABLE
from dynfeat._training.dataset import Dataset
from dynfeat._training.kinds import entities, lemmas, segments, tags, trees
from dynfeat._training.plan import Layout, TaskPlan
from dynfeat._training.sections import Sections


class Kind(Protocol):
    def layouts(self, task: TaskPlan, dataset: Dataset) -> list[Layout]:
        """One for each part that the data calls for, with no templates yet."""

    def candidates(self, task: TaskPlan, dataset: Dataset) -> list[Sections]:
        """The sections with each decision's labels: without each fold, and then with all."""


_KINDS: dict[str, Kind] = {
    "segments": segments,
    "tags": tags,
    "features": tags,
    "lemmas": lemmas,
    "trees": trees,
    "entities": entities,
}


def kind_of(task: TaskPlan) -> Kind:
    return _KINDS[TASK_TABLE[task.tasks[0]].codec]
