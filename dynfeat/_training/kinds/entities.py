"""Entities, in BILOU (tasks/entities.hpp)."""

from __future__ import annotations

from dataclasses import replace

from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.kinds.words import word_candidates
from dynfeat._training.plan import Layout, TaskPlan, label_counts
from dynfeat._training.sections import Sections


def layouts(task: TaskPlan, dataset: Dataset) -> list[Layout]:
    part = task.tasks[0]
    types = sorted({label[2:] for label in label_counts(dataset, part) if label != "O"})
    labels = task.with_base_labels(part, ["O", *(f"{x}-{name}" for name in types for x in "BILU")])
    summands = [["O"], *([label, f"type {label[2:]}", f"mark {label[0]}"] for label in labels[1:])]
    layout = Layout.of_column(part, labels, dataset, {})
    # Whoever labels a new type may not have labelled the base's. O then says nothing against them.
    has_new_types = task.has_new_labels([layout])
    outside = [i for i, x in enumerate(labels) if i == 0 or (has_new_types and x[2:] not in types)]
    rights = {ids: outside if own == [0] else own for ids, own in layout.rights.items()}
    return [replace(layout, rights=rights, summands=summands)]


def candidates(task: TaskPlan, dataset: Dataset) -> list[Sections]:
    """Only whether a word may start an entity. A rare word always may."""
    if task.settings.readout == "linear":
        return [{} for _ in FOLDS_AND_WHOLE]
    layout = task.layouts[0]
    starts = {ids: [int(layout.labels[x[0]][0] in "BU")] for ids, x in layout.rights.items()}
    return word_candidates(
        task,
        replace(layout, rights=starts),
        dataset,
        rare=40,
        enough=1 << 30,
        most_open=2,
        open_share=0,
        first_is_always=True,
    )
