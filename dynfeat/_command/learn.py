"""The commands that learn: `train`, `order` and `distill`."""

from __future__ import annotations

import contextlib
import json
import os
from typing import Any

import click

import dynfeat
from dynfeat._base.names import LOSSES, READOUTS, TRAININGS
from dynfeat._command import options
from dynfeat._files.guard import Guard
from dynfeat._files.kinds import MODEL
from dynfeat._files.output import is_ordinary

_output = click.option(
    "-o", "--out", required=True, metavar="FILE", help="Written whole or not at all."
)
_dev = click.option("--dev", metavar="FILE", help="By default, some training data is held out.")


@click.command(cls=options.TakesMany)
@click.argument("data", nargs=-1, required=True, metavar="TRAIN...")
@_output
@_dev
@options.of_pipeline("tasks")
@options.seed
@options.pairs("--templates", metavar="TASK=FILE", help="In place of the task's preset.")
@click.option(
    "--readout", type=click.Choice(READOUTS), help="By default rectified; linear is the paper's."
)
@click.option(
    "--training",
    type=click.Choice(TRAININGS),
    default="dynamic",
    help="The others are the paper's baselines.",
)
@click.option("--loss", type=click.Choice(LOSSES), default="logistic", help="hinge is the paper's.")
@options.settings
@click.option("--base", metavar="MODEL", help="Adapt this model, and keep its other tasks.")
@click.option(
    "--adapt/--no-adapt",
    default=None,
    help="Go on from the base's weights, as by default, or learn its tasks from nothing.",
)
@options.silver
@options.text
@click.option(
    "--dictionary", metavar="FILE", help="Lines of FORM, UPOS and LEMMA, with tabs between."
)
@options.tables
@click.option("--licence", metavar="TEXT", help="The data's licence, to record in the model.")
@click.option("--credit", metavar="TEXT", help="The data's makers, to record in the model.")
@options.reading
@options.on_error
@options.quiet
def train(out: str, settings: dict[str, Any], **given: Any) -> None:
    """Train a model from CoNLL-U or column files.

    If it is interrupted, the same command resumes.
    """
    from dynfeat._training.run import files_in

    checkpoint = out + ".checkpoint" if is_ordinary(out) else None
    base = given["base"] = given["base"] and dynfeat.load(given["base"])
    read = ("data", "dev", "silver", "text", "dictionary", "templates", "gazetteers", "clusters")
    Guard(*map(given.get, read), base and base.files).check(out, MODEL)
    given["text"] = files_in(given["text"], out, checkpoint)
    try:
        dynfeat.train(**given, **settings, checkpoint=checkpoint).save(out)
    except KeyboardInterrupt:
        if checkpoint and os.path.exists(checkpoint):
            click.echo(f"interrupted; the same command resumes from {checkpoint}", err=True)
        raise
    with contextlib.suppress(FileNotFoundError):
        os.unlink(checkpoint or "")


@click.command(cls=options.TakesMany)
@click.argument("data", nargs=-1, required=True, metavar="TRAIN...")
@_output
@_dev
@click.option("--task", required=True, metavar="TASK")
@click.option(
    "--method",
    type=click.Choice(["wrapper", "gomp", "group-lasso", "conjunctions"]),
    default="wrapper",
    help="How each next template is chosen; see docs/templates.md.",
)
@click.option("--templates", metavar="FILE", help="The templates to order. By default, the preset.")
@click.option(
    "--sample",
    type=click.IntRange(1),
    default=200_000,
    metavar="N",
    help="Search on N decisions at most.",
)
@click.option(
    "--also",
    multiple=True,
    metavar="FILE",
    help="Another treebank that the conjunctions are to suit. May be repeated.",
)
@options.seed
@options.silver
@options.text
@options.tables
@options.reading
@options.quiet
def order(out: str, **given: Any) -> None:
    """Learn the order of a task's templates, as a file for `train --templates`."""
    if given["templates"]:  # as `train` takes it
        given["templates"] = given["templates"].removeprefix(given["task"] + "=")
    dynfeat.order(**given, output=out)


@click.command()
@click.argument("teacher")
@click.argument("texts", nargs=-1, required=True, metavar="TEXT...")
@_output
@click.option("--task", metavar="TASK", help="By default, ner for entity tags, else upos.")
@click.option(
    "--base",
    metavar="MODEL",
    help="Tokenises, and keeps its other tasks. By default, the bundled model.",
)
@click.option(
    "--labels",
    metavar="FILE",
    help="Saves the teacher's labels, to resume from. By default, OUT.labels.",
)
@options.seed
@options.settings
@options.device
@options.encoding
@options.as_json
@options.quiet
def distill(out: str, settings: dict[str, Any], as_json: bool, **given: Any) -> None:
    """Learn from a Hugging Face token-classification model (a name or a folder) and raw text."""
    given["base"] = dynfeat.load(given["base"])
    Guard(given["texts"], given["base"].files).check(out, MODEL)
    given["labels"] = given["labels"] or (out + ".labels" if is_ordinary(out) else None)
    student, agreement = dynfeat.distill(**given, **settings)
    student.save(out)
    measure = "F1" if agreement["task"] == "ner" else "accuracy"
    summary = f"agreement with the teacher on held-out text: {measure} {agreement['score']:.2f}"
    click.echo(json.dumps(agreement) if as_json else summary)


COMMANDS = (train, order, distill)
