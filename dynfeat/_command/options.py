"""Options that several commands share."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import click

from dynfeat._annotate.job import INPUTS
from dynfeat._base.progress import Progress
from dynfeat._base.threads import MAX_THREADS
from dynfeat._pipeline import FLAGS, OPTIONS, Pipeline, load

Command = TypeVar("Command", bound=Callable[..., Any])


def _together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _pairs(_context: object, option: click.Parameter, values: Iterable[str]) -> dict[str, str]:
    split = [value.partition("=") for value in values]
    for name, equals, value in split:
        if not (name and equals and value):
            raise click.UsageError(
                f"{option.opts[0]} takes NAME=VALUE, not {name + equals + value!r}"
            )
    return {name.strip(): value for name, _, value in split}


def _read_settings(context: object, option: click.Parameter, values: list[str]) -> dict[str, str]:
    from dynfeat._training.settings import Choices

    found = _pairs(context, option, values)
    Choices.read(found)  # so that no key passes for another keyword
    return found


def pairs(*names: str, metavar: str, help: str) -> Callable[[Command], Command]:
    """An option that may be repeated, and gives a dictionary."""
    return click.option(*names, multiple=True, callback=_pairs, metavar=metavar, help=help)


model = click.option(
    "-m", "--model", metavar="MODEL", help="A file, or a name such as de. By default, en."
)
out = click.option(
    "-o", "--out", metavar="OUT", help="Compressed if it ends in .gz, .bz2, .xz or .zst."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON, not a table.")
seed = click.option(
    "--seed", type=click.IntRange(0), default=0, help="The same seed gives the same bytes."
)
quiet = click.option(
    "-q",
    "--quiet",
    "progress",
    is_flag=True,
    callback=lambda _context, _option, given: not given,
    help="Show no progress.",
)
encoding = click.option(
    "--encoding", metavar="NAME", help="Of input without a byte order mark. By default, UTF-8."
)
on_error = click.option(
    "--on-error",
    "skip_errors",
    callback=lambda _context, _option, value: value == "skip",
    type=click.Choice(["stop", "skip"]),
    default="stop",
    help="What to do at a bad record.",
)
input_format = click.option(
    "--input",
    type=click.Choice(INPUTS),
    help="By default, from the extension or content.",
)
field = click.option(
    "--field",
    metavar="NAME",
    help="The text of a jsonl, parquet, csv or tsv record. By default, text.",
)
device = click.option(
    "--device", metavar="D", help="Such as cpu, cuda:1 or mps. By default, a GPU if there is one."
)
settings = click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_read_settings,
    metavar="[TASK.]KEY=VALUE",
    help="Change a setting, such as epochs, margin, rate, l2, dropout or max_templates.",
)
silver = click.option(
    "--silver",
    multiple=True,
    metavar="FILE...",
    help="Model-labelled data, weighted below the gold.",
)
text = click.option(
    "--text", multiple=True, metavar="FILE...", help="Unlabelled text, to learn about words from."
)


class TakesMany(click.Command):
    """Lets `--silver a b c` mean three files, as a shell's wildcard gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {flag for p in self.params if p.metavar == "FILE..." for flag in p.opts}
        spread: list[str] = []
        for arg in args:
            repeats = len(spread) > 1 and spread[-2] in flags and arg[:1] != "-"
            spread += [spread[-2], arg] if repeats else [arg]
        return super().parse_args(ctx, spread)


def of_pipeline(*names: str) -> Callable[[Command], Command]:
    """Flags for these options, or else for all. One that is not given is None."""

    def flag(name: str) -> Callable[[Command], Command]:
        (value, help), default = FLAGS[name], OPTIONS[name]
        spelling = "--" + name.replace("_", "-")
        if isinstance(value, tuple):
            return click.option(spelling, type=click.Choice(value), help=help)
        if not value:
            return click.option(spelling, is_flag=True, help=help)
        kind = (
            click.FloatRange(0) if name == "margin" else str if default is None else type(default)
        )
        return click.option(spelling, type=kind, metavar=value, help=help)

    return _together(*map(flag, names or FLAGS))


def reading(command: Command) -> Command:
    number, help = click.IntRange(1, 64), "In a column file, counting from 1."
    return _together(
        encoding,
        click.option("--token-column", type=number, metavar="N", help=help),
        click.option("--label-column", type=number, metavar="N", help=help),
    )(command)


def inputs(command: Command) -> Command:
    """For the commands that stream files of any format."""
    return _together(
        input_format,
        field,
        click.option(
            "--id-field", metavar="NAME", help="Names a record's document. By default, id."
        ),
        reading,
        on_error,
        click.option(
            "--threads",
            type=click.IntRange(1, MAX_THREADS),
            default=1,
            metavar="N",
            help="All busy threads. By default, 1.",
        ),
        quiet,
    )(command)


def progress_beside(out: str | None, shown: bool) -> Progress:
    """A bar would be torn by results that go to the same terminal."""
    return Progress(shown and not (out is None and sys.stdout.isatty()))


def tables(command: Command) -> Command:
    use = ", as the attribute NAME."
    return _together(
        pairs("--gazetteer", "gazetteers", metavar="NAME=FILE", help="A list of names" + use),
        pairs("--clusters", metavar="NAME=FILE", help="Word clusters" + use),
    )(command)


def open_model(given: dict[str, Any]) -> Pipeline:
    """Takes the model and its options out of a command's flags."""
    options = {name: x for name in OPTIONS if (x := given.pop(name, None)) is not None}
    if {"speed", "margin"} <= options.keys():
        raise click.UsageError("give --speed or --margin, not both")
    return load(given.pop("model"), encoding=given.get("encoding"), **options)
