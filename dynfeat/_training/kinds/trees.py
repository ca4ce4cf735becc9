"""The parser's moves and relations (tasks/parser.hpp)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._files.corpus import Sentence
from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.plan import Layout, TaskPlan, label_counts
from dynfeat._training.sections import Sections

_MOVES = ("shift", "left", "right", "reduce")
_WORTH_A_LABEL, _MOST_LIFTS = 4, 12  # a rarer lift is never predicted
_CLASSES = len(_core.WORD_CLASSES) + 1
_PUNCTUATION = _core.WORD_CLASSES.index("PUNCT")
# The relations of which a head may take only one.
_UNIQUE_KINDS = {"nsubj": 1, "csubj": 1, "obj": 2}
_FEWEST_TO_SHOW, _MISTAKES = 50, 0.003  # even a careful treebank breaks its rules a few times


def layouts(task: TaskPlan, dataset: Dataset) -> list[Layout]:
    """The relations come commonest first. A lifted arc's is `own^that of its true head`."""
    counts = label_counts(dataset, "relations")
    plain = {x: x.partition("^")[0] for x in dataset.vocabularies.texts("relations")}
    lifts = [x for x, n in counts.most_common() if "^" in x and n >= _WORTH_A_LABEL]
    kept = lifts[:_MOST_LIFTS] if task.base is None else []
    merged: Counter[str] = Counter()
    for label, count in counts.items():
        merged[label if label in kept else plain[label]] += count
    labels = task.with_base_labels("relations", [x for x, _ in merged.most_common()] or ["dep"])
    return [
        Layout("moves", _MOVES, ["moves"], {}),
        Layout.of_column("relations", labels, dataset, plain),
    ]


def scores_of(relations: Sequence[str]) -> list[str]:
    """Of the moves, where their prefix also gives the relation."""
    return [*_MOVES, *(f"{move} {x}" for move in ("left", "right") for x in relations)]


def candidates(task: TaskPlan, dataset: Dataset) -> list[Sections]:
    layout, old = task.layouts[1], task.base_part("relations")
    arcs = _count_arcs(layout, dataset)
    by_dependent = arcs.sum(2, keepdims=True)
    totals = arcs.sum(3, keepdims=True)
    # A context that is seldom seen may also have what is usual for its dependent.
    usual = np.where(totals < 300, 0.01, 0.1) * by_dependent.sum(3, keepdims=True) < by_dependent
    legal = (arcs > 0.0005 * totals) | usual
    legal |= ~legal.any(3, keepdims=True) & (np.arange(len(layout.labels)) < 12)
    sets = [np.flatnonzero(row).tolist() for row in legal.reshape(-1, len(layout.labels))]
    if task.base is not None and old is not None:
        # The base never learned where a relation that it did not offer is wrong, so no slip counts.
        is_new = np.arange(len(layout.labels)) >= len(old.labels)
        added = (arcs > 0) & (is_new | (arcs >= 3) | (4 * arcs >= totals))
        seen = (np.flatnonzero(row).tolist() for row in added.reshape(-1, len(layout.labels)))
        sets = [sorted({*a, *b}) for a, b in zip(task.base.sets("relations"), seen, strict=True)]
    marks, heads = arcs[:, _PUNCTUATION].sum(), arcs[:, :, _PUNCTUATION].sum()
    is_shown = marks >= _FEWEST_TO_SHOW and heads <= 3 * _MISTAKES * marks
    unique = _unique_kinds(dataset.dev_for("parse"), old.unique_kinds if old else ())
    sections = {
        "relations.candidates": _core.write_sets(sets),
        "relations.rules": _core.write_rules(
            old.punctuation_is_a_leaf if old else bool(is_shown),
            [_kind(label) * (_kind(label) in unique) for label in layout.labels],
        ),
    }
    return [sections for _ in FOLDS_AND_WHOLE]


def _count_arcs(layout: Layout, dataset: Dataset) -> NDArray[np.int64]:
    """By direction, the dependent's class, the head's class, and relation."""
    labels = len(layout.labels)
    numbers = np.full(len(dataset.vocabularies.texts("relations")), labels)
    for (number,), (label,) in layout.rights.items():
        numbers[number] = label
    counts = np.zeros((2 * _CLASSES**2, labels + 1), np.int64)
    for shard in dataset.with_labels("moves"):
        arcs = _core.arcs_of(dataset.spool.read(shard.place), dataset.vocabularies)
        np.add.at(counts, (arcs[:, 0], numbers[arcs[:, 1]]), 1)
    return counts[:, :labels].reshape(2, _CLASSES, _CLASSES, labels)


def _kind(relation: str) -> int:
    """An outer subject is UD's own exception, and a lifted arc is under another head."""
    exempt = "^" in relation or relation.endswith(":outer")
    return 0 if exempt else _UNIQUE_KINDS.get(relation.partition(":")[0], 0)


def _unique_kinds(trees: Sequence[Sentence], of_the_base: Sequence[int]) -> set[int]:
    """Subjects and objects, unless these trees have two of a kind under one head."""
    dependents = Counter(
        (_kind(relation or ""), number, head)
        for number, tree in enumerate(trees)
        for head, relation in zip(tree.heads, tree.column("parse"), strict=True)
    )
    heads = Counter(kind for kind, _, _ in dependents)
    doubled = Counter(kind for (kind, _, _), count in dependents.items() if count > 1)
    shown = {kind for kind, count in heads.items() if count >= _FEWEST_TO_SHOW}
    return {x for x in shown.union(of_the_base) if x and doubled[x] <= _MISTAKES * heads[x]}
