"""JSON Lines and Parquet: each record has a text, and gains a field of words."""

from __future__ import annotations

import base64
import json
import math
from collections.abc import Iterator
from typing import IO, Any

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._columns import word_dicts
from dynfeat._errors import Error, require
from dynfeat._io.source import BLOCK_BYTES, Source
from dynfeat._threads import ordered_map

WORDS = "words"
_ROWS_A_BATCH = 256

# A record's JSON as it was written, and its text.
Record = tuple[str, str | None]


def _json_batches(source: Source, job: Job) -> Iterator[list[Record]]:
    skipped: list[int] = []
    batch: list[Record] = []
    size = 0
    for number, line in source.lines(skipped if job.reading.skip_errors else None):
        if not line.strip():
            continue
        try:
            batch.append((line.strip(), _text_of(json.loads(line), job.text_field)))
        except (ValueError, RecursionError) as error:
            if not job.reading.skip_errors:
                cause = (
                    f"not JSON: {error.msg}" if isinstance(error, json.JSONDecodeError) else error
                )
                raise Error(f"{source.name}:{number}: {cause}") from None
            skipped.append(number)
        size += len(line)
        if size >= BLOCK_BYTES:
            yield batch
            batch, size = [], 0
    job.skipped += len(skipped)
    if batch:
        yield batch


def _text_of(record: object, field: str) -> str | None:
    if not isinstance(record, dict):
        raise Error("expected a JSON object")
    _check_fields(list(record), field)
    text = record[field]
    if text is not None and not isinstance(text, str):
        raise Error(f"the field {field!r} holds {type(text).__name__}, not text")
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise Error(f"the field {field!r} holds a lone surrogate, which is not text") from None
    return text


def _check_fields(names: list[str], field: str) -> None:
    if field not in names:
        raise Error(f"there is no field {field!r}, only {names[:20]}; name the text's with --field")
    if WORDS in names:
        raise Error(f"there is a field {WORDS!r} already, which would be lost; rename it")


def _parquet_batches(source: Source, job: Job) -> Iterator[Any]:
    pyarrow, parquet = require("pyarrow", "arrow"), require("pyarrow.parquet", "arrow")
    try:
        with source.seekable() as stored:
            file = parquet.ParquetFile(stored)
            _check_fields(file.schema_arrow.names, job.text_field)
            if file.metadata.num_rows == 0:
                yield pyarrow.RecordBatch.from_pylist([], file.schema_arrow)
            yield from file.iter_batches(_ROWS_A_BATCH, use_threads=False)
    except (OSError, ValueError, pyarrow.ArrowException) as error:
        raise Error(f"{source.name}: {getattr(error, 'strerror', None) or error}") from None


def annotated_records(
    source: Source, format: str, job: Job
) -> Iterator[tuple[Record, _core.Document]]:
    engine = job.engine()

    def annotate(batch: list[Record]) -> list[tuple[Record, _core.Document]]:
        docs = engine.annotate_texts([text or "" for _, text in batch], 0)
        return list(zip(batch, docs, strict=True))

    def as_records(batch: Any) -> list[Record]:
        try:
            rows = batch.to_pylist()
            return [(_to_json(_plain(row)), _text_of(row, job.text_field)) for row in rows]
        except (ValueError, OverflowError) as error:
            raise Error(f"{source.name}: {error}") from None

    batches = (
        _json_batches(source, job)
        if format == "jsonl"
        else map(as_records, _parquet_batches(source, job))
    )
    return (pair for batch in ordered_map(annotate, batches, job.threads) for pair in batch)


def _plain(value: object) -> object:
    """JSON has no NaN, no infinity and no bytes."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str)


def write_json(record: Record, doc: _core.Document, out: IO[bytes]) -> None:
    """The record's own JSON is kept to the byte, so no number is rounded."""
    words = "null" if record[1] is None else _to_json(word_dicts(doc))
    out.write(f'{record[0][:-1]},"{WORDS}":{words}}}\n'.encode())


def write_parquet(sources: list[tuple[Source, str]], job: Job, out: IO[bytes]) -> None:
    pyarrow, parquet = require("pyarrow", "arrow"), require("pyarrow.parquet", "arrow")
    from dynfeat.arrow import annotate

    def with_words(batch: Any) -> Any:
        return batch.append_column(WORDS, annotate(job.nlp, batch.column(job.text_field)))

    # JSON files share one schema, since one may have only nulls where another has numbers.
    if sources and all(format == "jsonl" for _, format in sources):
        groups = [([source for source, _ in sources], "jsonl")]
    else:
        groups = [([source], format) for source, format in sources]
    writer = None
    try:
        for group, format in groups:
            batches = (
                _parquet_batches(group[0], job)
                if format == "parquet"
                else _json_as_arrow(group, job)
            )
            try:
                for batch in ordered_map(with_words, batches, job.threads):
                    writer = writer or parquet.ParquetWriter(out, batch.schema)
                    writer.write_batch(batch)
            except Error:
                raise
            except (ValueError, TypeError, OverflowError, pyarrow.ArrowException) as error:
                cause = str(error).partition("\n")[0]
                others = " and the other files" if len(group) > 1 else ""
                raise Error(
                    f"{group[0].name}{others}: the records do not fit one Parquet table: {cause}"
                ) from None
    finally:
        if writer is not None:
            writer.close()


def _json_as_arrow(sources: list[Source], job: Job) -> Iterator[Any]:
    """Parquet needs its schema first, and any record may add a field; so they wait on disk."""
    import tempfile

    pyarrow = require("pyarrow", "arrow")
    schema = None
    truths: dict[str, bool] = {}
    with tempfile.TemporaryFile() as spool:
        for batch in (batch for source in sources for batch in _json_batches(source, job)):
            if not batch:  # all its records were skipped
                continue
            line = "[" + ",".join(text for text, _ in batch) + "]\n"
            records = json.loads(line)
            for name, value in (item for record in records for item in record.items()):
                # Arrow would turn true into 1.0 without a word.
                truth = isinstance(value, bool)
                if value is not None and truths.setdefault(name, truth) != truth:
                    raise ValueError(f"the field {name!r} mixes true or false with other values")
            found = pyarrow.schema(pyarrow.array(records).type)
            schema = pyarrow.unify_schemas([schema or found, found], promote_options="permissive")
            spool.write(line.encode())
        spool.seek(0)
        for stored in spool if schema else [b"[]"]:
            yield pyarrow.RecordBatch.from_pylist(
                json.loads(stored), schema or pyarrow.schema({job.text_field: "string"})
            )
