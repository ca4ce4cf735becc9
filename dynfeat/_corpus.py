"""Labelled sentences as plain lists, for training and scoring."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.chunks import ChunkReader, Reading
from dynfeat._io.sniff import sniff
from dynfeat._io.source import Source
from dynfeat._names import MAX_LABELLED_SENTENCE, TASKS, StrPath

# Files, or (tokens, labels) pairs.
Data = StrPath | Iterable[StrPath] | Iterable[tuple[Sequence[str], Sequence[str | None]]]
Column = list[str | None]

_TEXT = re.compile(r"#\s*text\s*=(.*)", re.DOTALL)
_PARAGRAPH = re.compile(r"#\s*new(par|doc)\b")
_ENTITY_TAG = re.compile(r"O|[BIESLU]-.+")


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

    @property
    def source(self) -> str:
        return self.place.rpartition(":")[0]

    def has_tree(self) -> bool:
        return bool(self.heads) and min(self.heads) >= 0


def column(sentences: Iterable[Sentence], task: str) -> Column:
    return [label for sentence in sentences for label in sentence.column(task)]


def are_entity_tags(labels: Iterable[str]) -> bool:
    return all(map(_ENTITY_TAG.fullmatch, labels))


def entity_spans(tags: Sequence[str | None]) -> Iterator[tuple[int, int, str]]:
    """(first, end, type), in any scheme. A tag that cannot continue an entity starts one."""
    first, kind = 0, None
    for at, tag in enumerate([*tags, None]):
        mark, _, this = (tag or "O").partition("-")
        if kind is not None and not (mark in "IEL" and this == kind):
            yield first, at, kind
            kind = None
        if kind is None and this:
            first, kind = at, this
        if kind is not None and mark in "ELSU":
            yield first, at + 1, kind
            kind = None


def check_length(sentence: Sentence) -> None:
    if len(sentence.forms) > MAX_LABELLED_SENTENCE:
        raise Error(
            f"{sentence.place}: the sentence has {len(sentence.forms)} words, and the "
            f"limit is {MAX_LABELLED_SENTENCE}; a blank line must follow each sentence"
        )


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


def fill_absences(sentences: Sequence[Sentence]) -> None:
    """`_` means "no features" and "no entity", unless a file's whole column is so."""
    for task, nothing in (("feats", "_"), ("ner", "O")):
        sources = {sentence.source for sentence in sentences if task in sentence.labels}
        for sentence in sentences:
            if sentence.source in sources:
                sentence.labels[task] = [label or nothing for label in sentence.column(task)]


class Corpus:
    """Labelled data, read each time that it is iterated. Plain labels go to `plain_task`."""

    def __init__(self, data: Data, reading: Reading, plain_task: str = "upos") -> None:
        items = [data] if isinstance(data, str | os.PathLike) else list(data)
        self._paths = [item for item in items if isinstance(item, str | os.PathLike)]
        self._pairs = items if len(self._paths) < len(items) else []
        self._reading = reading
        self._plain_task = plain_task
        self.names = [os.path.basename(path) for path in self._paths] or ["(Python lists)"]
        self.name = ", ".join(os.fspath(path) for path in self._paths) or "the data"
        self.skipped = 0

    def __iter__(self) -> Iterator[Sentence]:
        if self._pairs:
            yield from _from_pairs(self._pairs, self._plain_task)
            return
        for path in self._paths:
            yield from self._read(Source(path, self._reading.encoding))

    def load(self) -> list[Sentence]:
        sentences = list(self)
        if not sentences:
            raise Error(f"{self.name}: there are no sentences")
        fill_absences(sentences)
        return sentences

    def _read(self, source: Source) -> Iterator[Sentence]:
        format = "conllu" if sniff(source, labelled=True) == "conllu" else "bio"
        reader = ChunkReader(source, format, self._reading, gold=True)
        if reader.layout is not None and reader.layout.label is None:
            raise Error(f"{source.name}:1: expected CoNLL-U, or a token and a label on each line")
        doc = _core.Document()
        for chunk in reader.chunks():
            try:
                self.skipped += reader.read(chunk, doc)
            except Error as error:
                if format == "bio" and chunk.is_first and _is_prose(chunk.data):
                    raise Error(f"{error}; it looks like raw text, and labels are needed") from None
                raise
            for sentence in sentences_of(doc, source.name, with_tokens=format == "conllu"):
                if format == "bio" and sentence.labels:
                    # Where they are asked for as such, B- and I- tags are plain labels too.
                    task, labels = sentence.labels.popitem()
                    sentence.labels[_task_for(task == "ner", self._plain_task)] = labels
                yield sentence


def _is_prose(data: bytes) -> bool:
    return len({len(line.split()) for line in data.split(b"\n", 100)[:100] if line[:1] != b"#"}) > 8


def _task_for(entity_tags: bool, plain_task: str) -> str:
    return "ner" if entity_tags and plain_task == "upos" else plain_task.removesuffix("!")


def plain_task_for(tasks: Sequence[str]) -> str:
    """Where a column file's labels go. A "!" takes entity tags there too."""
    wanted = [task for task in tasks if task in ("upos", "xpos", "feats", "lemma")]
    return "upos" if "ner" in tasks or not wanted else wanted[0] + "!"


def sentences_of(doc: _core.Document, source: str, with_tokens: bool) -> Iterator[Sentence]:
    forms, heads, lines = doc.forms(), doc.heads(), doc.sentence_lines()
    columns = {task: doc.labels(task) for task in TASKS[1:]}
    text, offsets = (doc.text(), doc.offsets()) if with_tokens else ("", [])
    multiwords = dict(doc.multiwords())
    comments: dict[int, list[str]] = {}
    for number, comment in doc.comments():
        comments.setdefault(number, []).append(comment)
    for number, (first, end) in enumerate(doc.sentences()):
        sentence = Sentence(forms[first:end], place=f"{source}:{lines[number]}")
        for task, labels in columns.items():
            if any(labels[first:end]):
                sentence.labels[task] = labels[first:end]
        if max(heads[first:end]) >= 0:
            sentence.heads = heads[first:end]
        if with_tokens:
            start, at = offsets[2 * first], first
            sentence.text = text[start : offsets[2 * end - 1]]
            while at < end:
                words = multiwords.get(at, at + 1) - at
                sentence.tokens.append(
                    (offsets[2 * at] - start, offsets[2 * at + 1] - start, words)
                )
                at += words
        for comment in comments.get(number, ()):
            sentence.starts_paragraph |= _PARAGRAPH.match(comment) is not None
            if typed := _TEXT.match(comment):
                _place_tokens(sentence, typed[1].strip())
        yield sentence


def _place_tokens(sentence: Sentence, text: str) -> None:
    """Prefers the `# text` line to the text that SpaceAfter gives, if the tokens fit it."""
    if text == sentence.text:
        return
    at, placed = 0, []
    for start, end, words in sentence.tokens:
        found = text.find(sentence.text[start:end], at)
        if found < 0 or text[at:found].strip():
            return
        at = found + end - start
        placed.append((found, at, words))
    if at == len(text):
        sentence.text, sentence.tokens = text, placed


def _from_pairs(pairs: Sequence[object], plain_task: str) -> Iterator[Sentence]:
    checked: list[tuple[list[str], Column]] = []
    for number, pair in enumerate(pairs):
        if not isinstance(pair, tuple | list) or len(pair) != 2 or isinstance(pair[1], str):
            raise TypeError(f"sentence {number} is not a pair of lists (tokens, labels)")
        tokens, labels = pair
        if len(tokens) != len(labels):
            raise Error(f"sentence {number} has {len(tokens)} tokens but {len(labels)} labels")
        if not all(label is None or isinstance(label, str) for label in labels):
            raise TypeError(f"sentence {number} has a label that is not a str")
        checked.append((tokens, [label or None for label in labels]))
    _core.Document(tokens for tokens, _ in checked)  # names a token that is no text
    seen = {label for _, labels in checked for label in labels if label}
    task = _task_for(are_entity_tags(seen), plain_task)
    for number, (tokens, labels) in enumerate(checked):
        if tokens:
            yield Sentence(list(tokens), {task: labels}, place=f"lists:{number}")
