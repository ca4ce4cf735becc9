"""`--out-dir`: one output for each input, with a record of what made each."""

from __future__ import annotations

import contextlib
import hashlib
import os
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from dynfeat._annotate import run
from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error
from dynfeat._files.compression import SUFFIXES
from dynfeat._files.database import locked, open_database
from dynfeat._files.formats import format_by_name
from dynfeat._files.guard import Guard, digest
from dynfeat._files.inputs import Input, with_ids
from dynfeat._files.kinds import Kind
from dynfeat._files.output import open_output, whole_file
from dynfeat._files.source import printable
from dynfeat._pipeline import RulesFile

_MARK, _RECORD, _LOCK = ".dynfeat-job", ".dynfeat-outputs", ".dynfeat-lock"
_TABLE = (
    "outputs (name BLOB, content TEXT, input BLOB, input_content TEXT, PRIMARY KEY (name, content))"
)


class _LeftOutError(Exception):
    """An input ended early, and must not pass for finished."""


class _Target(NamedTuple):
    file: Input
    path: str
    name: bytes  # within the folder
    format: str


def to_folder(
    job: Job, inputs: Sequence[Input], folder: str, compress: str | None, guard: Guard
) -> int:
    """Each output is whole or absent. Returns how many were finished already."""
    targets = _targets(job, with_ids(inputs), folder, compress)
    os.makedirs(folder, exist_ok=True)
    mark, record = (os.path.join(folder, name) for name in (_MARK, _RECORD))
    busy = f"{printable(folder)}: another job is writing there"
    with (
        locked(os.path.join(folder, _LOCK), busy),
        open_database(record, b"DYNO", _TABLE, "record of outputs", "move it") as database,
    ):
        _check_mark(job, folder, mark)
        # Every refusal comes before any work.
        waiting = [target for target in targets if not _is_finished(database, target, job, guard)]
        with whole_file(mark) as file:
            file.write(_describe(job))
        for target in waiting:
            _write(job, target, database)
    return len(targets) - len(waiting)


def _targets(job: Job, inputs: Sequence[Input], folder: str, compress: str | None) -> list[_Target]:
    targets: dict[str, _Target] = {}
    for file in inputs:
        if file.path == "-":
            raise Error("--out-dir needs files or a folder, not standard input")
        found = job.input or format_by_name(file.path)
        if os.path.isfile(file.path):
            opened = next(run.open_each(replace(job, advance=lambda _: None), [file]), None)
            if opened is None:
                continue
            found = opened.format
        stem, suffix = os.path.splitext(file.name)
        stem = os.path.splitext(stem)[0] if suffix.lower() in SUFFIXES else stem
        format = run.output_format(job, found)
        name = f"{stem}.{'csv' if format == 'table' else format}" + (
            f".{compress}" if compress else ""
        )
        path = os.path.join(folder, name)
        if path in targets:
            first = targets[path].file.path
            raise Error(f"{first} and {file.path} would both be written to {path}; rename one")
        # The output's own folders give a Parquet data set its partitions.
        file = file._replace(partition={}) if format == "parquet" else file
        targets[path] = _Target(file, path, os.fsencode(name), format)
    return list(targets.values())


def _describe(job: Job) -> bytes:
    options = dict(job.nlp.options)
    if isinstance(rules := options["rules"], RulesFile):
        options["rules"] = hashlib.sha256(rules.text.encode()).hexdigest()
    reading = (job.input, job.reading, job.keep, job.text_name, job.id_field)
    writing = (job.columns, job.glue, job.entity_key, job.misc)
    return f"{job.nlp.model.checksum():016x} {options} {reading} {writing}\n".encode()


def _check_mark(job: Job, folder: str, mark: str) -> None:
    # What stopped a job is mended by adding one of these flags, and its finished outputs stay good.
    earlier = (
        replace(job, reading=job.reading._replace(encoding=encoding, skip_errors=skips))
        for encoding in (job.reading.encoding, None)
        for skips in (job.reading.skip_errors, False)
    )
    if os.path.exists(mark) and any(name[0] != "." for name in os.listdir(folder)):
        with open(mark, "rb") as stored:
            if stored.read() not in map(_describe, earlier):
                raise Error(
                    f"{folder}: it holds the output of another model or other options; "
                    "choose another --out-dir"
                )


def _record(database: sqlite3.Connection, target: _Target, written: str, read: str | None) -> None:
    row = target.name, digest(written), os.fsencode(os.path.abspath(target.file.path)), read
    with database:
        database.execute("INSERT OR REPLACE INTO outputs VALUES (?, ?, ?, ?)", row)


def _is_finished(database: sqlite3.Connection, target: _Target, job: Job, guard: Guard) -> bool:
    if not os.path.lexists(target.path):
        return False
    query = "SELECT input, input_content FROM outputs WHERE name = ? AND content = ?"
    made_from = database.execute(query, (target.name, digest(target.path))).fetchone()
    guard.check(target.path, Kind("as dynfeat wrote it", lambda _: made_from))
    if made_from is None:  # it is empty
        return False
    if made_from[1] is not None and made_from[1] == digest(target.file.path):
        job.advance(os.path.getsize(target.file.path))
        return True
    earlier = os.fsdecode(made_from[0])
    if os.path.realpath(earlier) != os.path.realpath(target.file.path):
        raise Error(
            f"{printable(target.path)}: it is the output of {printable(earlier)}, and would be "
            "lost; move it, or choose another --out-dir"
        )
    return False


def _write(job: Job, target: _Target, database: sqlite3.Connection) -> None:
    """The record comes before the output's name does, so that a kill between them is harmless."""
    read = digest(target.file.path)
    os.makedirs(os.path.dirname(target.path), exist_ok=True)
    reported = len(job.left_out)
    with (
        contextlib.suppress(_LeftOutError),
        open_output(target.path, lambda whole: _record(database, target, whole, read)) as out,
    ):
        run.to_stream(job, run.open_each(job, [target.file]), target.format, out)
        if len(job.left_out) > reported:
            job.left_out[-1] = job.left_out[-1].removeprefix("the rest of ")
            raise _LeftOutError
