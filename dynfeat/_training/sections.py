"""A model in the making, as its named sections (docs/development.md). None is changed in place."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dynfeat import _core
from dynfeat._base.names import PARTS, TAGS, TASKS
from dynfeat._models.info import parts_of, stored_info
from dynfeat._training.templates import names_in

Section = tuple[int, bytes]  # its version, and its content
Sections = Mapping[str, Section]

ATTRIBUTES = "attributes"  # how a featurizer's name starts
_TABLE = "table."
# Shortcuts of formats 1 and 2 that change no answer, and that nothing reads.
_UNREAD = ("lexicon", "lexicon.words", "lemma.texts")


def of_model(model: _core.Model) -> Sections:
    """Less what `finish` makes anew."""
    return {
        name: model.section(name)
        for name in model.section_sizes()
        if name not in ("info", "requires", *_UNREAD) and not name.endswith(".folded")
    }


def as_tables(tables: Mapping[str, Section]) -> dict[str, Section]:
    return {_TABLE + name: table for name, table in tables.items()}


def table_names(sections: Sections) -> list[str]:
    return [name.removeprefix(_TABLE) for name in sections if name.startswith(_TABLE)]


def without(sections: Sections, owners: Iterable[str]) -> dict[str, Section]:
    """An owner is a part or a featurizer."""
    gone = set(owners)
    return {name: x for name, x in sections.items() if name.partition(".")[0] not in gone}


def with_taggers_alone(sections: Sections) -> dict[str, Section]:
    """No task reads the labels of any other part."""
    return without(sections, (part for task in TASKS if task not in TAGS for part in PARTS[task]))


def free_name(name: str, taken: Iterable[str]) -> str:
    names = set(taken)
    return next(x for i in range(1, 9999) if (x := name + f"_{i}" * (i > 1)) not in names)


def open_model(*sections: Sections) -> _core.Model:
    """Later sections replace earlier ones."""
    return _core.Model.from_sections({name: x for some in sections for name, x in some.items()})


def with_info(model: _core.Model, more: Mapping[str, Any]) -> _core.Model:
    every = {name: model.section(name) for name in model.section_sizes()}
    return open_model(every, {"info": _info_section({**stored_info(model), **more})})


def _info_section(info: Mapping[str, Any]) -> Section:
    return 1, json.dumps(info).encode()


def finish(sections: Sections, info: Mapping[str, Any], words: Sequence[str]) -> _core.Model:
    """Drops what nothing reads, and gives each new featurizer a lexicon of these words."""
    model = open_model(sections)
    parts = parts_of(model).values()
    readers = {part.attributes: part.name for part in parts if part.attributes}
    read = [name for part in parts for _, atoms in part.templates for name, _ in atoms]
    read += [name for part in readers.values() for name, _, _ in model.attributes(part)[1]]
    unread = {_TABLE + name for name in set(table_names(sections)) - names_in(read)}
    owners = {name.partition(".")[0] for name in sections if name.startswith(ATTRIBUTES)}
    kept = without({x: sections[x] for x in sections if x not in unread}, owners - readers.keys())
    for name, part in readers.items():
        if f"{name}.lexicon" not in kept:
            kept[f"{name}.lexicon"] = model.write_lexicon(part, words or ["."])
    return open_model(kept, {"info": _info_section(info)})
