"""The training data, encoded once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._base.names import PARTS
from dynfeat._files.corpus import Sentence
from dynfeat._training.sections import Sections
from dynfeat._training.spool import Place, Spool

ITEMS_A_SHARD = 2000
FOLDS_AND_WHOLE = range(_core.FOLDS + 1)


class Shard(NamedTuple):
    """Some two thousand words, units or tokens, in shuffled sentences."""

    place: Place
    fold: int
    gold: bool
    sizes: Mapping[str, int]  # by part: the items of the sentences that have its labels
    of_words: bool  # and not of the tokeniser's units or tokens


class Origin(NamedTuple):
    """Where gold or silver data came from, for the model to record."""

    files: list[str]
    words: Counter[str]  # by task
    model_labelled: bool
    teacher: str | None


@dataclass(frozen=True)
class Dataset:
    name: str
    spool: Spool
    vocabularies: _core.Vocabularies
    shards: Sequence[Shard]
    gold: Origin
    silver: Origin | None
    dev: Sequence[Sentence]
    dev_is_training_data: bool
    digest: str
    # The dev data too, where a search needs it. Its fold is the last.
    dev_shards: Sequence[Shard] = ()
    # Training sentences with their text as it was typed, for the tokeniser's extra examples.
    typed_sample: Sequence[Sentence] = ()
    # For each fold, the word tables that were counted without it; and last, those of the whole.
    fold_tables: Sequence[Sections] = ()

    def with_labels(self, *parts: str) -> list[Shard]:
        """Those that have any of them."""
        return [shard for shard in self.shards if not shard.sizes.keys().isdisjoint(parts)]

    def dev_for(self, task: str) -> list[Sentence]:
        return [sentence for sentence in self.dev if sentence.has(task)]

    def count(self, *columns: str, among: Sequence[Shard] | None = None) -> _core.Counts:
        """By default among the words, or among the tokeniser's items if its column is the first."""
        if among is None and columns[0] in PARTS["tokenize"]:
            among = self.with_labels(columns[0])
        counts = _core.Counts(columns)
        for shard in (x for x in self.shards if x.of_words) if among is None else among:
            counts.add(self.spool.read(shard.place), shard.fold, shard.gold)
        return counts

    def provenance(self, task: str) -> list[dict[str, Any]]:
        return [
            {"files": x.files, "words": x.words[task], "model_labelled": x.model_labelled}
            | ({"teacher": x.teacher} if x.teacher else {})
            for x in (self.gold, self.silver)
            if x is not None and x.words[task]
        ]
