"""Subject, predicate and object (query/triple_finder.hpp)."""

from __future__ import annotations

from typing import NamedTuple

from dynfeat._documents.views import Phrase, Sentence, Word


class Argument(Phrase):
    """A subject or an object, with the lemma and the type of entity of its head word."""

    __slots__ = ()

    @property
    def lemma(self) -> str | None:
        return self.root.lemma

    @property
    def entity(self) -> str | None:
        return (self.root.ner or "")[2:] or None


class Predicate(NamedTuple):
    """A verb, with any particle and preposition."""

    text: str
    lemma: str
    words: list[Word]

    def __str__(self) -> str:
        return self.text


class Triple(NamedTuple):
    subject: Argument
    predicate: Predicate
    object: Argument
    negated: bool
    sentence: Sentence
    document: str | None
    sent_id: str

    @classmethod
    def of(
        cls, sentence: Sentence, document: str | None, sent_id: str, row: tuple[list[int], str, str]
    ) -> Triple:
        (*ids, negated), text, lemma = row
        words = [sentence[id - 1] for id in ids]
        subject, object = (Argument.between(words[i + 1], words[i + 2], words[i]) for i in (0, 3))
        predicate = Predicate(text, lemma, words[6:])
        return cls(subject, predicate, object, bool(negated), sentence, document, sent_id)

    def __repr__(self) -> str:
        texts = ", ".join(repr(part.text) for part in (self.subject, self.predicate, self.object))
        return f"Triple({texts}{', negated=True' * self.negated})"
