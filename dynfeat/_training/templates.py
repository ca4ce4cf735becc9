"""Chooses each part's templates: from a user's file, or the preset fitted to the data."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import PARTS, TAGS, StrPath
from dynfeat._files.source import Source

PRESETS = Path(__file__).parent.parent / "presets"
MAX_TEMPLATES = 128
# Each table that is counted from the training data, and the columns that could serve for it.
COUNTED = {
    "common": ("form",),
    "class": ("upos",),
    "entry": ("upos",),
    "xclass": ("xpos",),
    "usual": ("xpos", "upos"),
    "stems": ("lemma",),
    "roles": ("relations",),
    "names": ("ner",),
    "segments": ("boundaries",),
}
FROM_TEXT = ("context", "cluster", "abbreviation", "casing", "frequency")  # unlabelled text
# A preset's line that reads an absent one of these is dropped.
_OPTIONAL = (*FROM_TEXT, "segments")
# A treebank that lacks one tag set uses the other in its place.
_STAND_INS = {
    "xpos": "upos",
    "upos": "xpos",
    "xclass": "class",
    "class": "xclass",
    "entry": "xclass",
}
_NAME = re.compile(r"(?<![\w.@])[a-z]\w*")


class Template(NamedTuple):
    text: str
    atoms: Sequence[tuple[str, str]]  # each attribute's name and source

    @property
    def pieces(self) -> list[str]:
        """Its attributes, each with its position."""
        return [piece for piece in re.split(r"[\s&]+", self.text) if piece != "bias"]


def names_in(attributes: Iterable[str]) -> set[str]:
    """Among them are the tables and tasks that they read."""
    return set(_NAME.findall(" ".join(attributes)))


def sources_of(templates: Iterable[Template]) -> set[str]:
    return names_in(name for template in templates for name, _ in template.atoms)


def lists_among(tables: Iterable[str]) -> list[str]:
    """Those that came from gazetteers and cluster files, and that no preset names."""
    return [name for name in tables if re.sub(r"_\d+$", "", name) not in (*COUNTED, *FROM_TEXT)]


@dataclass(frozen=True)
class Chooser:
    """For one task, or for those of one tagger."""

    tasks: Sequence[str]
    readout: str
    tables: Mapping[str, str]  # from the name that users know to the name in the model
    lists: Collection[str]  # the tables that presets do not name
    tags: Collection[str]  # the earlier tasks that the model will have

    def choose(self, path: StrPath | None) -> dict[str, list[Template]]:
        """By part."""
        parts = PARTS[self.tasks[0]]
        given = {part: self.given(part, path) for part in parts} if path else {}
        if path and not any(given.values()):
            raise Error(f"{Source(path).name}: there are no templates")
        lines = {x: [found.text for found in given.get(x, ())] or self._preset(x) for x in parts}
        return {part: self.of_lines(part, lines[part]) for part in parts}

    def of_lines(self, part: str, lines: Iterable[str]) -> list[Template]:
        text = _NAME.sub(lambda found: self.tables.get(found[0], found[0]), "\n".join(lines))
        return self._parse(f"[{part}]\n{text}", part, list(self.tables.values()), "templates")

    def _parse(self, text: str, part: str, tables: Sequence[str], source: str) -> list[Template]:
        return [Template(*x) for x in _core.parse_templates(text, part, self.tasks, tables, source)]

    def given(self, part: str, path: StrPath) -> list[Template]:
        source = Source(path)
        text, tables = "".join(x + "\n" for _, x in source.lines()), [*self.tables, *_OPTIONAL]
        found = self._parse(text, part, tables, source.name)
        if len(found) > MAX_TEMPLATES:
            raise Error(
                f"{source.name}: {part} has {len(found)} templates; the most is {MAX_TEMPLATES}"
            )
        lacking = {*_OPTIONAL, *TAGS} - {*self.tables, *self.tags, *self.tasks}
        for missing in sorted(sources_of(found) & lacking):
            why = "needs --text" if missing in FROM_TEXT else "the data does not have"
            raise Error(f"{source.name}: the templates read {missing}, which {why}")
        return found

    def _preset(self, part: str) -> list[str]:
        task, is_joint = self.tasks[0], self.readout == "rectified" and part in TAGS
        path = PRESETS / self.readout / f"{'tags' if is_joint else task}.txt"
        first, *others = re.split(r"\[(\w+)\]", path.read_text(encoding="utf-8"))
        by_part = {PARTS[task][0]: first} | dict(zip(others[::2], others[1::2], strict=True))
        lines = [line.partition("#")[0] for line in by_part.get(part, "").splitlines()]
        absent = set(_OPTIONAL) - self.tables.keys()
        lines = [line for line in lines if absent.isdisjoint(names_in([line]))]
        # A template loses the attributes that the data lacks, and may then repeat another.
        lines = [x for line in lines if (x := " ".join(filter(None, map(self.fit, line.split()))))]
        early = [*self.lists] * (task not in ("tokenize", "feats", "lemma"))
        early += ["+".join(self.tags)] * (is_joint and bool(self.tags))
        places = {"moves": ("s0", "b0"), "relations": ("h", "d")}.get(part, ("0", "-1", "+1"))
        for name in early if lines else ():
            # Early, since a word that has stopped never sees what comes later.
            own, *around = (f"{name}@{place}" for place in places)
            lines = [lines[0], own, *lines[1:7], *around, *lines[7:]]
        kept: dict[frozenset[str], str] = {}
        for line in lines:
            kept.setdefault(frozenset(line.split()), line)
        return list(kept.values())[:MAX_TEMPLATES]

    def fit(self, piece: str) -> str:
        """What serves for an attribute, given the tables and tags that there are; or nothing."""
        names, at, position = piece.partition("@")
        if "+" in names:
            own = [x for x in names.split("+") if x in self.tasks]
            own = own or [x for x in self.tasks if x in TAGS]
            joined = "+".join(
                own or [x for x in names.split("+") if x.partition(".")[0] in self.tags]
            )
            return joined and joined + at + position
        usable = {*self.tables, *self.tags}
        lacking = {*COUNTED, *FROM_TEXT, *TAGS} - usable - {*self.tasks}
        swapped = (
            _STAND_INS[name] if name in lacking and _STAND_INS.get(name) in usable else name
            for name in names.split("|")
        )
        choices = [name for name in swapped if name.partition(".")[0] not in lacking]
        return "|".join(choices) + at + position if choices else ""
