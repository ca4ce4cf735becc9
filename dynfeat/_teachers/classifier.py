"""A ready Hugging Face token-classification model, as a teacher of one task."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

import transformers

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._files.corpus import are_entity_tags
from dynfeat._teachers import hub
from dynfeat._teachers.store import Labelled
from dynfeat._teachers.subwords import Encoded, Subwords

_KIND = "a token-classification model"


class Classifier:
    """A word takes the label of its first subword."""

    def __init__(self, name: str, task: str | None, device: Any) -> None:
        self._model: Any = hub.load(transformers.AutoModelForTokenClassification, name, _KIND)
        self._model.to(device).eval()
        tokenizer, config = hub.load_tokenizer(name, _KIND), self._model.config
        self._subwords = Subwords(tokenizer, hub.window_size(tokenizer, config))
        self._labels: dict[int, str] = config.id2label
        self.task = choose_task(task, name, list(self._labels.values()))

    def label(
        self, sentences: Sequence[Sequence[str]], threads: int
    ) -> Iterator[list[tuple[int, Labelled]]]:
        encoded, device = self._subwords.encode(sentences), self._model.device
        lengths = [sentence.length for sentence in encoded]
        return hub.in_batches(
            lambda some: self._label([encoded[i] for i in some]), lengths, device, threads
        )

    def _label(self, batch: list[Encoded]) -> Iterator[Labelled]:
        windows = [window for sentence in batch for window in sentence.windows]
        inputs = hub.encoder_inputs(windows, self._subwords.tokenizer, self._model.device)
        chances, choices = (x.tolist() for x in self._model(**inputs).logits.softmax(-1).max(-1))
        before = 0
        for sentence in batch:
            places = [(before + window, at) for window, at, _ in sentence.places]
            labels = [self._labels[choices[window][at]] for window, at in places]
            labels = as_iob2(labels) if self.task == "ner" else labels
            percents = [round(100 * chances[window][at]) for window, at in places]
            yield Labelled({self.task: labels}, [], {self.task: percents})
            before += len(sentence.windows)


def choose_task(task: str | None, teacher: str, labels: Sequence[str]) -> str:
    universal = 2 * sum(label in _core.WORD_CLASSES for label in labels) > len(labels)
    # A tag set may have an "O" too, but then its other tags are as short.
    bare = "O" in labels and not universal and all(len(x) > 2 for x in labels if x != "O")
    entities = bare or are_entity_tags(labels)
    fitting = "ner" if entities else "upos" if universal else "xpos"
    task = check_choice("task to distill", task or fitting, ("upos", "xpos", "ner"))
    if task == "ner" and not entities:
        raise Error(f"{teacher}: its labels are not entity tags, so choose the task upos or xpos")
    return task


def as_iob2(labels: Sequence[str]) -> list[str]:
    """Some models give a bare `PER` to each word of a name, or write `B_PER`."""
    mended = (re.sub("^([BI])_(?=.)", r"\1-", label) for label in labels)
    tags = ["O"] * len(labels)
    for first, end, kind in _core.entity_spans(
        [x if _core.is_entity_tag(x) else "I-" + x for x in mended]
    ):
        tags[first:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - first - 1)]
    return tags
