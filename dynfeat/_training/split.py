"""Divides the gold sentences into dev data and folds.

A word table that has counted a sentence is far too sure about it, and what learns
from it would trust it too much. So each fold is read with tables counted from the other folds.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

from dynfeat._files.corpus import Summary

_RUNS_A_SHARE = 8  # runs keep most of a document together, and with it its rare words
_FEWEST_TO_SPARE = 20
_MOST_DEV_SENTENCES = 2000


def shares(count: int, parts: int) -> list[int]:
    """For each of so many sentences, the part that it goes to."""
    run = math.ceil(count / (parts * _RUNS_A_SHARE))
    return [number // run % parts for number in range(count)]


def hold_out(sentences: Sequence[Summary]) -> tuple[set[int], set[int]]:
    """The hashes of the dev sentences, and of those of them that are too few to spare.

    Equal sentences have one hash, and so stay on one side.
    """
    tasks: dict[int, frozenset[str]] = {}
    for sentence in sentences:
        tasks[sentence.hash] = tasks.get(sentence.hash, frozenset()) | sentence.tasks
    dev, both = _divide(list(tasks))
    sides = (dev, (tasks.keys() - dev) | both)
    # A task that few sentences have could fall on one side; those are then divided apart.
    rare = frozenset().union(*tasks.values()) - frozenset.intersection(
        *(frozenset().union(*(tasks[key] for key in side)) for side in sides)
    )
    by_tasks: dict[frozenset[str], list[int]] = {}
    for key, found in tasks.items():
        by_tasks.setdefault(found & rare, []).append(key)
    divided = list(map(_divide, by_tasks.values()))
    return set().union(*(dev for dev, _ in divided)), set().union(*(both for _, both in divided))


def _divide(keys: list[int]) -> tuple[set[int], set[int]]:
    if len(keys) < _FEWEST_TO_SPARE:
        return set(keys), set(keys)
    parts = shares(len(keys), max(10, len(keys) // _MOST_DEV_SENTENCES))
    return {key for key, part in zip(keys, parts, strict=True) if part == 4}, set()
