"""The tokeniser's boundaries, and its rules for splitting a token (tasks/token_cascades.hpp)."""

from __future__ import annotations

from collections import Counter, defaultdict

from dynfeat import _core
from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.kinds.words import word_candidates
from dynfeat._training.plan import Layout, TaskPlan
from dynfeat._training.sections import Sections

# As in text/units.hpp.
_KINDS, _TERMINAL, _CLOSER, _SEALED = 8, 3, 4, 7
_SPACINGS, _LINE_BREAK = 3, 2
_JOIN, _TOKEN, _SENTENCE = range(3)
# A rarer outcome than this in its context is beyond the model, so it is not worth asking.
_WORTH_ASKING = 0.001


def layouts(task: TaskPlan, dataset: Dataset) -> list[Layout]:
    # The data's label for a token lists the rules that would give its words, one a line.
    texts = dataset.vocabularies.texts("splits")
    seen = [(texts[x], n + more) for (x, _, _), n, more in dataset.count("splits", "form").items()]
    tokens = Counter(rule for rules, _ in seen for rule in rules.split("\n"))
    chosen = {rules: max(rules.split("\n"), key=tokens.__getitem__) for rules, _ in seen if rules}
    counts: Counter[str] = Counter()
    for rules, count in seen:
        counts[chosen.get(rules, "keep")] += count
    # A rule that one token needs is more likely that token's typing mistake.
    kept = [x for x, n in counts.most_common() if n > 1 or x.startswith(("words", "replace"))]
    rules_kept = task.with_base_labels("splits", ["keep", *kept])
    return [
        Layout.of_column("boundaries", _core.BOUNDARIES, dataset, {}),
        *[Layout.of_column("splits", rules_kept, dataset, chosen)] * (len(rules_kept) > 1),
    ]


def candidates(task: TaskPlan, dataset: Dataset) -> list[Sections]:
    sets = task.base.sets("boundaries") if task.base else _boundaries_in_doubt(dataset)
    splits: list[Sections] = [{} for _ in FOLDS_AND_WHOLE]
    for layout in task.layouts[1:]:
        splits = word_candidates(
            task,
            layout,
            dataset,
            rare=8,
            enough=200,
            most_open=24,
            open_share=0.004,
            first_is_always=True,
            needs_ending=True,
        )
    return [{"boundaries.candidates": _core.write_sets(sets), **fold} for fold in splits]


def _boundaries_in_doubt(dataset: Dataset) -> list[list[int]]:
    """By context."""
    texts, sets = dataset.vocabularies.texts("boundaries"), []
    seen: dict[int, Counter[int]] = defaultdict(Counter)
    for (label, context, _), gold, silver in dataset.count("boundaries", "context").items():
        if label and (gold or silver > 1):
            seen[context][_core.BOUNDARIES.index(texts[label])] = gold + silver
    for context in range(_SPACINGS * _KINDS**2):
        counts = seen[context]
        spaced, before, after = context // _KINDS**2, context // _KINDS % _KINDS, context % _KINDS
        labels = {x for x, n in counts.items() if n >= _WORTH_ASKING * counts.total()}
        if counts.total() < 100:
            labels |= {_TOKEN, _SENTENCE} if spaced and before in (_TERMINAL, _CLOSER) else {_TOKEN}
        if spaced == _LINE_BREAK:
            labels |= {_TOKEN, _SENTENCE}
        if _SEALED in (before, after):
            labels = (labels | {_TOKEN}) - {_JOIN}
        sets.append(sorted(labels))
    return sets
