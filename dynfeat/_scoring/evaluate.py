"""Scores a pipeline on labelled data, with the work and the time that it took."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import SPAN_LABELS, TASK_TABLE, WORD_LABELS, StrPath, task_list
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import (
    Corpus,
    Data,
    PlainLabels,
    Sentence,
    column,
    document,
    labelled_tasks,
    sentences_of,
)
from dynfeat._files.guard import Guard
from dynfeat._files.kinds import PAGE
from dynfeat._files.output import whole_file
from dynfeat._models.info import parts_for, parts_of
from dynfeat._pipeline import Pipeline
from dynfeat._scoring import error_report
from dynfeat._scoring.errors import analyse
from dynfeat._scoring.metrics import Scores, score_task
from dynfeat._scoring.segments import compare, raw_text


def evaluate(
    nlp: Pipeline,
    gold: Data,
    *,
    raw: bool = False,
    keep: str | Iterable[str] | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    errors: bool = False,
    html: StrPath | None = None,
) -> dict[str, Scores]:
    """One dictionary for each task that the data can score: `score` is accuracy, LAS or F1.

    With `raw`, the pipeline starts from the text. `keep` gives later tasks those gold columns.
    With `errors`, each task gains an analysis of its mistakes; `html` is a file for that as a page.
    """
    if not isinstance(nlp, Pipeline):
        raise TypeError(f"expected a pipeline from dynfeat.load(), not {type(nlp).__name__}")
    reading = Reading(encoding, False, token_column, label_column)
    Corpus.check_flags(reading, gold)
    corpus = Corpus(gold, reading, PlainLabels.for_tasks(nlp.tasks))
    if html is not None:
        Guard(corpus.paths, nlp.files).check(html, PAGE)
    errors = errors or html is not None
    results = evaluate_sentences(nlp, corpus.load(), corpus.name, raw, task_list(keep), errors)
    if html is not None:
        with whole_file(html) as file:
            file.write(error_report.page(results).encode())
    return results


def evaluate_sentences(
    nlp: Pipeline,
    gold: Sequence[Sentence],
    name: str,
    raw: bool = False,
    keep: Sequence[str] = (),
    errors: bool = False,
) -> dict[str, Scores]:
    available = labelled_tasks(gold)
    left_out = ["tokenize", *keep, *(SPAN_LABELS if raw else ())]
    tasks = [task for task in nlp.tasks if task in available and task not in left_out]
    if raw and (keep or "tokenize" not in available):
        raise Error(f"{name}: scoring from raw text needs CoNLL-U, and keeps no gold column")
    if not tasks and not raw:
        raise Error(
            f"{name}: nothing to score: it has {', '.join(available) or 'no labels'}, "
            f"and the model has {', '.join(nlp.tasks)}"
        )
    for task in (task for task in tasks if TASK_TABLE[task].codec == "tags"):
        labels = set(filter(None, column(gold, task)))
        if labels.isdisjoint(nlp.model.labels(task)):
            raise Error(
                f"{name}: the model's {task} has none of its labels, such as {min(labels)!r}"
            )
    doc, alignment, results = document(gold), None, {}
    for task in keep:
        check_choice("column to keep", task, WORD_LABELS)
        if task not in available:
            raise Error(f"{name}: it has no {task} column to keep")
        doc.set_labels(task, column(gold, task))
    measured = nlp.engine(tasks or ["tokenize"], keep).measure(doc, raw_text(gold) if raw else None)
    predicted = list(sentences_of(doc, name, with_tokens=raw))
    if raw:
        scores, alignment = compare(gold, predicted)
        results["tokenize"] = scores | work_done("tokenize", measured, len(doc))
    parts = parts_of(nlp.model)
    work: dict[tuple[str, ...], Scores] = {}  # a tagger's serves all its tasks
    for task in tasks:
        together = tuple(next((part.tasks for part in parts_for(task, parts)), [task]))
        if together not in work:
            # Timed alone, over the labels that its prerequisites have just left.
            alone = nlp.engine([x for x in together if x in tasks], keep)
            work[together] = work_done(together[0], alone.measure(doc.copy()), len(doc))
        results[task] = score_task(task, gold, predicted, alignment) | work[together]
        if errors:
            results[task]["errors"] = analyse(task, gold, predicted, alignment)
    return results


def work_done(task: str, measured: dict[str, Any], words: int) -> Scores:
    decisions, templates = measured["tallies"][task]
    # A word that needs no decision counts as one with no templates. A parser's decision is one
    # transition, with its relation's templates added in.
    mean = templates / max(1, decisions if task in ("tokenize", "parse") else words)
    seconds = max(measured["seconds"][task], 1e-9)
    lookup = 0 if task == "tokenize" else measured["seconds"]["lookup"]
    return {
        "templates": mean,
        "rows": mean,
        "words_per_second": round(words / (seconds + lookup)),
        "cascade_words_per_second": round(words / seconds),
    }


def predict(engine: _core.Pipeline, doc: _core.Document) -> list[Sentence]:
    """Annotates a copy."""
    copy = doc.copy()
    engine.annotate(copy)
    return list(sentences_of(copy, "", with_tokens=False))
