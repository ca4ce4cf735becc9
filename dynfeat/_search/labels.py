"""Finds the values in a request that a model never gives, which are most likely mistakes."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator

from dynfeat import _core

_FEATURES = ("form", "lemma", "upos", "xpos", "NER", "SpaceAfter")


def strange_values(query: _core.Query, model: _core.Model) -> Iterator[tuple[str, str]]:
    """What each is, and what may have been meant; that is empty if nothing is like it."""
    for task, name, values in query.tests():
        if task not in model.tasks() or task in ("tokenize", "lemma"):
            continue
        known = set(model.labels(task)) - {"O"}
        if task == "feats":
            pairs = {
                (x, y)
                for label in known
                for x, _, y in (z.partition("=") for z in label.split("|"))
            }
            if name not in (names := {x for x, _ in pairs if x}):
                yield f"the feature {name!r}", _nearest(name, {*names, *_FEATURES})
                continue
            known = {value for own, value in pairs if own == name}
        elif task == "parse" and name:
            known = {label.partition(":")[0 if name == "1" else 2] for label in known}
        for value in (value for value in values if value not in known):
            kind = "relation" if task == "parse" else name
            yield f"the {kind} {value!r}", _nearest(value, known)


def _nearest(value: str, known: Collection[str]) -> str:
    by_lower = {x.lower(): x for x in sorted(known) if x}
    close = difflib.get_close_matches(value.lower(), by_lower, n=1)
    return by_lower[close[0]] if close else ""
