"""The commands that look at a model: `evaluate`, `curve`, `explain` and `info`."""

from __future__ import annotations

import json
import sys
from typing import Any

import click

import dynfeat
from dynfeat._base.errors import require
from dynfeat._command import options
from dynfeat._command.tables import print_table
from dynfeat._files.guard import Guard
from dynfeat._files.kinds import PAGE, PLOT
from dynfeat._files.output import whole_file
from dynfeat._files.source import Source
from dynfeat._models.names import find_model

_MEASURES = {
    "score": "score",
    "templates": "templates",
    "words_per_second": "words/s",
}
_DETAILS = ("uas", "tokens", "sentences", "precision", "recall")


@click.command()
@click.argument("gold", nargs=-1, required=True)
@options.model
@options.of_pipeline("tasks", "speed", "margin", "entity_bias", "rules")
@click.option("--raw", is_flag=True, help="Start from the `# text` lines, not from gold tokens.")
@click.option("--keep", metavar="LIST", help="Give later tasks these gold columns.")
@click.option(
    "--errors", is_flag=True, help="Add scores by label, confusions and the worst sentences."
)
@click.option("--html", metavar="FILE", help="Write those errors as a page.")
@options.reading
@options.as_json
def evaluate(as_json: bool, **given: Any) -> None:
    """Score a model on a labelled file."""
    nlp = options.open_model(given)
    results = dynfeat.evaluate(nlp, **given)
    for task, scores in results.items():
        if count := scores.get("unlabelled_words"):
            print(f"{task}: {count} words with no gold label are left out", file=sys.stderr)
    if as_json:
        click.echo(json.dumps(results))
        return
    print_table(
        ["task", *_MEASURES.values(), "also"],
        (
            [
                task,
                *(s[key] for key in _MEASURES),
                ", ".join(f"{k} {s[k]:.2f}" for k in _DETAILS if k in s),
            ]
            for task, s in results.items()
        ),
    )
    if given["errors"] and not given["html"]:
        _print_errors(results)
    elif types := results.get("ner", {}).get("types"):
        print_table(
            ["type", "F1", "precision", "recall", "gold"],
            ([k, *s.values()] for k, s in types.items()),
        )


def _print_errors(results: dict[str, Any]) -> None:
    from dynfeat._scoring.error_report import marked_up, tables

    for task, errors in ((t, s["errors"]) for t, s in results.items() if "errors" in s):
        for title, header, rows in tables(task, errors, 40):
            print_table(header, rows, title)
        worst = [(x["place"], *marked_up(x)) for x in errors["worst_sentences"][:3]]
        rows = [
            [place, text, "\n".join(f"{text[a:b]}: {note}" for a, b, note in notes)]
            for place, text, notes in worst
        ]
        if rows:
            print_table(["place", "sentence", "mistakes"], rows, f"{task}: worst sentences")


@click.command()
@click.argument("gold", nargs=-1, required=True)
@options.model
@options.of_pipeline("tasks")
@click.option("--plot", metavar="FILE", help="Also draw it, as PNG, SVG or PDF.")
@options.reading
@options.as_json
def curve(plot: str | None, as_json: bool, **given: Any) -> None:
    """Show score, templates and speed across margins."""
    nlp = options.open_model(given)
    if plot:
        Guard(given["gold"], nlp.files).check(plot, PLOT)
        require("matplotlib", "plot")
    curves = dynfeat.curve(nlp, **given)
    if plot:
        from dynfeat._scoring.curve import plot as draw

        draw(curves, plot)
    if as_json:
        click.echo(json.dumps(curves))
    for task, points in () if as_json else curves.items():
        rows = ([p["speed"] or p["margin"], *(p[key] for key in _MEASURES)] for p in points)
        print_table(["margin", *_MEASURES.values()], rows, task)


@click.command()
@click.argument("text")
@options.model
@click.option("--task", metavar="TASK", help="By default, the model's first after tokenize.")
@click.option("--html", metavar="FILE", help="Write a page, in place of the tables.")
@options.of_pipeline("speed", "margin")
def explain(text: str, task: str | None, html: str | None, **given: Any) -> None:
    """Show each decision on TEXT ("-" for standard input), template by template."""
    nlp = options.open_model(given)
    if html:
        Guard(["-"] * (text == "-"), nlp.files).check(html, PAGE)
    if text == "-":
        text = "\n".join(line for _, line in Source("-").lines())
    if text.encode(errors="replace").decode() != text:
        raise dynfeat.Error("TEXT is not UTF-8")
    found = dynfeat.explain(nlp, text, task)
    if html:
        with whole_file(html) as file:
            file.write(found.to_html().encode())
    for decision in () if html else found.decisions:
        if not decision.steps:
            click.echo(f"{decision.form} -> {decision.label}: it can have no other label")
            continue
        rows = []
        for step in decision.steps:
            largest = sorted(step.added.items(), key=lambda item: -abs(item[1]))[:3]
            added = ", ".join(f"{label} {weight:+.1f}" for label, weight in largest if weight)
            rows.append(
                [
                    step.template,
                    " ".join(w or "-" for w in step.words),
                    added,
                    step.leader,
                    step.lead,
                ]
            )
        stop = f"stopped after {len(rows)} of {len(rows) + len(decision.skipped)} templates"
        print_table(
            ["template", "words read", "added", "leader", "lead"],
            rows,
            f"{decision.form} -> {decision.label}: {stop}",
        )


@click.command()
@click.argument("path", required=False, metavar="[MODEL]")
@options.model
@options.as_json
def info(path: str | None, model: str | None, as_json: bool) -> None:
    """Show a model's tasks, dev scores, data and licence, and the instruction set in use."""
    model = model or path
    found = dynfeat.load(model).info
    if as_json:
        click.echo(json.dumps(found))
        return
    facts: dict[str, object] = {
        "model": find_model(model),
        **{key: found[key] for key in ("language", "treebank", "release") if key in found},
        "format version": str(found["format_version"]),
        "size": f"{found['bytes'] / 1e6:.1f} MB",
        "instruction set": found["isa"],
        "word tables": ", ".join(found["tables"]),
        "licence": found.get("licence", "not recorded"),
        "credit": found.get("credit", "not recorded"),
    }
    print_table(["", ""], facts.items())
    try:
        rows = [_task_row(task, record) for task, record in found["tasks"].items()]
    except (KeyError, TypeError, ValueError, AttributeError):
        raise dynfeat.Error(
            f"{facts['model']}: damaged model: section 'info' is not as training writes it"
        ) from None
    print_table(["task", "labels", "templates", "dev score at templates", "data"], rows)


def _task_row(task: str, record: dict[str, Any]) -> list[object]:
    parts = record["parts"].values()
    scores = (
        f"{speed} {s['score']:.2f} at {s['templates']:.1f}"
        for speed, s in sorted(
            record.get("dev", {}).items(), key=lambda item: -item[1]["templates"]
        )
    )
    if record.get("dev_is_training_data"):
        scores = (f"{line} (on training data)" for line in scores)
    data = (
        f"{_first_names(entry['files'])}: {entry['words']:,} words"
        + ", model-labelled" * entry["model_labelled"]
        + (f" by {entry['teacher']}" if "teacher" in entry else "")
        for entry in record.get("data", [])
    )
    sizes = [" + ".join(str(len(part[key])) for part in parts) for key in ("labels", "templates")]
    return [task, *sizes, "\n".join(scores), "\n".join(data)]


def _first_names(files: list[str]) -> str:
    return ", ".join(files) if len(files) < 5 else f"{files[0]} and {len(files) - 1} more files"


COMMANDS = (evaluate, curve, explain, info)
