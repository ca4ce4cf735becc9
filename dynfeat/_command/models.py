"""The commands that make and list models by name: `build` and `models`."""

from __future__ import annotations

import json
from typing import Any

import click

import dynfeat
from dynfeat._command import options
from dynfeat._command.tables import print_table


@click.command(cls=options.TakesMany)
@click.argument("name")
@click.option(
    "--from",
    "from_",
    metavar="FOLDER",
    help="An unpacked UD release, or one treebank, in place of the download.",
)
@click.option("--force", is_flag=True, help="Replace a model built from other data or settings.")
@options.text
@options.silver
@options.settings
@options.quiet
def build(name: str, settings: dict[str, Any], **given: Any) -> None:
    """Download a language's treebank, and train its model.

    NAME is a language's code, such as de, or a treebank's, such as de-hdt. If the build is
    interrupted, the same command resumes.
    """
    info = dynfeat.build(name, **given, **settings).info
    if scores := info["test"]:
        start = "raw text" if "words" in scores else "gold tokens"
        names = [{"parse": "LAS", "ner": "entity F1"}.get(task, task) for task in scores]
        print_table(names, [list(scores.values())], f"{info['treebank']} test set, from {start}")
    click.echo(f'Use it with: dynfeat annotate -m {name}, or dynfeat.load("{name}")')


@click.command()
@click.option("--all", "every", is_flag=True, help="Also those that `build` can make.")
@options.as_json
def models(every: bool, as_json: bool) -> None:
    """List the models that can be loaded by name."""
    found = dynfeat.models(all=every)
    if as_json:
        click.echo(json.dumps(found))
        return
    keys = ["name", "language", "treebank", "licence", "entities", "state"]
    shown = (model | {"entities": "yes" if model["entities"] else "no"} for model in found)
    print_table(keys, ([model[key] for key in keys] for model in shown))


COMMANDS = (build, models)
