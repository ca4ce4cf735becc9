"""Labelled data: as documents for training, and as plain lists for scoring."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import compress
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import (
    MAX_LABELLED_SENTENCE,
    SPAN_LABELS,
    TASK_TABLE,
    TASKS,
    WORD_LABELS,
    StrPath,
    one_or_many,
)
from dynfeat._files.chunks import ChunkReader, Reading
from dynfeat._files.formats import check_flags, choose_format
from dynfeat._files.source import Source

# Files, or (tokens, labels) pairs.
Data = StrPath | Iterable[StrPath] | Iterable[tuple[Sequence[str], Sequence[str | None]]]
Column = list[str | None]


@dataclass
class Sentence:
    forms: list[str]
    # By task; a column that the sentence leaves empty is absent. The parser's holds the relations.
    labels: dict[str, Column] = field(default_factory=dict)
    heads: list[int] = field(default_factory=list)  # -1 where unknown
    # (start, end, number of words), in `text`. Empty unless the sentence is from CoNLL-U.
    tokens: list[tuple[int, int, int]] = field(default_factory=list)
    text: str = ""
    starts_paragraph: bool = False
    place: str = ""

    def column(self, task: str) -> Column:
        return self.labels.get(task) or [None] * len(self.forms)

    def has_tree(self) -> bool:
        return bool(self.heads) and min(self.heads) >= 0

    def has(self, task: str) -> bool:
        """Whether it can score the task."""
        if task == "parse":
            return bool(self.heads)
        return bool(self.tokens) if task == "tokenize" else task in self.labels


class Piece(NamedTuple):
    """Some whole sentences of one file."""

    doc: _core.Document
    source: str
    is_conllu: bool = False


class Summary(NamedTuple):
    """Of one sentence."""

    hash: int  # of its words
    words: int
    tasks: frozenset[str]  # that it has something to teach


class PlainLabels(NamedTuple):
    """Where the labels of a column file go."""

    task: str = "upos"
    span_task: str = "ner"  # for labels such as B-PER

    @classmethod
    def for_tasks(cls, tasks: Collection[str]) -> PlainLabels:
        if spans := [task for task in tasks if task in SPAN_LABELS]:
            return cls(span_task=spans[0])
        wanted = [task for task in tasks if task in WORD_LABELS]
        return cls(wanted[0], wanted[0]) if wanted else cls()

    def task_for(self, are_entity_tags: bool) -> str:
        return self.span_task if are_entity_tags else self.task


def column(sentences: Iterable[Sentence], task: str) -> Column:
    return [label for sentence in sentences for label in sentence.column(task)]


def are_entity_tags(labels: Iterable[str]) -> bool:
    return all(map(_core.is_entity_tag, labels))


def check_length(place: str, words: int) -> None:
    if words > MAX_LABELLED_SENTENCE:
        raise Error(
            f"{place}: the sentence has {words} words, and the limit is "
            f"{MAX_LABELLED_SENTENCE}; a blank line must follow each sentence"
        )


@cache
def _tasks_in(bits: int) -> frozenset[str]:
    return frozenset(task for number, task in enumerate(TASKS) if bits >> number & 1)


def summaries(piece: Piece, limited: bool = False) -> list[Summary]:
    """With `limited`, a sentence that is too long to learn from is an error."""
    found = [
        Summary(key, words, _tasks_in(bits)) for key, words, bits in _core.summaries(piece.doc)
    ]
    if limited and found:
        longest = max(range(len(found)), key=lambda number: found[number].words)
        check_length(f"{piece.source}:{piece.doc.sentence_lines()[longest]}", found[longest].words)
    return found


def document(sentences: Iterable[Sentence]) -> _core.Document:
    """The words alone."""
    return _core.Document(sentence.forms for sentence in sentences)


def labelled_tasks(sentences: Sequence[Sentence]) -> list[str]:
    found = {task for sentence in sentences for task in sentence.labels} - {"parse"}
    if any(sentence.has_tree() for sentence in sentences):
        found.add("parse")
    if any(sentence.tokens for sentence in sentences):
        found.add("tokenize")
    return [task for task in TASKS if task in found]


class Corpus:
    """Labelled data, read each time that it is iterated."""

    def __init__(self, data: Data, reading: Reading, plain: PlainLabels | None = None) -> None:
        items = one_or_many(data)
        self.paths = [item for item in items if isinstance(item, str | os.PathLike)]
        self._pairs = items if len(self.paths) < len(items) else []
        self._reading = reading
        self._plain = plain or PlainLabels()
        self.names = [os.path.basename(path) for path in self.paths] or ["(Python lists)"]
        self.name = ", ".join(os.fspath(path) for path in self.paths) or "the data"
        self.skipped = 0
        self.layouts: dict[str, str] = {}  # what was taken from each column file

    @staticmethod
    def check_flags(reading: Reading, *data: Data | None) -> None:
        """Refuses columns that are named in vain."""
        listed = [x if isinstance(x, list | tuple) else [x] for x in data if x is not None]
        paths = [x for some in listed for x in some if isinstance(x, str | os.PathLike)]
        check_flags(reading.flags, [os.fspath(path) for path in paths])

    def pieces(self) -> Iterator[Piece]:
        if self._pairs:
            yield _from_pairs(self._pairs, self._plain)
            return
        for path in self.paths:
            yield from self._read(Source(path, self._reading.encoding))

    def pieces_or_error(self) -> list[Piece]:
        pieces = [piece for piece in self.pieces() if len(piece.doc)]
        if not pieces:
            raise Error(f"{self.name}: there are no sentences")
        return pieces

    def __iter__(self) -> Iterator[Sentence]:
        return (sentence for piece in self.pieces() for sentence in sentences_of(*piece))

    def load(self) -> list[Sentence]:
        return self.sentences((piece, None) for piece in self.pieces_or_error())

    @staticmethod
    def sentences(pieces: Iterable[tuple[Piece, Sequence[bool] | None]]) -> list[Sentence]:
        """The sentences of each piece that its flags pick, or else all.

        `_` means "no features" and "no entity", unless a file's whole column is so.
        """
        chosen: list[tuple[Sentence, str]] = []
        in_file: set[tuple[str, str]] = set()
        for piece, flags in pieces:
            in_file.update(
                (piece.source, task) for found in summaries(piece) for task in found.tasks
            )
            if flags is None or any(flags):
                sentences = sentences_of(*piece)
                chosen += (
                    (s, piece.source)
                    for s in (sentences if flags is None else compress(sentences, flags))
                )
        for sentence, source in chosen:
            for name, task in TASK_TABLE.items():
                if task.nothing and (source, name) in in_file:
                    sentence.labels[name] = [
                        label or task.nothing for label in sentence.column(name)
                    ]
        return [sentence for sentence, _ in chosen]

    def _read(self, source: Source) -> Iterator[Piece]:
        format = choose_format(source, flags=self._reading.flags, otherwise="bio")
        if format not in ("conllu", "bio"):
            raise Error(f"{source.name}: this is {format}; expected CoNLL-U or a column file")
        reader = ChunkReader(source, format, self._reading, gold=True)
        if reader.layout is not None and reader.layout.label is None:
            raise Error(f"{source.name}:1: expected CoNLL-U, or a token and a label on each line")
        if (layout := reader.layout) is not None:
            task = self._plain.task_for(layout.task == "ner")
            self.layouts[source.name] = (
                f"tokens from column {layout.token + 1}, and {task} labels from column "
                f"{(layout.label or 0) + 1}"
            )
        for chunk in reader.chunks():
            doc = _core.Document()
            try:
                self.skipped += reader.read(chunk, doc)
            except Error as error:
                if format == "bio" and chunk.is_first and _is_prose(chunk.data):
                    raise Error(f"{error}; it looks like raw text, and labels are needed") from None
                raise
            if layout is not None:
                doc.move_labels(layout.task, task)
            yield Piece(doc, source.name, format == "conllu")


def _is_prose(data: bytes) -> bool:
    return len({len(line.split()) for line in data.split(b"\n", 100)[:100] if line[:1] != b"#"}) > 8


def sentences_of(doc: _core.Document, source: str, with_tokens: bool) -> Iterator[Sentence]:
    forms, heads, lines = doc.forms(), doc.heads(), doc.sentence_lines()
    columns = {task: doc.labels(task) for task in TASKS[1:]}
    typed = doc.typed_sentences() if with_tokens else []
    for number, (first, end) in enumerate(doc.sentences()):
        sentence = Sentence(forms[first:end], place=f"{source}:{lines[number]}")
        for task, labels in columns.items():
            if any(labels[first:end]):
                sentence.labels[task] = labels[first:end]
        if max(heads[first:end]) >= 0:
            sentence.heads = heads[first:end]
        if with_tokens:
            sentence.text, sentence.starts_paragraph, sentence.tokens = typed[number]
        yield sentence


def _from_pairs(pairs: Sequence[object], plain: PlainLabels) -> Piece:
    sentences: list[list[str]] = []
    column: Column = []
    for number, pair in enumerate(pairs):
        # Not only lists and tuples: NumPy's arrays serve too.
        items: list[Any] = list(pair) if isinstance(pair, Collection) else []
        if len(items) != 2 or any(
            isinstance(x, str | bytes) or not isinstance(x, Collection) for x in items
        ):
            raise TypeError(f"sentence {number} is not a pair of lists (tokens, labels)")
        tokens, labels = map(list, items)
        if len(tokens) != len(labels):
            raise Error(f"sentence {number} has {len(tokens)} tokens but {len(labels)} labels")
        if not all(label is None or isinstance(label, str) for label in labels):
            raise TypeError(f"sentence {number} has a label that is not a str")
        sentences.append(tokens)
        column += (label or None for label in labels)
    _core.Document(sentences)  # names a token that is no text, by its sentence's own number
    doc = _core.Document(filter(None, sentences))
    doc.set_labels(plain.task_for(are_entity_tags(set(filter(None, column)))), column)
    return Piece(doc, "lists")
