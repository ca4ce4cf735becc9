"""JSON Lines, Parquet and CSV: each record has a text, and gains fields for its annotation."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dynfeat._annotate.job import Job
from dynfeat._annotate.writer import Done, Turn, Work
from dynfeat._base.errors import Error
from dynfeat._documents.columns import RECORD_FIELDS, free_names
from dynfeat._files import json_words
from dynfeat._files.compression import BLOCK_BYTES
from dynfeat._files.inputs import Input
from dynfeat._files.source import Source, not_utf8

# A record is written whole, and its words take forty times the room of its text.
MAX_TEXT_BYTES = 4 << 20


@dataclass
class Batch:
    numbers: list[int] = field(default_factory=list)  # of their lines or rows
    records: list[dict[str, Any]] = field(default_factory=list)
    # Each one's JSON as it was written, so that no number is rounded.
    lines: list[bytes] = field(default_factory=list)


def check_size(size: int) -> None:
    if size > MAX_TEXT_BYTES:
        raise Error(
            f"the text is over a record's limit of {MAX_TEXT_BYTES >> 20} MiB; "
            "divide it, or save it as a text file"
        )


def to_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str).encode()


def check_record(record: object, job: Job) -> None:
    if not isinstance(record, dict):
        raise Error("expected a JSON object")
    job.check_fields(record)
    text = record[job.text_name]
    if text is not None and not isinstance(text, str):
        raise Error(f"the field {job.text_name!r} holds {type(text).__name__}, not text")
    try:
        check_size(len((text or "").encode()))
    except UnicodeEncodeError:
        raise Error(
            f"the field {job.text_name!r} holds a lone surrogate, which is not text"
        ) from None


def batches(job: Job, file: Input, source: Source, format: str) -> Iterator[Batch]:
    """Of any format but Parquet."""
    if format == "jsonl":
        yield from _json_batches(job, file, source)
        return
    from dynfeat._annotate import delimited

    batch, size = Batch(), 0
    for number, row in delimited.rows(job, source, format):
        try:
            check_size(len(row[job.text_name].encode()))
        except Error as error:
            job.bad_record(source, number, error)
            continue
        record = {**row, **_lacking(file, row)}
        batch.numbers.append(number)
        batch.records.append(record)
        batch.lines.append(to_json(record))
        if (size := size + len(batch.lines[-1])) >= BLOCK_BYTES:
            yield batch
            batch, size = Batch(), 0
    if batch.records:
        yield batch


def _json_batches(job: Job, file: Input, source: Source) -> Iterator[Batch]:
    decode = json.JSONDecoder().decode
    for first, lines in source.line_blocks():
        batch = Batch()
        for number, line in enumerate(map(bytes.strip, lines), first):
            try:
                if not (text := line.decode()) or text.isspace():
                    continue
                check_record(record := decode(text), job)
            except UnicodeDecodeError:
                if not job.reading.skip_errors:
                    raise not_utf8(source.name, number) from None
                job.skipped[source.name] += 1
            except json.JSONDecodeError as error:
                array = "; JSON Lines has one object a line, and no list around them" * (
                    text[0] == "["
                )
                job.bad_record(source, number, f"not JSON: {error.msg}{array}")
            except (ValueError, RecursionError) as error:
                job.bad_record(source, number, error)
            else:
                if file.partition and (more := _lacking(file, record)):
                    record, line = record | more, line[:-1] + b"," + to_json(more)[1:]
                batch.numbers.append(number)
                batch.records.append(record)
                batch.lines.append(line)
        if batch.records:
            yield batch


def _lacking(file: Input, record: Collection[str]) -> dict[str, object]:
    return {key: value for key, value in file.partition.items() if key not in record}


def work_on(job: Job, file: Input, source: Source, format: str, as_json: bool) -> Iterator[Work]:
    name = job.text_name

    def add_words(batch: Batch, _: Turn) -> Done:
        texts = [record[name] for record in batch.records]
        names = [
            free_names(x) if "entities" in x or "noun_chunks" in x else RECORD_FIELDS
            for x in batch.records
        ]
        return Done(job.engine().annotate_records(batch.lines, texts, names))

    def as_documents(batch: Batch, turn: Turn) -> Done:
        stands = [job.takes_annotation and json_words.has_words(x) for x in batch.records]
        texts = [x[name] or "" for x, given in zip(batch.records, stands, strict=True) if not given]
        made = iter(job.engine().annotate_texts(texts, 0) if texts else ())
        docs, offsets = [], []
        for number, record, given in zip(batch.numbers, batch.records, stands, strict=True):
            is_sentence = given and json_words.is_sentence(record)
            offsets.append(record["start"] if is_sentence else 0)
            try:
                docs.append(
                    json_words.document_of([record], name, offsets[-1]) if given else next(made)
                )
            except Error as error:
                job.bad_record(source, number, error)
                offsets.pop()
                continue
            id = record.get("document" if is_sentence else job.id_field or "id")
            if id in (None, "") and not is_sentence:
                id = f"{file.id}:{number}".removeprefix(":")
            json_words.name_document(docs[-1], id)
        return Done(turn.format(docs, offsets=offsets))

    if format == "parquet":
        from dynfeat._annotate.parquet import Table

        found = Table(job, file, source).as_json()
    else:
        found = batches(job, file, source, format)
    return (partial(add_words if as_json else as_documents, batch) for batch in found)
