"""Mends the amounts and the numeric dates of OntoNotes' teacher, which are wrong in kind."""

from __future__ import annotations

import random
import re
import unicodedata
from collections.abc import Iterator, Sequence

from dynfeat.recipes._silver import Tagged

_NUMBER = re.compile(
    r"[\d,.]*\d(?:k|m|bn|tn)?|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|(?:thir|four|fif|six|seven|eigh|nine)teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
)
_MULTIPLIER = re.compile(r"k|m|b|mn|mm|bn|tn|hundred|thousand|lakh|crore|(?:m|b|tr)illion")
_DAY, _YEAR = r"(?:0?[1-9]|[12]\d|3[01])", r"(?:19|20)\d\d"
_DATE = re.compile(rf"{_DAY}([-/.]){_DAY}\1{_YEAR}|{_DAY}/{_DAY}/\d\d|{_YEAR}([-/.]){_DAY}\2{_DAY}")
_SIGNS = ("£", "£", "£", "€", "€", "€", "¥", "₹", "₩", "US$", "A$")
# After a number, these mean something other than their first sense in WordNet.
_ALSO_MONEY, _SELDOM_MONEY = {"yen", "pence", "buck"}, {"won", "mil", "subunit"}


def _is_sign(form: str) -> bool:
    return unicodedata.category(form[-1]) == "Sc" and (len(form) == 1 or form[:-1].isupper())


def _with_entity(words: Tagged, first: int, end: int, kind: str) -> Tagged:
    """It takes in those of its kind that it overlaps, and cuts others short."""
    tags = [*(tag for _, tag in words), "O"]
    while tags[first] == f"I-{kind}":
        first -= 1
    while tags[end] == f"I-{kind}":
        end += 1
    tags[first:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - first - 1)]
    tags[end] = re.sub("^I-", "B-", tags[end])
    return [(form, tag) for (form, _), tag in zip(words, tags, strict=False)]


class Amounts:
    def __init__(self, currencies: Sequence[list[str]]) -> None:
        plain = {x[0] for x in currencies if len(x) == 1}.union(_ALSO_MONEY) - _SELDOM_MONEY
        self._names = [[*x[:-1], x[-1] + "s"] for x in currencies if x[-1] in plain]
        self._currencies = {*plain, *(name + "s" for name in plain)}
        self._rng = random.Random(0)

    def _amounts(self, forms: list[str]) -> Iterator[tuple[int, int]]:
        """From a sign to a multiplier, or from a number to a currency."""
        kinds = "".join(map(self._kind, forms))
        return (found.span() for found in re.finditer(r"\$9+k*c?|9[9k]*A?c", kinds))

    def _kind(self, form: str) -> str:
        """One character, so that a regular expression can match words."""
        word = form.lower()
        tests = {
            "9": _NUMBER.fullmatch(word),
            "k": _MULTIPLIER.fullmatch(word),
            "c": word in self._currencies,
            "$": _is_sign(form),
            "A": form[0].isupper(),
        }
        return next((kind for kind, passed in tests.items() if passed), ".")

    def mended(self, words: Tagged) -> Tagged:
        forms = [form for form, _ in words]
        for first, end in self._amounts(forms):
            # A capital may be a name's, as in "3 Real Madrid players".
            if _is_sign(forms[first]) or forms[end - 1].islower():
                words = _with_entity(words, first, end, "MONEY")
        for at in (at for at, form in enumerate(forms) if _DATE.fullmatch(form)):
            words = _with_entity(words, at, at + 1, "DATE")
        return words

    def copies(self, words: Tagged) -> Iterator[Tagged]:
        """In other currencies, and with dates in figures. The text has few of either."""
        forms = [form for form, _ in words]
        for first, end in (x for x in self._amounts(forms) if "MONEY" in words[x[0]][1]):
            number = [x for x in forms[first:end] if self._kind(x) in "9k"]
            sign, name = self._rng.choice(_SIGNS), self._rng.choice(self._names)
            for amount in ([sign, *number], [*number, *name], [*number, name[-1]]):
                tags = [words[first][1], *["I-MONEY"] * (len(amount) - 1)]
                yield [*words[:first], *zip(amount, tags, strict=True), *words[end:]]
        line = "".join(
            "." if "DATE" not in tag else "9" if form.isdigit() else "A" if form.istitle() else "d"
            for form, tag in words
        )
        for found in re.finditer(r"(?<![^.])(?:9A9|A9d9)(?![^.])", line):
            yield [*words[: found.start()], (self._date(), "B-DATE"), *words[found.end() :]]

    def _date(self) -> str:
        rng = self._rng
        width, year = rng.choice([1, 2, 2]), rng.randint(1950, 2040)
        day, month = (f"{rng.randint(1, most):0{width}}" for most in (31, 12))
        if rng.random() < 0.2:
            return "/".join([*rng.sample([day, month], 2), f"{year % 100:02}"])
        orders = [(day, month, year), (month, day, year), (year, month, day)]
        return rng.choice("//--.").join(map(str, rng.choice(orders)))
