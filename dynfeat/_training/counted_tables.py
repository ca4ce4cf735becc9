"""Word tables, and the lexicon's words, counted from the gold and the silver data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping

from dynfeat import _core
from dynfeat._names import PARTS
from dynfeat._threads import available_cores, ordered_map
from dynfeat._training.dataset import Dataset
from dynfeat._training.sections import Section, as_tables
from dynfeat._training.templates import COUNTED

_MAX_LEXICON = 40_000
_LONGEST_WORD = 64
# Raw and model-labelled text is plentiful, so a word must be commoner there to be worth its room.
_PLENTIFUL = 4
_MANY_JOINS = 0.15  # for each token


def countable(dataset: Dataset) -> list[str]:
    """Known tokens are worth looking for only where many tokens are several units."""
    labels = dataset.vocabularies.texts("boundaries")
    counts = Counter({labels[x]: n for x, _, _, n, _ in dataset.count("boundaries").items()})
    joins = counts["join"] > _MANY_JOINS * counts["token"]
    return [
        name
        for name, task in COUNTED.items()
        if task in dataset.gold.words and (joins or name != "segments")
    ]


def count_tables(dataset: Dataset, names: Iterable[str]) -> list[dict[str, Section]]:
    """For each fold, those counted without it; and last, those of the whole."""
    by_task: dict[str, list[str]] = {}
    for name in names:
        by_task.setdefault(COUNTED[name], []).append(name)

    def count(task: str) -> list[dict[str, Section]]:
        if task == "tokenize":
            return _known_tokens(dataset)
        part = PARTS[task][-1]
        columns = (part, "form", "upos") if task == "lemma" else (part, "form")
        classes = _core.ClassTables(dataset.count(*columns), dataset.vocabularies, part)
        return [
            as_tables(
                {
                    name: classes.write(fold, name == "entry", name in ("entry", "names"))
                    for name in by_task[task]
                }
            )
            for fold in range(_core.FOLDS + 1)
        ]

    counted = list(ordered_map(count, by_task, available_cores()))
    return [
        {name: table for folds in counted for name, table in folds[fold].items()}
        for fold in range(_core.FOLDS + 1)
    ]


def _known_tokens(dataset: Dataset) -> list[dict[str, Section]]:
    counts = _core.TokenCounts()
    for shard in dataset.with_labels("boundaries"):
        if shard.gold:
            counts.add(dataset.spool.read(shard.place), dataset.vocabularies, shard.fold)
    return [as_tables({"segments": counts.write(fold)}) for fold in range(_core.FOLDS + 1)]


def common_words(dataset: Dataset, in_text: Mapping[str, int]) -> list[str]:
    """The model stores these as text, so a word seen once, which may be private, is left out."""
    forms, weights = dataset.vocabularies.texts("form"), Counter(in_text)
    for form, _, _, gold, silver in dataset.count("form").items():
        weights[forms[form]] = gold * _PLENTIFUL + max(silver, weights[forms[form]])
    return [
        word
        for word, weight in weights.most_common(_MAX_LEXICON)
        if weight >= 2 * _PLENTIFUL and len(word) < _LONGEST_WORD
    ]
