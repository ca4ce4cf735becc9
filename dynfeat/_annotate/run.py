"""Sends each input to its reader, and the results to one output."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import IO, NamedTuple

from dynfeat import _core
from dynfeat._annotate import records, sentences, vertical
from dynfeat._annotate.job import OUTPUTS, Job
from dynfeat._annotate.writer import Part, Work, Writer
from dynfeat._errors import Error
from dynfeat._io.formats import MARKUPS, RECORDS, format_by_name
from dynfeat._io.inputs import Input
from dynfeat._io.output import is_standard_output, open_output
from dynfeat._io.source import Source
from dynfeat._pipeline import runtime_of
from dynfeat._threads import ordered_map


class Opened(NamedTuple):
    file: Input
    source: Source
    format: str


def open_each(job: Job, inputs: Sequence[Input]) -> Iterator[Opened]:
    """Of several files, those that are not text, or do not open, may be skipped."""
    for file in inputs:
        source = Source(file.path, job.reading.encoding, job.advance)
        try:
            format = job.format_of(source)
            if file.id and format != "parquet":
                source.sample()
        except Error as error:
            if not (job.reading.skip_errors and file.id):
                raise
            job.left_out.append(str(error))
            continue
        yield Opened(file, source, format)


def output_format(job: Job, input_format: str | None, output: str | None = None) -> str:
    # CoNLL-U would lose a record's other fields, and a vertical file's structure.
    usual = "jsonl" if input_format in RECORDS else "vrt" if input_format == "vrt" else "conllu"
    named = format_by_name(output or "")
    return job.output or (named if named in OUTPUTS else usual)


def to_file(job: Job, inputs: Sequence[Input], output: str | None) -> None:
    with open_output(output) as out:
        opened = open_each(job, inputs)
        first = next(opened, None)
        format = output_format(job, first and first.format, output)
        files = (x for some in ([first], opened) for x in some if x)
        to_stream(job, _noting_losses(job, files, format, output), format, out)


def _noting_losses(
    job: Job, files: Iterator[Opened], format: str, output: str | None
) -> Iterator[Opened]:
    """The first file chose the format, and it may be only a folder's README."""
    for file in files:
        yield file
        if file.format in (*RECORDS, "vrt") and output_format(job, file.format, output) != format:
            warnings.warn(
                f"{file.source.name}: it is written as {format}, as the first file is, and so "
                "loses all but its text; pass --output, or use --out-dir",
                stacklevel=1,
            )
            yield from files


def to_stream(job: Job, opened: Iterator[Opened], format: str, out: IO[bytes]) -> None:
    if format == "parquet":
        from dynfeat._annotate.parquet import write_parquet

        write_parquet(job, (_checked(job, x, format) for x in opened), out)
        return
    writer = Writer(job, format)

    def parts() -> Iterator[tuple[str, Part, Work]]:
        number, spare = 0, list[_core.Document]()
        for file in opened:
            for at, work in enumerate(_work_on(job, _checked(job, file, format), format, spare)):
                yield file.source.name, Part(writer, number, file.file, at == 0), work
                number += 1

    try:
        results = ordered_map(lambda x: (x[0], *x[1].run(x[2])), parts(), job.threads)
        for name, output, skipped in results:
            out.write(output)
            job.skipped[name] += skipped
            if is_standard_output(out):  # whoever feeds a pipe may be waiting for the answer
                out.flush()
    finally:
        writer.abandon()
    out.write(writer.ending())


def _checked(job: Job, opened: Opened, output: str) -> Opened:
    runtime, name, format = runtime_of(job.nlp), opened.source.name, opened.format
    if runtime.options["confidence"] and (format in RECORDS or output != "jsonl"):
        raise Error("--confidence needs --output jsonl, and input other than records")
    if output == "parquet" and format not in RECORDS:
        raise Error(f"{name}: Parquet output needs JSON Lines or Parquet input, or CSV")
    if format in ("text", "lines", *RECORDS, *MARKUPS) and not runtime.tokenizes:
        raise Error(
            f"{name}: the model has no task 'tokenize', so it cannot read raw text; "
            "for one sentence a line, split at spaces, pass --input tokens"
        )
    if job.misc and (output != "conllu" or format in ("tokens", "conllu", "bio", "vrt")):
        raise Error(f"{name}: --misc is for CoNLL-U output from raw text")
    return opened


def _work_on(job: Job, opened: Opened, output: str, spare: list[_core.Document]) -> Iterator[Work]:
    file, source, format = opened
    if format in RECORDS:
        return records.work_on(job, file, source, format, output == "jsonl")
    if format == "vrt":
        return vertical.work_on(job, source, output == "vrt")
    if format in MARKUPS:
        from dynfeat._io.markup import prose_of

        skip = partial(job.skipped.update, [source.name]) if job.reading.skip_errors else None
        lines = (line + "\n" for _, line in source.lines(skip))
        prose = prose_of(_joined(lines), format, source.name)
        source, format = source.giving(map(str.encode, prose)), "text"
    return sentences.work_on(job, source, format, spare)


def _joined(lines: Iterator[str]) -> Iterator[str]:
    while some := "".join(islice(lines, 2000)):
        yield some
