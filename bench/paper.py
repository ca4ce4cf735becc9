"""Makes the paper's tables and figures. See docs/paper.md.

DATA holds en_ewt/, ner_da_ddt/ and text/sotu.txt; or give one corpus of your own with --corpus.
Models are kept in the work folder, so an interrupted run goes on. Timing starts after training.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import click

import dynfeat
from dynfeat import _core
from dynfeat._corpus import Corpus, document
from dynfeat._io.chunks import Reading
from dynfeat._names import SPEEDS
from dynfeat._progress import Progress
from dynfeat._scoring.evaluate import work_done
from dynfeat._training.order import SAMPLE, searches
from dynfeat._training.order_methods import METHODS
from dynfeat._training.school import School
from dynfeat._training.settings import settings_by_task
from dynfeat._training.syllabus import Request, Syllabus

PREFIXES = (2, 4, 8, 16)
_LAPS, _CHARACTERS = 7, 2_000_000
# The static model is trained at these multiples of its default rate, and the best on dev is kept.
RATES = (1.0, 0.5)


@dataclass
class Experiment:
    task: str
    train: Path
    dev: Path
    test: Path
    text: Path | None  # raw English, for timing; else the corpus's own words are timed
    work: Path

    @cached_property
    def school(self) -> School:
        """With the earlier tasks trained once, for all the models to share."""
        settings = settings_by_task("dynamic", "logistic", {"fold": False})
        request = Request(self.train, settings, self.dev, [self.task], with_tags=True)
        school = School(Syllabus(request, Progress(False)), Progress(True))
        for earlier in school.syllabus.stages[:-1]:
            school.study(earlier)
        return school

    def model(
        self,
        name: str,
        training: str = "dynamic",
        loss: str = "logistic",
        rate: float = 1,
        method: str = "",
        **changes: object,
    ) -> dynfeat.Pipeline:
        path = self.work / f"{self.task}-{name.replace(' ', '-')}-{rate}.dyn"
        if not path.exists():
            school, plan = self.school, self.school.syllabus
            settings = settings_by_task(training, loss, {"fold": False, **changes})[self.task]
            preset, tables, default = (
                plan.templates[self.task],
                school.builder.tables,
                plan.settings[self.task],
            )
            school.builder.remove(self.task)
            if method:
                orders = {
                    part: METHODS[method](search)
                    for part, search in searches(school, self.task, SAMPLE // 2).items()
                }
                plan.templates[self.task] = {
                    part: [preset[part][i] for i in order] for part, order in orders.items()
                }
            plan.settings[self.task] = replace(settings, rate=settings.rate * rate)
            school.study(self.task)
            dynfeat.Pipeline(school.builder.finish()).save(path)
            plan.templates[self.task], school.builder.tables, plan.settings[self.task] = (
                preset,
                tables,
                default,
            )
        return dynfeat.load(path, tasks=[self.task])

    def tuned(self, name: str, **options: Any) -> dynfeat.Pipeline:
        models = [self.model(name, rate=rate, **options) for rate in RATES]
        return max(models, key=lambda nlp: nlp.info["tasks"][self.task]["dev"]["full"]["score"])

    def models(self) -> dict[str, dynfeat.Pipeline]:
        found = {
            "static": self.tuned("static", training="static"),
            "dynamic, logistic": self.model("logistic"),
        }
        found["dynamic, hinge"] = self.model("hinge", loss="hinge")
        found["stagewise"] = self.model(
            "stagewise", training="stagewise", epochs=1 if self.task == "parse" else 2
        )
        for size in PREFIXES:  # fewer templates must each learn faster
            found[f"fixed {size}"] = self.model(
                f"fixed {size}", "static", rate=round((32 / size) ** 0.5, 1), max_templates=size
            )
        return found | {f"order: {method}": self.model(method, method=method) for method in METHODS}

    def timing_words(self) -> _core.Document:
        if self.text is None:
            return document(Corpus([self.train, self.dev, self.test], Reading()))
        return dynfeat.load(tasks=["tokenize"])(self.text.read_text("utf-8")[:_CHARACTERS])._core

    def rows(self, models: dict[str, dynfeat.Pipeline]) -> Iterator[list[object]]:
        static, doc = models["static"], self.timing_words()
        static._engine().annotate(doc)  # leaves the tags that the task reads

        def speeds(nlp: dynfeat.Pipeline) -> list[float]:
            """Best laps, beside the static model: the cascade alone, and from token strings."""
            laps = [
                [work_done(self.task, m._engine().measure(doc), len(doc)) for m in (nlp, static)]
                for _ in range(_LAPS)
            ]
            keys = ("cascade_words_per_second", "words_per_second")
            return [max(a[key] for a, _ in laps) / max(b[key] for _, b in laps) for key in keys]

        best = dynfeat.evaluate(static.with_options(speed="full"), self.test)[self.task]["score"]
        for name, nlp in models.items():
            fixed = name.startswith(("static", "fixed"))
            for speed in (
                ["full"] if fixed else SPEEDS if name == "dynamic, logistic" else SPEEDS[1:3]
            ):
                tuned = nlp.with_options(speed=speed)
                scores = dynfeat.evaluate(tuned, self.test)[self.task]
                ratios = (
                    [f"{ratio:.1f}×" for ratio in speeds(tuned)]
                    if name == "dynamic, logistic"
                    else ["", ""]
                )
                yield [
                    name,
                    "" if fixed else speed,
                    f"{scores['score']:.2f}",
                    f"{best - scores['score']:.2f}",
                    f"{scores['templates']:.1f}",
                    *ratios,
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
@click.option("--train-only", is_flag=True, help="So that several tasks can train side by side.")
@click.option("--work", type=Path, default="build/paper")
@click.option("--plot", type=Path, default="build/paper/paper.png")
def main(
    data: Path | None,
    corpus: tuple[str, Path, Path, Path] | None,
    only: tuple[str, ...],
    train_only: bool,
    work: Path,
    plot: Path,
) -> None:
    from matplotlib.figure import Figure

    work.mkdir(parents=True, exist_ok=True)
    if corpus:
        experiments = [Experiment(*corpus, None, work)]
    elif data:
        experiments = [
            Experiment(
                task,
                *(data / pattern.format(split) for split in ("train", "dev", "test")),
                text,
                work,
            )  # type: ignore[call-arg]
            for task, pattern, text in [
                ("upos", "en_ewt/{}.conllu", data / "text/sotu.txt"),
                ("parse", "en_ewt/{}.conllu", data / "text/sotu.txt"),
                ("ner", "ner_da_ddt/{}.iob2", None),
            ]
            if task in only or not only
        ]
    else:
        raise click.UsageError("give DATA or --corpus")
    trained = [(experiment, experiment.models()) for experiment in experiments]
    if train_only:
        return
    figure = Figure((10, 3.3 * len(trained)), layout="constrained")
    for (experiment, models), panels in zip(
        trained, figure.subplots(len(trained), 2, squeeze=False), strict=True
    ):
        header = [
            "model",
            "speed",
            "score",
            "loss",
            "templates",
            "faster, cascade",
            "faster, from strings",
        ]
        print(f"\n### {experiment.task}, {experiment.train.parent.name}\n")
        rows: list[Sequence[object]] = [header, ["---"] * len(header), *experiment.rows(models)]
        for row in rows:
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
        experiment.draw(models, panels)
    figure.savefig(plot, dpi=90)


if __name__ == "__main__":
    main()
