"""`dynfeat teacher`."""

from __future__ import annotations

import json
from typing import Any

import click

import dynfeat
from dynfeat._base.names import DEFAULT_ENCODER, PRECISIONS
from dynfeat._base.threads import MAX_THREADS
from dynfeat._command import options
from dynfeat._command.tables import print_table

_precision = click.option(
    "--precision", type=click.Choice(PRECISIONS), help="By default, int8 on a CPU, else float."
)
_threads = click.option(
    "--threads", type=click.IntRange(1, MAX_THREADS), metavar="N", help="By default, every core."
)


@click.group()
def teacher() -> None:
    """Train a slow neural model, and label raw text with it for `train --silver`."""


@teacher.command(cls=options.TakesMany)
@click.argument("data", nargs=-1, required=True, metavar="TRAIN...")
@click.option(
    "--dev", multiple=True, required=True, metavar="FILE...", help="Picks the best epoch."
)
@click.option("-o", "--out", "output", required=True, metavar="FOLDER")
@click.option(
    "--encoder",
    default=DEFAULT_ENCODER,
    metavar="NAME",
    help=f"A Hugging Face name or folder. By default, {DEFAULT_ENCODER}.",
)
@click.option(
    "--epochs", type=click.IntRange(1), metavar="N", help="By default, 3 to 30: more for less data."
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N")
@options.device
@options.reading
@options.quiet
def train(**given: Any) -> None:
    """Fine-tune an encoder for each task of CoNLL-U or column files.

    If it is interrupted, the same command resumes.
    """
    dynfeat.teacher.train(**given)


@teacher.command()
@click.argument("folder")
@click.argument("files", nargs=-1, metavar="[FILE|FOLDER]...")
@click.option(
    "-o",
    "--out",
    "output",
    required=True,
    metavar="OUT",
    help="Compressed if it ends in .gz, .bz2, .xz or .zst; - for standard output.",
)
@click.option(
    "-m", "--model", metavar="MODEL", help="Tokenises raw text. By default, the bundled model."
)
@click.option(
    "--labels",
    metavar="FILE",
    help="Saves the teacher's labels, to resume from. By default, OUT.labels.",
)
@options.device
@_precision
@_threads
@options.input_format
@options.field
@options.reading
@options.on_error
@options.quiet
def label(**given: Any) -> None:
    """Label files, or standard input, as CoNLL-U.

    If it is interrupted, the same command resumes.
    """
    dynfeat.teacher.label(**given)


@teacher.command()
@click.argument("folder")
@click.argument("gold", nargs=-1, required=True)
@options.device
@_precision
@_threads
@options.reading
@options.as_json
def evaluate(as_json: bool, **given: Any) -> None:
    """Score a teacher on labelled files."""
    scores = dynfeat.teacher.evaluate(**given)
    if as_json:
        click.echo(json.dumps(scores))
    else:
        print_table(["task", "score"], scores.items())
