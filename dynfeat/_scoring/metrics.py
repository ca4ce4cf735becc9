"""Scores in percent, as the CoNLL 2018 shared task and conlleval define them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from dynfeat import _core
from dynfeat._base.names import SPAN_LABELS
from dynfeat._files.corpus import Sentence, column

Scores = dict[str, Any]

# The shared task scores only the features that all languages share.
_UNIVERSAL_FEATURES = frozenset(
    [
        "Abbr",
        "Animacy",
        "Aspect",
        "Case",
        "Definite",
        "Degree",
        "Evident",
        "Foreign",
        "Gender",
        "Mood",
        "Number",
        "NumType",
        "Person",
        "Polarity",
        "Polite",
        "Poss",
        "PronType",
        "Reflex",
        "Tense",
        "VerbForm",
        "Voice",
    ]
)


class Alignment:
    """Pairs of a gold and a predicted word's numbers; with gold tokens, each word and itself."""

    def __init__(
        self, gold: int, predicted: int, pairs: Sequence[tuple[int, int]] | None = None
    ) -> None:
        self.gold = gold
        self.predicted = predicted
        self.pairs = [(i, i) for i in range(gold)] if pairs is None else pairs

    def score(self, right: int, unknown: int = 0) -> float:
        return f1(right, self.gold - unknown, self.predicted - unknown)


def f1(right: int, gold: int, predicted: int) -> float:
    return 200 * right / (gold + predicted) if gold + predicted > 0 else 0.0


def score_task(
    task: str,
    gold: Sequence[Sentence],
    predicted: Sequence[Sentence],
    alignment: Alignment | None = None,
) -> Scores:
    if task in SPAN_LABELS:
        return _score_entities(task, gold, predicted)
    words = sum(len(sentence.forms) for sentence in gold)
    alignment = alignment or Alignment(words, words)
    if task == "parse":
        return _score_trees(gold, predicted, alignment)
    truth, guess = column(gold, task), column(predicted, task)
    if task == "feats":
        truth = [None if label is None else universal_features(label) for label in truth]
        guess = [universal_features(label) for label in guess]
    if task == "lemma":  # any lemma is right where a sentence that has lemmas lacks one
        labelled = [sentence.has(task) for sentence in gold for _ in sentence.forms]
        right = sum(truth[g] in (None, guess[p]) for g, p in alignment.pairs if labelled[g])
        return {"score": alignment.score(right, labelled.count(False))}
    unknown = truth.count(None)
    right = sum(truth[g] == guess[p] for g, p in alignment.pairs if truth[g] is not None)
    return {"score": alignment.score(right, unknown), "unlabelled_words": unknown}


@lru_cache(maxsize=1 << 14)
def universal_features(features: str | None) -> str:
    items = (features or "").split("|")
    return "|".join(sorted(x for x in items if x.partition("=")[0] in _UNIVERSAL_FEATURES))


_ROOT, _UNKNOWN = -1, -2


def arcs_of(sentences: Sequence[Sentence]) -> list[tuple[int, str]]:
    """Each word's head, by its number in the whole corpus, and its relation without subtype."""
    arcs: list[tuple[int, str]] = []
    for sentence in sentences:
        first = len(arcs)
        heads = sentence.heads or [-1] * len(sentence.forms)
        for head, relation in zip(heads, sentence.column("parse"), strict=True):
            if head == 0:  # CoNLL-X treebanks spell the root's label in many ways
                arcs.append((_ROOT, "root"))
            else:
                arcs.append(
                    (
                        first + head - 1 if head > 0 else _UNKNOWN,
                        (relation or "dep").partition(":")[0],
                    )
                )
    return arcs


def _score_trees(
    gold: Sequence[Sentence], predicted: Sequence[Sentence], alignment: Alignment
) -> Scores:
    truth, guess = arcs_of(gold), arcs_of(predicted)
    gold_of = {p: g for g, p in alignment.pairs} | {_ROOT: _ROOT}
    attached = [(g, p) for g, p in alignment.pairs if truth[g][0] == gold_of.get(guess[p][0])]
    unknown = sum(head == _UNKNOWN for head, _ in truth)
    las = alignment.score(sum(truth[g][1] == guess[p][1] for g, p in attached), unknown)
    uas = alignment.score(len(attached), unknown)
    return {"score": las, "las": las, "uas": uas, "unlabelled_words": unknown}


def _score_entities(task: str, gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> Scores:
    labelled = [i for i, sentence in enumerate(gold) if sentence.has(task)]
    truth, guess = (
        {(i, *span) for i in labelled for span in _core.entity_spans(side[i].column(task))}
        for side in (gold, predicted)
    )
    right, wanted, found = (
        Counter(s[-1] for s in spans) for spans in (truth & guess, truth, guess)
    )
    scores = precision_and_recall(right.total(), wanted.total(), found.total())
    scores["types"] = {
        kind: precision_and_recall(right[kind], wanted[kind], found[kind])
        for kind in sorted(wanted | found)
    }
    return scores


def precision_and_recall(right: int, wanted: int, found: int) -> Scores:
    return {
        "score": f1(right, wanted, found),
        "precision": 100 * right / max(found, 1),
        "recall": 100 * right / max(wanted, 1),
        "support": wanted,
    }
