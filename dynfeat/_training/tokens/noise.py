"""Pieces of gold sentences with what real text has and treebanks lack: markup, lists, codes."""

from __future__ import annotations

import random
import re
import string
from collections.abc import Callable, Iterator, Sequence

from dynfeat._files.corpus import Sentence
from dynfeat._training.tokens.marks import Mark, Marked, Token, Whole, end_of, start_of, tokens_of

_PAIRS = (
    *((x, x) for x in ("*", "**", "_", "__", "`", "~", "|", "'", "'", '"')),
    *("{}", "[]", "()", "<>", "\u2018\u2019", "\u201c\u201d"),
    *((f"<{tag}>", f"</{tag}>") for tag in ("b", "i", "em", "a", "p", "li", "td", "span")),
    ("&quot;", "&quot;"),
)
_SIGNS_BEFORE, _SIGNS_AFTER = "*\u2020\u2022>", "*\u2020\u2122\u00ae"
_ESCAPED_SPACES = ("&nbsp;", "&nbsp;", "&mdash;", "&ndash;", "&hellip;", "&#160;")
_CURRENCIES = "$\u00a3\u20ac\u00a5\u20b9"
_BULLETS = "\u2022\u00b7\u25aa\u25e6*-\u2013"
_FILE_TYPES = "pdf txt doc docx xls xlsx csv ppt htm html xml json jpg png gif mp3 zip exe py js md"
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "ix", "x")
_ITEM_NAMES = ("1234", "1234", "abcd", _ROMAN)
_ENDS_IN_A_STOP = re.compile(r"(.*[^\W\d_]{3}[\"\u201d)]? ?)([.!?][\"\u201d)]?)")


class Gold:
    """A sample of the treebank, by kind of token."""

    def __init__(self, sentences: Sequence[Sentence]) -> None:
        self.tokens = [token for sentence in sentences for token in tokens_of(sentence)]
        self.words = [token for token in self.tokens if token.stands_alone]
        self.nouns = [x for x in self.words if x.upos in ("NOUN", "PROPN")]
        self.names = [x for x in self.nouns if x.upos == "PROPN" and x.text.istitle()]
        self.numbers = [x for x in self.tokens if x.text.isdigit() and x.after[:1] == " "]
        # Well-formed sentences: the end of each, with its stop apart, and the start of each.
        stopped = filter(None, (_ENDS_IN_A_STOP.fullmatch(end_of(x.text)) for x in sentences))
        self.ends = [(found[1], found[2]) for found in stopped]
        self.starts = [start_of(x.text) for x in sentences if x.text[:2].istitle()]


class Noise:
    def __init__(self, gold: Gold, rng: random.Random) -> None:
        self._gold, self._rng, self._pick = gold, rng, rng.choice

    def examples(self, each: int) -> Iterator[Marked]:
        gold = self._gold
        kinds: list[tuple[Callable[[], Marked], object, int]] = [
            (self._enclosed, gold.words, 2),
            (self._signed, gold.words, 1),
            (self._code, gold.nouns, 2),
            (self._initials, gold.names, 1),
            (self._no_space, gold.ends and gold.starts, 1),
            (self._listed, gold.ends and gold.starts, 2),
            (self._listed_in_a_sentence, gold.nouns and gold.starts, 1),
            (self._spaced_ellipsis, gold.words and gold.ends and gold.starts, 1),
            (self._name_with_a_mark, gold.names, 1),
            (self._number_at_the_end, gold.numbers and gold.starts, 1),
            (self._number_at_the_start, gold.numbers and gold.ends, 1),
            (self._escaped_space, gold.words, 1),
            (self._amount, gold.numbers, 1),
            (self._footnote, gold.ends and gold.starts, 1),
            (self._letter_at_the_end, gold.nouns and gold.starts, 1),
        ]
        return (make() for make, source, times in kinds if source for _ in range(times * each))

    def _enclosed(self) -> Marked:
        token, (left, right) = self._pick(self._gold.words), self._pick(_PAIRS)
        second, space, rest = token.after[1:].partition(" ")
        inside, after = token.text, token.after
        if token.after[:1] == " " and second.isalpha() and self._rng.random() < 0.4:
            inside, after = f"{inside} {second}", space + rest
        if left[0] == "<" and self._rng.random() < 0.3:  # as between a list's items
            left = f"{self._pick(self._gold.words).text}{right}{left}"
        before = token.before if self._rng.random() < 0.85 else ""
        if self._rng.random() < 0.2:  # it closes out of sight
            return [before, left, Mark.TOKEN, token.text, token.after]
        ending = [Mark.TOKEN] if len(right) < 3 else []
        return [before, left, Mark.TOKEN, inside, Mark.TOKEN, right, *ending, after]

    def _escaped_space(self) -> Marked:
        token, space = self._pick(self._gold.words), self._pick(_ESCAPED_SPACES)
        return [token.before[:-1], Mark.TOKEN, Whole(space), Mark.TOKEN, token.text, token.after]

    def _signed(self) -> Marked:
        token = self._pick(self._gold.words)
        if self._rng.random() < 0.4:
            return [token.before, token.text, Mark.TOKEN, self._pick(_SIGNS_AFTER), token.after]
        start = self._pick(self._gold.starts or [token.text])
        return [self._pick(_SIGNS_BEFORE), Mark.TOKEN, start]

    def _code(self) -> Marked:
        rng, token = self._rng, self._pick(self._gold.nouns)
        one, two = (self._pick(self._gold.nouns).text for _ in range(2))
        year, letters = rng.randint(1950, 2030), string.ascii_lowercase
        name = self._pick([one.lower(), one.title() + two.title(), f"{one.title()}{year}"])
        ending = "".join(rng.choices(letters, k=self._pick([2, 3, 3, 3, 4])))
        ending = self._pick([ending, self._pick(_FILE_TYPES.split())])
        day = [f"{year}", f"{rng.randint(1, 12):02}", f"{rng.randint(1, 28):02}"]
        made = [
            f"#{name}",
            f"@{self._pick([name, f'{one}_{two}'.lower(), f'{one}_{two}{year % 99}'.lower()])}",
            f"{self._pick([name, one, f'{one}_{two}'.lower()])}.{ending}",
            self._pick("--/").join(day[:: self._pick([1, -1])]),
            self._pick(letters).upper() + self._pick(["#", "++"]),
            one[: rng.randint(1, 3)]
            + ".".join(str(rng.randint(0, 20)) for _ in range(year % 3 + 1)),
        ]
        return [
            token.before,
            Whole(rng.choices(made, [3, 2, 4, 3, 1, 1])[0]),
            Mark.TOKEN,
            token.after,
        ]

    def _capital(self) -> str:
        return self._pick(self._gold.names or self._gold.nouns).text[0].upper()

    def _initials(self) -> Marked:
        name, count = self._pick(self._gold.names), self._pick([1, 1, 1, 2, 2, 3])
        initials = [self._capital() + "." for _ in range(count)]
        if self._rng.random() < 0.3:
            initials = ["".join(initials)]
        marked = (piece for x in initials for piece in (Whole(x), Mark.TOKEN, " "))
        return [name.before, *marked, name.text, name.after]

    def _letter_at_the_end(self) -> Marked:
        """As in "plan B.", so that not every capital and stop is taken for an initial."""
        noun = self._pick(self._gold.nouns)
        letters = ".".join(self._capital() for _ in range(self._pick([1, 2, 2])))
        start = self._pick(self._gold.starts)
        if start.partition(" ")[0] in {name.text for name in self._gold.names[:2000]}:
            return [noun.before, noun.text]
        return [noun.before, f"{noun.text} {letters}.", Mark.SENTENCE, " ", start]

    def _number_at_the_end(self) -> Marked:
        """So that not every number and stop is taken for a list's marker."""
        number, size = self._pick(self._gold.numbers), self._rng.randint(1, 20)
        if not number.before[-2:-1].isalpha():
            return [number.before]
        last = self._pick([f"{size}", f"{size}", number.text, f"{size}%", f"${size}.{size * 4:02}"])
        start = self._pick(self._gold.starts)
        return [number.before, last, Mark.TOKEN, ".", Mark.SENTENCE, " ", start]

    def _number_at_the_start(self) -> Marked:
        """So that not every stop before a number is taken for an abbreviation's."""
        (end, stop), number = self._pick(self._gold.ends), self._pick(self._gold.numbers)
        if not (stop == "." and end[-4:].isalpha() and number.after[1:2].islower()):
            return [end, Mark.TOKEN, stop]
        return [end, Mark.TOKEN, stop, Mark.SENTENCE, " ", number.text, number.after]

    def _amount(self) -> Marked:
        number = self._pick(self._gold.numbers)
        if self._rng.random() < 0.3:
            return [
                number.before,
                number.text,
                Mark.TOKEN,
                self._pick(_CURRENCIES + "\u2026"),
                number.after,
            ]
        return [number.before, self._pick(_CURRENCIES), Mark.TOKEN, number.text, number.after]

    def _no_space(self) -> Marked:
        end, stop = self._pick(self._gold.ends)
        return [end, Mark.TOKEN, stop, Mark.SENTENCE, self._pick(self._gold.starts)]

    def _listed(self) -> Marked:
        before = [*self._pick(self._gold.ends), Mark.SENTENCE, " "] * (self._rng.random() < 0.6)
        start = self._pick(self._gold.starts)
        start = start.lower() if self._rng.random() < 0.15 else start
        return [*before, list_marker(self._rng), Mark.TOKEN, " ", start]

    def _listed_in_a_sentence(self) -> Marked:
        first, noun = self._rng.randint(1, 3), self._pick(self._gold.nouns)
        style, names = self._pick(["{})", "{})", "({})", "{}."]), self._pick(_ITEM_NAMES)
        marked: list[str | Mark] = [noun.before, noun.text, ":"]
        for name in names[first - 1 : first + 1]:
            words = self._pick(self._gold.starts).split()[: self._rng.randint(1, 5)]
            item = " ".join(words).rstrip(string.punctuation)
            item = item.lower() if self._rng.random() < 0.7 else item
            marked += [" ", style.format(name), Mark.TOKEN, " ", item, self._pick([",", ";", ""])]
        return marked

    def _spaced_ellipsis(self) -> Marked:
        word = self._pick(self._gold.words)
        dots: Marked = (" ", ".", Mark.TOKEN) * 3
        if word.text.islower():
            return [word.before[:-1], Mark.TOKEN, *dots, " ", word.text, word.after]
        end, start = self._pick(self._gold.ends)[0], self._pick(self._gold.starts)
        last = [" ", "."] * self._pick([1, 2])
        return [end, *dots[self._pick([0, 1]) : -3], *last, Mark.SENTENCE, " ", start]

    def _name_with_a_mark(self) -> Marked:
        """As in "Yahoo! said"."""
        name = self._pick(self._gold.names)
        goes_on = name.after[:1] == " " and name.after[1:2].islower()
        return [name.before, name.text, *(("!", Mark.TOKEN) if goes_on else ()), name.after]

    def _footnote(self) -> Marked:
        number = self._rng.randint(1, 30)
        inside = self._pick([number, number, f"{number},{number + 1}", f"{number}-{number + 2}"])
        note = self._pick([f"[{inside}]"] * 4 + [f"[^{number}]", self._pick("\u00b9\u00b2\u00b3")])
        end, start = self._pick(self._gold.ends), self._pick(self._gold.starts)
        return [*end, Mark.TOKEN, note, Mark.SENTENCE, " ", start]


def list_marker(rng: random.Random) -> str:
    number, letter = rng.randint(1, 12), rng.choice("abcdef")
    item = rng.choice([number, number, letter, letter.upper(), rng.choice(_ROMAN)])
    markers = [f"{item}.", f"{item})", f"({item})", f"{number}.{rng.randint(1, 9)}."]
    return rng.choices([*markers, rng.choice(_BULLETS)], [6, 2, 1, 1, 3])[0]


def clitics(gold: Gold, rng: random.Random, count: int) -> Iterator[tuple[Token, list[str]]]:
    """The treebank's clitics with an apostrophe, on other words: a place, and the words for it."""
    pairs = [
        token.words
        for token in gold.tokens
        if len(token.words) == 2
        and "".join(token.words) == token.text
        and re.fullmatch(r"\w?['\u2019]\w+", token.words[-1])
    ]
    endings = sorted({end.lower() for _, end in pairs})
    after_a_word = [end for end in endings if not end[0].isalpha()]
    for _ in range(count if endings and gold.words else 0):
        host = rng.choice(gold.words)
        words = [host.text, rng.choice(endings)]
        if after_a_word and rng.random() < 0.15:
            words = [*rng.choice([words, rng.choice(pairs)]), rng.choice(after_a_word)]
        if rng.random() < 0.15:
            host = host._replace(before=host.before.upper(), after=host.after.upper())
            words = [word.upper() for word in words]
        yield host, words


def bare_apostrophes(
    gold: Gold, rng: random.Random, count: int
) -> Iterator[tuple[Token, list[str]]]:
    """As in "girls'", on the other nouns that end in that letter."""
    letters = {x.words[0][-1] for x in gold.tokens if x.words[1:] in (["'"], ["\u2019"])}
    hosts = [noun for noun in gold.nouns if noun.text[-1] in letters]
    for host in rng.choices(hosts, k=count) if hosts else ():
        yield host, [host.text, rng.choice("'\u2019")]
