"""Model-labelled data. It waits on disk, so that its size costs no memory."""

from __future__ import annotations

import hashlib
import pickle
import random
import tempfile
from collections import Counter
from collections.abc import Iterator

from dynfeat._corpus import Corpus, Sentence, fill_absences, labelled_tasks

_WORDS_A_BATCH = 4000


class Silver:
    def __init__(self, corpus: Corpus, held_out: set[tuple[str, ...]]) -> None:
        """Leaves out the `held_out` sentences, which would flatter the dev scores."""
        self.names = corpus.names
        self.words: Counter[str] = Counter()  # by task
        self.fingerprint = hashlib.sha256()
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._batches: list[tuple[int, list[str]]] = []  # where each starts, and its tasks
        batch: list[Sentence] = []
        size = 0
        for sentence in corpus:
            if batch and (size >= _WORDS_A_BATCH or sentence.source != batch[0].source):
                self._store(batch)
                batch, size = [], 0
            if tuple(sentence.forms) not in held_out:
                batch.append(sentence)
                size += len(sentence.forms)
        self._store(batch)

    def _store(self, batch: list[Sentence]) -> None:
        tasks = labelled_tasks(batch)
        fill_absences(batch)
        self.words.update(dict.fromkeys(tasks, sum(len(sentence.forms) for sentence in batch)))
        self._batches.append((self._file.tell(), tasks))
        data = pickle.dumps(batch)  # for our own nameless file, never the model's
        self.fingerprint.update(data)
        self._file.write(data)

    def _load(self, start: int) -> list[Sentence]:
        self._file.seek(start)
        batch: list[Sentence] = pickle.load(self._file)
        return batch

    def batches(self, task: str) -> Iterator[list[Sentence]]:
        return (self._load(start) for start, tasks in self._batches if task in tasks)

    def epochs(self, task: str, words: int) -> Rotation:
        starts = [start for start, tasks in self._batches if task in tasks]
        return Rotation(
            self, starts, min(len(starts), -(-words * len(starts) // max(self.words[task], 1)))
        )

    def close(self) -> None:
        self._file.close()


class Rotation:
    """Deals out `count` batches an epoch, and all of them before any comes round again."""

    def __init__(self, silver: Silver, starts: list[int], count: int) -> None:
        self.count = count
        self._silver = silver
        self._starts = starts
        self._waiting: list[int] = []

    def deal(self, shuffler: random.Random) -> Iterator[list[Sentence]]:
        for _ in range(self.count):
            self._waiting = self._waiting or shuffler.sample(self._starts, len(self._starts))
            yield self._silver._load(self._waiting.pop())
