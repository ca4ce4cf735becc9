"""What a model records about itself."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import SPEEDS

NEVER_STOP = 2**31 - 1
_OLDER_NEVER_STOP = 32767


class Part(NamedTuple):
    """One cascade of a model."""

    name: str
    tasks: list[str]  # a tagger may have several, and then a label has a field for each
    labels: list[str]
    # Each one's text, and the name and source of each of its attributes.
    templates: list[tuple[str, list[tuple[str, str]]]]
    units: list[float]  # by stage: the lead that stands for a log-odds of 1
    margins: list[list[int]]  # by speed and stage
    # A part of format 1 or 2 has none of the rest.
    attributes: str = ""
    readout: str = ""
    unique_kinds: Sequence[int] = ()
    punctuation_is_a_leaf: bool = False


def parts_of(model: _core.Model) -> dict[str, Part]:
    return {part["name"]: Part(**part) for part in model.parts()}


def parts_for(task: str, parts: dict[str, Part]) -> list[Part]:
    return [part for part in parts.values() if task in part.tasks]


def stored_info(model: _core.Model) -> dict[str, Any]:
    try:
        info = json.loads(model.section("info")[1]) if "info" in model.section_sizes() else {}
        return {**info, "tasks": {task: {**v} for task, v in info.get("tasks", {}).items()}}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Error("damaged model: section 'info' is not the JSON that training writes") from None


def describe(model: _core.Model, isa: str) -> dict[str, Any]:
    info, sizes, parts = stored_info(model), model.section_sizes(), parts_of(model)
    return info | {
        "format_version": model.version(),
        "bytes": sum(sizes.values()),
        "isa": isa,
        "tables": [name.removeprefix("table.") for name in sizes if name.startswith("table.")],
        "tasks": {
            task: info["tasks"].get(task, {})
            | {"parts": dict(_describe_part(part, task) for part in parts_for(task, parts))}
            for task in model.tasks()
        },
    }


def _describe_part(part: Part, task: str) -> tuple[str, dict[str, Any]]:
    """A tagger of several tasks is shown under each, with that task's labels."""
    name, labels = part.name, part.labels
    if len(part.tasks) > 1:
        fields = (label.split("\t")[part.tasks.index(task) :][:1] for label in labels)
        name, labels = task, list(dict.fromkeys(field for found in fields for field in found))
    never = NEVER_STOP if part.readout else _OLDER_NEVER_STOP
    return name, {
        "tasks": part.tasks,
        "readout": part.readout or "linear",
        "templates": [text for text, _ in part.templates],
        "labels": labels,
        "margins": {
            speed: [
                None if margin == never else round(margin / unit, 3)
                for margin, unit in zip(margins, part.units, strict=False)
            ]
            for speed, margins in zip(SPEEDS[1:], part.margins, strict=True)
        },
    }
