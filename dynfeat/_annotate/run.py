"""Sends each input to its reader, and the results to one output or to a folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from typing import IO

from dynfeat._annotate import records, vertical
from dynfeat._annotate.job import RECORDS, Job
from dynfeat._annotate.sentences import SentenceWriter, annotate_sentences
from dynfeat._errors import Error
from dynfeat._io.output import open_output
from dynfeat._io.sniff import format_by_name, sniff
from dynfeat._io.source import COMPRESSED_SUFFIXES, Source, printable
from dynfeat._pipeline import runtime_of
from dynfeat._threads import ordered_map

# Told each number of bytes that has been read.
Advance = Callable[[int], None]


def expand(paths: Sequence[str], skip: str | None = None) -> Iterator[tuple[str, str]]:
    """Each input file, with its name below the folder that was given. Hidden files are left out."""
    for path in paths or ["-"]:
        if not os.path.isdir(path):
            if path != "-" and not os.path.exists(path):
                raise Error(f"{printable(path)}: No such file or directory")
            yield path, os.path.basename(path)
            continue
        if skip and os.path.realpath(path) == os.path.realpath(skip):
            raise Error(
                f"{printable(path)}: a second run would read the outputs; choose another --out-dir"
            )
        for folder, folders, names in os.walk(path, onerror=_refuse):
            folders[:] = sorted(
                name
                for name in folders
                if name[0] != "."
                and not (
                    skip and os.path.realpath(os.path.join(folder, name)) == os.path.realpath(skip)
                )
            )
            for file in (os.path.join(folder, name) for name in sorted(names) if name[0] != "."):
                yield file, os.path.relpath(file, path).replace(os.sep, "/")


def _refuse(error: OSError) -> None:
    raise Error(f"{error.filename}: {error.strerror}")


def _output_format(job: Job, first_input: str, output: str | None) -> str:
    named = job.output or format_by_name(output or "")
    input_format = job.input or format_by_name(first_input)
    # CoNLL-U would lose a record's other fields, and a vertical file's structure.
    return named or (
        "jsonl" if input_format in RECORDS else "vrt" if input_format == "vrt" else "conllu"
    )


def to_file(
    job: Job, paths: Sequence[str], output: str | None, advance: Advance, name: str = ""
) -> None:
    format = _output_format(job, paths[0] if paths else "", output)
    with open_output(output) as out:
        to_stream(job, paths, format, out, advance, name)


def to_stream(
    job: Job, paths: Sequence[str], format: str, out: IO[bytes], advance: Advance, name: str = ""
) -> None:
    sources = _open_each(job, paths, advance)
    if format == "parquet":
        listed = list(sources)
        for source, kind in listed:
            if kind not in RECORDS:
                raise Error(f"{source.name}: Parquet output needs JSON Lines or Parquet input")
        records.write_parquet(listed, job, out)
        return
    writer = SentenceWriter(job, format, out, name)
    for source, kind in sources:
        before = job.skipped
        _annotate(job, source, kind, format, writer, out)
        if job.skipped > before:
            job.damaged.append(source.name)


def _open_each(job: Job, paths: Sequence[str], advance: Advance) -> Iterator[tuple[Source, str]]:
    for path in paths:
        source = Source(path, job.reading.encoding, advance)
        # Looking ahead would leave someone at a keyboard waiting.
        yield source, job.input or ("text" if path == "-" and os.isatty(0) else sniff(source))


def _annotate(
    job: Job, source: Source, kind: str, format: str, writer: SentenceWriter, out: IO[bytes]
) -> None:
    if runtime_of(job.nlp).options["confidence"] and (kind in RECORDS or format != "jsonl"):
        raise Error("--confidence needs --output jsonl, and input other than JSON Lines or Parquet")
    if kind in RECORDS:
        for record, doc in records.annotated_records(source, kind, job):
            if format == "jsonl":
                records.write_json(record, doc, out)
            else:
                writer.write(doc)
    elif kind == "vrt":
        blocks = vertical.read_blocks(source, job)
        for doc, lines in ordered_map(
            lambda b: vertical.annotate_block(b, job), blocks, job.threads
        ):
            if format == "vrt":
                out.write(lines)
            else:
                writer.write(doc)
    else:
        annotate_sentences(job, source, kind, writer)


def to_folder(
    job: Job, files: Sequence[tuple[str, str]], folder: str, compress: str | None, advance: Advance
) -> int:
    """One output for each input, each whole or absent. Returns how many were finished already."""
    targets: dict[str, tuple[str, str]] = {}
    inputs = {os.path.realpath(path) for path, _ in files}
    for path, name in files:
        if path == "-":
            raise Error("--out-dir needs files or a folder, not standard input")
        stem, suffix = os.path.splitext(name)
        stem = os.path.splitext(stem)[0] if suffix.lower() in COMPRESSED_SUFFIXES else stem
        target = os.path.join(
            folder,
            f"{stem}.{_output_format(job, path, None)}" + (f".{compress}" if compress else ""),
        )
        if target in targets:
            raise Error(
                f"{targets[target][0]} and {path} would both be written to {target}; rename one"
            )
        if os.path.realpath(target) in inputs:
            raise Error(f"{target} is also an input; choose another --out-dir")
        targets[target] = path, name
    _claim(folder, job)
    finished = 0
    for target, (path, name) in targets.items():
        if os.path.exists(target) and os.path.getmtime(target) >= os.path.getmtime(path):
            finished += 1
            advance(os.path.getsize(path))
            continue
        os.makedirs(os.path.dirname(target) or ".", exist_ok=True)
        to_file(job, [path], target, advance, printable(name))
    return finished


def _claim(folder: str, job: Job) -> None:
    """Only the same job may take a folder's outputs for finished."""
    choices = (job.input, job.reading, job.keep, job.columns, job.text_field)
    runtime = runtime_of(job.nlp)
    mark = f"{runtime.model.checksum():016x} {runtime.options} {choices}\n".encode()
    path = os.path.join(folder, ".dynfeat-job")
    if os.path.exists(path):
        with open(path, "rb") as stored:
            if stored.read() == mark:
                return
        if len(os.listdir(folder)) > 1:
            raise Error(f"{folder}: it holds the output of another model or other options")
    os.makedirs(folder, exist_ok=True)
    with open_output(path) as out:
        out.write(mark)
