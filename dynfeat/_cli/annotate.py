"""`dynfeat annotate`."""

from __future__ import annotations

import contextlib
import os
import stat
import sys
from typing import Any

import click

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._annotate.job import OUTPUTS, VERTICAL_COLUMNS, Job
from dynfeat._cli import options
from dynfeat._errors import Error, check_choice
from dynfeat._io.chunks import Reading
from dynfeat._io.formats import check_flags
from dynfeat._io.inputs import Input, find_inputs
from dynfeat._io.output import is_ordinary
from dynfeat._io.source import plain_suffix, printable
from dynfeat._models.names import find_model
from dynfeat._names import NEWLINES, misc_items, task_list
from dynfeat._pipeline import MAX_SENTENCE_LENGTH
from dynfeat._progress import Progress
from dynfeat._threads import MAX_THREADS

_BYTES_WORTH_A_BAR = 20 << 20


@click.command()
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER]...")
@options.model
@click.option("-o", "--out", metavar="OUT", help="Compressed if it ends in .gz, .bz2, .xz or .zst.")
@click.option(
    "--out-dir", metavar="FOLDER", help="One output for each input; finished ones are skipped."
)
@click.option("--compress", type=click.Choice(["gz", "bz2", "xz", "zst"]), help="For --out-dir.")
@options.input_format
@click.option(
    "--output",
    "output_format",
    type=click.Choice(OUTPUTS),
    help="By default, from OUT's extension, else conllu.",
)
@options.tasks
@click.option(
    "--keep", metavar="LIST", help="Keep the input's labels, or complete trees, and fill the gaps."
)
@options.pace
@click.option(
    "--threads",
    type=click.IntRange(1, MAX_THREADS),
    default=1,
    metavar="N",
    help="All busy threads. By default, 1.",
)
@click.option(
    "--confidence", is_flag=True, help="Add each word's leads and templates to JSON Lines."
)
@click.option("--columns", metavar="LIST", help=f"For vrt output. Of {','.join(VERTICAL_COLUMNS)}.")
@click.option("--glue", is_flag=True, help="In vrt output, put <g/> between tokens that touch.")
@click.option(
    "--entity-key",
    type=click.Choice(_core.ENTITY_KEYS),
    default="NER",
    help="For entities in CoNLL-U's MISC. spaCy's converter reads NE. By default, NER.",
)
@click.option(
    "--misc",
    metavar="LIST",
    help="Of spaces,ranges: add UDPipe's SpacesAfter, or its TokenRange, to CoNLL-U.",
)
@click.option(
    "--newline",
    type=click.Choice(NEWLINES),
    default="space",
    help="With break, a line break ends a sentence, as in headings and lists.",
)
@options.rules
@options.entity_bias
@options.field
@click.option(
    "--id-field",
    metavar="NAME",
    help="Names a record's document in CoNLL-U or vrt. By default, id.",
)
@click.option(
    "--max-sentence-length",
    type=int,
    default=MAX_SENTENCE_LENGTH,
    metavar="N",
    help=f"End a sentence after N tokens. By default, {MAX_SENTENCE_LENGTH}.",
)
@options.reading
@options.on_error
@options.quiet
def annotate(files: tuple[str, ...], out: str | None, out_dir: str | None, **given: Any) -> None:
    """Annotate files, or standard input."""
    if out is not None and out_dir is not None:
        raise click.UsageError("give -o or --out-dir, not both")
    if given["compress"] and out_dir is None:
        raise click.UsageError("--compress is for --out-dir; with -o, end the name in .gz or .zst")
    model = find_model(given["model"])
    for kind, path in {"model": model, "rules file": given["rules"]}.items():
        if (
            out
            and path
            and os.path.exists(out)
            and os.path.exists(path)
            and os.path.samefile(out, path)
        ):
            raise Error(f"{out}: it is the {kind}, which would be lost; name another output")
    if out and plain_suffix(out) in (".json", ".csv") and not given["output_format"]:
        raise Error(f"{out}: there is no such format; end the name in .jsonl, or pass --output")
    more = {
        key: given[key]
        for key in ("tasks", "confidence", "max_sentence_length", "newline", "entity_bias", "rules")
    }
    job = Job(
        options.open_model(given["model"], given["speed"], given["margin"], **more),
        given["input_format"],
        given["output_format"],
        task_list(given["keep"]),
        Reading(
            given["encoding"],
            given["on_error"] == "skip",
            given["token_column"],
            given["label_column"],
        ),
        given["threads"],
        [
            check_choice("column", c.strip(), VERTICAL_COLUMNS)
            for c in (given["columns"] or "").split(",")
            if c
        ],
        text_field=given["field"],
        id_field=given["id_field"],
        glue=given["glue"],
        entity_key=given["entity_key"],
        misc=misc_items(given["misc"]),
    )
    progress = Progress(not given["quiet"])
    inputs = _inputs(files, out, out_dir, progress)
    check_flags(job.flags, [file.path for file in inputs], job.input)
    size = sum(os.path.getsize(file.path) for file in inputs if os.path.isfile(file.path))
    # A bar would be torn by results that go to the same terminal.
    bar = size >= _BYTES_WORTH_A_BAR and not (
        out is None and out_dir is None and sys.stdout.isatty()
    )
    with (progress if bar else Progress(False)).stage("annotating", size or 1) as job.advance:
        if out_dir is None:
            run.to_file(job, inputs, out)
        else:
            from dynfeat._annotate.folder import to_folder

            if finished := to_folder(job, inputs, out_dir, given["compress"]):
                progress.say(f"{finished} of {len(inputs)} files were finished already")
    job.report_skipped()


def _inputs(
    files: tuple[str, ...], out: str | None, out_dir: str | None, progress: Progress
) -> list[Input]:
    """The output is no input, even where it lies in a folder of inputs."""
    to_stream = out_dir is None and (out is None or not is_ordinary(out))
    written = None
    with contextlib.suppress(OSError):
        written = os.stat(out_dir or (1 if out in (None, "-") else out))

    def is_output(path: str) -> bool:
        with contextlib.suppress(OSError):
            if written and (stat.S_ISREG(written.st_mode) or out_dir):
                return os.path.samestat(written, os.stat(path))
        return False

    def leaves_out(path: str) -> bool:
        if (found := is_output(path)) and out_dir is None:
            progress.say(f"{printable(path)} is the output, so it is not read")
        return found

    for path in filter(is_output, files):
        if out_dir is not None:
            cause = "a second run would read the outputs; choose another --out-dir"
            raise Error(f"{printable(path)}: {cause}")
        if to_stream:
            raise Error(f"{printable(path)}: it is the output too; to replace it, name it with -o")
    return find_inputs(files, leaves_out)
