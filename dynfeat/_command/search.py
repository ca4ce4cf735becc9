"""`dynfeat search` and `dynfeat triples`."""

from __future__ import annotations

import os
import re
import shutil
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._base.errors import Error
from dynfeat._base.progress import Progress
from dynfeat._command import options
from dynfeat._command.tables import plain
from dynfeat._files import kinds
from dynfeat._files.formats import format_by_name
from dynfeat._files.guard import Guard, is_same
from dynfeat._files.inputs import Input
from dynfeat._files.output import open_output
from dynfeat._files.source import Source

if TYPE_CHECKING:
    from dynfeat._search.counts import Values
    from dynfeat._search.job import Search

_PIPELINE = options.of_pipeline(
    "tasks", "speed", "margin", "max_sentence_length", "newline", "entity_bias", "rules"
)
_ORDERS = ("count", "log_dice", "log_likelihood")


def _output(choices: Collection[str]) -> Callable[[options.Command], options.Command]:
    help = f"By default, from OUT's extension, else {next(iter(choices))}."
    return click.option("--output", type=click.Choice([*choices]), help=help)


@click.command()
@click.argument("request")
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER]...")
@options.model
@options.out
@_output(kinds.MATCHES)
@click.option(
    "--limit",
    type=click.IntRange(0),
    metavar="N",
    help="Stop after N matches; with --by, show N rows.",
)
@click.option("--count", is_flag=True, help="Count the matches.")
@click.option(
    "--by", multiple=True, metavar="KEY", help="Count by V.lemma, e.label, V#S#O or {clauses}."
)
@click.option("--association", is_flag=True, help="With two keys, add logDice and log-likelihood.")
@click.option("--against", multiple=True, metavar="FILE", help="Compare with a reference corpus.")
@click.option("--sort", type=click.Choice(_ORDERS), help="The order of counts. By default, count.")
@options.inputs
@_PIPELINE
def search(request: str, files: tuple[str, ...], out: str | None, **given: Any) -> None:
    """Find REQUEST, which is in Grew's language or is @FILE, in files or standard input.

    \b
    dynfeat search 'V [lemma=give]; V -[iobj]-> I' book.txt
    dynfeat search 'N -[amod]-> A' corpus/ --by A.lemma
    """
    from dynfeat._search.counts import check_scores
    from dynfeat._search.query import Query
    from dynfeat._search.run import count_in

    keys, association, against, order = (
        given.pop(x) for x in ("by", "association", "against", "sort")
    )
    is_count, output, limit = (
        given.pop("count") or keys or against,
        given.pop("output"),
        given.pop("limit"),
    )
    check_scores(keys, association, bool(against))
    if order not in (
        None,
        *_ORDERS[: 3 * association],
        *["count"] * bool(keys),
        *["log_likelihood"] * bool(against),
    ):
        raise click.UsageError(
            f"there is no {order} to sort by; see --by, --association and --against"
        )
    if (request == "@-" or "-" in against) and "-" in (files or ["-"]):
        raise click.UsageError("standard input cannot be read twice; name the files")
    if os.path.exists(request):
        raise click.UsageError(f"{request} is a file; the request comes first, or write @{request}")
    stored = Source(request[1:]) if request.startswith("@") else None
    query = Query(_text_of(stored), stored.name) if stored else Query(request)
    job, progress = _job(query.with_keys(keys), out, given)
    inputs, reference = (_inputs(x, out) for x in (files, against or files))
    guard = Guard(files or "-", against, stored and stored.path, job.nlp.files)
    choices = kinds.COUNTS if is_count else kinds.MATCHES
    output = _checked(output, out, choices, guard)
    if not is_count:
        _print(job, inputs, out, output, limit, progress)
    else:
        stop = None if keys or against else limit
        counts = count_in(
            job, keys, inputs, reference if against else None, association, progress, stop
        )
        with open_output(out) as file:
            shown = order or "count", limit if keys else None
            if output == "jsonl":
                lines = counts.json_rows(keys, *shown)
            else:
                lines = _count_lines(keys, *counts.table(*shown), output)
            file.write(b"\n".join([*lines, b""]))
    guard.note(out, choices[output])


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER]...")
@options.model
@options.out
@_output(kinds.TRIPLES)
@click.option("--limit", type=click.IntRange(0), metavar="N", help="Stop after N triples.")
@options.inputs
@_PIPELINE
def triples(
    files: tuple[str, ...], out: str | None, output: str | None, limit: int | None, **given: Any
) -> None:
    """List the subject, predicate and object of each clause in files or standard input."""
    job, progress = _job(None, out, given)
    inputs, guard = _inputs(files, out), Guard(files or "-", job.nlp.files)
    output = _checked(output, out, kinds.TRIPLES, guard)
    _print(job, inputs, out, output, limit, progress)
    guard.note(out, kinds.TRIPLES[output])


def _text_of(source: Source) -> str:
    text = bytearray()
    for block in source.blocks():
        if len(text := text + block) > 1 << 20:  # enough to be refused
            break
    return text.decode(errors="surrogateescape")


def _job(
    query: _core.Query | None, out: str | None, given: dict[str, Any]
) -> tuple[Search, Progress]:
    from dynfeat._search.job import Search

    progress = options.progress_beside(out, given.pop("progress"))
    return Search.of(query, model=options.open_model(given), **given), progress


def _inputs(files: Sequence[str], out: str | None) -> list[Input]:
    from dynfeat._search.job import inputs_of

    return inputs_of(files or "-", lambda path: is_same(path, out or "-"))


def _checked(
    output: str | None, out: str | None, choices: Mapping[str, kinds.Kind], guard: Guard
) -> str:
    unwritten = re.search(r"(?i)\.(json|tsv|xlsx?|xml)$", out or "")
    output = (
        output or format_by_name(out or "") or (unwritten[1] if unwritten else next(iter(choices)))
    )
    if output not in choices:
        raise Error(f"this cannot be written as {output}; --output may be {', '.join(choices)}")
    guard.check(out, choices[output])
    return output


def _print(
    job: Search,
    inputs: Sequence[Input],
    out: str | None,
    output: str,
    limit: int | None,
    progress: Progress,
) -> None:
    from dynfeat._search.job import Printer

    style: dict[str, Any] = {}
    if out is None and sys.stdout.isatty():
        style = {
            "width": max(shutil.get_terminal_size().columns, 40),
            "colour": not os.environ.get("NO_COLOR"),
        }
    printer = Printer(job, output, limit, **style)
    with job.tracked("searching", inputs, progress), open_output(out) as file:
        run.write(printer, run.open_each(job, inputs), file)
    printer.check_results()


def _count_lines(
    keys: Sequence[str], rows: list[Values], numbers: Mapping[str, list[float]], output: str
) -> Iterator[bytes]:
    """A column at a time, since there may be millions of rows."""
    decimals = "{:.4f}" if output == "csv" else "{:.2f}"
    columns = [
        [name, *map((decimals if "log" in name else "{}").format, x)] for name, x in numbers.items()
    ]
    if output == "csv":
        ends = (",".join(cells).encode() for cells in zip(*columns, strict=True))
        return map(bytes.__add__, map(_core.csv_cells, [keys, *rows]), ends)
    if len(keys) + len(columns) == 1:
        return map(str.encode, columns[0][1:])
    columns = [[*map(f"{{:>{max(map(len, x))}}}".format, x)] for x in columns]
    for texts in zip(keys, *rows, strict=True):
        shown = (
            texts if "".join(texts).isprintable() else [plain(x).replace("\n", " ") for x in texts]
        )
        columns.append([*map(f"{{:<{min(max(map(len, shown)), 24)}}}".format, shown)])
    return map(str.encode, map(str.rstrip, map("  ".join, zip(*columns, strict=True))))


COMMANDS = (search, triples)
