"""NLTK's tagger interface, and a drop-in `pos_tag`."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Iterator, Sequence

from dynfeat._base.errors import check_choice, require
from dynfeat._pipeline import Pipeline, load

require("nltk", "nltk")

from nltk.tag.sequential import SequentialBackoffTagger  # noqa: E402

__all__ = ["Tagger", "pos_tag", "pos_tag_sents"]

Tagged = list[tuple[str, str]]

# The treebank's extended tags, as the original Penn tags that NLTK gives.
_PENN = {
    "-LRB-": "(",
    "-RRB-": ")",
    "HYPH": ":",
    "NFP": "SYM",
    "ADD": "NN",
    "AFX": "JJ",
    "GW": "NN",
    "XX": "FW",
}
# As the Penn Treebank writes them.
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_BRACKETS |= {name.lower(): bracket for name, bracket in _BRACKETS.items()}
_PENN_BY_WORD = {"to": "TO", ";": ":", "-": ":", "--": ":", "...": ":", "#": "#"}
# The twelve tags of Petrov, Das and McDonald (2012), by the start of the Penn tag.
_UNIVERSAL = {
    "NN": "NOUN", "VB": "VERB", "MD": "VERB", "JJ": "ADJ", "RB": "ADV", "WR": "ADV", "PR": "PRON",
    "WP": "PRON", "DT": "DET", "PD": "DET", "WD": "DET", "EX": "DET", "IN": "ADP", "CD": "NUM",
    "CC": "CONJ", "RP": "PRT", "TO": "PRT", "PO": "PRT", "FW": "X", "LS": "X", "SY": "X", "UH": "X",
}  # fmt: skip


class Tagger(SequentialBackoffTagger):  # type: ignore[misc]
    """Gives one task's labels as they are. By default, the bundled model's XPOS."""

    def __init__(self, nlp: Pipeline | None = None, task: str = "xpos") -> None:
        super().__init__()
        self._nlp = nlp or load(tasks=[task])
        self._task = task
        self._sentence: tuple[list[str], Tagged] = [], []

    def choose_tag(self, tokens: Sequence[str], index: int, history: Sequence[str]) -> str:
        """As another tagger's backoff it is asked a word at a time, and reads the sentence once."""
        words, tagged = self._sentence
        if words != list(tokens):
            self._sentence = words, tagged = list(tokens), self.tag(tokens)
        return tagged[index][1]

    def tag(self, tokens: Sequence[str]) -> Tagged:
        return self.tag_sents([tokens])[0]

    def tag_sents(self, sentences: Iterable[Sequence[str]]) -> list[Tagged]:
        listed = [list(x) if isinstance(x, Iterator) else x for x in sentences]
        labels = self._nlp.tag(map(_with_brackets, listed), self._task)
        return [list(zip(*pair, strict=True)) for pair in zip(listed, labels, strict=True)]


def _with_brackets(tokens: Sequence[str]) -> Sequence[str]:
    try:
        return (
            tokens if _BRACKETS.keys().isdisjoint(tokens) else [_BRACKETS.get(x, x) for x in tokens]
        )
    except TypeError:  # the pipeline names the fault
        return tokens


@functools.cache
def _english() -> Tagger:
    return Tagger()


def pos_tag(tokens: Sequence[str], tagset: str | None = None, lang: str = "eng") -> Tagged:
    """As `nltk.pos_tag`: Penn tags, or with `tagset="universal"` NLTK's twelve."""
    return pos_tag_sents([tokens], tagset, lang)[0]


def pos_tag_sents(
    sentences: Iterable[Sequence[str]], tagset: str | None = None, lang: str = "eng"
) -> list[Tagged]:
    check_choice("language", lang, ["eng"])
    universal = tagset is not None and check_choice("tag set", tagset, ["universal"])

    def penn(word: str, tag: str) -> str:
        tag = _PENN_BY_WORD.get(word.lower()) or _PENN.get(tag, tag)
        return _UNIVERSAL.get(tag[:2], ".") if universal else tag

    return [[(w, penn(w, tag)) for w, tag in tagged] for tagged in _english().tag_sents(sentences)]
