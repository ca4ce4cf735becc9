"""Annotated text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dynfeat import _core
from dynfeat._base.names import MISC_ITEMS, listed
from dynfeat._documents.views import Annotation, Entity, NounChunk, Sentence, Word, shortened

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from dynfeat._documents.triples import Triple


class Doc:
    """A text and its annotation, as a Pipeline returns it."""

    def __init__(self, core: _core.Document) -> None:
        self._core = core
        self._annotation = Annotation(core)

    def __reduce__(self) -> tuple[object, ...]:
        return Doc, (self._core,)

    @property
    def id(self) -> str | None:
        """Of a document that was read from a file, if that names it."""
        return self._core.id() or None

    @property
    def text(self) -> str:
        return self._annotation.text

    @cached_property
    def sentences(self) -> list[Sentence]:
        return [Sentence(self._annotation, *span) for span in self._annotation.ranges]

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

    @cached_property
    def triples(self) -> list[Triple]:
        """Subject, predicate and object. Empty where there is no tree."""
        from dynfeat._documents.found import found_in
        from dynfeat._documents.triples import Triple

        return [Triple.of(*found) for found in found_in(self._annotation, None)]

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
        return _core.write(_core.DocumentStream([self._core], options), "conllu").decode()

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
        return f"Doc({shortened(self.text)!r}, sentences={len(self.sentences)}, words={len(self)})"

    def _repr_html_(self) -> str:
        from dynfeat._documents.drawing import draw_sentences

        return draw_sentences(self.sentences)
