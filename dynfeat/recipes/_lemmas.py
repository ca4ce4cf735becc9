"""Checks the teacher's lemmas against WordNet.

The teacher sees subwords and not letters, so it often cuts a rare word in the wrong place.
"""

from __future__ import annotations

import re
from pathlib import Path

from dynfeat.recipes import _word_lists

_WORD = re.compile(r"^(\d+\t)([^\t]+)\t([^\t]+)\t(NOUN|VERB|ADJ)\t([^\t]+)", re.MULTILINE)
_INFLECTED = ("NNS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS")


class LemmaMender:
    def __init__(self, wordnet: Path) -> None:
        self._headwords = _word_lists.headwords(wordnet)
        entries = reversed(list(_word_lists.lemmas(wordnet)))  # so that the first counts
        self._listed = {(form, upos): lemma for form, upos, lemma in entries}

    def mend(self, conllu: str) -> str:
        return _WORD.sub(self._mend_word, conllu)

    def _mend_word(self, word: re.Match[str]) -> str:
        number, form, lemma, upos, xpos = word.groups()
        return f"{number}{form}\t{self._lemma(form, lemma, upos, xpos)}\t{upos}\t{xpos}"

    def _lemma(self, form: str, lemma: str, upos: str, xpos: str) -> str:
        """A doubtful one is left unknown."""
        if xpos not in _INFLECTED:
            return lemma if lemma.lower() == form.lower() else "_"
        listed = self._listed.get((form.lower(), upos))
        return listed or (lemma if lemma.lower() in self._headwords[upos] else "_")
