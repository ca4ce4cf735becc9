"""Sends each input to its reader, and the results to one output."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import IO, Any, NamedTuple

from dynfeat import _core
from dynfeat._annotate import records, sentences
from dynfeat._annotate.job import OUTPUTS, Job
from dynfeat._annotate.writer import Turn, Work, Writer
from dynfeat._base.errors import Error
from dynfeat._base.threads import ordered_map
from dynfeat._files.formats import MARKUPS, RECORDS, format_by_name
from dynfeat._files.guard import Guard
from dynfeat._files.inputs import Input
from dynfeat._files.kinds import ANNOTATIONS
from dynfeat._files.output import is_standard_output, open_output
from dynfeat._files.source import Source


class Opened(NamedTuple):
    file: Input
    source: Source
    format: str


def open_each(job: Job, inputs: Sequence[Input]) -> Iterator[Opened]:
    for file in inputs:
        source = Source(file.path, job.reading.encoding, job.advance)
        try:
            format = job.format_of(source)
            if file.id and format != "parquet":
                source.sample()
        except Error as error:
            job.bad_file(file, error)
            continue
        yield Opened(file, source, format)


def output_format(job: Job, input_format: str | None, output: str | None = None) -> str:
    # CoNLL-U would lose a record's other fields, and a vertical file's structure.
    usual = "jsonl" if input_format in RECORDS else "vrt" if input_format == "vrt" else "conllu"
    named = format_by_name(output or "")
    if job.output == "table" and named == "parquet":
        return "parquet table"
    return job.output or ("table" if named == "csv" else named if named in OUTPUTS else usual)


def to_file(job: Job, inputs: Sequence[Input], output: str | None, guard: Guard) -> None:
    opened = open_each(job, inputs)
    first = next(opened, None)
    format = output_format(job, first and first.format, output)
    guard.check(output, ANNOTATIONS[format])
    with open_output(output) as out:
        files = (x for some in ([first], opened) for x in some if x)
        to_stream(job, _noting_losses(job, files, format, output), format, out)
    guard.note(output, ANNOTATIONS[format])


def in_place(job: Job, inputs: Sequence[Input]) -> None:
    """Each file is rewritten in its own format. Every refusal comes first."""
    if job.reading.skip_errors:
        raise Error("--in-place would lose the records that --on-error skip leaves out")
    files = [Input(file.path, file.name) for file in inputs]
    for _, source, format in open_each(replace(job, advance=lambda _: None), files):
        rewritten = ("conllu", "bio", "vrt", "jsonl", "parquet")
        if not source.is_file or format not in rewritten or job.output not in (None, format):
            raise Error(
                f"{source.name}: --in-place keeps a file's format, which must be one of "
                f"{', '.join(rewritten)}; this is {format}"
            )
        rows = (x.split("\t" if "\t" in x else None) for _, x in source.lines() if x.strip())
        if format == "bio" and any(len(x) != 2 and x[0] != "-DOCSTART-" for x in rows):
            raise Error(f"{source.name}: --in-place would lose its comments or its other columns")
        source.close()
    for opened in open_each(job, files):
        with open_output(opened.file.path) as out:
            to_stream(job, iter([opened]), opened.format, out)
            opened.source.close()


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
    elif format == "parquet table":
        from dynfeat._annotate.word_table import write_table

        write_table(job, lambda writer: (piece for _, piece in pieces(writer, opened)), out)
    else:
        write(Writer(job, format), opened, out)


def write(writer: Writer, opened: Iterator[Opened], out: IO[bytes]) -> None:
    with contextlib.ExitStack() as stack:
        opening, ids = writer.opening(), None
        for (file, _, given), piece in stack.enter_context(
            contextlib.closing(pieces(writer, opened))
        ):
            if ids is None and file.id and given == writer.format == "conllu":
                from dynfeat._annotate.sentence_ids import SentenceIds

                ids = stack.enter_context(contextlib.closing(SentenceIds()))
            out.writelines([opening, ids.made_unique(piece, file.id) if ids else piece])
            opening = b""
            if is_standard_output(out):  # whoever feeds a pipe may be waiting for the answer
                out.flush()
        out.write(opening + writer.ending())


def pieces(writer: Writer, opened: Iterator[Opened]) -> Generator[tuple[Opened, Any], None, None]:
    """What the writer makes of each input, in order."""
    job, spare = writer.job, list[_core.Document]()

    def turns() -> Iterator[tuple[Opened, Turn, Work]]:
        number = 0
        for file in (_checked(job, x, writer.format) for x in opened):
            first = number
            try:
                for work in _work_on(job, file, writer.format, spare):
                    yield file, Turn(writer, number, file.file, number == first), work
                    number += 1
            except Error as error:
                job.bad_file(file.file, error, "the rest of " * (number > first))

    try:
        for file, done in ordered_map(lambda x: (x[0], x[1].run(x[2])), turns(), job.threads):
            job.skipped[file.source.name] += done.skipped
            yield from ((file, piece) for piece in writer.pieces(done.written, file.source))
            if writer.is_finished:
                return
            spare += [done.spare] if done.spare is not None else []
    finally:
        writer.abandon()


def _checked(job: Job, opened: Opened, output: str) -> Opened:
    name, format = opened.source.name, opened.format
    if job.nlp.options["confidence"] and (format in RECORDS or output != "jsonl"):
        raise Error("--confidence needs --output jsonl, and input other than records")
    if output == "parquet" and format not in RECORDS:
        raise Error(
            f"{name}: Parquet output needs JSON Lines or Parquet input, or CSV; "
            "for a row a word, add --output table"
        )
    if job.misc and (output != "conllu" or format in ("tokens", "conllu", "bio", "vrt")):
        raise Error(f"{name}: --misc is for CoNLL-U output from raw text")
    return opened


def _work_on(job: Job, opened: Opened, output: str, spare: list[_core.Document]) -> Iterator[Work]:
    file, source, format = opened
    if format in RECORDS:
        return records.work_on(job, file, source, format, output == "jsonl")
    if format == "vrt":
        from dynfeat._annotate import vertical

        return vertical.work_on(job, source, output == "vrt")
    if format in MARKUPS:
        from dynfeat._files.markup import prose_in

        skip = partial(job.skipped.update, [source.name]) if job.reading.skip_errors else None
        prose = prose_in(source, format, job.reading.encoding is None, skip)
        source, format = source.giving(prose), "text"
    if output == "plaintext":  # it has no offsets, and output has LF
        source = source.giving(source.blocks())
    return sentences.work_on(job, source, format, spare)
