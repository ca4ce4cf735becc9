"""Trains one task after another into a model."""

from __future__ import annotations

import random
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import asdict, replace
from functools import partial
from itertools import chain

from dynfeat import _core
from dynfeat._corpus import Sentence, document, sentences_of
from dynfeat._names import SPEEDS, TASKS
from dynfeat._pipeline import Pipeline
from dynfeat._progress import Progress
from dynfeat._scoring.evaluate import evaluate_sentences, predict
from dynfeat._scoring.metrics import score_task
from dynfeat._scoring.segments import compare, raw_text
from dynfeat._threads import available_cores
from dynfeat._training import segments
from dynfeat._training.calibrate import calibrate
from dynfeat._training.codecs import build_tree, lemma_guards
from dynfeat._training.courses import (
    Batch,
    BoundaryCourse,
    Course,
    LabellerCourse,
    ParserCourse,
    SplitCourse,
)
from dynfeat._training.fit import Fit, Fitted
from dynfeat._training.folds import JACKKNIVES, make_folds
from dynfeat._training.model_builder import Sections, margins_section, open_sections, texts_section
from dynfeat._training.syllabus import Syllabus

_MAX_THREADS = 5  # the model itself, and its jackknives
_MAX_LEXICON = 60_000


class School:
    def __init__(self, syllabus: Syllabus, progress: Progress) -> None:
        self.syllabus = syllabus
        self.builder = syllabus.builder
        self._progress = progress
        self.folds, self.builder.tables = make_folds(
            syllabus.gold, syllabus.counted, self.builder.tables
        )
        words = Counter(form for sentence in syllabus.gold for form in sentence.forms)
        # The model stores these as text, so a word seen once, which may be private, is left out.
        common = words.most_common(_MAX_LEXICON)
        self.builder.words += [word for word, count in common if count > 1 and len(word) < 64]

    def courses(self, task: str) -> list[Course]:
        plan, tables = self.syllabus, self.builder.tables
        settings, chosen = plan.settings[task], plan.templates[task]
        if task == "parse":
            return [ParserCourse(settings, chosen, tables, plan.relations.labels())]
        if task != "tokenize":
            upos = (
                self.builder.open().part("upos").labels
                if task == "feats" and "upos" in self.builder.tasks
                else []
            )
            return [
                LabellerCourse(
                    task, settings, chosen[task], tables, build_tree(plan.labels[task], upos), upos
                )
            ]
        gold = [segments.segment(fold.sentences) for fold in self.folds]
        boundaries = BoundaryCourse(
            "boundaries", settings, chosen["boundaries"], tables, segments.boundary_tree(gold)
        )
        splits = SplitCourse(settings, chosen["splits"], tables, gold)
        return [boundaries, splits] if splits.is_needed else [boundaries]

    def study(self, task: str) -> None:
        """Adds the task to the model; for a task that the model has, only its tags to the folds."""
        plan = self.syllabus
        if task not in plan.tasks:
            self._borrow_tags(task)
            return
        epochs = [self._fit(task, course, keep=True) for course in self.courses(task)]
        settings = plan.settings[task]
        if task == "upos":
            self.builder.follow_upos(plan.base_upos, self.builder.open().part("upos").labels)
        if task == "lemma":
            batches = chain([plan.gold], plan.silver.batches(task) if plan.silver else ())
            guards = lemma_guards(
                self.builder.open().part(task).labels, chain.from_iterable(batches)
            )
            self.builder.sections["lemma.guards"] = texts_section(guards)
        if settings.training != "static":
            speeds = calibrate(self.builder.open(), task, plan.dev_for(task), settings)
            for part in speeds[0]:
                self.builder.sections[f"{part}.margins"] = margins_section(s[part] for s in speeds)
        scores = self._dev_scores(task)
        self.builder.info["tasks"][task] = {
            "settings": asdict(settings) | {"seed": plan.seed},
            "epoch": epochs[0],
            "dev": scores,
            "data": plan.provenance(task),
        }
        shown = ", ".join(
            f"{speed} {s['score']:.2f} at {s['templates']:.1f}" for speed, s in scores.items()
        )
        self._progress.say(f"{task}: epoch {epochs[0]}; dev score at templates: {shown}")

    def _borrow_tags(self, task: str) -> None:
        if task in self.syllabus.labels:  # the base model may well have seen these sentences
            self._fit(task, self.courses(task)[0], keep=False)
            return
        engine = _core.Pipeline(self.builder.open(), [task])
        for fold in self.folds:
            engine.annotate(fold.doc)

    def _fit(self, task: str, course: Course, keep: bool) -> int:
        """Trains the course's model and its jackknives side by side. Returns the best epoch."""
        examples, counts = course.examples(self.folds)
        fold_of = [fold for fold, count in enumerate(counts) for _ in range(count)]
        knives = range(JACKKNIVES if task in self.syllabus.read_later else 0)
        stopped = threading.Event()
        with self._progress.stage(task) as report:

            def advance(share: float) -> None:
                if stopped.is_set():
                    raise InterruptedError
                report(share / (len(knives) + keep))

            fit = Fit(course, examples, range(len(fold_of)), self.syllabus.seed, advance)
            jobs: list[Callable[[], Fitted]] = [
                replace(
                    fit, sentences=[i for i, f in enumerate(fold_of) if f % JACKKNIVES != k]
                ).run
                for k in knives
            ]
            if keep:
                jobs.insert(
                    0,
                    partial(
                        replace(fit, silver=self._silver(task, course)).run, self._scorer(task)
                    ),
                )
            results = _run_together(jobs, stopped)
        for number, fold in enumerate(self.folds if knives else ()):
            sections = self._before(task) | results[keep + number % JACKKNIVES].sections
            doc = fold.doc.copy()
            _core.Pipeline(open_sections(sections, fold.tables), [task], speed=0).annotate(doc)
            fold.doc.set_labels(task, doc.labels(task))
        if keep:
            self.builder.sections |= results[0].sections
        return results[0].epoch if results else 0

    def _before(self, task: str) -> Sections:
        earlier = TASKS[1 : TASKS.index(task)]
        return {
            n: s
            for n, s in self.builder.sections.items()
            if n.partition(".")[0] in earlier and not n.startswith("lemma")
        }

    def _scorer(self, task: str) -> Callable[[Sections], float]:
        dev = self.syllabus.dev_for(task)
        doc, text = document(dev), raw_text(dev)
        others = (
            self._before(task)
            if task != "tokenize"
            else {n: s for n, s in self.builder.sections.items() if n.startswith("boundaries.")}
        )

        def score(sections: Sections) -> float:
            engine = _core.Pipeline(
                open_sections(others | sections, self.builder.tables), [task], speed=0
            )
            if task != "tokenize":
                return float(score_task(task, dev, predict(engine, doc))["score"])
            engine.tokenize(text, doc)
            scores = compare(dev, list(sentences_of(doc, "", with_tokens=True)))[0]
            return float(scores["words"] + scores["sentences"] / 10)

        return score

    def _silver(
        self, task: str, course: Course
    ) -> Callable[[random.Random], tuple[Iterator[Batch], int]] | None:
        silver = self.syllabus.silver
        if silver is None or not silver.words[task]:
            return None
        # All of it is seen three times or more, unless that would take ten times the gold's time.
        gold, epochs = sum(len(fold.doc) for fold in self.folds), course.settings.epochs
        words = silver.words[task]
        rotation = silver.epochs(
            task, max(words // epochs + 1, min(3 * words // epochs, max(10 * gold, 500_000)), gold)
        )
        sources = {s for found in course.templates.values() for t in found for s in t.sources}
        tags = [tag for tag in TASKS if tag in sources and tag in self.builder.tasks]
        tagger = _core.Pipeline(self.builder.open(), tags) if tags else None

        def prepare(sentences: Sequence[Sentence]) -> Batch:
            doc = document(sentences)
            if tagger is not None:
                tagger.annotate(doc)
            return Batch(sentences, doc, self.builder.tables)

        return lambda shuffler: (map(prepare, rotation.deal(shuffler)), rotation.count)

    def _dev_scores(self, task: str) -> dict[str, dict[str, float]]:
        # This task alone: a kept one may read tags that are still to be trained again.
        nlp = Pipeline(self.builder.open(), tasks=[task])
        scores = {}
        for speed in SPEEDS:
            tuned = nlp.with_options(speed=speed)
            found = evaluate_sentences(
                tuned, self.syllabus.dev_for(task), "dev", raw=task == "tokenize"
            )
            scores[speed] = {key: round(found[task][key], 2) for key in ("score", "templates")}
        return scores


def _run_together(jobs: Sequence[Callable[[], Fitted]], stopped: threading.Event) -> list[Fitted]:
    with ThreadPoolExecutor(min(available_cores(), _MAX_THREADS), "dynfeat") as pool:
        try:
            futures = [pool.submit(job) for job in jobs]
            # Timed waits, since Windows notices Ctrl-C only between them.
            while wait(futures, timeout=0.2).not_done:
                for future in futures:
                    if future.done():
                        future.result()
            return [future.result() for future in futures]
        finally:
            stopped.set()
