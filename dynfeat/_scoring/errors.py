"""Where a model goes wrong: scores by label, the commonest confusions, and the worst sentences."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dynfeat import _core
from dynfeat._base.names import SPAN_LABELS
from dynfeat._files.corpus import Sentence, column
from dynfeat._scoring.metrics import (
    Alignment,
    Scores,
    arcs_of,
    precision_and_recall,
    universal_features,
)

NOTHING = "(none)"
_MOST_CONFUSIONS, _MOST_SENTENCES, _EXAMPLES = 30, 10, 3


class _Case(NamedTuple):
    """One gold item or one prediction, or a pair of them."""

    sentence: int
    first: int  # of its words
    end: int
    gold: str | None
    predicted: str | None
    fault: str = ""  # where the two labels alone do not show it

    @property
    def is_right(self) -> bool:
        return self.gold == self.predicted and not self.fault

    @property
    def shown(self) -> tuple[str, str]:
        return self.gold or NOTHING, (self.predicted or NOTHING) + self.fault


def analyse(
    task: str, gold: Sequence[Sentence], predicted: Sequence[Sentence], alignment: Alignment | None
) -> Scores:
    """Only words that the tokeniser got right are counted."""
    cases = list(
        _entities(task, gold, predicted)
        if task in SPAN_LABELS
        else _words(task, gold, predicted, alignment)
    )
    wrong = [case for case in cases if not case.is_right]
    # A lemma is no class of words, so there are no scores for each.
    return {
        "labels": {} if task == "lemma" else _by_label(cases),
        "confusions": _confusions(wrong, gold),
        "worst_sentences": _worst(wrong, gold),
    }


def _words(
    task: str, gold: Sequence[Sentence], predicted: Sequence[Sentence], alignment: Alignment | None
) -> Iterator[_Case]:
    places = [(n, at) for n, sentence in enumerate(gold) for at in range(len(sentence.forms))]
    pairs = (alignment or Alignment(len(places), len(places))).pairs
    truth, guess = column(gold, task), column(predicted, task)
    if task == "parse":
        right, found = arcs_of(gold), arcs_of(predicted)
        gold_of = {p: g for g, p in pairs} | {-1: -1}
    for g, p in pairs:
        number, at = places[g]
        if task == "parse" and right[g][0] >= -1:
            fault = ", with a wrong head" * (right[g][0] != gold_of.get(found[p][0]))
            yield _Case(number, at, at + 1, right[g][1], found[p][1], fault)
        elif task == "feats" and truth[g] is not None:
            labels = (universal_features(x) or "_" for x in (truth[g], guess[p]))
            yield _Case(number, at, at + 1, next(labels), next(labels))
        elif task != "parse" and truth[g] is not None:
            yield _Case(number, at, at + 1, truth[g], guess[p])


def _entities(
    task: str, gold: Sequence[Sentence], predicted: Sequence[Sentence]
) -> Iterator[_Case]:
    for number, pair in enumerate(zip(gold, predicted, strict=True)):
        if not pair[0].has(task):
            continue
        truth, guess = (
            {(a, b): kind for a, b, kind in _core.entity_spans(x.column(task))} for x in pair
        )
        for (first, end), kind in truth.items():
            others = (x for x in guess if x not in truth and x[0] < end and first < x[1])
            span = (first, end) if (first, end) in guess else next(others, (first, end))
            fault = ", over other words" * (span != (first, end))
            yield _Case(number, first, end, kind, guess.pop(span, None), fault)
        yield from (_Case(number, *span, None, kind) for span, kind in guess.items())


def _by_label(cases: Sequence[_Case]) -> dict[str, Scores]:
    wanted, found = (Counter(filter(None, (x[side] for x in cases))) for side in (3, 4))
    right = Counter(case.gold for case in cases if case.is_right)
    return {
        str(label): precision_and_recall(right[str(label)], wanted[label], found[label])
        for label in sorted(wanted | found, key=lambda label: (-wanted[label], label))
    }


def _text(case: _Case, gold: Sequence[Sentence]) -> str:
    return " ".join(gold[case.sentence].forms[case.first : case.end])


def _confusions(wrong: Sequence[_Case], gold: Sequence[Sentence]) -> list[Scores]:
    words: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for case in wrong:
        words[case.shown][_text(case, gold)] += 1
    commonest = sorted(words.items(), key=lambda item: -item[1].total())[:_MOST_CONFUSIONS]
    return [
        {
            "gold": truth,
            "predicted": guess,
            "count": forms.total(),
            "examples": [form for form, _ in forms.most_common(_EXAMPLES)],
        }
        for (truth, guess), forms in commonest
    ]


def _worst(wrong: Sequence[_Case], gold: Sequence[Sentence]) -> list[Scores]:
    by_sentence: dict[int, list[_Case]] = defaultdict(list)
    for case in wrong:
        by_sentence[case.sentence].append(case)

    def badness(number: int) -> float:
        """A share of mistakes, which neither one short sentence nor mere length can win."""
        return len(by_sentence[number]) / (len(gold[number].forms) + 15)

    return [
        {
            "place": gold[number].place,
            "words": gold[number].forms,
            "errors": [
                {"first": x.first, "end": x.end, "gold": x.shown[0], "predicted": x.shown[1]}
                for x in sorted(by_sentence[number], key=lambda case: case.first)
            ],
        }
        for number in sorted(by_sentence, key=badness, reverse=True)[:_MOST_SENTENCES]
    ]
