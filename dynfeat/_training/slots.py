"""Chooses the number of rows of each hashed block, from a sample of its template's features."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dynfeat._training.batches import Batches
from dynfeat._training.dataset import Shard
from dynfeat._training.layouts import Layout

_SAMPLE_SHARDS = 16
# Rows grow more slowly than features. A few features are all common, and must seldom share a row;
# of many, most are rare, and sharing costs little.
_GROWTH = 0.7
_ROWS = 64
_MOST_BYTES = 1 << 24  # of a block, so that a part stays within its 32-bit places


def choose_slots(
    layouts: Sequence[Layout], batches: Batches, shards: Sequence[Shard], room: float
) -> list[list[int]]:
    """For each part and template; 0 for an exact one."""
    if all(layout.exact == len(layout.templates) for layout in layouts):
        return [[] for _ in layouts]
    sample = shards[:: -(-len(shards) // _SAMPLE_SHARDS) or 1]
    logs = batches.examples.log(batches.read(sample), 0)
    doublings = np.log2(max(len(shards), 1) / max(len(sample), 1))
    chosen = []
    for layout, (keys, _, _) in zip(layouts, logs, strict=True):
        slots, row_bytes = [0] * layout.exact, max(layout.lanes, 4)
        for column in keys.T[layout.exact :]:
            half, whole = (len(np.unique(x)) + 1 for x in (column[: len(column) // 2], column))
            features = whole * (whole / half) ** doublings
            # Wide rows are given fewer, since their labels seldom get in each other's way.
            wanted = room * _ROWS * features**_GROWTH / row_bytes**0.75
            slots.append(int(np.clip(wanted, 1, _MOST_BYTES // (2 * row_bytes))))
        chosen.append(slots)
    return chosen
