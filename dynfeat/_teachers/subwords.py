"""Cuts a sentence's words into an encoder's subwords, and a long sentence into windows."""

from __future__ import annotations

import itertools
from bisect import bisect_right
from collections.abc import Sequence
from typing import Any, NamedTuple

from dynfeat import _core

# A word is read at its ends, so the middle of a long one, such as a URL, is left out.
_KEPT_AT_EACH_END = 5
_WORDS_REMEMBERED = 200_000


class Encoded(NamedTuple):
    windows: list[list[int]]
    # For each word: its window, and the places of its first and last subwords there.
    places: list[tuple[int, int, int]]

    @property
    def length(self) -> int:
        return sum(map(len, self.windows))


class Subwords:
    def __init__(self, tokenizer: Any, window: int) -> None:
        self.tokenizer = tokenizer
        marked = tokenizer("a", return_special_tokens_mask=True)
        ids, special = marked["input_ids"], marked["special_tokens_mask"]
        self._before: list[int] = ids[: special.index(0)]
        self._after: list[int] = ids[len(ids) - special[::-1].index(0) :]
        self._room = window - len(self._before) - len(self._after)
        self._known: dict[str, list[int]] = {}

    def encode(self, sentences: Sequence[Sequence[str]]) -> list[Encoded]:
        if len(self._known) > _WORDS_REMEMBERED:
            self._known.clear()
        self._learn([*{form for forms in sentences for form in forms}.difference(self._known)])
        return [self._windows([self._known[form] for form in forms]) for forms in sentences]

    def _learn(self, forms: list[str]) -> None:
        if not forms:
            return
        # Every word follows a space, since tokens from a column file come with no spacing.
        spaced = [" " + form for form in _core.spellings(forms)[0]]
        found = self.tokenizer(spaced, add_special_tokens=False, verbose=False)["input_ids"]
        for form, ids in zip(forms, found, strict=True):
            del ids[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
            self._known[form] = ids or [self.tokenizer.unk_token_id or 0]

    def _windows(self, words: list[list[int]]) -> Encoded:
        """Windows overlap by a third, and each gives up half of the overlap to its neighbour."""
        starts = [0, *itertools.accumulate(map(len, words))]
        encoded, first = Encoded([], []), 0
        while len(encoded.places) < len(words):
            end = max(bisect_right(starts, starts[first] + self._room) - 1, first + 1)
            overlap = (end - first) // 3 if end < len(words) else 0
            shift = len(self._before) - starts[first]
            encoded.places.extend(
                (len(encoded.windows), starts[word] + shift, starts[word + 1] - 1 + shift)
                for word in range(len(encoded.places), end - overlap // 2)
            )
            encoded.windows.append(
                [*self._before, *itertools.chain(*words[first:end]), *self._after]
            )
            first = end - overlap
        return encoded
