"""A teacher: a network with its labels, which labels sentences."""

from __future__ import annotations

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
import transformers

from dynfeat import _core
from dynfeat._base.errors import Error, require
from dynfeat._files.corpus import Sentence, labelled_tasks
from dynfeat._scoring.metrics import score_task
from dynfeat._teachers import folder as files
from dynfeat._teachers import hub
from dynfeat._teachers.decoding import EntityDecoder, best_tree
from dynfeat._teachers.network import Network
from dynfeat._teachers.store import Labelled
from dynfeat._teachers.subwords import Encoded, Subwords

ROOT = "root"  # the parser's first label

_LEMMA_CANDIDATES = 4
_SAMPLE_SENTENCES, _SAMPLE_SIZE = 24, 400


class Teacher:
    def __init__(self, encoder: Any, tokenizer: Any, labels: dict[str, list[str]]) -> None:
        self.labels = labels
        self.network = Network(encoder, labels)
        self.subwords = Subwords(tokenizer, hub.window_size(tokenizer, encoder.config))
        self._entities = EntityDecoder(labels.get("ner", ()))

    @classmethod
    def load(cls, folder: Path, device: Any) -> Teacher:
        labels = files.read_description(folder).labels
        config = hub.load(transformers.AutoConfig, str(folder), "a teacher")
        tokenizer = hub.load_tokenizer(str(folder), "a teacher")
        teacher = cls(transformers.AutoModel.from_config(config).float(), tokenizer, labels)
        try:
            teacher.network.load_state_dict(safetensors.torch.load_file(folder / files.WEIGHTS))
        except (OSError, RuntimeError, safetensors.SafetensorError):
            raise Error(f"{folder / files.WEIGHTS}: it is missing, damaged or another's") from None
        teacher.network.to(device).eval()
        return teacher

    def quantise(self) -> None:
        """To int8. Its sample is of random words, so that the result depends on no input."""
        for module in ("onnx", "onnxruntime"):
            require(module, "distill")
        from dynfeat._teachers import int8

        tokenizer, chance = self.subwords.tokenizer, random.Random(0)
        # A vocabulary starts with its commonest words, more or less.
        words = [
            tokenizer.decode(chance.randrange(len(tokenizer) // 8)) for _ in range(_SAMPLE_SIZE)
        ]
        sample = self.subwords.encode(
            [words[i::_SAMPLE_SENTENCES] for i in range(_SAMPLE_SENTENCES)]
        )
        windows = [sentence.windows[0] for sentence in sample]
        int8.quantise(self.network.encoder, hub.encoder_inputs(windows, tokenizer, "cpu"))

    def label(
        self, sentences: Sequence[Sequence[str]], threads: int = 1
    ) -> Iterator[list[tuple[int, Labelled]]]:
        """A batch at a time, in no order: each sentence's number and its labels."""
        encoded = self.subwords.encode(sentences)

        def work(batch: list[int]) -> list[Labelled]:
            return self._label([sentences[i] for i in batch], [encoded[i] for i in batch])

        lengths = [sentence.length for sentence in encoded]
        return hub.in_batches(work, lengths, self.network.encoder.device, threads)

    def scores(self, gold: Sequence[Sentence], threads: int = 1) -> dict[str, float]:
        """Each task is scored on the sentences that have its labels."""
        predicted = {
            number: Sentence(
                gold[number].forms, {t: [*x] for t, x in found.labels.items()}, found.heads
            )
            for batch in self.label([sentence.forms for sentence in gold], threads)
            for number, found in batch
        }
        results = {}
        for task in self.labels:
            if chosen := [
                i for i, sentence in enumerate(gold) if task in labelled_tasks([sentence])
            ]:
                found = score_task(task, [gold[i] for i in chosen], [predicted[i] for i in chosen])
                results[task] = found["score"]
        return results

    def _label(self, sentences: list[Sequence[str]], batch: list[Encoded]) -> list[Labelled]:
        words, lengths = self.network(batch, self.subwords.tokenizer)
        found = [Labelled({}, [], {}) for _ in batch]
        for task, tagger in self.network.taggers.items():
            scores = tagger(words).log_softmax(-1).cpu()
            for labelled, forms, rows in zip(found, sentences, scores, strict=True):
                choices, labelled.labels[task] = self._decode(task, forms, rows[: len(forms)])
                labelled.confidence[task] = _percent(_chosen(rows, choices))
        if self.network.parser is not None:
            self._parse(words, lengths, found)
        return found

    def _decode(self, task: str, forms: Sequence[str], scores: Any) -> tuple[list[int], list[str]]:
        labels = self.labels[task]
        if task == "lemma":
            ranked = scores.topk(min(_LEMMA_CANDIDATES, len(labels))).indices.tolist()
            picked = list(map(self._lemma, forms, ranked))
            return [choice for choice, _ in picked], [lemma for _, lemma in picked]
        choices = self._entities(scores.numpy()) if task == "ner" else scores.argmax(-1).tolist()
        # A word without features keeps the label "_", which is also how CoNLL-U writes it.
        return choices, [_core.decode_label(task, labels[i]) or labels[i] for i in choices]

    def _lemma(self, form: str, ranked: list[int]) -> tuple[int, str]:
        """The likeliest script that fits the form. With none, the form is its own lemma."""
        for choice in ranked:
            if lemma := _core.apply_lemma_script(self.labels["lemma"][choice], form):
                return choice, lemma
        return ranked[-1], form

    def _parse(self, words: Any, lengths: Any, found: list[Labelled]) -> None:
        parser: Any = self.network.parser
        arcs = parser.arcs(words, lengths).log_softmax(-1).cpu()
        for labelled, rows, length in zip(found, arcs, lengths.tolist(), strict=True):
            labelled.heads.extend(best_tree(rows[:length, : length + 1].numpy()))
        heads = hub.padded([labelled.heads for labelled in found], 0, words.device)
        scores = parser.relations(words, heads)
        is_root = torch.arange(scores.shape[-1], device=words.device) == 0
        scores = scores.masked_fill((heads == 0)[..., None] != is_root, -torch.inf)
        for labelled, arc, rows in zip(found, arcs, scores.log_softmax(-1).cpu(), strict=True):
            choices = rows[: len(labelled.heads)].argmax(-1).tolist()
            labelled.labels["parse"] = [self.labels["parse"][i] for i in choices]
            both = _chosen(arc, labelled.heads) + _chosen(rows, choices)
            labelled.confidence["parse"] = _percent(both)


def _chosen(scores: Any, choices: list[int]) -> Any:
    return scores.numpy()[range(len(choices)), choices]


def _percent(log_probabilities: Any) -> list[int]:
    return [round(100 * math.exp(value)) for value in log_probabilities.tolist()]
