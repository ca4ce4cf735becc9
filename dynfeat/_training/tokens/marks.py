"""Short texts in which only some boundaries are known."""

from __future__ import annotations

from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from dynfeat._files.corpus import Sentence

# Enough for every template to find its neighbours.
_CONTEXT = 7


class Mark(IntEnum):
    """As `Boundary` in text/units.hpp."""

    JOIN = 0
    TOKEN = 1
    SENTENCE = 2


class Whole(str):
    """Text that is all within one token."""

    __slots__ = ()


Marked = Sequence[str | Mark]


def encode(example: Marked) -> tuple[str, dict[int, int]]:
    """The text, and its known boundaries by the offsets of their bytes."""
    text, known, at = "", {}, 0
    for piece in example:
        if isinstance(piece, Mark):
            known[at] = int(piece)
            continue
        end = at + len(piece.encode())
        if isinstance(piece, Whole):
            known |= dict.fromkeys(range(at + 1, end), int(Mark.JOIN))
        text, at = text + piece, end
    return text, known


class Token(NamedTuple):
    """Of a gold sentence, with the text around it."""

    text: str
    words: list[str]
    upos: str | None
    before: str
    after: str

    @property
    def stands_alone(self) -> bool:
        """A plain word inside its sentence, with a space before it."""
        return self.text.isalpha() and len(self.words) == 1 and self.before[-1:] == " "


def start_of(text: str) -> str:
    return " ".join(text.split(" ", _CONTEXT)[:_CONTEXT])


def end_of(text: str) -> str:
    return " ".join(text.rsplit(" ", _CONTEXT)[-_CONTEXT:])


def tokens_of(sentence: Sentence) -> list[Token]:
    text, tags, found, first = sentence.text, sentence.column("upos"), [], 0
    for start, end, count in sentence.tokens:
        words = sentence.forms[first : first + count]
        found.append(
            Token(text[start:end], words, tags[first], end_of(text[:start]), start_of(text[end:]))
        )
        first += count
    return found
