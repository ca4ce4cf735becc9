"""An encoder with one head for each task."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import nn

from dynfeat._teachers import hub
from dynfeat._teachers.subwords import Encoded

_WIDTH = 256  # of the parser's hidden layers
_DROPOUT = 0.1
_FARTHEST = 32  # longer arcs share one distance
_ILLEGAL = -1e4


def _hidden_layer(inputs: int, outputs: int) -> Any:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU(), nn.Dropout(_DROPOUT))


class Biaffine(nn.Module):  # type: ignore[misc]
    """Dozat and Manning's (2017) parser, with a term for an arc's length. Head 0 is the root."""

    def __init__(self, size: int, relations: int) -> None:
        super().__init__()
        self.root = nn.Parameter(torch.randn(size) * 0.3)
        self.dependent, self.head = _hidden_layer(size, _WIDTH), _hidden_layer(size, _WIDTH)
        # Its bias scores a word as a head, whatever the dependent.
        self.bilinear = nn.Linear(_WIDTH, _WIDTH)
        self.distance = nn.Linear(_WIDTH, 2 * _FARTHEST + 1)
        self.child, self.parent = nn.Linear(size, _WIDTH), nn.Linear(size, _WIDTH)
        self.relation = nn.Sequential(
            _hidden_layer(3 * _WIDTH, 2 * _WIDTH), nn.Linear(2 * _WIDTH, relations)
        )

    def _with_root(self, words: Any) -> Any:
        return torch.cat([self.root.expand(len(words), 1, -1), words], 1)

    def arcs(self, words: Any, lengths: Any) -> Any:
        """Scores by sentence, dependent and head."""
        dependents, heads = self.dependent(words), self.head(self._with_root(words))
        scores = self.bilinear(dependents) @ heads.transpose(1, 2) / _WIDTH**0.25
        ids = torch.arange(heads.shape[1], device=words.device)
        offsets = ids[None, :] - ids[1:, None]
        # No word is its own head, so the root takes that distance.
        distances = offsets.clamp(-_FARTHEST, _FARTHEST) * (ids > 0) + _FARTHEST
        scores = scores + self.distance(dependents).gather(2, distances.expand_as(scores))
        return scores.masked_fill((offsets == 0) | (ids > lengths[:, None, None]), _ILLEGAL)

    def relations(self, words: Any, heads: Any) -> Any:
        child, parents = self.child(words), self.parent(self._with_root(words))
        parent = parents.gather(1, heads[..., None].expand_as(child))
        return self.relation(torch.cat([child, parent, child * parent], -1))


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, encoder: Any, labels: Mapping[str, Sequence[str]]) -> None:
        super().__init__()
        size = encoder.config.hidden_size
        self.encoder = encoder
        self.dropout = nn.Dropout(_DROPOUT)
        self.taggers = nn.ModuleDict(
            {task: nn.Linear(size, len(found)) for task, found in labels.items() if task != "parse"}
        )
        self.parser = Biaffine(size, len(labels["parse"])) if "parse" in labels else None

    def forward(self, batch: Sequence[Encoded], tokenizer: Any) -> tuple[Any, Any]:
        """Each word's vector, the mean of its first and last subwords'; and the lengths."""
        device = self.encoder.device
        windows = [window for sentence in batch for window in sentence.windows]
        states = self.encoder(**hub.encoder_inputs(windows, tokenizer, device)).last_hidden_state
        width, before = states.shape[1], 0
        firsts, lasts = [], []
        for sentence in batch:
            firsts.append([(before + window) * width + at for window, at, _ in sentence.places])
            lasts.append([(before + window) * width + at for window, _, at in sentence.places])
            before += len(sentence.windows)
        states = states.flatten(0, 1)
        words = (states[hub.padded(firsts, 0, device)] + states[hub.padded(lasts, 0, device)]) / 2
        return self.dropout(words), torch.tensor(list(map(len, firsts)), device=device)
