"""Runs a Hugging Face token-classification model over raw passages."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
import transformers

from dynfeat._distill.labels import Piece, Subword, join_subwords
from dynfeat._teacher import hub

_KIND = "a token-classification model"
_OVERLAP = 32
_SUBWORDS_A_BATCH = 1024


class TokenClassifier:
    """Labels character ranges, so that its saved answers suit any tokeniser."""

    def __init__(self, name: str, device: str | None = None) -> None:
        self._device = hub.choose_device(device)
        self._model: Any = hub.load(transformers.AutoModelForTokenClassification, name, _KIND)
        self._model.to(self._device).eval()
        self._tokenizer = hub.load_tokenizer(name, _KIND)
        self.labels: dict[int, str] = self._model.config.id2label
        self._window = hub.window_size(self._tokenizer, self._model.config)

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
        labels: dict[int, list[int]] = {}
        for batch in hub.batches_by_length(list(map(len, windows)), _SUBWORDS_A_BATCH):
            inputs = hub.encoder_inputs([windows[i] for i in batch], self._tokenizer, self._device)
            with torch.inference_mode():
                best = self._model(**inputs).logits.argmax(-1).tolist()
            labels.update(zip(batch, best, strict=True))
        return labels
