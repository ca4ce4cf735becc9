"""Word tables, and the lexicon's words, counted from the gold and the silver data."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from dynfeat import _core
from dynfeat._base.threads import available_cores, ordered_map
from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.sections import Section, as_tables
from dynfeat._training.templates import COUNTED

_MAX_LEXICON = 22_000
# Raw and model-labelled text is plentiful, so a word must be commoner there to be worth its room.
_PLENTIFUL = 4
_MANY_JOINS = 0.15  # for each token
# ClassTables::Value, for the tables that do not list a word's labels.
_VALUES = {"names": 1, "entry": 2, "usual": 3, "common": 4}


def _column(dataset: Dataset, table: str) -> str | None:
    in_gold = {"form", *(part for shard in dataset.shards if shard.gold for part in shard.sizes)}
    return next((column for column in COUNTED[table] if column in in_gold), None)


def countable(dataset: Dataset) -> list[str]:
    """Known tokens are worth looking for only where many tokens are several units."""
    labels = dataset.vocabularies.texts("boundaries")
    counts = Counter({labels[x]: n for (x, _, _), n, _ in dataset.count("boundaries").items()})
    joins = counts["join"] > _MANY_JOINS * counts["token"]
    return [x for x in COUNTED if _column(dataset, x) and (joins or x != "segments")]


def count_tables(dataset: Dataset, names: Mapping[str, str]) -> list[dict[str, Section]]:
    """For each fold, those counted without it; and last, those of the whole."""
    by_column: dict[str, list[str]] = {}
    for name, table in names.items():
        column = table if table == "segments" else _column(dataset, table)
        by_column.setdefault(column or "", []).append(name)

    def count(column: str) -> list[dict[str, Section]]:
        if column == "segments":
            tokens = _known_tokens(dataset)
            return [{by_column[column][0]: tokens.write(fold)} for fold in FOLDS_AND_WHOLE]
        counts = dataset.count(column, "form", *["upos"] * (column == "lemma"))
        classes = _core.ClassTables(counts, dataset.vocabularies, column)
        return [
            {name: classes.write(fold, _VALUES.get(names[name], 0)) for name in by_column[column]}
            for fold in FOLDS_AND_WHOLE
        ]

    counted = list(ordered_map(count, by_column, available_cores()))
    return [
        as_tables({name: table for folds in counted for name, table in folds[fold].items()})
        for fold in FOLDS_AND_WHOLE
    ]


def _known_tokens(dataset: Dataset) -> _core.TokenCounts:
    counts = _core.TokenCounts()
    for shard in dataset.with_labels("boundaries"):
        if shard.gold:
            counts.add(dataset.spool.read(shard.place), dataset.vocabularies, shard.fold)
    return counts


def common_words(dataset: Dataset, in_text: Mapping[str, int]) -> list[str]:
    forms, weights = dataset.vocabularies.texts("form"), Counter(in_text)
    for (form, _, _), gold, silver in dataset.count("form").items():
        weights[forms[form]] = gold * _PLENTIFUL + max(silver, weights[forms[form]])
    return [word for word, weight in weights.most_common(_MAX_LEXICON) if word and weight > 1]
