"""Sentences, words and spans: views of a document, made on access."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar, overload

from dynfeat import _core


class Confidence(NamedTuple):
    """The narrowest lead among a task's decisions on a word, and the templates that they read."""

    lead: float
    templates: int


class Word:
    """One syntactic word. A label that no task has set is None."""

    __slots__ = ("_at", "_sentence")

    def __init__(self, sentence: Sentence, at: int) -> None:
        self._sentence = sentence
        self._at = at

    def _label(self, task: str) -> str | None:
        return self._sentence._annotation.core.label(task, self._at)

    @property
    def id(self) -> int:
        """Counts from 1 within the sentence."""
        return self._at - self._sentence._first + 1

    @property
    def form(self) -> str:
        return self._sentence._annotation.core.form(self._at)

    @property
    def lemma(self) -> str | None:
        return self._label("lemma")

    @property
    def upos(self) -> str | None:
        return self._label("upos")

    @property
    def xpos(self) -> str | None:
        return self._label("xpos")

    @property
    def feats(self) -> str | None:
        """As in CoNLL-U, but "" for a word without features."""
        return self._label("feats")

    @property
    def morph(self) -> dict[str, str]:
        """The features by name, as in `word.morph.get("Number")`."""
        items = (item.partition("=") for item in (self.feats or "").split("|"))
        return {name: value for name, equals, value in items if equals}

    @property
    def head(self) -> int | None:
        """The head's id; 0 for the root."""
        head = self._sentence._annotation.core.head(self._at)
        return head if head >= 0 else None

    @property
    def deprel(self) -> str | None:
        return self._label("parse")

    @property
    def ner(self) -> str | None:
        """The entity tag, in IOB2."""
        return self._label("ner")

    @property
    def start(self) -> int:
        """With `end`, the place of the word's token in the document's text."""
        return self._sentence._annotation.offsets[2 * self._at]

    @property
    def end(self) -> int:
        return self._sentence._annotation.offsets[2 * self._at + 1]

    @property
    def confidence(self) -> dict[str, Confidence]:
        """By task; empty unless the pipeline was loaded with `confidence=True`."""
        found = self._sentence._annotation.core.confidence(self._at)
        return {task: Confidence(*pair) for task, pair in found.items()}

    @property
    def sentence(self) -> Sentence:
        return self._sentence

    @property
    def entity(self) -> Entity | None:
        """The one that it is part of."""
        return self._sentence._annotation.entity_at(self._at)

    @property
    def parent(self) -> Word | None:
        head = self.head
        return self._sentence[head - 1] if head else None

    @property
    def children(self) -> list[Word]:
        return [Word(self._sentence, at) for at in self._sentence._annotation.children[self._at]]

    @property
    def subtree(self) -> list[Word]:
        """The word and all below it, in the order of the text."""
        found = [self._at]
        for at in found:
            # A file's heads may make a cycle.
            found += (x for x in self._sentence._annotation.children[at] if x != self._at)
        return [Word(self._sentence, at) for at in sorted(found)]

    @property
    def phrase(self) -> Phrase:
        """The text from the first word of its subtree to the last."""
        below = self.subtree
        return Phrase.between(below[0], below[-1], self)

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Word)
            and self._sentence._annotation is other._sentence._annotation
            and self._at == other._at
        )

    def __hash__(self) -> int:
        return hash((id(self._sentence._annotation), self._at))

    def __str__(self) -> str:
        return self.form

    def __repr__(self) -> str:
        values = {name: getattr(self, name) for name in ("lemma", "upos", "xpos", "head", "deprel")}
        shown = "".join(f", {name}={v!r}" for name, v in values.items() if v is not None)
        return f"Word({self.form!r}{shown})"


class Sentence(Sequence[Word]):
    """A sequence of words."""

    __slots__ = ("_annotation", "_end", "_first")

    def __init__(self, annotation: Annotation, first: int, end: int) -> None:
        self._annotation = annotation
        self._first = first
        self._end = end

    @property
    def text(self) -> str:
        return self._annotation.text[self[0].start : self[-1].end] if self else ""

    @property
    def root(self) -> Word | None:
        return next((word for word in self if word.head == 0), None)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sentence) and self._key == other._key

    def __hash__(self) -> int:
        return hash(self._key)

    @property
    def _key(self) -> tuple[object, ...]:
        return self._annotation, self._first, self._end

    def __len__(self) -> int:
        return self._end - self._first

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        chosen = range(self._first, self._end)[index]
        return Word(self, chosen) if isinstance(chosen, int) else [Word(self, at) for at in chosen]

    def __iter__(self) -> Iterator[Word]:
        return (Word(self, at) for at in range(self._first, self._end))

    def __repr__(self) -> str:
        return f"Sentence({shortened(self.text)!r})"

    def _repr_html_(self) -> str:
        from dynfeat._documents.drawing import draw_sentences

        return draw_sentences([self])


class Span:
    __slots__ = ("end", "start", "words")

    def __init__(self, words: list[Word], start: int, end: int) -> None:
        self.words = words
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.words[0]._sentence._annotation.text[self.start : self.end]

    def __str__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.words == other.words

    def __hash__(self) -> int:
        return hash(self.words[0])


class Entity(Span):
    """A named entity: `doc.text[entity.start:entity.end]`."""

    __slots__ = ()

    @property
    def label(self) -> str:
        return (self.words[0].ner or "")[2:]

    @property
    def root(self) -> Word | None:
        """Its first word whose head is outside it. None where there is no tree."""
        inside = range(self.words[0].id, self.words[-1].id + 1)
        return next((x for x in self.words if x.head is not None and x.head not in inside), None)

    def __repr__(self) -> str:
        return f"Entity({self.text!r}, label={self.label!r}, start={self.start}, end={self.end})"


class Phrase(Span):
    """Consecutive words, of which `root` is the head."""

    __slots__ = ("root",)

    def __init__(self, words: list[Word], start: int, end: int, root: Word) -> None:
        super().__init__(words, start, end)
        self.root = root

    @classmethod
    def between(cls: type[_Phrase], first: Word, last: Word, root: Word) -> _Phrase:
        offsets = root._sentence._annotation.word_offsets
        words = root._sentence[first.id - 1 : last.id]
        return cls(words, offsets[2 * first._at], offsets[2 * last._at + 1], root)

    def __repr__(self) -> str:
        values = f"root={self.root.form!r}, start={self.start}, end={self.end}"
        return f"{type(self).__name__}({self.text!r}, {values})"


_Phrase = TypeVar("_Phrase", bound=Phrase)


class NounChunk(Phrase):
    """A noun or pronoun, its `root`, with the determiners and modifiers before it."""

    __slots__ = ()


class Annotation:
    """What a document's views share. It holds none of them, so no cycle keeps it alive."""

    def __init__(self, core: _core.Document) -> None:
        self.core = core

    def __reduce__(self) -> tuple[object, ...]:
        return Annotation, (self.core,)

    @cached_property
    def text(self) -> str:
        return self.core.text()

    @cached_property
    def ranges(self) -> list[tuple[int, int]]:
        return self.core.sentences()

    @cached_property
    def offsets(self) -> list[int]:
        return self.core.offsets()

    @cached_property
    def word_offsets(self) -> list[int]:
        """Within a token such as "Anne's", those of each word's own part."""
        return self.core.offsets(of_words=True)

    @cached_property
    def entity_rows(self) -> list[list[int]]:
        return self.core.entity_spans()

    @cached_property
    def children(self) -> list[list[int]]:
        heads = self.core.heads()
        children: list[list[int]] = [[] for _ in heads]
        for first, end in self.ranges:
            for at in range(first, end):
                if 0 < heads[at] <= end - first:
                    children[first + heads[at] - 1].append(at)
        return children

    def _words(self, first: int, end: int) -> list[Word]:
        number = bisect_right(self.ranges, first, key=lambda r: r[0]) - 1
        sentence = Sentence(self, *self.ranges[number])
        return [Word(sentence, at) for at in range(first, end)]

    def entities(self) -> Iterator[Entity]:
        for first, last, start, end, _ in self.entity_rows:
            yield Entity(self._words(first, last), start, end)

    def entity_at(self, word: int) -> Entity | None:
        number = bisect_right(self.entity_rows, word, key=lambda row: row[1])
        for first, last, start, end, _ in self.entity_rows[number : number + 1]:
            if first <= word:
                return Entity(self._words(first, last), start, end)
        return None

    def noun_chunks(self) -> Iterator[NounChunk]:
        for first, last, start, end, root in self.core.chunk_spans():
            words = self._words(first, last)
            yield NounChunk(words, start, end, words[root - first])


def shortened(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
