"""Runs a Hugging Face token-classification model over raw passages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import transformers

# (start, end, label): one for each of the teacher's own words, in code points.
Piece = tuple[int, int, str]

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
        # For each passage: word number -> (start, end, room around it, label).
        words: list[dict[int, tuple[int, int, int, str]]] = [{} for _ in passages]
        for window, passage in enumerate(windows["overflow_to_sample_mapping"]):
            found, numbers = words[passage], windows.word_ids(window)
            for at, number in enumerate(numbers):
                if number is None:
                    continue
                start, end = windows["offset_mapping"][window][at]
                room, label = min(at, len(numbers) - at), self.labels[predictions[window][at]]
                old = found.setdefault(number, (start, end, room, label))
                if start != old[0] or room <= old[2]:
                    room, label = old[2:]
                found[number] = (old[0], max(end, old[1]), room, label)
        return [[(start, end, label) for start, end, _, label in w.values()] for w in words]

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
