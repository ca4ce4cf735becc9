"""Makes a language's model from its treebank, on this machine."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath, one_or_many
from dynfeat._base.progress import Progress
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus, Data, summaries
from dynfeat._files.database import locked
from dynfeat._files.guard import Guard, digest
from dynfeat._files.kinds import Kind
from dynfeat._files.output import whole_file
from dynfeat._models.catalogue import RELEASE, UNKNOWN, Treebank, treebank_named, treebanks
from dynfeat._models.names import BUNDLED, built_info, built_path, hint, home
from dynfeat._pipeline import Pipeline, load
from dynfeat._scoring.evaluate import evaluate
from dynfeat._training import sections, treebank_files
from dynfeat._training.run import files_in, train
from dynfeat._training.settings import Choices


def build(
    name: str,
    from_: StrPath | None = None,
    *,
    text: StrPath | Iterable[StrPath] | None = None,
    silver: Data | None = None,
    force: bool = False,
    progress: bool = False,
    **settings: Any,
) -> Pipeline:
    """Downloads a treebank, trains every task that it supports, and stores the model by its name.

    `from_` is a folder that holds the treebank, in place of the download. `info["test"]` has the
    scores. A model that was built from other data or settings is replaced only with `force`.
    The other keywords are those of `train`.
    """
    treebank, shown = _treebank(name), Progress(progress)
    choices = Choices.read(settings)
    files = None if from_ is None else treebank_files.in_folder(Path(from_), treebank)
    text, silver = files_in(text), one_or_many(silver or [])
    made_from = _fingerprint(files, text, silver, choices)
    _state_licence(files.treebank if files else treebank, shown)
    with _work_folder(treebank) as work:
        if os.path.exists(path := built_path(treebank)):
            is_same = built_info(treebank).get("made_from") == made_from
            if is_same and not force:
                shown.say(f"{name} is built already, from the same data and settings")
                return load(path)
            built = Kind(
                "built from the same data and settings", lambda _: force, remedy="pass --force"
            )
            Guard(text, silver).check(path, built)
        files = files or treebank_files.download(treebank, work, shown)
        data, dev = files.trees.train + files.entities.train, files.trees.dev + files.entities.dev
        if treebank.has_entities and not files.entities.train:
            shown.warn(
                f"{name} is built without entities, since Universal NER's files could not be had; "
                "once they can, build it again with --force"
            )
        if dev and (lacking := _tasks(data) - _tasks(dev)):
            shown.say(f"the dev file has no {', '.join(sorted(lacking))}, so it is trained on")
            data, dev = [*data, *dev], []
        source = "A treebank" if files.treebank.title == UNKNOWN else f"UD {files.treebank.title}"
        nlp = train(
            data,
            dev or None,
            text=text or None,
            silver=silver or None,
            licence=files.treebank.licence,
            credit=f"{source}, by {files.contributors or 'its contributors'}"
            + "; Universal NER (Mayhew et al., 2024; CC BY-SA 4.0)" * bool(files.entities.train),
            checkpoint=work / "checkpoint",
            progress=progress,
            **settings,
        )
        facts = {
            "language": treebank.language,
            "treebank": files.treebank.title,
            "made_from": made_from,
            "release": RELEASE if from_ is None else "a local copy",
            "test": _test_scores(nlp, files.trees.test) | _test_scores(nlp, files.entities.test),
        }
        nlp = Pipeline(sections.with_info(nlp.model, facts))
        with whole_file(path) as file:
            file.write(nlp.model.to_bytes())
    return nlp


def _fingerprint(
    files: treebank_files.Files | None, text: list[str], silver: list[Any], choices: Choices
) -> str:
    """A pipe is unlike anything else."""
    splits: list[list[Any]] = [*files.trees, *filter(None, files.entities)] if files else []
    content = [
        [
            (digest(x) or os.urandom(8).hex()) if isinstance(x, str | os.PathLike) else x
            for x in some
        ]
        for some in (*splits, text, silver)
    ]
    said = json.dumps([RELEASE, content, choices.changes], sort_keys=True, default=list)
    return hashlib.sha256(said.encode()).hexdigest()[:16]


def _treebank(name: str) -> Treebank:
    if name in BUNDLED:
        raise Error(f"{name} comes with dynfeat; for a model from its treebank alone, build en-ewt")
    if (treebank := treebank_named(name)) is None:
        raise Error(f"no language or treebank is named {name!r}; {hint(name)}")
    return treebank


def _state_licence(treebank: Treebank, progress: Progress) -> None:
    title = "The treebank" if treebank.title == UNKNOWN else treebank.title
    progress.say(f"{title}'s licence is {treebank.licence}, and so is its model's")
    if treebank.allows_commercial_use or treebank.licence == UNKNOWN:
        return
    same = (x for x in treebanks() if x.language == treebank.language)
    freer = [f"{x.name} ({x.licence})" for x in same if x.allows_commercial_use]
    others = f"these allow it: {', '.join(freer)}" if freer else "so does every other in the list"
    progress.warn(f"{title}'s licence, {treebank.licence}, forbids commercial use; {others}")


@contextlib.contextmanager
def _work_folder(treebank: Treebank) -> Iterator[Path]:
    """It stays after an interruption, for the same command to resume from."""
    work = Path(home(), "unfinished", treebank.name)
    try:
        work.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"{home()}: {error.strerror}; set DYNFEAT_HOME to another folder") from None
    busy = f"{treebank.name} is being built by another process"
    with locked(f"{work}.lock", busy):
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
