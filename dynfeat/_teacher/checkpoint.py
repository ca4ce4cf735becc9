"""A training run's state, so that it can go on after a kill."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch

from dynfeat._errors import Error
from dynfeat._io.output import whole_file


class Position(NamedTuple):
    epoch: int = 0
    batch: int = 0
    best: float = -1.0  # the mean dev score of the epoch that is kept


def serialised(tensors: dict[str, Any], **metadata: str) -> bytes:
    # Copies, since the format refuses the shared storage of tied weights.
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    return bytes(safetensors.torch.save(copies, metadata or None))


def save(path: Path, run: str, position: Position, network: Any, optimiser: Any) -> None:
    tensors = {f"weight/{n}": p for n, p in network.named_parameters() if p.requires_grad}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value for name, value in state.items()}
    with whole_file(path) as file:
        file.write(serialised(tensors, run=run, position=json.dumps(position)))


def restore(path: Path, run: str, network: Any, optimiser: Any) -> Position | None:
    if not path.exists():
        return None
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        tensors = safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        raise Error(f"{path}: it is damaged; delete it to start again") from None
    if metadata.get("run") != run:
        raise Error(
            f"{path}: it is from a run with other data or settings; repeat that command, "
            "or delete the file to start again"
        )
    groups: dict[str, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = tensor
    network.load_state_dict(groups.pop("weight"), strict=False)
    states = {int(number): state for number, state in groups.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return Position(*json.loads(metadata["position"]))
