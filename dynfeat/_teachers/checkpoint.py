"""A training run's state, so that it can go on after a kill."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

import safetensors
import safetensors.torch

from dynfeat._base.errors import Error
from dynfeat._files.output import whole_file


class Position(NamedTuple):
    epoch: int = 0
    batch: int = 0
    best: float = -1.0  # the mean dev score of the epoch that is kept


def serialised(tensors: dict[str, Any], **metadata: str) -> bytes:
    # Copies, since the format refuses the shared storage of tied weights.
    copies = {name: t.detach().to("cpu", copy=True).contiguous() for name, t in tensors.items()}
    return bytes(safetensors.torch.save(copies, metadata or None))


def _digest(tensors: dict[str, Any], position: str) -> str:
    digest = hashlib.sha256(position.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].detach().cpu().contiguous().flatten().numpy())
    return digest.hexdigest()


def save(path: Path, run: str, position: Position, network: Any, optimiser: Any) -> None:
    tensors = {f"weight/{n}": p for n, p in network.named_parameters() if p.requires_grad}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value for name, value in state.items()}
    place = json.dumps(position)
    with whole_file(path) as file:
        file.write(serialised(tensors, run=run, position=place, digest=_digest(tensors, place)))


def restore(path: Path, run: str, network: Any, optimiser: Any) -> Position | None:
    """None where there is no checkpoint, or only a damaged one."""
    if not path.exists():
        return None
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
        tensors = safetensors.torch.load_file(path)
    except safetensors.SafetensorError:
        return None
    if metadata.get("digest") != _digest(tensors, metadata.get("position", "")):
        return None
    if metadata.get("run") != run:
        raise Error(
            f"{path}: it is from a run with other data or settings; repeat that command, "
            "or delete the file to start again"
        )
    by_owner: dict[str, dict[str, Any]] = {}
    for key, tensor in tensors.items():
        owner, _, name = key.partition("/")
        by_owner.setdefault(owner, {})[name] = tensor
    network.load_state_dict(by_owner.pop("weight"), strict=False)
    states = {int(number): state for number, state in by_owner.items()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": states})
    return Position(*json.loads(metadata["position"]))
