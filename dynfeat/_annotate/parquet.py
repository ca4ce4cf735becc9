"""Reads and writes Parquet."""

from __future__ import annotations

import base64
import contextlib
import json
import math
from collections.abc import Iterable, Iterator
from typing import IO, Any

from dynfeat._annotate import records
from dynfeat._annotate.job import Job
from dynfeat._annotate.json_table import JsonFile, JsonTable
from dynfeat._base.errors import Error, require
from dynfeat._base.threads import ordered_map
from dynfeat._documents.columns import free_names
from dynfeat._files.compression import BLOCK_BYTES
from dynfeat._files.inputs import Input
from dynfeat._files.signatures import PARQUET
from dynfeat._files.source import Source

_pa, _parquet = require("pyarrow", "arrow"), require("pyarrow.parquet", "arrow")

from dynfeat._annotate.word_arrays import (  # noqa: E402
    ENTITY_TYPE,
    NOUN_CHUNK_TYPE,
    WORD_TYPE,
    WordArrays,
    slices,
)

_ROWS_A_READ = 2048
_BYTES_A_GROUP = 48 << 20  # in memory
_FAILURES = (OSError, ValueError, TypeError, OverflowError, _pa.ArrowException)


@contextlib.contextmanager
def _placed(place: str) -> Iterator[None]:
    try:
        yield
    except _FAILURES as error:
        cause = str(getattr(error, "strerror", None) or error).partition("\n")[0]
        raise Error(f"{place}: {cause}") from None


class Table:
    """One file, with its partition columns."""

    def __init__(self, job: Job, file: Input, source: Source) -> None:
        self.name, self._job, self._path = source.name, job, source.path
        # The index is at the end, so a pipe or a compressed file is read whole.
        self._held = None if _is_plain_file(source) else _pa.py_buffer(b"".join(source.binary()))
        with _placed(self.name), self._open() as stored:
            self.schema, self._counted = _with_index(stored.schema_arrow, stored.metadata.num_rows)
            self._partition = {
                k: v for k, v in file.partition.items() if k not in self.schema.names
            }
            for key, value in self._partition.items():
                kind = {int: _pa.int32(), str: _pa.string()}.get(type(value), _pa.null())
                self.schema = self.schema.append(_pa.field(key, kind))
            names = self.schema.names
            job.check_fields(names)
            if len(set(names)) < len(names):
                raise Error(f"two columns are named {max(names, key=names.count)!r}")

    def _open(self) -> Any:
        # In nanoseconds, Spark's and Hive's timestamps wrap round outside the years 1677 to 2262.
        stored = self._path if self._held is None else _pa.BufferReader(self._held)
        return _parquet.ParquetFile(stored, coerce_int96_timestamp_unit="us", pre_buffer=False)

    def batches(self) -> Iterator[Any]:
        with _placed(self.name), self._open() as stored:
            groups = map(stored.metadata.row_group, range(stored.num_row_groups))
            size = sum(
                g.column(i).total_compressed_size for g in groups for i in range(g.num_columns)
            )
            row = 0
            for batch in stored.iter_batches(_ROWS_A_READ, use_threads=False):
                for name, values in self._counted.items():
                    batch = batch.append_column(name, _pa.array(values[row : row + len(batch)]))
                row += len(batch)
                if self._held is None:
                    self._job.advance(size * len(batch) // stored.metadata.num_rows)
                for key, value in self._partition.items():
                    value = _pa.scalar(value, self.schema.field(key).type)
                    batch = batch.append_column(key, _pa.repeat(value, len(batch)))
                yield from _by_text(self._within_limit(batch, row), self._job.text_name)

    def _within_limit(self, batch: Any, last_row: int) -> Any:
        texts = batch.column(self._job.text_name)
        if texts.nbytes <= records.MAX_TEXT_BYTES:
            return batch
        kept = []
        for number, text in enumerate(texts.cast(_pa.large_binary())):
            try:
                records.check_size(len(text.as_py() or b""))
                kept.append(number)
            except Error as error:
                if not self._job.reading.skip_errors:
                    raise Error(f"row {last_row - len(batch) + number + 1}: {error}") from None
                self._job.skipped[self.name] += 1
        return batch.take(_pa.array(kept, _pa.int64()))

    def as_json(self) -> Iterator[records.Batch]:
        first = 1
        for batch in self.batches():
            columns = {}
            for name, column in zip(batch.schema.names, batch.columns, strict=True):
                with _placed(f"{self.name}: the field {name!r}"):
                    columns[name] = _json_values(column)
            rows = [dict(zip(columns, x, strict=True)) for x in zip(*columns.values(), strict=True)]
            numbers = list(range(first, first := first + len(rows)))
            yield records.Batch(numbers, rows, list(map(records.to_json, rows)))


def _with_index(schema: Any, rows: int) -> tuple[Any, dict[str, range]]:
    """pandas stores evenly spaced ids as metadata alone. Here they become a column."""
    described = schema.pandas_metadata or {}
    index = next(iter(described.get("index_columns", ())), None)
    if not isinstance(index, dict) or not isinstance(name := index.get("name"), str):
        return schema, {}
    values = range(index["start"], index["stop"], index["step"])
    if name in schema.names or len(values) != rows:
        return schema, {}
    types = {"pandas_type": "int64", "numpy_type": "int64", "metadata": None}
    described["columns"].append({"name": name, "field_name": name, **types})
    described["index_columns"] = [name]
    metadata = schema.metadata | {b"pandas": json.dumps(described)}
    return schema.append(_pa.field(name, _pa.int64())).with_metadata(metadata), {name: values}


def _is_plain_file(source: Source) -> bool:
    if not source.is_file:
        return False
    with _placed(source.name), open(source.path, "rb") as file:
        return file.read(4) == PARQUET[:4]


def _by_text(batch: Any, name: str) -> Iterator[Any]:
    """In slices of a like amount of work."""
    first = 0
    with _placed(f"the field {name!r}"):
        for texts in slices(batch.column(name), BLOCK_BYTES):
            texts.validate(full=True)
            yield batch.slice(first, len(texts))
            first += len(texts)


def _without_nanoseconds(kind: Any, as_text: bool) -> Any:
    """Python's own times stop at microseconds."""
    types = _pa.types

    def changed(field: Any) -> Any:
        return field.with_type(_without_nanoseconds(field.type, as_text))

    if getattr(kind, "unit", None) == "ns":
        coarse = _pa.time64("us") if types.is_time(kind) else _pa.duration("us")
        coarse = _pa.timestamp("us", kind.tz) if types.is_timestamp(kind) else coarse
        return _pa.string() if as_text else coarse
    if types.is_struct(kind):
        return _pa.struct(map(changed, kind))
    if types.is_map(kind):
        return _pa.map_(changed(kind.key_field), changed(kind.item_field))
    if types.is_list(kind) or types.is_large_list(kind):
        return (_pa.list_ if types.is_list(kind) else _pa.large_list)(changed(kind.value_field))
    return kind


def _json_values(column: Any) -> list[object]:
    if (coarse := _without_nanoseconds(column.type, False)) != column.type:
        try:
            column = column.cast(coarse)
        except _pa.ArrowInvalid:  # it would lose digits
            column = column.cast(_without_nanoseconds(column.type, True))
    values: list[object] = column.to_pylist()
    is_plain = _pa.types.is_integer(column.type) or _pa.types.is_string(column.type)
    return values if is_plain else list(map(_plain, values))


def _plain(value: object) -> object:
    """JSON has no NaN, no infinity and no bytes."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def write_parquet(job: Job, inputs: Iterable[tuple[Input, Source, str]], out: IO[bytes]) -> None:
    """Parquet needs its schema first, so all the inputs are looked through before any is used."""
    with contextlib.closing(JsonTable(job)) as others:
        tables: list[Table | JsonFile] = []
        for file, source, format in inputs:
            try:
                is_parquet = format == "parquet"
                tables += [
                    Table(job, file, source) if is_parquet else others.add(file, source, format)
                ]
            except Error as error:
                job.bad_file(file, error)
        schema = others.schema() if others.has_records or not tables else None
        for table in tables:
            with _placed(f"{table.name}: its columns do not fit those of the files before it"):
                if isinstance(table, Table):
                    schema = _united(schema, table.schema)
        schema = schema or others.schema()
        arrays = WordArrays(job.nlp)
        given = _extended(schema, arrays.numbered_type)

        def with_words(item: tuple[str, Any]) -> Any:
            name, batch = item
            texts = batch.column(job.text_name).cast(_pa.large_string())
            added = arrays.annotate(texts, numbered=True, spans=True)
            columns = [_column(batch, field, name) for field in schema]
            return _pa.RecordBatch.from_arrays([*columns, *added], schema=given)

        batches = ((table.name, batch) for table in tables for batch in table.batches())
        _write(ordered_map(with_words, batches, job.threads), schema, given, out)


def _extended(schema: Any, word_type: Any) -> Any:
    kinds = (word_type, ENTITY_TYPE, NOUN_CHUNK_TYPE)
    for name, kind in zip(free_names(schema.names), kinds, strict=True):
        schema = schema.append(_pa.field(name, _pa.list_(kind)))
    return schema


def _united(schema: Any, other: Any) -> Any:
    if schema is None or schema.equals(other):
        return other
    both = _pa.unify_schemas([schema, other], promote_options="permissive")
    return _pa.schema([field.with_nullable(True) for field in both])


def _column(batch: Any, field: Any, place: str) -> Any:
    if field.name not in batch.schema.names:
        return _pa.nulls(len(batch), field.type)
    column = batch.column(field.name)
    with _placed(f"{place}: the field {field.name!r}"):
        if _pa.types.is_decimal(column.type) and _pa.types.is_floating(field.type):
            raise Error("it has decimals, which would be rounded to the other files' floats")
        return column if column.type == field.type else column.cast(field.type)


def _write(batches: Iterable[Any], schema: Any, given: Any, out: IO[bytes]) -> None:
    """Labels come as numbers, which is twice as quick; the file's schema has them as strings."""
    texts = [f"words.list.element.{x.name}" for x in WORD_TYPE if x.type == _pa.string()]
    shown = _extended(schema, WORD_TYPE)
    options = {"use_dictionary": [*schema.names, *texts], "write_statistics": schema.names}
    with _parquet.ParquetWriter(out, given, store_schema=False, **options) as writer:
        stored = base64.b64encode(shown.serialize().to_pybytes())
        writer.add_key_value_metadata({**(schema.metadata or {}), b"ARROW:schema": stored})
        group, size = [], 0
        for batch in batches:
            group.append(batch)
            if (size := size + batch.nbytes) >= _BYTES_A_GROUP:
                writer.write_table(_pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(_pa.Table.from_batches(group))
