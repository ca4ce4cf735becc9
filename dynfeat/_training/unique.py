"""The relations of which a head takes only one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dynfeat import _core
from dynfeat._corpus import Sentence
from dynfeat._training.sections import Section

_KINDS = {"nsubj": 1, "csubj": 1, "obj": 2}
_FEWEST_HEADS = 50
_MISTAKES = 0.003  # even a careful treebank has a few


def _kind(relation: str) -> int:
    """An outer subject is UD's own exception, and a lifted arc is under another head."""
    exempt = "^" in relation or relation.endswith(":outer")
    return 0 if exempt else _KINDS.get(relation.partition(":")[0], 0)


def unique_relations(
    labels: Sequence[str], trees: Sequence[Sentence], base: _core.Part | None
) -> dict[str, Section]:
    """Subjects and objects, unless these trees have two of a kind under one head."""
    dependents = Counter(
        (_kind(relation or ""), number, head)
        for number, tree in enumerate(trees)
        for head, relation in zip(tree.heads, tree.column("parse"), strict=True)
    )
    heads = Counter(kind for kind, _, _ in dependents)
    doubled = Counter(kind for (kind, _, _), count in dependents.items() if count > 1)
    shown = {kind for kind, count in heads.items() if count >= _FEWEST_HEADS}
    unique = {
        kind
        for kind in shown.union(base.unique_kinds if base else ())
        if kind and doubled[kind] <= _MISTAKES * heads[kind]
    }
    kinds = [_kind(label) * (_kind(label) in unique) for label in labels]
    return {"relations.unique": _core.write_unique_kinds(kinds)} if any(kinds) else {}
