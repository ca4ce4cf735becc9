"""From a slow teacher and raw text to a fast model."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import IO, NamedTuple

from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error
from dynfeat._base.names import TAGS, StrPath, one_or_many
from dynfeat._base.progress import Progress
from dynfeat._base.threads import available_cores
from dynfeat._files.chunks import Reading
from dynfeat._files.guard import is_same
from dynfeat._files.inputs import find_inputs
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._scoring.evaluate import evaluate
from dynfeat._scoring.metrics import Scores
from dynfeat._teachers import require_libraries
from dynfeat._training.encoding import Sources
from dynfeat._training.request import Request
from dynfeat._training.run import train_model
from dynfeat._training.settings import Choices

_WORDS_IN_MEMORY = 300_000  # the rest wait on disk, as silver data does
_HELD_OUT_WORDS = 30_000


class Distilled(NamedTuple):
    pipeline: Pipeline
    # Scores against the teacher's labels, on sentences that training never saw.
    agreement: Scores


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
    paths = one_or_many(texts)
    choices, nlp = Choices.read(settings), as_pipeline(base)
    inputs = find_inputs(
        [os.fspath(x) for x in paths], lambda x: bool(labels and is_same(x, labels))
    )
    tokenizer = nlp.with_options(tasks=nlp.model.tasks()[:1], confidence=False)
    job = Job(tokenizer, reading=Reading(encoding), plain_columns=True)
    require_libraries()
    from dynfeat._teachers import hub
    from dynfeat._teachers.classifier import Classifier
    from dynfeat._teachers.labelling import Labeller, label_files

    model = Classifier(name, task, hub.choose_device(device))
    task = model.task
    labeller = Labeller(name, f"{name} {task}", lambda new: model.label(new, available_cores()))
    with tempfile.TemporaryDirectory() as folder:
        files = {role: Path(folder, f"{role}.conllu") for role in ("test", "dev", "train", "more")}
        with contextlib.ExitStack() as stack:
            dealer = _Dealer({x: stack.enter_context(files[x].open("wb")) for x in files})
            label_files(labeller, job, inputs, dealer.add, labels, shown)
        if not all(dealer.words[role] for role in ("test", "dev", "train")):
            raise Error(f"{os.fspath(paths[0])}: too little text; give at least 20 sentences")
        more = files["more"] if dealer.words["more"] else None
        names = [os.path.basename(path) for path in paths]
        sources = Sources(files["train"], files["dev"], more, teacher=name, names=names)
        request = Request(choices, [task], seed, base=nlp.model, adapt=task in TAGS)
        student = train_model(request, sources, shown)
        agreement = evaluate(student.with_options(tasks=[task]), files["test"])
    student.files += nlp.files
    return Distilled(student, {"task": task} | agreement[task])


class _Dealer:
    """Deals sentences out to the files, in runs that keep most of a document together."""

    def __init__(self, files: dict[str, IO[bytes]]) -> None:
        self.words = dict.fromkeys(files, 0)
        self._files, self._sentences = files, 0

    def add(self, conllu: str) -> None:
        turn = self._sentences // (1 if self._sentences < 400 else 20) % 20
        self._sentences += 1
        role = {9: "dev", 19: "test"}.get(turn, "train")
        if role != "train" and self.words[role] >= _HELD_OUT_WORDS:
            role = "train"
        if role == "train" and self.words[role] >= _WORDS_IN_MEMORY:
            role = "more"
        self.words[role] += conllu.count("\tConfidence=")
        self._files[role].write(conllu.encode())
