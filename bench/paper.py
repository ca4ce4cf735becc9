"""Makes the paper's tables and figures. See bench/README.md.

DATA holds en_ewt/, ner_da_ddt/ and text/sotu.txt; or give one corpus of your own with --corpus.
Models are kept in the work folder, so an interrupted run goes on. Timing starts after training.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import click
from tables import print_table

import dynfeat

SPEEDS = ("full", "conservative", "aggressive", "very-aggressive")
READOUTS = ("linear", "rectified")
METHODS = ("wrapper", "gomp", "group-lasso")
PREFIXES = (2, 4, 8, 16)
_LAPS, _CHARACTERS = 7, 1_000_000
_ORDER_SAMPLE = 100_000
# The static model is trained at these multiples of its default rate, and the best on dev is kept.
RATES = (1.0, 0.5)
DYNAMIC = "dynamic, logistic"


@dataclass
class Experiment:
    readout: str
    task: str
    train: Path
    dev: Path
    test: Path
    text: Path | None  # raw English, for timing; else the corpus's own words are timed
    work: Path
    silver: Path | None = None

    @cached_property
    def tasks(self) -> list[str]:
        """With the tags that it reads. The checkpoint trains those once, for all the models."""
        tags = ["upos", "xpos", "feats"]
        return [*tags, self.task] if self.task == "parse" else [self.task]

    def model(
        self, name: str, rate: float = 1.0, method: str = "", **settings: Any
    ) -> dynfeat.Pipeline:
        """`rate` is a multiple of the default."""
        path = self.work / f"{self.readout}-{self.task}-{name.replace(' ', '-')}-{rate}.dyn"
        if not path.exists():
            if rate != 1:
                usual = self.model("static", training="static").info["tasks"][self.task]["settings"]
                settings["rate"] = rate * usual["rate"]
            order = path.with_suffix(".txt")
            if method and not order.exists():
                dynfeat.order(
                    self.train,
                    self.dev,
                    task=self.task,
                    method=method,
                    output=order,
                    sample=_ORDER_SAMPLE,
                )
            dynfeat.train(
                self.train,
                self.dev,
                tasks=self.tasks,
                silver=self.silver,
                templates={self.task: order} if method else {},
                checkpoint=self.work / f"{self.readout}-{self.task}.checkpoint",
                progress=True,
                readout=self.readout,
                **{f"{self.task}.{key}": value for key, value in settings.items()},
            ).save(path)
        return dynfeat.load(path, tasks=[self.task])

    def models(self, baselines: bool) -> dict[str, dynfeat.Pipeline]:
        static = [self.model("static", rate, training="static") for rate in RATES]
        found = {
            "static": max(
                static, key=lambda nlp: nlp.info["tasks"][self.task]["dev"]["full"]["score"]
            ),
            DYNAMIC: self.model("logistic"),
        }
        if not baselines:
            return found
        found["dynamic, hinge"] = self.model("hinge", loss="hinge")
        found["stagewise"] = self.model(
            "stagewise", training="stagewise", epochs=1 if self.task == "parse" else 2
        )
        for size in PREFIXES:  # fewer templates must each learn faster
            found[f"fixed {size}"] = self.model(
                f"fixed {size}", round((32 / size) ** 0.5, 1), training="static", max_templates=size
            )
        return found | {f"order: {method}": self.model(method, method=method) for method in METHODS}

    def timing_data(self) -> list[Path]:
        """`evaluate` times each task alone. It wants labels, but any will serve."""
        if self.text is None:
            return [self.train, self.dev, self.test]
        doc = dynfeat.load()(self.text.read_text("utf-8")[:_CHARACTERS])
        (self.work / "timing.conllu").write_text(doc.to_conllu(), "utf-8")
        return [self.work / "timing.conllu"]

    def speeds(self, static: dynfeat.Pipeline, nlp: dynfeat.Pipeline) -> dict[str, list[str]]:
        """Best laps, in turns with the static model: the cascade alone, and from token strings."""
        data, runners = self.timing_data(), [static, *(nlp.with_options(speed=x) for x in SPEEDS)]
        laps = [[dynfeat.evaluate(x, data)[self.task] for x in runners] for _ in range(_LAPS)]
        keys = ("cascade_words_per_second", "words_per_second")
        best = [[max(lap[i][key] for lap in laps) for key in keys] for i in range(len(runners))]
        return {
            speed: [f"{ours / theirs:.1f}×" for ours, theirs in zip(rates, best[0], strict=True)]
            for speed, rates in zip(SPEEDS, best[1:], strict=True)
        }

    def rows(self, models: dict[str, dynfeat.Pipeline], timed: bool) -> Iterator[list[object]]:
        ratios = self.speeds(models["static"], models[DYNAMIC]) if timed else {}
        best = dynfeat.evaluate(models["static"], self.test)[self.task]["score"]
        for name, nlp in models.items():
            fixed = name.startswith(("static", "fixed"))
            for speed in ["conservative"] if fixed else SPEEDS if name == DYNAMIC else SPEEDS[1:3]:
                scores = dynfeat.evaluate(nlp.with_options(speed=speed), self.test)[self.task]
                yield [
                    name,
                    "" if fixed else speed,
                    scores["score"],
                    best - scores["score"],
                    f"{scores['templates']:.1f}",
                    *([] if not timed else ratios[speed] if name == DYNAMIC else ["", ""]),
                ]

    def draw(self, models: dict[str, dynfeat.Pipeline], panels: Any) -> None:
        def point(nlp: dynfeat.Pipeline) -> tuple[float, float]:
            scores = dynfeat.evaluate(nlp, self.test)[self.task]
            return scores["templates"], scores["score"]

        fixed = sorted(
            point(nlp.with_options(speed="full"))
            for name, nlp in models.items()
            if name.startswith(("fixed", "static"))
        )
        panels[0].plot(*zip(*fixed, strict=True), "ks--", label="fixed prefix, up to static")
        for name, nlp in models.items():
            if not name.startswith(("fixed", "static")):
                points = sorted(
                    (p["templates"], p["score"])
                    for p in dynfeat.curve(nlp, self.test)[self.task]
                    if p["speed"] is None
                )
                panels[int(name.startswith("order"))].plot(
                    *zip(*points, strict=True), ".-", label=name
                )
        for panel in panels:
            span = {"upos": 4, "parse": 12}.get(self.task, 15)
            top = max(max(line.get_ydata()) for each in panels for line in each.lines)
            panel.set(
                xscale="log",
                xlabel="templates a decision",
                ylabel=f"{self.task} score",
                ylim=(top - span, top + span / 10),
                xlim=(0.9, 100),
            )
            panel.grid(alpha=0.3)
            panel.legend(fontsize="small")


@click.command(help=__doc__)
@click.argument("data", type=Path, required=False)
@click.option("--corpus", type=(str, Path, Path, Path), metavar="TASK TRAIN DEV TEST")
@click.option("--only", multiple=True, metavar="TASK")
@click.option(
    "--silver", type=Path, help="Model-labelled data, but for the Danish; name another --work."
)
@click.option("--readout", "readouts", type=click.Choice(READOUTS), multiple=True, default=READOUTS)
@click.option(
    "--baselines", is_flag=True, help="Other trainings and orders, of the linear readout."
)
@click.option("--train-only", is_flag=True, help="So that several tasks can train side by side.")
@click.option("--work", type=Path, default="build/paper")
@click.option("--plot", type=Path, default="build/paper/paper.png")
def main(
    data: Path | None,
    corpus: tuple[str, Path, Path, Path] | None,
    only: tuple[str, ...],
    silver: Path | None,
    readouts: tuple[str, ...],
    baselines: bool,
    train_only: bool,
    work: Path,
    plot: Path,
) -> None:
    from matplotlib.figure import Figure

    work.mkdir(parents=True, exist_ok=True)
    corpora: list[Any]
    if corpus:
        corpora = [(*corpus, None, work, silver)]
    elif data:
        text, splits = data / "text/sotu.txt", ("train", "dev", "test")
        english = [*(data / f"en_ewt/{split}.conllu" for split in splits), text, work, silver]
        danish = [*(data / f"ner_da_ddt/{split}.iob2" for split in splits), None, work]
        corpora = [("upos", *english), ("parse", *english), ("ner", *danish)]
    else:
        raise click.UsageError("give DATA or --corpus")
    experiments = [
        Experiment(readout, *own)
        for own in corpora
        for readout in (["linear"] if baselines else readouts)
        if own[0] in only or not only
    ]
    trained = [(experiment, experiment.models(baselines)) for experiment in experiments]
    if train_only:
        return
    figure = Figure((10, 3.3 * len(trained)), layout="constrained")
    for (experiment, models), panels in zip(
        trained, figure.subplots(len(trained), 2, squeeze=False), strict=True
    ):
        header = ["model", "speed", "score", "loss", "templates"]
        header += [] if baselines else ["faster, cascade", "faster, from strings"]
        title = f"{experiment.task}, {experiment.train.parent.name}, {experiment.readout}"
        print_table(header, experiment.rows(models, timed=not baselines), title)
        if baselines:
            experiment.draw(models, panels)
    if baselines:
        figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main()
