"""Candidates by word, for the kinds that have such (train/word_candidates.hpp)."""

from __future__ import annotations

from dynfeat import _core
from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.plan import Layout, TaskPlan
from dynfeat._training.sections import Sections


def word_candidates(
    task: TaskPlan,
    layout: Layout,
    dataset: Dataset,
    *,
    rare: int,
    enough: int,
    most_open: int,
    open_share: float,
    first_is_always: bool = False,
    needs_ending: bool = False,
) -> list[Sections]:
    words = _core.WordCandidates(
        dataset.count(*layout.columns, "form"),
        dataset.vocabularies,
        layout.right_labels(),
        rare,
        enough,
        most_open,
        open_share,
        first_is_always,
        needs_ending,
    )
    base = task.base if task.base_part(layout.part) else None
    name = f"{task.attributes}.{layout.part}"
    if base:  # a word that it is sure of would otherwise never be asked about
        return [{name: words.write(_core.FOLDS, base, layout.part)}] * len(FOLDS_AND_WHOLE)
    return [{name: words.write(fold, base, layout.part)} for fold in FOLDS_AND_WHOLE]
