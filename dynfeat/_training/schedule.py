"""Which shards each epoch learns from."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from dynfeat._training.dataset import Shard
from dynfeat._training.settings import Settings

_LEAST_SILVER_AN_EPOCH = 500_000


def schedule(shards: Sequence[Shard], epoch: int, settings: Settings, seed: int) -> list[Shard]:
    """All the gold, spread evenly through this epoch's share of the silver."""
    gold, silver = ([shard for shard in shards if shard.gold == kind] for kind in (True, False))
    random.Random(f"{seed} gold {epoch}").shuffle(gold)
    gold_size, size = (sum(max(x.sizes.values()) for x in kind) for kind in (gold, silver))
    # All of it is seen a few times, or just once if more would take twenty times the gold's time.
    most, once = max(20 * gold_size, _LEAST_SILVER_AN_EPOCH), size / settings.epochs
    wanted = max(once, min(settings.silver_passes * once, most), gold_size)
    count = min(math.ceil(wanted / max(size, 1) * len(silver)), len(silver))
    # It comes round in laps, each in a new order.
    first_lap, skipped = divmod(epoch * count, max(len(silver), 1))
    laps = [
        shard
        for lap in (first_lap, first_lap + 1)
        for shard in random.Random(f"{seed} silver {lap}").sample(silver, len(silver))
    ]
    # Gold has the last word.
    timed = [((i + 0.5) / count, x) for i, x in enumerate(laps[skipped : skipped + count])]
    timed += [((i + 1) / len(gold), shard) for i, shard in enumerate(gold)]
    return [shard for _, shard in sorted(timed, key=lambda pair: pair[0])]
