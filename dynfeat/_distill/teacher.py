"""Runs a Hugging Face token-classification model over raw passages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from dynfeat._distill.labels import Piece, Subword, join_subwords

_WINDOW = 224
_OVERLAP = 32
_SUBWORDS_A_BATCH = 1024


class Teacher:
    """Labels character ranges, so that its saved answers suit any tokeniser."""

    def __init__(self, name: str) -> None:
        transformers.logging.set_verbosity_error()
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name)
        self._model: Any = transformers.AutoModelForTokenClassification.from_pretrained(name).eval()
        self.labels: dict[int, str] = self._model.config.id2label
        self._window = min(_WINDOW, self._tokenizer.model_max_length)

    def label(self, passages: Sequence[str]) -> list[list[Piece]]:
        """Each word takes the label of its first sub-word, from the window that centres it best."""
        windows = self._tokenizer(
            list(passages),
            truncation=True,
            max_length=self._window,
            stride=min(_OVERLAP, self._window // 4),
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        predictions = self._predict(windows["input_ids"])
        # For each passage: (start, end, word number) -> (room around it, label).
        subwords: list[dict[Subword, tuple[int, str]]] = [{} for _ in passages]
        for window, passage in enumerate(windows["overflow_to_sample_mapping"]):
            found, numbers = subwords[passage], windows.word_ids(window)
            for at, number in enumerate(numbers):
                start, end = windows["offset_mapping"][window][at]
                room = min(at, len(numbers) - at)
                if number is not None and room > found.get((start, end, number), (-1,))[0]:
                    found[start, end, number] = room, self.labels[predictions[window][at]]
        return [
            join_subwords(text, ((subword, label) for subword, (_, label) in found.items()))
            for text, found in zip(passages, subwords, strict=True)
        ]

    def _predict(self, windows: list[list[int]]) -> dict[int, list[int]]:
        # Windows of like length go together, so that little time is spent on padding.
        waiting = sorted(range(len(windows)), key=lambda i: -len(windows[i]))
        labels: dict[int, list[int]] = {}
        while waiting:
            size = max(1, _SUBWORDS_A_BATCH // len(windows[waiting[0]]))
            batch, waiting = waiting[:size], waiting[size:]
            inputs = self._tokenizer.pad(
                {"input_ids": [windows[i] for i in batch]},
                return_tensors="pt",
                padding_side="right",
            )
            with torch.inference_mode():
                best = self._model(**inputs).logits.argmax(-1).tolist()
            labels.update(zip(batch, best, strict=True))
        return labels
