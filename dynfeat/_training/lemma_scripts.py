"""Finds the script that turns a form into its lemma (tasks/lemma_script.hpp)."""

from __future__ import annotations

from collections.abc import Collection
from difflib import SequenceMatcher
from functools import lru_cache

_LONGEST = 200  # longer words are compared from their start only


def lower(text: str) -> str:
    """One character for each, as in C++."""
    return text.lower() if text.isascii() else "".join(c.lower()[0] for c in text)


def shared_start(a: str, b: str) -> int:
    return next((i for i, c in enumerate(a) if c != b[i : i + 1]), len(a))


def _upper(text: str) -> str:
    return "".join(c.upper() if len(c.upper()) == 1 else c for c in text)


@lru_cache(maxsize=1 << 16)
def lemma_script(form: str, lemma: str) -> str:
    """The casing that keeps most of the form; of equals, the one that suits most words."""
    casings = {
        "l": lower(form),
        "k": form,
        "t": _upper(form[:1]) + lower(form[1:]),
        "u": _upper(form),
    }
    best, best_size = "", -1
    for casing, cased in casings.items():
        at, lemma_at, size = _shared(cased, lemma)
        if size > best_size:
            cut_back = len(form) - at - size
            fields = (casing, at, lemma[:lemma_at], cut_back, lemma[lemma_at + size :])
            best, best_size = "\t".join(map(str, fields)), size
    return best


def guards(script: str, forms: Collection[str]) -> str:
    """What a script may apply to, from the lower-case forms that taught it; empty for anything."""
    _, _, front, cut_back, back = script.split("\t")
    if not front and not back:
        return ""
    # An abbreviation's or a suppletive form's script says nothing about other words.
    if len(forms) == 1 and (front or cut_back == "0" or len(min(forms)) - int(cut_back) < 2):
        return min(forms)
    at = -max(int(cut_back), 1)
    return "\t".join(sorted({x[: bool(front)] + x[at:][: bool(back)] for x in forms}))


def _shared(form: str, lemma: str) -> tuple[int, int, int]:
    """The piece that is kept. Changes at the front are rare, so they need good evidence."""
    size = shared_start(form, lemma)
    if size * 2 < len(lemma) and len(form) < _LONGEST and len(lemma) < _LONGEST:
        match = SequenceMatcher(None, form, lemma, autojunk=False).find_longest_match()
        if match.size >= 2 and match.size > size + 1:
            return match.a, match.b, match.size
    return 0, 0, size
