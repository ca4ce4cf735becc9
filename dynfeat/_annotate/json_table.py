"""Makes one Arrow table of JSON records, with every value as it was."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from dynfeat._annotate import records
from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error, require
from dynfeat._files.inputs import Input
from dynfeat._files.source import Source

_pa = require("pyarrow", "arrow")

_NAMES = {
    bool: "true or false",
    int: "numbers",
    float: "numbers",
    str: "text",
    list: "lists",
    dict: "objects",
}
_DEEPEST = 30
_OTHERS = " and the other files"


@dataclass
class _Kind:
    """What a field has held. Arrow's own inference would turn true into 1.0 without a word."""

    name: str
    types: set[type] = field(default_factory=set)
    members: dict[str, _Kind] = field(default_factory=dict)  # a list's items are under "[]"

    def add(self, values: Sequence[Any], depth: int = 0) -> None:
        self.types |= set(map(type, values)) - {type(None)}
        if len(names := sorted({_NAMES[kind] for kind in self.types})) > 1:
            raise Error(f"the field {self.name!r} mixes {' with '.join(names)}")
        if depth > _DEEPEST:
            raise Error(f"the field {self.name!r} is nested too deeply")
        present = list(filter(None, values))
        if list in self.types:
            self._member("[]", "[]").add([x for value in present for x in value], depth + 1)
        if dict in self.types:
            for key in dict.fromkeys(key for value in present for key in value):
                found = [value.get(key) for value in present]
                self._member(key, f".{key}").add(found, depth + 1)

    def _member(self, key: str, suffix: str) -> _Kind:
        return self.members.setdefault(key, _Kind((self.name + suffix).removeprefix(".")))

    def arrow_type(self) -> Any:
        if list in self.types:
            return _pa.list_(self.members["[]"].arrow_type())
        if dict in self.types and not self.members:
            raise Error(
                f"the field {self.name!r} holds only empty objects, which Parquet cannot hold"
            )
        if dict in self.types:
            return _pa.struct({key: kind.arrow_type() for key, kind in self.members.items()})
        plain = {float: _pa.float64(), int: _pa.int64(), str: _pa.string(), bool: _pa.bool_()}
        return next((plain[kind] for kind in plain if kind in self.types), _pa.null())


class JsonTable:
    """Any record may add a field, so they wait on disk until all have been seen."""

    def __init__(self, job: Job) -> None:
        self._job, self._kind, self._name = job, _Kind(""), ""
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115

    @property
    def has_records(self) -> bool:
        return bool(self._kind.members)

    def add(self, file: Input, source: Source, format: str) -> JsonFile:
        self._name = f"{self._name.removesuffix(_OTHERS)}{_OTHERS}" if self._name else source.name
        start, count = self._spool.seek(0, 2), 0
        for batch in records.batches(self._job, file, source, format):
            try:
                self._kind.add(batch.records)
            except Error as error:
                raise Error(f"{source.name}: {error}, which Parquet cannot hold") from None
            self._spool.write(b"[" + b",".join(batch.lines) + b"]\n")
            count += 1
        return JsonFile(self, source.name, start, count)

    def schema(self) -> Any:
        try:
            found = self._kind.arrow_type() if self.has_records else {self._job.text_name: "string"}
            return _pa.schema(found)
        except (Error, UnicodeError) as error:
            raise Error(f"{self._name}: {error}") from None

    def read(self, file: JsonFile) -> Iterator[Any]:
        schema = self.schema()
        self._spool.seek(file.start)
        for _ in range(file.batch_count):
            rows, columns = json.loads(self._spool.readline()), []
            for column in schema:
                try:
                    columns.append(_pa.array([row.get(column.name) for row in rows], column.type))
                except (ValueError, OverflowError, _pa.ArrowException) as error:
                    raise Error(
                        f"{file.name}: the field {column.name!r} has a value that Parquet "
                        f"cannot hold exactly: {error}"
                    ) from None
            yield _pa.RecordBatch.from_arrays(columns, schema=schema)

    def close(self) -> None:
        self._spool.close()


class JsonFile(NamedTuple):
    table: JsonTable
    name: str
    start: int  # in the spool
    batch_count: int

    def batches(self) -> Iterator[Any]:
        return self.table.read(self)
