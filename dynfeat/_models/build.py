"""Makes a language's model from its treebank, on this machine."""

from __future__ import annotations

import contextlib
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dynfeat._corpus import Corpus, Data, summaries
from dynfeat._errors import Error
from dynfeat._io.chunks import Reading
from dynfeat._io.database import open_database
from dynfeat._models import treebank_files
from dynfeat._models.catalogue import RELEASE, Treebank, treebank_named, treebanks
from dynfeat._models.names import BUNDLED, built_path, hint, home
from dynfeat._names import StrPath
from dynfeat._pipeline import Pipeline, runtime_of
from dynfeat._progress import Progress
from dynfeat._scoring.evaluate import evaluate
from dynfeat._training import sections
from dynfeat._training.run import train
from dynfeat._training.settings import Choices


def build(
    name: str,
    from_: StrPath | None = None,
    *,
    text: StrPath | Iterable[StrPath] | None = None,
    silver: Data | None = None,
    progress: bool = False,
    **settings: Any,
) -> Pipeline:
    """Downloads a treebank, trains every task that it supports, and stores the model by its name.

    `from_` is a folder that holds the treebank, in place of the download. `info["test"]` has the
    scores. The other keywords are those of `train`.
    """
    treebank, shown = _treebank(name), Progress(progress)
    Choices.read("dynamic", "logistic", settings)
    _state_licence(treebank, shown)
    with _work_folder(treebank) as work:
        if from_ is None:
            files = treebank_files.download(treebank, work, shown)
        else:
            files = treebank_files.in_folder(Path(from_), treebank)
        data, dev = files.train, files.dev
        if dev and (lacking := _tasks(data) - _tasks(dev)):
            shown.say(f"the dev file has no {', '.join(sorted(lacking))}, so it is trained on")
            data, dev = [*data, *dev], []
        nlp = train(
            data,
            dev or None,
            text=text,
            silver=silver,
            licence=treebank.licence,
            credit=f"UD {treebank.title}, by {files.contributors or 'its contributors'}",
            checkpoint=work / "checkpoint",
            progress=progress,
            **settings,
        )
        facts = {
            "language": treebank.language,
            "treebank": treebank.title,
            "release": RELEASE if from_ is None else "a local copy",
            "test": _test_scores(nlp, files.test),
        }
        nlp = Pipeline(sections.with_info(runtime_of(nlp).model, facts))
        nlp.save(built_path(treebank))
    return nlp


def _treebank(name: str) -> Treebank:
    if name in BUNDLED:
        raise Error(f"{name} comes with dynfeat; for a model from its treebank alone, build en-ewt")
    if (treebank := treebank_named(name)) is None:
        raise Error(f"no language or treebank is named {name!r}; {hint(name)}")
    return treebank


def _state_licence(treebank: Treebank, progress: Progress) -> None:
    progress.say(f"{treebank.title} is licensed under {treebank.licence}, and so is its model")
    if treebank.allows_commercial_use:
        return
    same = (x for x in treebanks() if x.language == treebank.language)
    freer = [f"{x.name} ({x.licence})" for x in same if x.allows_commercial_use]
    others = f"these allow it: {', '.join(freer)}" if freer else "so does every other in the list"
    progress.warn(
        f"{treebank.title}'s licence, {treebank.licence}, forbids commercial use; {others}"
    )


@contextlib.contextmanager
def _work_folder(treebank: Treebank) -> Iterator[Path]:
    """It stays after an interruption, for the same command to resume from."""
    work = Path(home(), "unfinished", treebank.name)
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"{home()}: {error.strerror}; set DYNFEAT_HOME to another folder") from None
    busy = f"{treebank.name} is being built by another process"
    with open_database(f"{work}.lock", b"DYNL", "lock (x)", "lock file", "move it", busy):
        work.mkdir(exist_ok=True)
        try:
            yield work
        except Error:
            if not (work / "checkpoint").exists():
                shutil.rmtree(work)
            raise
        shutil.rmtree(work)


def _tasks(paths: list[Path]) -> set[str]:
    pieces = Corpus(paths, Reading()).pieces()
    return {task for piece in pieces for found in summaries(piece) for task in found.tasks}


def _test_scores(nlp: Pipeline, paths: list[Path]) -> dict[str, float]:
    """From raw text, where the model has a tokeniser."""
    if not paths or not (tasks := [task for task in nlp.tasks if task in _tasks(paths)]):
        return {}
    found = evaluate(nlp.with_options(tasks=tasks), paths, raw="tokenize" in tasks)
    scores = {task: round(result["score"], 2) for task, result in found.items()}
    if "tokenize" in found:
        scores = {
            "words": scores.pop("tokenize"),
            "sentences": found["tokenize"]["sentences"],
        } | scores
    return {name: round(score, 2) for name, score in scores.items()}
