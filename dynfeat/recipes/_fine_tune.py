"""Teaches an entity model a corpus's conventions before it labels text for us."""

from __future__ import annotations

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

_IGNORED = -100  # the loss skips these positions: every sub-word but a word's first
_SENTENCES_A_BATCH = 16
_EPOCHS = 2
_RATE = 4e-5


def fine_tune(name: str, sentences: Sequence[tuple[list[str], list[str]]], folder: Path) -> None:
    """Trains the model on (words, IOB2 labels) pairs and saves it in the folder."""
    torch.manual_seed(0)
    shuffler = random.Random(0)
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
    model: Any = transformers.AutoModelForTokenClassification.from_pretrained(name).train()
    model.base_model.embeddings.requires_grad_(False)
    by_length = sorted(sentences, key=lambda sentence: len(sentence[0]))
    batches = [
        by_length[i : i + _SENTENCES_A_BATCH] for i in range(0, len(by_length), _SENTENCES_A_BATCH)
    ]
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=_RATE)
    steps = _EPOCHS * len(batches)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / 10, 1 - step / steps)
    )
    for _ in range(_EPOCHS):
        shuffler.shuffle(batches)
        for batch in batches:
            inputs = tokenizer(
                [words for words, _ in batch],
                is_split_into_words=True,
                truncation=True,
                padding=True,
                return_tensors="pt",
            )
            gold = torch.full(inputs["input_ids"].shape, _IGNORED)
            for row, (_, labels) in enumerate(batch):
                numbers = inputs.word_ids(row)
                for at, number in enumerate(numbers):
                    if number is not None and number != numbers[at - 1]:
                        gold[row, at] = model.config.label2id[labels[number]]
            model(**inputs, labels=gold).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
