"""Divides the training data, so that each part can be seen as new text will be.

A word table or a tagger that has counted a sentence is far too sure about it, and what learns
from it would trust it too much. So each fold is read with tables counted from the other folds, and
tagged by a model trained on those.
"""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

from dynfeat._corpus import Sentence, document
from dynfeat._training.courses import Batch
from dynfeat._training.knowledge import Tables, WordCounts

FOLDS = 8
JACKKNIVES = 4
_RUNS_A_FOLD = 8  # runs keep most of a document together, and with it its rare words


def deal(sentences: Sequence[Sentence], hands: int) -> list[list[Sentence]]:
    run = math.ceil(len(sentences) / (hands * _RUNS_A_FOLD))
    dealt: list[list[Sentence]] = [[] for _ in range(hands)]
    for number, sentence in enumerate(sentences):
        dealt[number // run % hands].append(sentence)
    return dealt


def hold_out(sentences: Sequence[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Training and dev data. A handful of sentences cannot spare any, and serve as both."""
    if len(sentences) < 20:
        return list(sentences), list(sentences)
    dev = deal(sentences, max(10, len(sentences) // 2000))[4]
    held = set(map(id, dev))
    return [sentence for sentence in sentences if id(sentence) not in held], dev


def make_folds(
    sentences: Sequence[Sentence], counted: Collection[str], others: Tables
) -> tuple[list[Batch], Tables]:
    """The folds, and the tables of the whole."""
    hands = deal(sentences, FOLDS)
    counts = [WordCounts(hand, counted) for hand in hands]
    folds = [
        Batch(hand, document(hand), others | WordCounts.tables(counts[:i] + counts[i + 1 :]))
        for i, hand in enumerate(hands)
    ]
    return folds, others | WordCounts.tables(counts)
