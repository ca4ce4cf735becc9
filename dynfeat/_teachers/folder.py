"""A teacher's folder: what it holds, and what it says about itself."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from dynfeat._base.errors import Error
from dynfeat._files.output import whole_file

DESCRIPTION = "teacher.json"  # written last, so a folder that has it is whole
WEIGHTS = "model.safetensors"
CHECKPOINT = "checkpoint.safetensors"

_FORMAT = 1


class Description(NamedTuple):
    encoder: str
    labels: dict[str, list[str]]
    data: list[str]
    epoch: int
    dev: dict[str, float]
    run: str  # a digest of the data and the settings
    weights: str  # a digest of their file

    @property
    def name(self) -> str:
        """On one line, and with no folder of the user's."""
        encoder = (
            self.encoder
            if self.encoder.count("/") == 1 and self.encoder[0].isalnum()
            else Path(self.encoder).name
        )
        return " ".join(f"dynfeat teacher {self.weights[:8]} ({encoder})".split())


def read_description(folder: Path) -> Description:
    path = folder / DESCRIPTION
    if not path.is_file():
        cause = f"it has no {DESCRIPTION}" if folder.is_dir() else "there is no such folder"
        raise Error(f"{folder}: this is not a teacher: {cause}; `dynfeat teacher train` makes one")
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        version = stored.pop("format")
        if version == _FORMAT:
            return Description(**stored)
    except (ValueError, TypeError, KeyError, AttributeError):
        raise Error(f"{path}: it is damaged, or not from `dynfeat teacher train`") from None
    raise Error(
        f"{path}: its format is {version}, and this release reads {_FORMAT}; upgrade dynfeat"
    )


def write_description(folder: Path, description: Description) -> None:
    stored = {"format": _FORMAT, **description._asdict()}
    with whole_file(folder / DESCRIPTION) as file:
        file.write(json.dumps(stored, ensure_ascii=False, indent=1).encode())


def check_output(folder: Path) -> None:
    """A stranger's folder, such as an encoder's, has files of the same names as ours."""
    if folder.exists() and not folder.is_dir():
        raise Error(f"{folder}: it is a file, and a teacher is a folder")
    ours = (folder / DESCRIPTION).exists() or (folder / CHECKPOINT).exists()
    if folder.exists() and any(folder.iterdir()) and not ours:
        raise Error(f"{folder}: it is not empty and holds no teacher; name a new folder")
