"""Collects a model's sections (docs/model-format.md) and makes the file."""

from __future__ import annotations

import json
import struct
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from dynfeat import _core
from dynfeat._info import stored_info
from dynfeat._names import PARTS, tasks_of
from dynfeat._training import templates
from dynfeat._training.knowledge import Tables
from dynfeat._training.label_tree import reorder_starts

Sections = dict[str, bytes]


def texts_section(texts: Iterable[str]) -> bytes:
    return b"".join(struct.pack("<I", len(x)) + x for x in map(str.encode, texts))


def decoder_section(labels: Sequence[str], folded: int = 0, repairs: bool = False) -> bytes:
    return (
        struct.pack("<I", len(labels)) + texts_section(labels) + struct.pack("<II", repairs, folded)
    )


def margins_section(margins: Iterable[Sequence[int]]) -> bytes:
    return b"".join(struct.pack(f"<{len(row)}h", *row) for row in margins)


def open_sections(sections: Mapping[str, bytes], tables: Tables) -> _core.Model:
    named = {f"table.{name}": table for name, table in tables.items()}
    return _core.Model.from_bytes(_core.write_model({**sections, **named}))


class ModelBuilder:
    def __init__(self, base: _core.Model | None = None) -> None:
        self.sections: Sections = {}
        self.tables: Tables = {}
        self.words: list[str] = []  # for the lexicon
        self.info: dict[str, Any] = {"tasks": {}}
        if base is None:
            return
        self.info = stored_info(base)
        for name in base.section_sizes():
            if name.startswith("table."):
                self.tables[name.removeprefix("table.")] = base.section(name)
            elif name == "lexicon.words":
                self.words = base.section(name).decode(errors="replace").split("\n")
            elif name not in ("info", "lexicon") and not name.endswith(".folded"):
                self.sections[name] = base.section(name)

    @property
    def parts(self) -> list[str]:
        return [
            name.removesuffix(".weights") for name in self.sections if name.endswith(".weights")
        ]

    @property
    def tasks(self) -> list[str]:
        return tasks_of(self.parts)

    def remove(self, task: str) -> None:
        self.sections = {
            n: s for n, s in self.sections.items() if n.partition(".")[0] not in PARTS[task]
        }
        self.info["tasks"].pop(task, None)

    def sources(self) -> set[str]:
        """The tables and tags that the present parts read."""
        return {
            source
            for part in self.parts
            for template in templates.parse(
                f"[{part}]\n" + self.sections[f"{part}.templates"].decode(), part, self.tables
            )
            for source in template.sources
        }

    def set_aside(self, names: Iterable[str]) -> None:
        """Frees these table names. The present parts keep the tables they were trained with."""
        renamed = {}
        for name in sorted(self.sources().intersection(names)):
            renamed[name] = next(
                n for i in range(2, 9999) if (n := f"{name}_{i}") not in self.tables
            )
        for old, new in renamed.items():
            self.tables[new] = self.tables[old]
        for name in (f"{part}.templates" for part in self.parts):
            self.sections[name] = templates.rename_tables(
                self.sections[name].decode(), renamed
            ).encode()

    def follow_upos(self, old: Sequence[str], new: Sequence[str]) -> None:
        """A kept features task finds what is legal by the number of the UPOS label."""
        if "feats" in self.parts:
            (lanes,) = struct.unpack_from("<I", self.sections["feats.weights"], 4)
            moved = [old.index(label) if label in old else -1 for label in new]
            self.sections["feats.tree"] = reorder_starts(self.sections["feats.tree"], lanes, moved)

    def open(self, extra: Mapping[str, bytes] | None = None) -> _core.Model:
        """Without a lexicon: slower, with the same answers."""
        return open_sections({**self.sections, **(extra or {})}, self.tables)

    def records(self) -> Sections:
        words = [word for word in dict.fromkeys(self.words) if word and "\n" not in word]
        return {
            "info": json.dumps(self.info, sort_keys=True).encode(),
            "lexicon.words": "\n".join(words).encode(),
        }

    def finish(self) -> _core.Model:
        used = self.sources()
        self.tables = {name: table for name, table in self.tables.items() if name in used}
        records = self.records()
        words = records["lexicon.words"].decode().split("\n")
        return self.open(records | self.open().lexicon_sections(words))
