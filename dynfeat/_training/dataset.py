"""The training data, encoded once."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._corpus import Sentence
from dynfeat._names import PARTS
from dynfeat._training.sections import Sections
from dynfeat._training.spool import Place, Spool

ITEMS_A_SHARD = 2000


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


class Tags(NamedTuple):
    """What one task predicts for the training words, as later tasks will see it in new text."""

    labels: list[str]
    numbers: Mapping[Place, Place]  # from a shard's place to that of its labels' numbers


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
    # Training sentences with their text as it was typed, where the tokeniser learns from --text.
    typed_sample: Sequence[Sentence] = ()
    # For each fold, the word tables that were counted without it; and last, those of the whole.
    fold_tables: Sequence[Sections] = ()
    tags: Mapping[str, Tags] = field(default_factory=dict)

    def with_labels(self, part: str) -> list[Shard]:
        return [shard for shard in self.shards if part in shard.sizes]

    def dev_for(self, task: str) -> list[Sentence]:
        return [sentence for sentence in self.dev if sentence.has(task)]

    def count(self, *columns: str) -> _core.Counts:
        """The first column is a part's, or `form`."""
        counts = _core.Counts(columns)
        for shard in self.shards:
            if columns[0] in shard.sizes or (columns[0] == "form" and shard.of_words):
                counts.add(self.spool.read(shard.place), shard.fold, shard.gold)
        return counts

    def tag_labels(self, tasks: Iterable[str]) -> dict[str, list[str]]:
        return {task: self.tags[task].labels for task in tasks}

    def tag_numbers(self, shard: Shard, tasks: Iterable[str]) -> dict[str, bytes]:
        return {task: self.spool.read(self.tags[task].numbers[shard.place]) for task in tasks}

    def provenance(self, task: str) -> list[dict[str, Any]]:
        return [
            {"files": x.files, "words": x.words[task], "model_labelled": x.model_labelled}
            | ({"teacher": x.teacher} if x.teacher else {})
            for x in (self.gold, self.silver)
            if x is not None and x.words[task]
        ]

    def has_silver(self, task: str) -> bool:
        return any(not shard.gold for shard in self.with_labels(PARTS[task][0]))
