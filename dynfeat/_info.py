"""What a model records about itself."""

from __future__ import annotations

import json
from typing import Any

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._names import PARTS, SPEEDS, tasks_of

_NEVER_STOP = 32767


def stored_info(model: _core.Model) -> dict[str, Any]:
    try:
        info = json.loads(model.section("info")[1]) if "info" in model.section_sizes() else {}
        return {**info, "tasks": {task: {**v} for task, v in info.get("tasks", {}).items()}}
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise Error("damaged model: section 'info' is not the JSON that training writes") from None


def describe(model: _core.Model, isa: str) -> dict[str, Any]:
    info = stored_info(model)
    sizes = model.section_sizes()
    parts = model.parts()
    return info | {
        "format_version": model.version(),
        "bytes": sum(sizes.values()),
        "isa": isa,
        "tables": [name.removeprefix("table.") for name in sizes if name.startswith("table.")],
        "tasks": {
            task: info["tasks"].get(task, {})
            | {"parts": {p: _describe_part(model.part(p)) for p in PARTS[task] if p in parts}}
            for task in tasks_of(parts)
        },
    }


def _describe_part(part: _core.Part) -> dict[str, Any]:
    return {
        "templates": part.templates,
        "folded_templates": part.folded_templates,
        "labels": part.labels,
        "margins": {
            speed: [
                None if m == _NEVER_STOP else round(m * part.scale / temperature, 3)
                for m, temperature in zip(margins, part.temperatures, strict=False)
            ]
            for speed, margins in zip(SPEEDS[1:], part.margins, strict=True)
        },
    }
