"""`dynfeat annotate`."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from typing import Any

import click

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._annotate.job import OUTPUTS, VERTICAL_COLUMNS, Job
from dynfeat._base.errors import Error
from dynfeat._base.names import MISC_ITEMS, TASKS, listed
from dynfeat._base.progress import Progress
from dynfeat._command import options
from dynfeat._files.chunks import Reading
from dynfeat._files.guard import Guard, is_same
from dynfeat._files.inputs import Input, find_inputs
from dynfeat._files.source import plain_suffix, printable


def _listing(valid: Sequence[str], kind: str) -> Callable[[object, object, str | None], list[str]]:
    return lambda _context, _option, given: listed(given, valid, kind)


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER]...")
@options.model
@options.out
@click.option(
    "--out-dir", metavar="FOLDER", help="One output for each input; finished ones are skipped."
)
@click.option("--in-place", is_flag=True, help="Rewrite each input, in its own format.")
@click.option("--compress", type=click.Choice(["gz", "bz2", "xz", "zst"]), help="For --out-dir.")
@click.option(
    "--output",
    type=click.Choice(OUTPUTS),
    help="By default, from OUT's extension, else conllu.",
)
@options.of_pipeline()
@click.option(
    "--keep",
    metavar="LIST",
    callback=_listing(TASKS, "task"),
    help="Keep the input's labels, or complete trees, and fill the gaps.",
)
@click.option(
    "--columns",
    metavar="LIST",
    callback=_listing(VERTICAL_COLUMNS, "column"),
    help=f"For vrt output. Of {','.join(VERTICAL_COLUMNS)}.",
)
@click.option("--glue", is_flag=True, help="In vrt output, put <g/> between tokens that touch.")
@click.option(
    "--entity-key",
    type=click.Choice(_core.ENTITY_KEYS),
    default="NER",
    help="For entities in CoNLL-U's MISC. spaCy's converter reads NE. By default, NER.",
)
@click.option(
    "--misc",
    callback=_listing(MISC_ITEMS, "item of MISC"),
    metavar="LIST",
    help="Of spaces,ranges: add UDPipe's SpacesAfter, or its TokenRange, to CoNLL-U.",
)
@options.inputs
def annotate(files: tuple[str, ...], out: str | None, out_dir: str | None, **given: Any) -> None:
    """Annotate files, or standard input."""
    if out is not None and out_dir is not None:
        raise click.UsageError("give -o or --out-dir, not both")
    if given["compress"] and out_dir is None:
        raise click.UsageError("--compress is for --out-dir; with -o, end the name in .gz or .zst")
    if given["in_place"] and (out_dir is not None or (out is not None and (out,) != files)):
        raise click.UsageError("--in-place takes the place of -o and --out-dir")
    nearest = {".json": ".jsonl", ".xlsx": ".csv"}.get(plain_suffix(out or ""))
    if nearest and not given["output"]:
        raise Error(f"{out}: there is no such format; end the name in {nearest}, or pass --output")
    in_place, compress = given.pop("in_place"), given.pop("compress")
    progress = Progress(shown := given.pop("progress"))
    job = make_job(given)
    inputs = find_inputs(files) if in_place else _inputs(files, out_dir or out or "-")
    reads = [file.path for file in inputs] if out_dir else files or "-"
    guard = Guard(reads, job.nlp.files)
    with job.tracked("annotating", inputs, options.progress_beside(out_dir or out, shown)):
        if in_place:
            run.in_place(job, inputs)
        elif out_dir is None:
            run.to_file(job, inputs, out, guard)
        else:
            from dynfeat._annotate.folder import to_folder

            if finished := to_folder(job, inputs, out_dir, compress, guard):
                progress.say(f"{finished} of {len(inputs)} files were finished already")


def make_job(given: dict[str, Any]) -> Job:
    """Each flag is an option of the pipeline, or a field of the reading or of the job."""
    nlp = options.open_model(given)
    reading = Reading(*(given.pop(name) for name in Reading._fields))
    return Job(nlp, reading=reading, text_field=given.pop("field"), **given)


def _inputs(files: tuple[str, ...], output: str) -> list[Input]:
    if output != "-" and os.path.isdir(output) and any(is_same(x, output) for x in files):
        raise Error(
            f"{printable(output)}: a second run would read the outputs; name another folder"
        )
    return find_inputs(files, lambda path: is_same(path, output))
