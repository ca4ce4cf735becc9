"""Checks the teacher's lemmas against WordNet.

The teacher sees subwords and not letters, so it often cuts a rare word in the wrong place.
"""

from __future__ import annotations

import re
from pathlib import Path

from dynfeat.recipes import _word_lists

_WORD = re.compile(r"^(\d+\t)([^\t]+)\t([^\t]+)\t(NOUN|PROPN|VERB|ADJ|ADV)\t([^\t]+)", re.MULTILINE)
_INFLECTED = ("NNS", "NNPS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS", "RBR", "RBS")


class LemmaMender:
    def __init__(self, wordnet: Path) -> None:
        self._headwords = _word_lists.headwords(wordnet)
        self._irregular = _word_lists.irregular_forms(wordnet)
        entries = reversed(list(_word_lists.lemmas(wordnet)))  # so that the first counts
        self._listed = {(form, upos): lemma for form, upos, lemma in entries}

    def mend(self, conllu: str) -> str:
        return _WORD.sub(self._mend_word, conllu)

    def _mend_word(self, word: re.Match[str]) -> str:
        number, form, lemma, upos, xpos = word.groups()
        return f"{number}{form}\t{self._lemma(form, lemma, upos, xpos)}\t{upos}\t{xpos}"

    def _lemma(self, form: str, lemma: str, upos: str, xpos: str) -> str:
        """A doubtful one is left unknown."""
        word = form.lower()
        if xpos not in _INFLECTED:
            if upos == "PROPN" and form not in (word, form.upper()):
                return form  # "McCoy", and a URL, keep their capitals
            return lemma if lemma.lower() == word else "_"
        if listed := self._listed.get((word, upos)):
            return listed
        if lemma.lower() == word and word in self._irregular:
            return "_"  # "teeth" is a headword too
        part = {"PROPN": "NOUN", "ADV": "ADJ"}.get(upos, upos)
        if upos == "PROPN" and lemma.lower() + "s" == word and not word.endswith("es"):
            return lemma  # few names are in WordNet
        return lemma if lemma.lower() in self._headwords[part] else "_"
