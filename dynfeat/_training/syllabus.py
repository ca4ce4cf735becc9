"""Settles what will be trained, from what, and how. Every mistake in a request surfaces here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from dynfeat import _core
from dynfeat._corpus import (
    Corpus,
    Data,
    Sentence,
    check_length,
    column,
    labelled_tasks,
    plain_task_for,
)
from dynfeat._errors import Error, check_choice
from dynfeat._io.chunks import Reading
from dynfeat._names import TASKS, StrPath, task_list
from dynfeat._progress import Progress
from dynfeat._training import knowledge, templates
from dynfeat._training.codecs import LabelCounts, check_count
from dynfeat._training.folds import hold_out
from dynfeat._training.model_builder import ModelBuilder
from dynfeat._training.settings import Settings
from dynfeat._training.silver import Silver
from dynfeat._training.trees import Relations

_TAGS = ("upos", "xpos", "feats")


@dataclass
class Request:
    data: Data
    settings: dict[str, Settings]
    dev: Data | None = None
    tasks: str | Iterable[str] | None = None
    seed: int = 0
    templates: Mapping[str, StrPath] = field(default_factory=dict)
    base: _core.Model | None = None
    silver: Data | None = None
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    reading: Reading = field(default_factory=Reading)
    # Set when the main data is a teacher's too: its name.
    labelled_by: str | None = None
    names: list[str] | None = None  # to record, in place of temporary files'
    # Also train the tags that the presets could read, as training every task would.
    with_tags: bool = False


class Syllabus:
    def __init__(self, request: Request, progress: Progress) -> None:
        if not isinstance(request.seed, int) or not 0 <= request.seed < 1 << 63:
            raise Error(f"the seed must be a whole number from 0, not {request.seed!r}")
        self.settings = request.settings
        self.seed = request.seed
        self.builder = ModelBuilder(request.base)
        self.base_upos = (
            request.base.part("upos").labels
            if request.base and "upos" in self.builder.tasks
            else []
        )
        self.silver: Silver | None = None
        self._request = request
        messages: list[str] = []  # held back, so that a refusal stands alone
        self._say = messages.append
        asked = task_list(request.tasks)
        self._read(asked)
        self._choose_tasks(asked)
        self._choose_tables()
        self._choose_templates()
        self._count_labels()
        for message in messages:
            progress.say(message)

    def dev_for(self, task: str) -> list[Sentence]:
        return [sentence for sentence in self._dev if _has(sentence, task)]

    def add_silver(self, data: Data, plain_task: str = "upos") -> Corpus:
        corpus = Corpus(data, self._request.reading, plain_task)
        self.silver = Silver(corpus, {tuple(sentence.forms) for sentence in self._dev})
        return corpus

    def provenance(self, task: str) -> list[dict[str, Any]]:
        words = sum(len(s.forms) for s in self.gold if _has(s, task))
        teacher = self._request.labelled_by
        found = [{"files": self._names, "words": words, "model_labelled": teacher is not None}]
        if self.silver is not None and self.silver.words[task]:
            found.append(
                {
                    "files": self._request.names or self.silver.names,
                    "words": self.silver.words[task],
                    "model_labelled": True,
                }
            )
        return [entry | ({"teacher": teacher} if teacher else {}) for entry in found]

    def _read(self, asked: Sequence[str]) -> None:
        request = self._request

        def corpus(data: Data) -> Corpus:
            return Corpus(data, request.reading, plain_task_for(asked))

        main = corpus(request.data)
        self.gold, self._names, self._name = main.load(), request.names or main.names, main.name
        for sentence in self.gold:
            check_length(sentence)
        corpora = [main]
        if request.dev is None:
            self.gold, self._dev = _hold_out_every_task(self.gold)
            self._say(f"no dev data was given: {len(self._dev)} training sentences serve for it")
        else:
            corpora.append(corpus(request.dev))
            self._dev = corpora[-1].load()
        if request.silver:
            corpora.append(self.add_silver(request.silver, plain_task_for(asked)))
        for read in corpora:
            if read.skipped:
                self._say(f"{read.name}: skipped {read.skipped} bad sentences")

    def _choose_tasks(self, asked: list[str]) -> None:
        self._available = labelled_tasks(self.gold)
        from_conllu = "tokenize" in self._available
        if from_conllu and not asked and not any(map(_shows_spacing, self.gold)):
            self._available.remove("tokenize")
        for task in asked:
            if task not in self._available:
                raise Error(
                    f"{self._name}: there is no {task} column to learn from; "
                    f"it has {', '.join(self._available) or 'no labels'}"
                )
        for task in TASKS[:-1] if from_conllu and not asked else ():
            if task not in self._available:
                cause = (
                    "the text's spacing is not given"
                    if task == "tokenize"
                    else "its column is empty"
                )
                self._say(f"skipping {task}: {cause}")
        self.tasks = asked or list(self._available)
        if not self.tasks:
            raise Error(f"{self._name}: there are no labels to learn from")
        if {"feats", "parse"} & {*self.tasks} and not {"upos", "xpos"} & {
            *self.tasks,
            *self.builder.tasks,
        }:
            self._add_prerequisites(["upos", "xpos"] if "parse" in self.tasks else ["upos"])
        for task in self.tasks:
            self.builder.remove(task)

    def _add_prerequisites(self, wanted: Iterable[str]) -> None:
        for task in wanted:
            if task in self._available and task not in (*self.tasks, *self.builder.tasks):
                self._say(f"also training {task}, which a later task reads")
                self.tasks = task_list([*self.tasks, task])

    def _choose_tables(self) -> None:
        self.counted = [name for name, task in knowledge.COUNTED.items() if task in self._available]
        self.builder.set_aside([*self.counted, *self._request.tables])
        for name, values in self._request.tables.items():
            self.builder.tables[name] = knowledge.word_table(values)

    def _choose_templates(self) -> None:
        files = self._request.templates
        for task in files:
            if check_choice("task", task, TASKS) not in self.tasks:
                raise Error(f"templates are given for {task}, which is not being trained")
        self.templates: dict[str, dict[str, list[templates.Template]]] = {}
        self.read_later: set[str] = set()
        tables = [*self.counted, *self.builder.tables]
        # Last task first, since each may call for earlier ones.
        for task in reversed(TASKS):
            borrowed = task in self.read_later and task in self._available
            if task not in self.tasks and not borrowed:
                continue
            have = [
                *self.tasks,
                *self.builder.tasks,
                *(self._available if task in files or self._request.with_tags else ()),
            ]
            tags = [tag for tag in TASKS[: TASKS.index(task)] if tag in _TAGS and tag in have]
            self.templates[task] = templates.choose(
                task, files.get(task), tables, self._request.tables, tags
            )
            sources = {s for part in self.templates[task].values() for t in part for s in t.sources}
            self.read_later |= sources.intersection(_TAGS)
            self._add_prerequisites(sorted(self.read_later))
        self.stages = task_list([*self.tasks, *self.read_later])
        used = {
            s
            for task in self.templates.values()
            for p in task.values()
            for t in p
            for s in t.sources
        }
        self.counted = [
            name for name in self.counted if name in used or name in self.builder.tables
        ]

    def _count_labels(self) -> None:
        self.labels: dict[str, LabelCounts] = {}
        self.relations = Relations(self.settings["parse"].lift)
        for task in self.templates:
            if task in self.tasks and not self.dev_for(task):
                raise Error(
                    f"the dev data has no {task} column; leave the task out, or give other dev data"
                )
            if task == "tokenize":
                continue
            counter = (
                self.relations
                if task == "parse"
                else self.labels.setdefault(task, LabelCounts(task, Counter()))
            )
            counter.add(self.gold)
            self._report_gaps(task)
            gold = self.labels[task].labels() if task in ("upos", "xpos") else None
            if gold and task in self.tasks and gold.keys().isdisjoint(column(self._dev, task)):
                raise Error(f"the dev data has none of the training data's {task} labels")
            for batch in self.silver.batches(task) if self.silver else ():
                counter.add(batch)
            if gold is not None and task in self.tasks:
                self._compare_tag_sets(task, gold, self.labels[task].labels() - gold)
        check_count("parse", len(self.relations.labels()))

    def _compare_tag_sets(self, task: str, gold: Counter[str], silver: Counter[str]) -> None:
        if self.silver is not None and (strange := _foreign(silver, gold)):
            raise Error(
                f"{', '.join(self.silver.names)}: its {task} labels, such as {strange!r}, "
                "are of another tag set than the gold data's"
            )
        base = self._request.base
        read = base is not None and task in base.parts() and task in self.builder.sources()
        if base is not None and read and (strange := _foreign(gold, base.part(task).labels)):
            self._say(
                f"warning: the base model's other tasks read {task} and do not know labels such "
                f"as {strange!r}, so they will be much worse; train them again too"
            )

    def _report_gaps(self, task: str) -> None:
        if task == "parse":
            if count := sum(not sentence.has_tree() for sentence in self.gold):
                self._say(f"parse: {count} sentences with an unknown HEAD are left out")
            if count := self.relations.non_projective:
                self._say(f"parse: {count} non-projective trees are trained on, with arcs lifted")
        elif count := column(self.gold, task).count(None):
            self._say(f"{task}: {count} words with no label are left out")


def _foreign(labels: Counter[str], known: Collection[str]) -> str | None:
    """The commonest unknown label, if most are unknown."""
    unknown = Counter({label: n for label, n in labels.items() if label not in known})
    return unknown.most_common(1)[0][0] if 2 * unknown.total() > labels.total() else None


def _hold_out_every_task(sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """A task that few sentences have could fall on one side; those are then divided apart."""
    sides = hold_out(sentences)
    rare = [t for t in labelled_tasks(sentences) if not all(t in labelled_tasks(s) for s in sides)]
    groups: dict[tuple[bool, ...], list[Sentence]] = {}
    for sentence in sentences:
        groups.setdefault(tuple(_has(sentence, task) for task in rare), []).append(sentence)
    pairs = [hold_out(group) for group in groups.values()]
    return [s for gold, _ in pairs for s in gold], [s for _, dev in pairs for s in dev]


def _has(sentence: Sentence, task: str) -> bool:
    if task == "parse":
        return bool(sentence.heads)
    return bool(sentence.tokens) if task == "tokenize" else task in sentence.labels


def _shows_spacing(sentence: Sentence) -> bool:
    """Whether its text is more than its words with a space between each."""
    return len(sentence.text.split()) != len(sentence.forms)
