"""What raw text shows about its own boundaries, much as in Kiss and Strunk's Punkt (2006)."""

from __future__ import annotations

import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from dynfeat._training.tokens.marks import Mark, Marked, Whole, end_of, start_of
from dynfeat._training.tokens.noise import Gold

_LETTER = r"[^\W\d_]"
# A short word or a run of them, a stop, and the first letters or the mark after it.
_STOPPED = re.compile(
    rf"(?<![\w.'\u2019-])((?:{_LETTER}{{1,2}}\.){{0,3}}{_LETTER}{{1,6}})\."
    r"(?=(,| \w+| [(\[\u00a7]|$))"
)
_AFTER_A_NUMBER = re.compile(rf"(?<=\d) ({_LETTER}{{1,3}})\b(?!['\u2019])")
# A quotation, and the few words that say who spoke.
_SPEECH = re.compile(rf"(?<={_LETTER})([,.])([\"\u201d\u2019']) ((?:\w+ ){{1,3}}\w+[.,] ?)")
_MOST_PLACES = 14
_MOST_QUOTATIONS = 1500
_WINDOW = 60

Place = tuple[str, str]  # the text before, and the text after


@dataclass
class _Stops:
    """What follows one word's full stops."""

    count: int = 0
    continued: int = 0  # by a comma, a small letter or a digit
    named: int = 0  # by a word that always has a capital
    ended: int = 0  # by the paragraph's end, or a word that has a capital only to start a sentence
    places: list[Place] = field(default_factory=list)


class Evidence:
    def __init__(self, forms: Mapping[str, float], rng: random.Random) -> None:
        """`forms` are counts of the words as they were typed, in the text that is to be added."""
        self._forms, self._rng = forms, rng
        self._stops: dict[str, _Stops] = defaultdict(_Stops)
        self._after_numbers: Counter[str] = Counter()
        self._quotations: dict[str, list[tuple[str, str, str]]] = {",": [], ".": []}
        self._seen: Counter[str] = Counter()

    def _mark_before(self, following: str) -> Mark | None:
        """For a stop that belongs to an abbreviation."""
        word = following.strip()
        if not word:
            return Mark.SENTENCE
        if not word[0].isupper():
            return Mark.TOKEN
        lower, typed = self._forms.get(word.lower(), 0), self._forms.get(word, 0)
        if word.istitle() and lower > max(typed, 200):
            return Mark.SENTENCE
        return Mark.TOKEN if len(word) > 1 and 5 * lower <= typed else None

    def add(self, paragraph: str) -> None:
        # Where a paragraph starts in small letters, so may its other sentences.
        careful = not paragraph[:1].islower()
        for found in _STOPPED.finditer(paragraph):
            stops, following = self._stops[found[1]], found[2]
            mark = self._mark_before(following)
            stops.count += 1
            stops.ended += mark is Mark.SENTENCE
            stops.named += mark is Mark.TOKEN and following[1:2].isupper()
            stops.continued += mark is Mark.TOKEN and not following[1:2].isupper() and careful
            if following and len(stops.places) < 4 * _MOST_PLACES:
                start, end = found.span()
                before = paragraph[max(start - _WINDOW, 0) : start]
                stops.places.append((before, paragraph[end : end + _WINDOW]))
        self._after_numbers.update(_AFTER_A_NUMBER.findall(paragraph))
        for found in _SPEECH.finditer(paragraph):
            sample = self._quotations[found[1]]
            self._seen[found[1]] += 1
            before = paragraph[max(found.start() - _WINDOW, 0) : found.start()]
            quotation = before, found[2], paragraph[found.start(3) : found.start(3) + _WINDOW]
            if len(sample) < _MOST_QUOTATIONS:
                sample.append(quotation)
            elif (at := self._rng.randrange(self._seen[found[1]])) < _MOST_QUOTATIONS:
                sample[at] = quotation

    def _is_abbreviation(self, word: str, stops: _Stops) -> bool:
        goes_on = stops.continued + stops.named
        if "." in word:
            return stops.count >= 2
        if len(word) == 1:  # a capital is an initial, or ends its sentence
            return word.islower() and _is_title(stops)
        if goes_on < 2:
            return False
        # A name that often ends a sentence is followed by every kind of word.
        nearly_always = stops.count >= 0.5 * self._forms.get(word, 0) and goes_on >= stops.ended / 2
        return nearly_always or (stops.continued >= 3 and stops.continued >= stops.ended)

    def examples(self, gold: Gold, each: int) -> Iterator[Marked]:
        found = {x: stops for x, stops in self._stops.items() if self._is_abbreviation(x, stops)}
        for word, stops in found.items():
            yield from self._in_place(word, stops)
        titles = [word for word, stops in found.items() if _is_title(stops)]
        yield from self._before_names(gold, titles, each)
        yield from self._citations(gold, [x for x in found if x not in titles], each)
        yield from self._units(gold, each)
        yield from self._speech(2 * each)

    def _in_place(self, word: str, stops: _Stops) -> Iterator[Marked]:
        places = self._rng.sample(stops.places, min(len(stops.places), _MOST_PLACES))
        for before, after in places * max(1, 4 // max(len(places), 1)):
            following = re.match(r",| \w+| .", after)
            mark = Mark.TOKEN if _is_title(stops) else following and self._mark_before(following[0])
            if mark is Mark.TOKEN:
                yield [end_of(before), Whole(word + "."), mark, start_of(after)]
            elif mark is Mark.SENTENCE:  # treebanks differ on whose stop that is
                yield [end_of(before), Whole(word), ".", mark, start_of(after)]

    def _before_names(self, gold: Gold, titles: list[str], count: int) -> Iterator[Marked]:
        """The text's titles, and made-up ones: the start of a name that is no common word."""
        pick = self._rng.choice
        for _ in range(count if gold.names and titles else 0):
            name = pick(gold.names)
            title = pick(gold.names).text[: pick([2, 3, 3, 4, 4])]
            if self._forms.get(title, 0) + self._forms.get(title.lower(), 0) > 20:
                title = pick(titles)
            yield [name.before, Whole(title + "."), Mark.TOKEN, " ", name.text, name.after]
            # An unknown word that is longer than a title is a name, and its stop ends the sentence.
            unknown = pick(gold.names).text[:4] + pick(gold.names).text[1:][-pick([2, 3, 5]) :]
            if len(unknown) > 5:
                stop: Marked = [Mark.TOKEN, ".", Mark.SENTENCE, " "]
                yield [pick(gold.names).before, Whole(unknown), *stop, name.text, name.after]

    def _citations(self, gold: Gold, abbreviations: list[str], count: int) -> Iterator[Marked]:
        """The text's abbreviations, and made-up ones, before a number."""
        rng, pick = self._rng, self._rng.choice
        for _ in range(2 * count if gold.nouns and abbreviations else 0):
            noun, year = pick(gold.nouns), rng.randint(1950, 2030)
            word = pick(gold.nouns).text[: pick([2, 3, 3, 4, 4])]
            if self._forms.get(word.lower(), 0) > 50 or rng.random() < 0.3:
                word = pick(abbreviations)
            number = pick(
                [*(str(rng.randint(1, x)) for x in (9, 30, 500)), f"[{year}]", f"({year})"]
            )
            stopped: Marked = [Whole(word + "."), Mark.TOKEN, " ", number, Mark.TOKEN]
            yield [noun.before, *stopped, noun.after]

    def _units(self, gold: Gold, count: int) -> Iterator[Marked]:
        """Short words that mostly follow a number and a space, here with no space, or a stop."""
        counts = self._after_numbers
        units = [x for x, n in counts.items() if n >= 3 and 5 * n >= self._forms.get(x, n)]
        # Unless the treebank keeps them with their numbers, as it may "1st".
        kept = {x.text.lstrip("0123456789").lower() for x in gold.tokens if x.text[0].isdigit()}
        units = [unit for unit in units if unit.lower() not in kept]
        for _ in range(count if units and gold.numbers else 0):
            number, unit = self._rng.choice(gold.numbers), self._rng.choice(units)
            yield [number.before, number.text, Mark.TOKEN, unit, number.after]
            if number.after[1:2].islower() and self._rng.random() < 0.5:
                yield [number.before, f"{number.text} {unit}.", Mark.TOKEN, number.after]

    def _speech(self, count: int) -> Iterator[Marked]:
        """A comma shows that the sentence goes on, and a stop that it ends. "?" and "!" do not."""
        for stop, mark in ((",", Mark.TOKEN), (".", Mark.SENTENCE)):
            sample = self._quotations[stop]
            capitals = [x for x in sample if x[2][0].isupper()]
            for before, quote, after in [*(capitals * 3)[:count], *sample[: count // 8]]:
                if mark is Mark.TOKEN or after[0].isupper():
                    asks = self._rng.choice("?!")
                    yield [end_of(before), asks, Mark.TOKEN, quote, mark, " ", start_of(after)]


def _is_title(stops: _Stops) -> bool:
    return stops.named >= 2 * stops.ended + stops.continued and stops.named >= 2
