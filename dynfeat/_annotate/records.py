"""JSON Lines and Parquet: each record has a text, and gains a field of words."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dynfeat._annotate.job import Job
from dynfeat._annotate.writer import Part, Work
from dynfeat._errors import Error
from dynfeat._io.inputs import Input
from dynfeat._io.source import Source, not_utf8

WORDS = "words"


@dataclass
class Batch:
    numbers: list[int] = field(default_factory=list)  # of their lines or rows
    records: list[dict[str, Any]] = field(default_factory=list)
    # Each one's JSON as it was written, so that no number is rounded.
    lines: list[bytes] = field(default_factory=list)


def to_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str).encode()


def check_fields(names: Collection[str], job: Job) -> None:
    for name, flag in ((job.text_name, "--field"), (job.id_field, "--id-field")):
        if name is not None and name not in names:
            raise Error(f"there is no field {name!r}, only {[*names][:20]}; name it with {flag}")
    if WORDS in names:
        raise Error(f"there is a field {WORDS!r} already, which would be lost; rename it")


def check_record(record: object, job: Job) -> None:
    if not isinstance(record, dict):
        raise Error("expected a JSON object")
    check_fields(record, job)
    text = record[job.text_name]
    if text is not None and not isinstance(text, str):
        raise Error(f"the field {job.text_name!r} holds {type(text).__name__}, not text")
    try:
        (text or "").encode()
    except UnicodeEncodeError:
        raise Error(
            f"the field {job.text_name!r} holds a lone surrogate, which is not text"
        ) from None


def json_batches(job: Job, file: Input, source: Source) -> Iterator[Batch]:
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
                job.bad_record(source, number, f"not JSON: {error.msg}")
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
    engine, name = job.engine(), job.text_name

    def add_words(batch: Batch, _: Part) -> tuple[bytes, int]:
        texts = [record[name] for record in batch.records]
        return engine.annotate_records(batch.lines, texts, WORDS), 0

    def as_documents(batch: Batch, part: Part) -> tuple[bytes, int]:
        docs = engine.annotate_texts([record[name] or "" for record in batch.records], 0)
        for number, record, doc in zip(batch.numbers, batch.records, docs, strict=True):
            if len(doc):
                own = record.get(job.id_field or "id")
                id = f"{file.id}:{number}".removeprefix(":") if own in (None, "") else str(own)
                doc.start_document(0, id.encode(errors="backslashreplace"))
        return part.format(docs), 0

    if format == "jsonl":
        batches = json_batches(job, file, source)
    else:
        from dynfeat._annotate.parquet import Table

        batches = Table(job, file, source).as_json()
    return (partial(add_words if as_json else as_documents, batch) for batch in batches)
