"""The treebanks that `build` knows."""

from __future__ import annotations

import os
from functools import cache
from typing import NamedTuple

from dynfeat._base.locate import default_model_path

RELEASE = "2.17"
UNKNOWN = "unknown"  # a name or a licence
# Those for which Universal NER has training data.
_WITH_ENTITIES = "da-ddt hr-set pt-bosque sk-snk sr-set sv-talbanken zh-gsd zh-gsdsimp"


class Treebank(NamedTuple):
    language: str  # its code
    title: str  # as in German-GSD
    licence: str
    codes: str = ""  # the language's others, of three letters

    @property
    def name(self) -> str:
        """As in de-gsd."""
        return f"{self.language}-{self.title.partition('-')[2].lower()}"

    @property
    def language_name(self) -> str:
        return self.title.partition("-")[0].replace("_", " ")

    @property
    def has_entities(self) -> bool:
        return self.name in _WITH_ENTITIES.split()

    @property
    def allows_commercial_use(self) -> bool:
        return "-NC" not in self.licence and self.licence != UNKNOWN


@cache
def treebanks() -> list[Treebank]:
    path = os.path.join(os.path.dirname(default_model_path()), "treebanks.tsv")
    with open(path, encoding="utf-8") as file:
        return [Treebank(*line.rstrip("\n").split("\t")) for line in file if line[0] != "#"]


def default_for(language: str) -> Treebank | None:
    return next((x for x in treebanks() if x.language == language), None)


def treebank_named(name: str) -> Treebank | None:
    """By its own name, or by its language's code."""
    return default_for(name) or next((x for x in treebanks() if x.name == name), None)


def nearest_name(typed: str, others: tuple[str, ...] = ()) -> str | None:
    """Also from a language's or a treebank's full name."""
    import difflib

    names = {name: name for name in others}
    for x in treebanks():
        names |= {x.language: x.language, x.language_name.lower(): x.language}
        names |= {x.name: x.name, x.title.lower(): x.name}
    typed = typed.partition("_core_")[0]  # as in spaCy's en_core_web_sm
    close = difflib.get_close_matches(typed.lower().replace("_", "-"), names, 1, 0.5)
    return names[close[0]] if close else None
