"""Times dynfeat beside its peers, on one thread and in one run. See bench/README.md.

DATA holds en_ewt/ and text/sotu.txt. A peer that is not installed or not given is skipped.
"""

from __future__ import annotations

import json
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

import click
import rivals
from release import PARSE, TAG, Release, works
from rivals import seconds
from tables import print_table

import dynfeat

BARE, COMMAND = "UPOS, C++, fastest margin", "dynfeat annotate"
OTHER = "other release: "
# Words a second, if known, then UPOS and LAS. These two were scored from raw text. Stanza's rate
# is from spaCy's benchmark.
Point = tuple[float | None, float, float]
PUBLISHED: dict[str, Point] = {
    "Stanza 1.5, published": (878, 96.2, 86.8),
    "UDPipe 2, published": (None, 96.8, 89.9),
}
UD_TASKS = "tokenize,upos,xpos,feats,lemma,parse"
COMPARISONS = [
    (TAG, "NLTK"),
    (TAG, "CRFsuite"),
    (BARE, "CRFsuite"),
    (PARSE, "UDPipe from tokens"),
    (COMMAND, "UDPipe from text"),
    (COMMAND, "spaCy"),
]


class Race:
    def __init__(self, data: Path, model: str, work: Path) -> None:
        self.data, self.model, self.work = data, model, work
        self.text = data / "text/sotu.txt"
        self.nlp = dynfeat.load(model)
        doc = dynfeat.load(model, tasks=["tokenize"])(self.text.read_text("utf-8"))
        self.tokens = [[word.form for word in sentence] for sentence in doc.sentences]
        self.sentences = [sentence.text for sentence in doc.sentences]
        self.words = len(doc)
        # By name: what gives its words a second, and its scores on the test set.
        self.runners: dict[str, Callable[[], float]] = {}
        self.scores: dict[str, dict[str, float]] = {}

    def gold(self, split: str) -> list[tuple[list[str], list[str]]]:
        blocks = (self.data / f"en_ewt/{split}.conllu").read_text("utf-8").strip().split("\n\n")
        rows = [re.findall(r"^\d+\t(.*?)\t.*?\t(.*?)\t", x, re.MULTILINE) for x in blocks]
        return [([form for form, _ in words], [tag for _, tag in words]) for words in rows]

    def add(self, name: str, work: Callable[[], object], every: int = 1) -> None:
        """A slow runner reads only every so-manyth sentence."""
        words = sum(map(len, self.tokens[::every]))
        self.runners[name] = lambda: words / seconds(work)

    def score(self, name: str, nlp: dynfeat.Pipeline, raw: bool = False) -> None:
        found = dynfeat.evaluate(nlp, self.data / "en_ewt/test.conllu", raw=raw)
        self.scores[name] = {
            task: found[task]["score"] for task in ("upos", "parse") if task in found
        }

    def command(self, *arguments: object) -> list[str]:
        flags = ("-q", "-m", self.model, "--tasks", UD_TASKS, *arguments)
        return [sys.executable, "-m", "dynfeat", "annotate", *map(str, flags)]

    def add_ours(self) -> None:
        for speed in ("conservative", "full", "aggressive", "very-aggressive"):
            suffix = "" if speed == "conservative" else f", {speed}"
            tagger = self.nlp.with_options(tasks="upos", speed=speed)
            parser = self.nlp.with_options(tasks="upos,xpos,parse", speed=speed)
            self.add(TAG + suffix, lambda nlp=tagger: nlp.tag(self.tokens))  # type: ignore[misc]
            self.add(PARSE + suffix, lambda nlp=parser: nlp.from_tokens(self.tokens))  # type: ignore[misc]
            self.score(TAG + suffix, tagger)
            self.score(PARSE + suffix, parser)
        command = self.command(self.text)
        self.add(COMMAND, lambda: subprocess.run(command, stdout=subprocess.DEVNULL, check=True))
        self.score(COMMAND, self.nlp, raw=True)
        for name, work in works(self.nlp, self.tokens).items():
            self.add(name, work)

    def add_tagger(self, name: str, tagger: rivals.CrfSuite | rivals.Nltk, every: int) -> float:
        """Returns its accuracy on dev."""

        def accuracy(split: str) -> float:
            words, tags = zip(*self.gold(split), strict=True)
            pairs = zip(tagger.prepare(words)(), tags, strict=True)
            return 100 * statistics.fmean(
                a == b for pair in pairs for a, b in zip(*pair, strict=True)
            )

        self.add(name, tagger.prepare(self.tokens[::every]), every)
        self.scores[name] = {"upos": accuracy("test")}
        return accuracy("dev")

    def add_binary(self, binary: Path, to_beat: float) -> None:
        """At the lowest margin that beats the rival on dev."""
        for margin in (step / 4 for step in range(1, 40)):
            tuned = self.nlp.with_options(tasks="upos", margin=margin)
            if dynfeat.evaluate(tuned, self.data / "en_ewt/dev.conllu")["upos"]["score"] > to_beat:
                break
        print(f"the fastest margin is {margin}")
        flags = [
            f"--margin={margin}",
            f"--benchmark_filter=upos/margin/{tuned.info['isa']}",
            "--benchmark_format=json",
        ]

        def rate() -> float:
            report = subprocess.check_output([binary, self.model, self.text, *flags])
            return float(json.loads(report)["benchmarks"][0]["words/s"])

        self.runners[BARE] = rate
        self.score(BARE, tuned)

    def add_release(self, python: Path) -> None:
        python = python.absolute()
        release = Release(python, self.tokens, self.work)
        for name in works(self.nlp, self.tokens):
            self.runners[OTHER + name] = lambda name=name: self.words / release.seconds(name)  # type: ignore[misc]
        flags = ["-m", "dynfeat", "annotate", "-q", "--tasks", UD_TASKS, str(self.text.resolve())]
        self.add(
            OTHER + COMMAND,
            lambda: subprocess.run(
                [python, "-E", *flags], stdout=subprocess.DEVNULL, check=True, cwd=self.work
            ),
        )

    def add_udpipe(self, path: Path) -> None:
        udpipe = rivals.UdPipe(path)
        self.add("UDPipe from tokens", udpipe.prepare(self.tokens[::200]), 200)
        self.add(
            "UDPipe from text",
            lambda: udpipe.process(" ".join(self.sentences[::200]), "tokenize"),
            200,
        )

    def add_spacy(self, path: Path) -> None:
        nlp = rivals.load_spacy(path)
        sample = self.sentences[::100]
        paragraphs = [" ".join(sample[i : i + 5]) for i in range(0, len(sample), 5)]
        self.add("spaCy", lambda: list(nlp.pipe(paragraphs)), 100)


def whole_process(race: Race, spacy: Path | None, rounds: int) -> None:
    """Start-up, memory and threads."""

    def start_up(code: str) -> float:
        return statistics.median(
            seconds(lambda: subprocess.run([sys.executable, "-c", code], check=True))
            for _ in range(rounds)
        )

    for name, path in {"dynfeat": race.model, "spacy": spacy}.items():
        if path:
            took = start_up(f"import {name}; {name}.load({str(path)!r})('It works.')")
            print(f"{name}: import, load and one sentence: {took:.3f} s")
    tenfold = race.work / "tenfold.txt"
    tenfold.write_bytes((race.text.read_bytes() + b"\n\n") * 10)
    # From a small parent, since a child's peak starts from its parent's size.
    watch = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )
    durations = []
    for path, threads in ((race.text, 1), (tenfold, 1), (tenfold, 2)):
        start = time.perf_counter()
        command = race.command(path, "--threads", threads)
        peak = int(subprocess.check_output([sys.executable, "-c", watch, *command]))
        durations.append(time.perf_counter() - start)
        print(f"peak memory on {path.name}, {threads} threads: {peak} MB")
    _, one, two = durations
    print(f"ten times the text: {one:.2f} s on one thread, {two:.2f} s on two: {one / two:.2f}x")
    tenfold.unlink()


def draw(race: Race, rates: dict[str, float], teacher: Point | None, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((9, 3.6), layout="constrained")
    for panel, (task, ours, title) in zip(
        figure.subplots(1, 2), [("upos", TAG, "UPOS"), ("parse", PARSE, "LAS")], strict=True
    ):
        line = sorted(
            (rates[name], race.scores[name][task]) for name in rates if name.startswith(ours)
        )
        panel.plot(*zip(*line, strict=True), "o-", label="dynfeat's four speeds")
        for name, scores in race.scores.items():
            if task in scores and name.startswith(("CRFsuite", "NLTK", "UDPipe")):
                panel.plot(rates[name], scores[task], "s", label=name)
        for name, (rate, upos, las) in (
            PUBLISHED | ({"our teacher": teacher} if teacher else {})
        ).items():
            score = upos if task == "upos" else las
            if rate is None:
                panel.axhline(score, color="grey", linestyle=":", label=name)
            else:
                panel.plot(
                    rate, score, "^", fillstyle="none" if name in PUBLISHED else "full", label=name
                )
        panel.set(
            xscale="log",
            xlabel="words a second, from tokens, one thread",
            ylabel=f"{title}, en_ewt test",
        )
        panel.grid(alpha=0.3)
        panel.legend(fontsize="small")
    figure.savefig(path, dpi=100)


@click.command(help=__doc__)
@click.argument("data", type=Path)
@click.option("-m", "--model", default=dynfeat.default_model_path())
@click.option("--udpipe", type=Path, help="A UDPipe 1 model.")
@click.option("--udpipe-scores", type=(float, float), help="Its UPOS and LAS, for the plot.")
@click.option("--teacher", type=(float, float, float), help="Its rate, UPOS and LAS, for the plot.")
@click.option("--spacy", type=Path, help="The folder of en_core_web_sm.")
@click.option("--release", type=Path, help="The Python of another installation of dynfeat.")
@click.option("--binary", type=Path, help="dynfeat_bench, for the C++ row.")
@click.option("--work", type=Path, default="build/peers", help="Keeps the peers' trained models.")
@click.option("--rounds", default=7, help="Each runner's best is shown.")
@click.option("--rates-only", is_flag=True, help="Leave out start-up, memory and threads.")
@click.option("--plot", type=Path)
def main(data: Path, model: str, work: Path, rounds: int, **given: Any) -> None:
    work.mkdir(parents=True, exist_ok=True)
    race = Race(data, model, work)
    race.add_ours()

    def crfsuite() -> None:
        on_dev = race.add_tagger("CRFsuite", rivals.CrfSuite(race.gold("train"), work), 10)
        if given["binary"]:
            race.add_binary(given["binary"], on_dev)

    peers: dict[str, Callable[[], object] | None] = {
        "CRFsuite": crfsuite,
        "NLTK": lambda: race.add_tagger("NLTK", rivals.Nltk(race.gold("train"), work), 50),
        "another release": given["release"] and (lambda: race.add_release(given["release"])),
        "UDPipe": given["udpipe"] and (lambda: race.add_udpipe(given["udpipe"])),
        "spaCy": given["spacy"] and (lambda: race.add_spacy(given["spacy"])),
    }
    for name, add in peers.items():
        try:
            add() if add else print(f"skipping {name}: none was given")
        except (ImportError, OSError) as error:
            print(f"skipping {name}: {error}")
    if given["udpipe_scores"] and "UDPipe from tokens" in race.runners:
        race.scores["UDPipe from tokens"] = dict(
            zip(("upos", "parse"), given["udpipe_scores"], strict=True)
        )

    laps = [{name: run() for name, run in race.runners.items()} for _ in range(rounds)]
    # On a shared machine other work only ever slows a lap, so the best is the truest.
    rates = {name: max(lap[name] for lap in laps) for name in race.runners}
    rows = (
        [name, round(rate), *map(race.scores.get(name, {}).get, ("upos", "parse"))]
        for name, rate in rates.items()
    )
    print_table(
        ["work", "words/s", "UPOS", "LAS"], rows, f"{race.words:,} words; {race.nlp.info['isa']}"
    )
    pairs = [*COMPARISONS, *((name, OTHER + name) for name in rates)]
    print_table(
        ["ours", "peer", "times as fast"],
        ([a, b, rates[a] / rates[b]] for a, b in pairs if a in rates and b in rates),
    )
    if not given["rates_only"]:
        whole_process(race, given["spacy"] if "spaCy" in rates else None, rounds)
    if given["plot"]:
        draw(race, rates, given["teacher"], given["plot"])


if __name__ == "__main__":
    main()
