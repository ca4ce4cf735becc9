"""From a slow teacher and raw text to a fast model."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from dynfeat import _core
from dynfeat._corpus import are_entity_tags
from dynfeat._distill.labels import align, as_columns, label_passages, read_passages
from dynfeat._errors import Error, check_choice, require
from dynfeat._io.chunks import Reading
from dynfeat._io.guard import Guard
from dynfeat._io.kinds import LABELS
from dynfeat._names import TAGS, UNIVERSAL_TAGS, StrPath
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._progress import Progress
from dynfeat._scoring.evaluate import evaluate
from dynfeat._scoring.metrics import Scores
from dynfeat._training.encoding import Sources
from dynfeat._training.request import Request
from dynfeat._training.run import train_model
from dynfeat._training.settings import Choices

if TYPE_CHECKING:
    from dynfeat._distill.classifier import TokenClassifier

_WORDS_IN_MEMORY = 300_000  # the rest wait on disk, as silver data does
_HELD_OUT_WORDS = 30_000


class Distilled(NamedTuple):
    pipeline: Pipeline
    # Scores against the teacher's labels, on sentences that training never saw.
    agreement: Scores


def open_classifier(name: str, device: str | None = None) -> TokenClassifier:
    require("torch", "distill")
    require("transformers", "distill")
    from dynfeat._distill.classifier import TokenClassifier

    return TokenClassifier(name, device)


def distill(
    teacher: StrPath,
    texts: StrPath | Iterable[StrPath],
    *,
    task: str | None = None,
    base: Pipeline | StrPath | None = None,
    labels: StrPath | None = None,
    seed: int = 0,
    device: str | None = None,
    encoding: str | None = None,
    progress: bool = False,
    **settings: object,
) -> Distilled:
    """Trains on the labels that a Hugging Face model (a name or a folder) gives to text files.

    `base`, by default the bundled model, tokenises the text and keeps its other tasks. The
    teacher's answers are saved in the file `labels`, from which a later call resumes.
    """
    name, shown = os.fspath(teacher), Progress(progress)
    paths = [texts] if isinstance(texts, str | os.PathLike) else list(texts)
    choices = Choices.read(settings)
    nlp = as_pipeline(base)
    tokenizer = nlp.engine(["tokenize"])
    if labels is not None:
        Guard(paths).check(labels, LABELS)
    with tempfile.TemporaryDirectory() as folder:
        # Read once, since it may be a pipe.
        spool, characters = Path(folder, "passages"), 0
        with spool.open("w") as file:
            for text in read_passages(paths, encoding):
                file.write(json.dumps(text) + "\n")
                characters += len(text)
        if not characters:
            raise Error("there is no text to label")
        model = open_classifier(name, device)
        task = _choose_task(task, name, list(model.labels.values()))
        files = {role: Path(folder, f"{role}.bio") for role in ("test", "dev", "train", "more")}
        with shown.track("labelling", characters) as advance, contextlib.ExitStack() as stack:
            sink = _Sink(
                {
                    role: stack.enter_context(p.open("w", encoding="utf-8")).write
                    for role, p in files.items()
                }
            )
            doc = _core.Document()
            saved = labels or Path(folder, "labels")
            for text, pieces in label_passages(
                map(json.loads, stack.enter_context(spool.open())),
                saved,
                name,
                model.label,
                advance,
            ):
                tokenizer.tokenize(text, doc)
                for forms, tags in align(doc, pieces, task == "ner"):
                    sink.add(forms, tags)
        if not all(sink.words[role] for role in ("test", "dev", "train")):
            raise Error(f"{os.fspath(paths[0])}: too little text; give at least 20 sentences")
        sources = Sources(
            files["train"],
            files["dev"],
            files["more"] if sink.words["more"] else None,
            Reading(token_column=1, label_column=2),
            name,
            [os.path.basename(path) for path in paths],
        )
        request = Request(choices, [task], seed, base=nlp.model, adapt=task in TAGS)
        student = train_model(request, sources, shown)
        agreement = evaluate(
            student.with_options(tasks=[task]), files["test"], token_column=1, label_column=2
        )
    student.files += nlp.files
    return Distilled(student, {"task": task} | agreement[task])


def _choose_task(task: str | None, teacher: str, labels: Sequence[str]) -> str:
    universal = 2 * sum(label in UNIVERSAL_TAGS for label in labels) > len(labels)
    # A tag set may have an "O" too, but then its other tags are as short.
    bare = "O" in labels and not universal and all(len(x) > 2 for x in labels if x != "O")
    entities = bare or are_entity_tags(labels)
    fitting = "ner" if entities else "upos" if universal else "xpos"
    task = check_choice("task to distill", task or fitting, ("upos", "xpos", "ner"))
    if task == "ner" and not entities:
        raise Error(f"{teacher}: its labels are not entity tags, so choose the task upos or xpos")
    return task


class _Sink:
    """Deals sentences out to the files, in runs that keep most of a document together."""

    def __init__(self, writers: dict[str, Callable[[str], object]]) -> None:
        self.words = dict.fromkeys(writers, 0)
        self._writers = writers
        self._sentences = 0

    def add(self, forms: Sequence[str], labels: Sequence[str]) -> None:
        turn = self._sentences // (1 if self._sentences < 400 else 20) % 20
        self._sentences += 1
        role = {9: "dev", 19: "test"}.get(turn, "train")
        if role != "train" and self.words[role] >= _HELD_OUT_WORDS:
            role = "train"
        if role == "train" and self.words[role] >= _WORDS_IN_MEMORY:
            role = "more"
        self.words[role] += len(forms)
        self._writers[role](as_columns(forms, labels))
