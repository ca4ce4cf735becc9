"""A model in the making, as its named sections (docs/model-format.md). None is changed in place."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dynfeat import _core
from dynfeat._info import stored_info
from dynfeat._names import PARTS, TAGS, TASKS, tasks_of
from dynfeat._training import templates

Section = tuple[int, bytes]  # its version, and its content
Sections = Mapping[str, Section]

_TABLE = "table."


def of_model(model: _core.Model) -> Sections:
    """Less what `finish` makes anew."""
    return {
        name: model.section(name)
        for name in model.section_sizes()
        if name not in ("info", "requires", "lexicon", "lexicon.words", "lemma.texts")
        and not name.endswith(".folded")
    }


def lexicon_words(model: _core.Model) -> list[str]:
    if "lexicon.words" not in model.section_sizes():
        return []
    return model.section("lexicon.words")[1].decode(errors="replace").split("\n")


def as_tables(tables: Mapping[str, Section]) -> dict[str, Section]:
    return {_TABLE + name: table for name, table in tables.items()}


def table_names(sections: Sections) -> list[str]:
    return [name.removeprefix(_TABLE) for name in sections if name.startswith(_TABLE)]


def tasks_in(sections: Sections) -> list[str]:
    return tasks_of(name.removesuffix(".weights") for name in sections)


def without(sections: Sections, tasks: Iterable[str]) -> dict[str, Section]:
    parts = {part for task in tasks for part in PARTS[task]}
    return {name: x for name, x in sections.items() if name.partition(".")[0] not in parts}


def before(sections: Sections, task: str) -> dict[str, Section]:
    """The tables, and the tasks whose labels this one could read."""
    earlier = TASKS[: TASKS.index(task)]
    return without(sections, (t for t in TASKS if t not in TAGS or t not in earlier))


def templates_of(sections: Sections, part: str) -> list[templates.Template]:
    text = sections[f"{part}.templates"][1].decode()
    return templates.parse(f"[{part}]\n{text}", part, table_names(sections))


def sources(sections: Sections, task: str) -> set[str]:
    """The tables and tags that one of the model's tasks reads."""
    parts = (part for part in PARTS[task] if f"{part}.templates" in sections)
    return {x for part in parts for found in templates_of(sections, part) for x in found.sources}


def _all_sources(sections: Sections) -> set[str]:
    return {source for task in tasks_in(sections) for source in sources(sections, task)}


def set_aside(sections: Sections, names: Iterable[str]) -> Sections:
    """Frees these table names. The present tasks keep the tables that they were trained with."""
    taken = table_names(sections)
    renamed = {
        name: next(new for i in range(2, 9999) if (new := f"{name}_{i}") not in taken)
        for name in sorted(_all_sources(sections).intersection(names))
    }
    changed = as_tables({new: sections[_TABLE + old] for old, new in renamed.items()})
    for name, (_, text) in sections.items():
        if name.endswith(".templates") and not name.startswith(_TABLE):
            lines = templates.rename_tables(text.decode(), renamed).splitlines()
            changed[name] = _core.write_templates(lines)
    return {**sections, **changed}


def open_model(*sections: Sections) -> _core.Model:
    """Without a lexicon: slower, with the same answers. Later sections replace earlier ones."""
    return _core.Model.from_sections({name: x for some in sections for name, x in some.items()})


def with_lexicon(sections: Sections, words: Iterable[str]) -> dict[str, Section]:
    listed = [word for word in dict.fromkeys(words) if word and "\n" not in word]
    made = open_model(sections).lexicon_sections(listed or [""])
    return {**sections, **made, "lexicon.words": (1, "\n".join(listed).encode())}


def with_info(model: _core.Model, more: Mapping[str, Any]) -> _core.Model:
    every = {name: model.section(name) for name in model.section_sizes()}
    return open_model(every, {"info": _info_section({**stored_info(model), **more})})


def _info_section(info: Mapping[str, Any]) -> Section:
    return 1, json.dumps(info).encode()


def finish(sections: Sections, info: Mapping[str, Any], words: Iterable[str]) -> _core.Model:
    unused = {_TABLE + name for name in set(table_names(sections)) - _all_sources(sections)}
    kept = {name: section for name, section in sections.items() if name not in unused}
    return open_model(with_lexicon(kept, words), {"info": _info_section(info)})
