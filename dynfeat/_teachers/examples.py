"""A teacher's training sentences, and their labels as numbers."""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._files.corpus import Column, Sentence, check_length, labelled_tasks
from dynfeat._teachers.model import ROOT
from dynfeat._training.plan import check_count

IGNORED = -100  # the loss skips it

# The share of sentences that each epoch sees in another case, so that case is never relied on.
_CASINGS: dict[Callable[[str], str], float] = {str.lower: 0.07, str.upper: 0.03, str.title: 0.02}


def merged(sentences: Sequence[Sentence]) -> list[Sentence]:
    """A sentence that two files label for different tasks is encoded once."""
    kept: list[Sentence] = []
    by_forms: dict[tuple[str, ...], list[Sentence]] = {}
    for sentence in sentences:
        check_length(sentence.place, len(sentence.forms))
        twins = by_forms.setdefault(tuple(sentence.forms), [])
        twin = next((t for t in twins if t.labels.keys().isdisjoint(sentence.labels)), None)
        if twin is not None:
            twin.labels |= sentence.labels
            twin.heads = twin.heads or sentence.heads
        elif sentence.labels or sentence.heads:
            kept.append(replace(sentence, labels=dict(sentence.labels)))
            twins.append(kept[-1])
    return kept


def _column(task: str, sentence: Sentence) -> Column:
    if task != "parse":
        given = sentence.labels.get(task)
        return [*_core.encode_labels(task, sentence.forms, given)] if given else []
    # Only the root's relation is `root`, however the treebank spells it.
    return [
        None if head < 0 else ROOT if head == 0 else label if label and label != ROOT else "dep"
        for head, label in zip(sentence.heads, sentence.column(task), strict=False)
    ]


def label_sets(sentences: Sequence[Sentence], name: str) -> dict[str, list[str]]:
    found = {}
    for task in labelled_tasks(sentences):
        if task == "tokenize":
            continue
        counts = Counter(label for s in sentences for label in _column(task, s) if label)
        check_count(task, len(counts))
        if task == "ner":  # every type may have every length
            kinds = sorted({label[2:] for label in counts} - {""})
            found[task] = ["O", *(f"{mark}-{kind}" for kind in kinds for mark in "BILU")]
        elif task == "parse":
            found[task] = [ROOT, *sorted(counts.keys() - {ROOT} or {"dep"})]
        else:
            found[task] = sorted(counts)
    if not found:
        raise Error(f"{name}: there are no labels to learn")
    return found


def recased(sentence: Sentence, chance: random.Random) -> Sentence:
    draw = chance.random()
    for change, share in _CASINGS.items():
        if (draw := draw - share) < 0:
            return replace(sentence, forms=list(map(change, sentence.forms)))
    return sentence


def targets(task: str, sentence: Sentence, numbers: dict[str, int]) -> list[int]:
    labels = _column(task, sentence) or [None] * len(sentence.forms)
    return [numbers.get(label or "", IGNORED) for label in labels]
