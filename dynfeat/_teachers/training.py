"""Fine-tunes an encoder as a teacher."""

from __future__ import annotations

import hashlib
import json
import math
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers
from torch.nn.functional import cross_entropy

from dynfeat._base.errors import Error
from dynfeat._base.progress import Progress
from dynfeat._files.corpus import Sentence
from dynfeat._files.output import whole_file
from dynfeat._teachers import checkpoint, examples, hub
from dynfeat._teachers import folder as files
from dynfeat._teachers.checkpoint import Position
from dynfeat._teachers.model import Teacher
from dynfeat._teachers.subwords import Encoded

_SUBWORDS_A_BATCH = 512
# Divided by the number of layers, since a deeper encoder diverges sooner.
_ENCODER_RATE = 9e-4
_HEAD_RATE = 1e-3
_WARM_UP = 0.04  # of the run
_ENCODER_DROPOUT = 0.05
# Few words are in names, so their loss counts for more.
_WEIGHTS = {"upos": 0.5, "xpos": 0.5, "feats": 0.5, "lemma": 0.5, "parse": 1.0, "ner": 1.0}
_WORDS_A_RUN = 1_000_000
_SECONDS_A_CHECKPOINT = 120

Batch = list[tuple[Sentence, Encoded]]


def default_epochs(sentences: Sequence[Sentence]) -> int:
    words = sum(len(sentence.forms) for sentence in sentences)
    return min(max(math.ceil(_WORDS_A_RUN / words), 3), 30)


def _open_encoder(name: str) -> tuple[Any, Any]:
    config = hub.load(transformers.AutoConfig, name, "an encoder")
    if config.is_encoder_decoder or not hasattr(config, "vocab_size"):
        raise Error(f"{name}: a {config.model_type} model is not a text encoder such as BERT")
    tokenizer = hub.load_tokenizer(name, "an encoder")
    for key in ("hidden_dropout_prob", "dropout"):
        if hasattr(config, key):
            setattr(config, key, _ENCODER_DROPOUT)
    # Without this dropout, attention runs as one fused operation.
    for key in ("attention_probs_dropout_prob", "attention_dropout"):
        if hasattr(config, key):
            setattr(config, key, 0.0)
    encoder = hub.load(transformers.AutoModel, name, "an encoder", config=config).float()
    # A treebank has few of the vocabulary's words, and those would drift from the rest.
    encoder.get_input_embeddings().requires_grad_(False)
    return encoder, tokenizer


class Trainer:
    """Each step's randomness comes from the seed and its place, so a resumed run is the same."""

    def __init__(
        self,
        sentences: Sequence[Sentence],
        dev: Sequence[Sentence],
        labels: dict[str, list[str]],
        encoder: str,
        epochs: int,
        seed: int,
        device: Any,
    ) -> None:
        self._sentences, self._dev = sentences, dev
        self._encoder, self._epochs, self._seed = encoder, epochs, seed
        content = [[(s.forms, s.labels, s.heads) for s in part] for part in (sentences, dev)]
        self._run = hashlib.sha256(
            json.dumps([content, encoder, epochs, seed]).encode()
        ).hexdigest()
        torch.manual_seed(seed)
        self._teacher = Teacher(*_open_encoder(encoder), labels)
        self._numbers = {task: {x: i for i, x in enumerate(xs)} for task, xs in labels.items()}
        network = self._network = self._teacher.network.to(device)
        heads = [p for name, p in network.named_parameters() if not name.startswith("encoder.")]
        body = [p for p in network.encoder.parameters() if p.requires_grad]
        self._rates = _ENCODER_RATE / network.encoder.config.num_hidden_layers, _HEAD_RATE
        self._optimiser = torch.optim.AdamW(
            [{"params": body}, {"params": heads}], betas=(0.9, 0.98), fused=True
        )

    def train(self, folder: Path, data: list[str], progress: Progress) -> None:
        saved = folder / files.CHECKPOINT
        position = checkpoint.restore(saved, self._run, self._network, self._optimiser)
        if position is not None:
            progress.say(f"resuming in epoch {position.epoch + 1}, from {saved}")
        elif not saved.exists() and self._has_finished(folder):
            progress.say(f"{folder} is already trained on this data, with these settings")
            return
        else:
            folder.mkdir(parents=True, exist_ok=True)
            self._save_checkpoint(saved, position := Position())
        for epoch in range(position.epoch, self._epochs):
            self._train_epoch(position, saved, progress)
            self._network.eval()
            dev = self._teacher.scores(self._dev)
            mean = statistics.fmean(dev.values())
            if mean > position.best:
                self._save_teacher(folder, data, epoch + 1, dev)
            shown = ", ".join(f"{task} {score:.2f}" for task, score in dev.items())
            progress.say(f"epoch {epoch + 1}: dev {shown}" + ", kept" * (mean > position.best))
            position = Position(epoch + 1, 0, max(mean, position.best))
            self._save_checkpoint(saved, position)
        saved.unlink()

    def _has_finished(self, folder: Path) -> bool:
        described = (folder / files.DESCRIPTION).exists()
        return described and files.read_description(folder).run == self._run

    def _batches(self, epoch: int) -> list[Batch]:
        chance = random.Random(f"{self._seed} {epoch}")
        sentences = [examples.recased(sentence, chance) for sentence in self._sentences]
        chance.shuffle(sentences)
        encoded = self._teacher.subwords.encode([sentence.forms for sentence in sentences])
        batches = list(hub.batches_by_length([e.length for e in encoded], _SUBWORDS_A_BATCH))
        chance.shuffle(batches)
        return [[(sentences[i], encoded[i]) for i in batch] for batch in batches]

    def _train_epoch(self, position: Position, saved: Path, progress: Progress) -> None:
        self._network.train()
        batches = self._batches(position.epoch)
        due = time.monotonic() + _SECONDS_A_CHECKPOINT
        name = f"epoch {position.epoch + 1} of {self._epochs}"
        with progress.track(name, len(batches)) as advance:
            advance(position.batch)
            for number in range(position.batch, len(batches)):
                torch.manual_seed(hash((self._seed, position.epoch, number)))
                self._step(batches[number], (position.epoch + (number + 0.5) / len(batches)))
                advance(1)
                if time.monotonic() >= due:
                    self._save_checkpoint(saved, position._replace(batch=number + 1))
                    due = time.monotonic() + _SECONDS_A_CHECKPOINT

    def _step(self, batch: Batch, epochs_done: float) -> None:
        done = epochs_done / self._epochs
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        self._loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0, foreach=True)
        self._optimiser.step()
        self._optimiser.zero_grad()

    def _loss(self, batch: Batch) -> Any:
        sentences = [sentence for sentence, _ in batch]
        with hub.mixed_precision(self._network.encoder.device):
            words, lengths = self._network([e for _, e in batch], self._teacher.subwords.tokenizer)
        words = words.float()

        def loss(scores: Any, wanted: Any) -> Any:
            return cross_entropy(scores.flatten(0, 1), wanted.flatten(), reduction="sum")

        def targets(task: str) -> Any:
            rows = [examples.targets(task, s, self._numbers[task]) for s in sentences]
            return hub.padded(rows, examples.IGNORED, words.device)

        total = sum(
            _WEIGHTS[task] * loss(tagger(words), targets(task))
            for task, tagger in self._network.taggers.items()
        )
        if (parser := self._network.parser) is not None:
            rows = [s.heads or [-1] * len(s.forms) for s in sentences]
            heads = hub.padded(rows, -1, words.device)
            arcs = loss(parser.arcs(words, lengths), heads.masked_fill(heads < 0, examples.IGNORED))
            relations = loss(parser.relations(words, heads.clamp(min=0)), targets("parse"))
            total += _WEIGHTS["parse"] * (arcs + relations)
        return total / _SUBWORDS_A_BATCH

    def _save_checkpoint(self, path: Path, position: Position) -> None:
        checkpoint.save(path, self._run, position, self._network, self._optimiser)

    def _save_teacher(
        self, folder: Path, data: list[str], epoch: int, dev: dict[str, float]
    ) -> None:
        weights = checkpoint.serialised(self._network.state_dict())
        (folder / files.DESCRIPTION).unlink(missing_ok=True)
        with whole_file(folder / files.WEIGHTS) as file:
            file.write(weights)
        self._network.encoder.config.save_pretrained(folder)
        self._teacher.subwords.tokenizer.save_pretrained(folder)
        digest = hashlib.sha256(weights).hexdigest()
        labels = self._teacher.labels
        files.write_description(
            folder, files.Description(self._encoder, labels, data, epoch, dev, self._run, digest)
        )
