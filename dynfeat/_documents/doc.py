"""Annotated text. Sentences, words and entities are views, made on access."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from dynfeat import _core
from dynfeat._base.names import MISC_ITEMS, listed

if TYPE_CHECKING:
    from numpy.typing import NDArray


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
            found += self._sentence._annotation.children[at]
        return [Word(self._sentence, at) for at in sorted(found)]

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

    def __init__(self, annotation: _Annotation, first: int, end: int) -> None:
        self._annotation = annotation
        self._first = first
        self._end = end

    @property
    def text(self) -> str:
        return self._annotation.text[self[0].start : self[-1].end] if self else ""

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
        return f"Sentence({_shorten(self.text)!r})"

    def _repr_html_(self) -> str:
        from dynfeat._documents.drawing import draw_sentences

        return draw_sentences([self])


class _Span:
    __slots__ = ("end", "start", "words")

    def __init__(self, words: list[Word], start: int, end: int) -> None:
        self.words = words
        self.start = start
        self.end = end

    @property
    def text(self) -> str:
        return self.words[0]._sentence._annotation.text[self.start : self.end]


class Entity(_Span):
    """A named entity: `doc.text[entity.start:entity.end]`."""

    __slots__ = ()

    @property
    def label(self) -> str:
        return (self.words[0].ner or "")[2:]

    def __repr__(self) -> str:
        return f"Entity({self.text!r}, label={self.label!r}, start={self.start}, end={self.end})"


class NounChunk(_Span):
    """A noun or pronoun, its `root`, with the determiners and modifiers before it."""

    __slots__ = ("root",)

    def __init__(self, words: list[Word], start: int, end: int, root: Word) -> None:
        super().__init__(words, start, end)
        self.root = root

    def __repr__(self) -> str:
        return (
            f"NounChunk({self.text!r}, root={self.root.form!r}, start={self.start}, end={self.end})"
        )


class _Annotation:
    """What a document's views share. It holds none of them, so no cycle keeps it alive."""

    def __init__(self, core: _core.Document) -> None:
        self.core = core

    def __reduce__(self) -> tuple[object, ...]:
        return _Annotation, (self.core,)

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
    def children(self) -> list[list[int]]:
        heads = self.core.heads()
        children: list[list[int]] = [[] for _ in heads]
        for first, end in self.ranges:
            for at in range(first, end):
                if heads[at] > 0:
                    children[first + heads[at] - 1].append(at)
        return children

    def _words(self, first: int, end: int) -> list[Word]:
        number = bisect_right(self.ranges, first, key=lambda r: r[0]) - 1
        sentence = Sentence(self, *self.ranges[number])
        return [Word(sentence, at) for at in range(first, end)]

    def entities(self) -> Iterator[Entity]:
        for first, last, start, end, _ in self.core.entity_spans():
            yield Entity(self._words(first, last), start, end)

    def noun_chunks(self) -> Iterator[NounChunk]:
        for first, last, start, end, root in self.core.chunk_spans():
            words = self._words(first, last)
            yield NounChunk(words, start, end, words[root - first])


class Doc:
    """A text and its annotation, as a Pipeline returns it."""

    def __init__(self, core: _core.Document) -> None:
        self._core = core
        self._annotation = _Annotation(core)

    def __reduce__(self) -> tuple[object, ...]:
        return Doc, (self._core,)

    @property
    def text(self) -> str:
        return self._annotation.text

    @property
    def sentences(self) -> Sequence[Sentence]:
        return _Sentences(self._annotation)

    @cached_property
    def words(self) -> list[Word]:
        return list(self)

    @cached_property
    def entities(self) -> list[Entity]:
        return list(self._annotation.entities())

    @cached_property
    def noun_chunks(self) -> list[NounChunk]:
        """Empty where there is no tree."""
        return list(self._annotation.noun_chunks())

    def to_conllu(
        self, *, id: str = "", entity_key: str = "NER", misc: str | Iterable[str] | None = None
    ) -> str:
        """`id` names the document and starts each sent_id, so that several can share a file.

        `entity_key` is that of entities in MISC; spaCy's converter reads "NE". For raw text,
        `misc` may ask for "spaces", from which the text comes back exactly, and "ranges".
        """
        options = _core.WriteOptions()
        options.start_input(id)
        options.entity_key = entity_key
        items = listed(misc, MISC_ITEMS, "item of MISC")
        options.spaces, options.ranges = (name in items for name in MISC_ITEMS)
        return _core.write([self._core], "conllu", options).decode()

    def to_jsonl(self) -> str:
        """One JSON object a sentence."""
        return _core.write([self._core], "jsonl").decode()

    def to_horizontal(self) -> str:
        """A sentence a line, with spaces between its words."""
        return _core.write([self._core], "horizontal").decode()

    def to_vertical(self) -> str:
        """A word a line, and a blank line after each sentence."""
        return _core.write([self._core], "vertical").decode()

    def to_plaintext(self) -> str:
        """The text; for CoNLL-U, as its MISC describes it."""
        return _core.write([self._core], "plaintext").decode()

    def to_numpy(self) -> dict[str, NDArray[Any]]:
        """One array for each column, with one item a word, made without Word objects."""
        from dynfeat._documents.columns import numpy_columns

        return numpy_columns(self._core)

    def __iter__(self) -> Iterator[Word]:
        return (word for sentence in self.sentences for word in sentence)

    def __len__(self) -> int:
        """The number of words."""
        return len(self._core)

    def __repr__(self) -> str:
        return f"Doc({_shorten(self.text)!r}, sentences={len(self.sentences)}, words={len(self)})"

    def _repr_html_(self) -> str:
        from dynfeat._documents.drawing import draw_sentences

        return draw_sentences(self.sentences)


class _Sentences(Sequence[Sentence]):
    def __init__(self, annotation: _Annotation) -> None:
        self._annotation = annotation

    def __len__(self) -> int:
        return len(self._annotation.ranges)

    @overload
    def __getitem__(self, index: int) -> Sentence: ...
    @overload
    def __getitem__(self, index: slice) -> list[Sentence]: ...
    def __getitem__(self, index: int | slice) -> Sentence | list[Sentence]:
        if isinstance(index, slice):
            return [Sentence(self._annotation, *span) for span in self._annotation.ranges[index]]
        return Sentence(self._annotation, *self._annotation.ranges[index])

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Sequence):
            return NotImplemented
        return [list(sentence) for sentence in self] == [list(sentence) for sentence in other]

    def __repr__(self) -> str:
        return repr(list(self))


def _shorten(text: str, width: int = 60) -> str:
    return text if len(text) <= width else text[: width - 3] + "..."
