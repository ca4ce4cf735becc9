"""Lemmas from the treebank and WordNet.

The teacher sees subwords and not letters, so it often cuts a rare word in the wrong place.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from dynfeat.recipes._silver import FEATS, FORM, HEAD, LEMMA, RELATION, UPOS, XPOS, Rows
from dynfeat.recipes._wordnet import PARTS, WordNet, inflections, spellings

_INFLECTED = ("NNS", "NNPS", "VBD", "VBG", "VBN", "VBZ", "JJR", "JJS", "RBR", "RBS")
_UNKNOWN = "_"


def _lemmas_by_form(
    wordnet: WordNet, part: str, weights: dict[str, int], uses: Counter[str]
) -> dict[str, str]:
    """The commonest lemma of each inflected form."""
    ranks: dict[str, dict[str, tuple[bool, int, int]]] = defaultdict(dict)
    irregular: dict[str, list[str]] = defaultdict(list)
    for form, *lemmas in wordnet.rows(f"{part}.exc"):
        for lemma in (x for x in lemmas if x in weights and form.isalpha()):
            ranks[form][lemma] = True, uses[lemma], weights[lemma]
            irregular[lemma].append(form)
    for lemma, weight in weights.items():
        for form, _ in inflections(part, lemma):
            # "starred" is of "star" and "sang" of "sing", so "stared" and "singed" are of others.
            is_needed = part == "noun" or not any(
                x[-2:] == form[-2:] or (form.endswith("ed") and not x.endswith(("ing", "s")))
                for x in irregular[lemma]
            )
            ranks[form].setdefault(lemma, (is_needed, uses[lemma], weight))
    # "species" and "capita" are commoner than what they could be the plurals of.
    in_adverbs = {x for row in wordnet.rows("index.adv") for x in row[0].split("_")}
    commonest = {form: max(found, key=found.__getitem__) for form, found in ranks.items()}
    return {
        form: lemma
        for form, lemma in commonest.items()
        if part != "noun" or uses[lemma] or not (uses[form] or form in in_adverbs)
    }


class Lemmas:
    def __init__(self, wordnet: WordNet, treebank: Iterable[Rows]) -> None:
        self._inflected: dict[str, dict[str, str]] = {}
        self._headwords: dict[str, dict[str, str]] = {}  # with their capitals, as "Peruvian"
        uses = wordnet.uses()
        for part, upos in PARTS.items():
            weights = {lemma: weight for lemma, weight, _ in wordnet.headwords(part)}
            spelt = sorted(x for row in wordnet.rows(f"data.{part}") for x in spellings(row))
            self._headwords[upos] = {x.lower(): x for x in spelt if x.isalpha()}
            self._inflected[upos] = _lemmas_by_form(wordnet, part, weights, uses[part])
        self._inflected["ADV"] = self._inflected["ADJ"] | self._inflected["ADV"]
        counts = Counter(
            (row[FORM].lower(), row[UPOS], row[XPOS], row[LEMMA])
            for rows in treebank
            for row in rows
            if "Typo=Yes" not in row[FEATS] and row[LEMMA] != _UNKNOWN
        )
        self._in_treebank = {key[:3]: key[3] for key, _ in reversed(counts.most_common())}

    def dictionary(self) -> Iterator[tuple[str, str, str]]:
        """The common words whose UPOS alone decides their lemmas."""
        for upos, headwords in self._headwords.items():
            inflected = self._inflected[upos] if upos != "ADV" else {}
            for form in sorted(headwords.keys() ^ inflected.keys()):
                lemma = headwords[inflected.get(form, form)]
                if lemma.islower() and len(form) > 2 and not self._may_be_inflected(form, upos):
                    yield form, upos, lemma

    def _may_be_inflected(self, form: str, upos: str) -> bool:
        return form in self._headwords[upos] and form in self._inflected[upos]

    def without_typos(self, conllu: str) -> str:
        """A treebank mends "loose" to "lose". Where the slip is a word, it teaches no lemma."""
        rows = [line.split("\t") for line in conllu.split("\n")]
        for row in (x for x in rows if x[0].isdigit() and "Typo=Yes" in x[FEATS]):
            known = (x.get(row[UPOS], ()) for x in (self._headwords, self._inflected))
            if any(row[FORM].lower() in words for words in known):
                row[LEMMA] = _UNKNOWN
        return "\n".join(map("\t".join, rows))

    def mended(self, rows: Rows) -> Rows:
        """A teacher's doubtful lemma is left unknown."""
        for row in rows:
            row[LEMMA] = _of_clitic(row, rows) or self._lemma(row)
        return rows

    def _lemma(self, row: list[str]) -> str:
        form, lemma, upos, xpos = row[FORM], row[LEMMA], row[UPOS], row[XPOS]
        word = form.lower()
        if upos == "PROPN" or xpos.startswith("NNP"):
            return self._of_name(form, lemma, xpos)
        if (word, upos, xpos) in self._in_treebank:
            found = self._in_treebank[word, upos, xpos]
            # The treebank's "Republican" says nothing of "republican".
            is_common = form == word and self._is_common(found.lower()) and upos != "PRON"
            return found.lower() if is_common else found
        if upos not in self._headwords:
            return lemma
        listed = self._inflected[upos].get(word) if xpos in _INFLECTED else None
        if spelt := self._headwords[upos].get(listed or word, listed):
            return spelt if spelt.istitle() and form.istitle() else spelt.lower()
        if xpos in _INFLECTED:
            return lemma if lemma != form and form in (lemma + "s", lemma + "ed") else _UNKNOWN
        return lemma if lemma in (form, word) else _UNKNOWN

    def _is_common(self, word: str) -> bool:
        return any(spelt.get(word) == word for spelt in self._headwords.values())

    def _of_name(self, form: str, lemma: str, xpos: str) -> str:
        word = form.lower()
        if xpos not in _INFLECTED:
            if form not in (word, form.upper()):
                return form  # "McCoy", and a URL, keep their capitals
            is_common = form == word and self._is_common(word)
            return word if is_common else lemma if lemma.lower() == word else _UNKNOWN
        is_plain = lemma.lower() + "s" == word and not word.endswith("es")  # few are in WordNet
        return lemma if is_plain or self._inflected["NOUN"].get(word) == lemma.lower() else _UNKNOWN


def _of_clitic(row: list[str], rows: Rows) -> str | None:
    """The verb that follows "'s" or "'d" shows which verb that is."""
    form = row[FORM].lower().replace("’", "'")
    if form not in ("'s", "'d") or row[UPOS] != "AUX":
        return None
    verbs = (
        x
        for x in rows[int(row[0]) :]
        if x[0] == row[HEAD] or (x[HEAD] == row[HEAD] and x[UPOS] == "AUX")
    )
    following = next((x[XPOS] for x in verbs), None)
    if row[RELATION] == "aux" and following in ("VBN", "VBD"):
        return "have"
    return "would" if form == "'d" else "be"
