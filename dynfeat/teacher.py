"""A slow, accurate neural model that labels raw text for `train` to learn from."""

from __future__ import annotations

import functools
import os
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dynfeat._annotate.job import INPUTS, Job
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import DEFAULT_ENCODER, PRECISIONS, StrPath, one_or_many
from dynfeat._base.progress import Progress
from dynfeat._base.threads import available_cores
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus, Data, Sentence, labelled_tasks
from dynfeat._files.formats import check_flags, format_by_name
from dynfeat._files.guard import Guard, is_same
from dynfeat._files.inputs import find_inputs
from dynfeat._files.kinds import ANNOTATIONS
from dynfeat._files.output import is_ordinary, open_output
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._teachers import require_libraries
from dynfeat._teachers.folder import check_output, read_description

if TYPE_CHECKING:
    from dynfeat._teachers.model import Teacher

__all__ = ["evaluate", "label", "train"]


def _check_scorable(corpus: Corpus, sentences: list[Sentence], tasks: Collection[str]) -> None:
    if set(tasks).isdisjoint(labelled_tasks(sentences)):
        raise Error(f"{corpus.name}: it has none of the teacher's tasks: {', '.join(tasks)}")


def train(
    data: Data,
    dev: Data,
    output: StrPath,
    *,
    encoder: StrPath = DEFAULT_ENCODER,
    epochs: int | None = None,
    seed: int = 0,
    device: str | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    progress: bool = False,
) -> dict[str, float]:
    """Fine-tunes a Hugging Face encoder for each task of the data, into the folder `output`.

    Returns the dev scores of the best epoch, which is the one kept. If it is interrupted, the same
    call resumes.
    """
    folder, reading = Path(output), Reading(encoding, False, token_column, label_column)
    check_output(folder)
    if epochs is not None and epochs < 1:
        raise Error(f"epochs must be at least 1, not {epochs}")
    Corpus.check_flags(reading, data, dev)
    corpus, dev_corpus = Corpus(data, reading), Corpus(dev, reading)
    gold, held_out = corpus.load(), dev_corpus.load()
    require_libraries()
    from dynfeat._teachers import examples, hub, training

    gold, held_out = examples.merged(gold), examples.merged(held_out)
    labels = examples.label_sets(gold, corpus.name)
    _check_scorable(dev_corpus, held_out, labels)
    epochs = epochs or training.default_epochs(gold)
    chosen = hub.choose_device(device)
    trainer = training.Trainer(gold, held_out, labels, str(encoder), epochs, seed, chosen)
    shown = Progress(progress)
    shown.say(f"training {encoder} on {chosen} for {', '.join(labels)}")
    trainer.train(folder, corpus.names, shown)
    return read_description(folder).dev


def _precision(wanted: str | None, device: Any) -> str:
    on_cpu = device.type == "cpu"
    if wanted == "int8" and not on_cpu:
        raise Error(f"int8 is for the CPU, and the device is {device}")
    return check_choice("precision", wanted or ("int8" if on_cpu else "float"), PRECISIONS)


def _open(folder: Path, device: Any, precision: str) -> Teacher:
    from dynfeat._teachers.model import Teacher

    teacher = Teacher.load(folder, device)
    if precision == "int8":
        teacher.quantise()
    return teacher


def label(
    folder: StrPath,
    files: StrPath | Iterable[StrPath],
    output: StrPath,
    *,
    model: Pipeline | StrPath | None = None,
    labels: StrPath | None = None,
    device: str | None = None,
    precision: str | None = None,
    threads: int | None = None,
    input: str | None = None,
    field: str | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    skip_errors: bool = False,
    progress: bool = False,
) -> None:
    """Writes the files or folders as CoNLL-U, model-labelled by the teacher in `folder`.

    Given tokens are kept, and `model` tokenises raw text. Each sentence's labels are saved in the
    file `labels` as they are made, so a later call labels only the sentences that are new.
    """
    description, out_name = read_description(Path(folder)), os.fspath(output)
    named = [os.fspath(x) for x in one_or_many(files)]
    if format_by_name(out_name) not in (None, "conllu"):
        raise Error(f"{out_name}: a teacher writes CoNLL-U; end the name in .conllu")
    if labels is None and is_ordinary(output):
        labels = out_name + ".labels"
    if labels is not None and os.path.realpath(labels) == os.path.realpath(output):
        raise Error(f"{out_name}: the output and --labels must be different files")
    nlp = as_pipeline(model)
    guard = Guard(named or "-", folder, nlp.files)
    guard.check(output, ANNOTATIONS["conllu"])
    inputs = find_inputs(named, lambda x: any(is_same(x, y) for y in (output, labels) if y))
    paths = [file.path for file in inputs]
    job = Job(
        nlp.with_options(tasks=nlp.model.tasks()[:1], confidence=False),
        input and check_choice("input", input, INPUTS),
        reading=Reading(encoding, skip_errors, token_column, label_column),
        text_field=field,
        plain_columns=True,
    )
    check_flags(job.flags, paths, job.input)
    require_libraries()
    from dynfeat._teachers import hub
    from dynfeat._teachers.labelling import Labeller, label_files

    chosen = hub.choose_device(device)
    precision = _precision(precision, chosen)
    # Loading takes seconds, and no sentence may be new.
    teacher = functools.cache(lambda: _open(Path(folder), chosen, precision))
    workers = available_cores() if threads is None else threads
    identity = f"{description.weights} {precision}"
    labeller = Labeller(description.name, identity, lambda new: teacher().label(new, workers))
    with open_output(output) as out:
        shown = Progress(progress)
        label_files(labeller, job, inputs, lambda x: out.write(x.encode()), labels, shown)
    guard.note(output, ANNOTATIONS["conllu"])


def evaluate(
    folder: StrPath,
    gold: Data,
    *,
    device: str | None = None,
    precision: str | None = None,
    threads: int | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
) -> dict[str, float]:
    """The teacher's accuracy, LAS or F1 for each task that the data has, from gold tokens."""
    description = read_description(Path(folder))
    reading = Reading(encoding, False, token_column, label_column)
    Corpus.check_flags(reading, gold)
    corpus = Corpus(gold, reading)
    sentences = corpus.load()
    _check_scorable(corpus, sentences, description.labels)
    require_libraries()
    from dynfeat._teachers import examples, hub

    chosen = hub.choose_device(device)
    with hub.one_thread_a_batch():
        teacher = _open(Path(folder), chosen, _precision(precision, chosen))
        workers = available_cores() if threads is None else threads
        return teacher.scores(examples.merged(sentences), workers)
