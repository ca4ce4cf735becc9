"""Chooses each part's templates: from a user's file, or the preset fitted to the data."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.source import Source
from dynfeat._names import PARTS, TAGS, StrPath

PRESETS = Path(__file__).parent.parent / "presets"
MAX_TEMPLATES = 128
# Each table that is counted from the training data, and the task whose labels it needs.
COUNTED = {
    "class": "upos",
    "entry": "upos",
    "xclass": "xpos",
    "stems": "lemma",
    "roles": "parse",
    "names": "ner",
    "segments": "tokenize",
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
_MOST_FOLDED_WITH_TAGS = 4
_NAME = re.compile(r"(?<![\w.@])[a-z]\w*")


@dataclass(frozen=True)
class Template:
    text: str
    # The tables and earlier tasks that it reads.
    sources: frozenset[str]
    foldable: bool

    @property
    def atoms(self) -> list[str]:
        """Its attributes, each with its position."""
        return [atom for atom in re.split(r"[\s&]+", self.text) if atom != "bias"]

    @property
    def reads_own_word(self) -> bool:
        return all(atom == "path" or atom.endswith("@0") for atom in self.atoms)


def parse(text: str, part: str, tables: Iterable[str], source: str = "templates") -> list[Template]:
    tables = list(tables)
    own = {*tables, *TAGS} - {part}
    return [
        Template(line, frozenset(own.intersection(_NAME.findall(" ".join(attributes)))), foldable)
        for line, _, attributes, foldable in _core.parse_templates(text, part, tables, source)
    ]


def lists_among(tables: Iterable[str]) -> list[str]:
    """Those that came from gazetteers and cluster files, and that no preset names."""
    ours = (*COUNTED, *FROM_TEXT)
    return [name for name in tables if re.sub(r"_\d+$", "", name) not in ours]


def rename_tables(text: str, names: Mapping[str, str]) -> str:
    return _NAME.sub(lambda found: names.get(found[0], found[0]), text)


def choose(
    task: str,
    path: StrPath | None,
    tables: Collection[str],
    user_tables: Collection[str],
    tags: Collection[str],
) -> dict[str, list[Template]]:
    """By part. `tags` are the earlier tasks that the model will have."""
    chosen = {part: _preset(task, part, tables, user_tables, tags) for part in PARTS[task]}
    if path is None:
        return chosen
    source = Source(path)
    text = "".join(line + "\n" for _, line in source.lines())
    given = {part: parse(text, part, {*tables, *_OPTIONAL}, source.name) for part in PARTS[task]}
    if not any(given.values()):
        raise Error(f"{source.name}: there are no templates")
    for part, templates in given.items():
        if len(templates) > MAX_TEMPLATES:
            raise Error(
                f"{source.name}: {part} has {len(templates)} templates; the most is {MAX_TEMPLATES}"
            )
        for missing in sorted({s for t in templates for s in t.sources} - {*tables, *tags}):
            why = "needs --text" if missing in FROM_TEXT else "the data does not have"
            raise Error(f"{source.name}: the templates read {missing}, which {why}")
    return {part: given[part] or chosen[part] for part in chosen}


def _preset(
    task: str,
    part: str,
    tables: Collection[str],
    user_tables: Collection[str],
    tags: Collection[str],
) -> list[Template]:
    known, have = {*COUNTED, *FROM_TEXT, *tables}, {*tables, *tags, part}
    # A template loses the attributes that the data lacks, and may then repeat another.
    lines = [
        " ".join(filter(None, (fitted(atom, part, have) for atom in t.text.split())))
        for t in parse((PRESETS / f"{task}.txt").read_text(encoding="utf-8"), part, known)
        if t.sources.intersection(_OPTIONAL) <= have
    ]
    kept: dict[frozenset[str], Template] = {}
    for template in parse("\n".join([f"[{part}]", *lines]), part, known):
        kept.setdefault(frozenset(template.text.split()), template)
    templates = list(kept.values())
    places = {"moves": ("s0", "b0"), "relations": ("h", "d")}.get(part, ("0", "-1", "+1"))
    for name in dict.fromkeys(user_tables) if task in ("upos", "xpos", "parse", "ner") else ():
        # Early, since a word that has stopped never sees what comes later.
        added = f"[{part}]\n" + "".join(f"{name}@{place}\n" for place in places)
        first, *others = parse(added, part, known)
        templates = [templates[0], first, *templates[1:6], *others, *templates[6:]]
    return list({found.text: found for found in templates}.values())[:MAX_TEMPLATES]


def fitted(atom: str, part: str, have: Collection[str]) -> str:
    """What serves for an attribute, given the tables and tags that there are; or nothing."""
    names, at, position = atom.partition("@")
    lacking = {*COUNTED, *FROM_TEXT, *TAGS}.difference(have)
    usable = {*have} - {part}
    swapped = (
        _STAND_INS[name] if name in lacking and _STAND_INS.get(name) in usable else name
        for name in names.split("|")
    )
    choices = [name for name in swapped if name.partition(".")[0] not in lacking]
    return "|".join(choices) + at + position if choices else ""


def stopping_prefixes(templates: int, folded: int, exact: int) -> list[int]:
    """The lengths of the prefixes after which a margin is tested, and of the whole."""
    singles = range(max(folded, 1), exact + 1)
    return sorted({*singles, *range(exact + _core.GROUP, templates, _core.GROUP), templates})


def folded_first(templates: list[Template], is_deep: bool) -> tuple[list[Template], int]:
    """Also counts the templates whose outcome the lexicon is to hold."""
    if templates[0].foldable and not is_deep:
        own = [template for template in templates if template.foldable]
        return own + [template for template in templates if not template.foldable], len(own)
    # A word without its usual tags reads all of these, for each of its decisions.
    first = itertools.takewhile(lambda template: template.reads_own_word, templates)
    return templates, min(len(list(first)), _MOST_FOLDED_WITH_TAGS)
