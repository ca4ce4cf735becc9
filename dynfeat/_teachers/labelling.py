"""The one way to label text with a teacher: as CoNLL-U, through a store of its labels."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any, NamedTuple, cast

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error
from dynfeat._base.names import MAX_LABELLED_SENTENCE, TEACHER_COMMENT, StrPath
from dynfeat._base.progress import Progress
from dynfeat._files.inputs import Input
from dynfeat._teachers import hub
from dynfeat._teachers.store import Labelled, LabelStore, open_store

# Enough sentences for each batch to find others of its length.
_WORDS_AT_ONCE = 20_000
_MARK = f"# {TEACHER_COMMENT}"
_COLUMNS = {"lemma": 2, "upos": 3, "xpos": 4, "feats": 5, "parse": 7}
_HEAD, _DEPS, _MISC = 6, 8, 9


class Labeller(NamedTuple):
    name: str  # for the sentences' comments
    identity: str  # all that decides its labels
    label: Callable[[Sequence[Sequence[str]]], Iterator[list[tuple[int, Labelled]]]]


def label_files(
    labeller: Labeller,
    job: Job,
    inputs: Sequence[Input],
    write: Callable[[str], object],
    labels: StrPath | None,
    progress: Progress,
) -> None:
    """`write` is given each sentence in turn. `labels` is the store's file."""
    with (
        open_store(labels, labeller.identity) as store,
        progress.track("labelled", unit="words") as report,
        hub.one_thread_a_batch(),
    ):
        writer = _LabellingWriter(write, labeller, store, report)
        run.to_stream(job, run.open_each(job, inputs), "conllu", cast(IO[bytes], writer))
        writer.finish()
    job.report_skipped()


class _Sentence:
    def __init__(self, block: str) -> None:
        lines = block.split("\n")
        self.comments = [x for x in lines if x[:1] == "#" and not x.startswith(_MARK)]
        self.rows = [line.split("\t") for line in lines if line and line[0] != "#"]
        self.words = [row for row in self.rows if row[0].isdigit()]
        self.forms = tuple(row[1] for row in self.words)
        if len(self.forms) > MAX_LABELLED_SENTENCE:
            raise Error(
                f"the sentence that starts {' '.join(self.forms[:8])[:80]!r} has {len(self.forms)} "
                f"words, and the limit is {MAX_LABELLED_SENTENCE}; a blank line must follow each"
            )

    def fill(self, found: Labelled, teacher: str) -> None:
        self.comments.append(f"{_MARK} = {teacher}")
        keys = ["Confidence", *(_core.ENTITY_KEYS if "ner" in found.labels else ())]
        replaced = tuple(f"{key}=" for key in keys)
        for at, row in enumerate(self.words):
            for task in found.labels.keys() & _COLUMNS:
                row[_COLUMNS[task]] = found.labels[task][at]
            if found.heads:
                row[_HEAD], row[_DEPS] = str(found.heads[at]), "_"
            misc = [x for x in row[_MISC].split("|") if x != "_" and not x.startswith(replaced)]
            if "ner" in found.labels and (tag := found.labels["ner"][at]) != "O":
                misc.insert(0, "NER=" + tag.replace("|", "_"))
            sureness = ",".join(f"{task}:{values[at]}" for task, values in found.confidence.items())
            row[_MISC] = "|".join([f"Confidence={sureness}", *misc])
        if found.heads:  # empty nodes belong to the old tree
            self.rows = [row for row in self.rows if "." not in row[0]]

    def __str__(self) -> str:
        return "".join(line + "\n" for line in (*self.comments, *map("\t".join, self.rows), ""))


class _LabellingWriter(io.RawIOBase):
    """Takes whole sentences of CoNLL-U, and writes them on with the teacher's labels."""

    def __init__(
        self,
        write: Callable[[str], object],
        labeller: Labeller,
        store: LabelStore,
        report: Callable[[int], None],
    ) -> None:
        self._write, self._labeller, self._store, self._report = write, labeller, store, report
        self._waiting: list[_Sentence] = []
        self._words = 0

    def write(self, data: Any) -> int:
        for block in filter(None, bytes(data).decode().split("\n\n")):
            self._waiting.append(_Sentence(block))
            self._words += len(self._waiting[-1].forms)
            if self._words >= _WORDS_AT_ONCE:
                self.finish()
        return len(data)

    def finish(self) -> None:
        found = {s.forms: self._store.get(s.forms) for s in self._waiting if s.forms}
        missing = [forms for forms, labelled in found.items() if labelled is None]
        self._report(self._words - sum(map(len, missing)))
        for batch in self._labeller.label(missing) if missing else ():
            answers = {missing[number]: labelled for number, labelled in batch}
            self._store.put(answers.items())
            found |= answers
            self._report(sum(map(len, answers)))
        for sentence in self._waiting:
            if labelled := found.get(sentence.forms):
                sentence.fill(labelled, self._labeller.name)
            self._write(str(sentence))
        self._waiting, self._words = [], 0
