"""What each point of accuracy costs: score, templates and speed across margins."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable

from dynfeat._base.errors import check_choice, require
from dynfeat._base.names import SPEEDS, StrPath
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus, Data, PlainLabels
from dynfeat._files.output import whole_file
from dynfeat._models.info import stored_info
from dynfeat._pipeline import Pipeline
from dynfeat._scoring.evaluate import evaluate_sentences
from dynfeat._scoring.metrics import Scores

Curves = dict[str, list[Scores]]

# Of the margin that the model was trained with.
_SHARES = (0.0625, 0.125, 0.1875, 0.25, 0.375, 0.5, 0.625, 0.75, 1.0, 1.25)


def curve(
    nlp: Pipeline,
    gold: Data,
    *,
    margins: Iterable[float] | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
) -> Curves:
    """For each task, what `evaluate` gives at each `margin`, and then at each named `speed`."""
    reading = Reading(encoding, False, token_column, label_column)
    Corpus.check_flags(reading, gold)
    corpus = Corpus(gold, reading, PlainLabels.for_tasks(nlp.tasks))
    sentences = corpus.load()
    if margins is None:
        records = stored_info(nlp.model)["tasks"].values()
        trained = max(
            (record.get("settings", {}).get("margin", 8) for record in records), default=8
        )
        margins = [share * trained for share in _SHARES]
    points: list[Scores] = [{"margin": margin, "speed": None} for margin in margins]
    points += [{"margin": None, "speed": speed} for speed in reversed(SPEEDS)]
    curves: Curves = {}
    for point in points:
        tuned = nlp.with_options(
            **{key: value for key, value in point.items() if value is not None}
        )
        for task, scores in evaluate_sentences(tuned, sentences, corpus.name).items():
            curves.setdefault(task, []).append(point | scores)
    return curves


def plot(curves: Curves, path: StrPath) -> None:
    figure = require("matplotlib.figure", "plot").Figure(
        (9, 3.2 * len(curves)), layout="constrained"
    )
    kind = check_choice(
        "plot format", os.path.splitext(path)[1][1:].lower() or "png", ("png", "svg", "pdf")
    )
    axes = {"templates": "templates a decision", "words_per_second": "words a second"}
    for row, (task, points) in zip(
        figure.subplots(len(curves), 2, squeeze=False), curves.items(), strict=True
    ):
        for panel, (key, title) in zip(row, axes.items(), strict=True):
            line = [point for point in points if point["speed"] is None]
            panel.plot(
                [p[key] for p in line],
                [p["score"] for p in line],
                ".-",
                color="grey",
                label="one margin",
            )
            for point in points[len(line) :]:
                panel.plot(point[key], point["score"], "o", label=point["speed"])
            panel.set(xlabel=title, ylabel=f"{task} score", xscale="log")
            panel.grid(alpha=0.3)
        row[0].legend(fontsize="small")
    image = io.BytesIO()
    figure.savefig(image, format=kind, dpi=120)
    with whole_file(path) as file:
        file.write(image.getvalue())
