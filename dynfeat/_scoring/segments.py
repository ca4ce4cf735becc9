"""Compares two divisions of one text into sentences, tokens and words."""

from __future__ import annotations

import difflib
from collections.abc import Sequence

from dynfeat._files.corpus import Sentence
from dynfeat._scoring.metrics import Alignment, Scores, f1


def raw_text(sentences: Sequence[Sentence]) -> str:
    pieces = (("\n\n" if s.starts_paragraph else " ") + s.text for s in sentences)
    return "".join(pieces).lstrip()


class _Division:
    """Places count only the characters that are not white space."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.forms = [form for sentence in sentences for form in sentence.forms]
        self.sentences: set[tuple[int, int]] = set()
        self.tokens: dict[tuple[int, int], range] = {}
        at = word = 0
        for sentence in sentences:
            first = at
            for start, end, words in sentence.tokens:
                size = sum(map(len, sentence.text[start:end].split()))
                self.tokens[at, at + size] = range(word, word + words)
                at, word = at + size, word + words
            self.sentences.add((first, at))

    def stretches(self, cuts: set[int]) -> list[list[range]]:
        """The tokens between each cut and the next."""
        found: list[list[range]] = [[]]
        for (_, end), words in self.tokens.items():
            found[-1].append(words)
            if end in cuts:
                found.append([])
        return found


def compare(gold: Sequence[Sentence], predicted: Sequence[Sentence]) -> tuple[Scores, Alignment]:
    truth, guess = _Division(gold), _Division(predicted)
    cuts = {end for _, end in truth.tokens} & {end for _, end in guess.tokens}
    pairs: list[tuple[int, int]] = []
    for ours, theirs in zip(truth.stretches(cuts), guess.stretches(cuts), strict=False):
        if any(len(token) > 1 for token in ours + theirs):
            # The words of a multiword token have no places, so they are matched by spelling.
            a, b = ([word for token in side for word in token] for side in (ours, theirs))
            matcher = difflib.SequenceMatcher(
                None, [truth.forms[i].lower() for i in a], [guess.forms[i].lower() for i in b]
            )
            for i, j, size in matcher.get_matching_blocks():
                pairs += zip(a[i : i + size], b[j : j + size], strict=True)
        elif len(ours) == len(theirs) == 1:
            pairs.append((ours[0][0], theirs[0][0]))
    alignment = Alignment(len(truth.forms), len(guess.forms), pairs)
    words = alignment.score(len(pairs))
    return {
        "score": words,
        "words": words,
        "tokens": f1(len(truth.tokens.keys() & guess.tokens), len(truth.tokens), len(guess.tokens)),
        "sentences": f1(len(truth.sentences & guess.sentences), len(gold), len(predicted)),
    }, alignment
