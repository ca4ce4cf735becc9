"""Saves training after each task, so that the same command can go on from there."""

from __future__ import annotations

import hashlib
import json
import os

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._io.output import whole_file
from dynfeat._names import StrPath
from dynfeat._training.model_builder import ModelBuilder
from dynfeat._training.school import School


class Checkpoint:
    """A model file with one more section: the finished stages, and the folds' jackknifed tags."""

    def __init__(self, path: StrPath, school: School) -> None:
        self._path = path
        self._school = school
        self._fingerprint = _fingerprint(school)

    def restore(self) -> list[str]:
        """The finished stages; none, if the file is from other data or other settings."""
        if not os.path.exists(self._path):
            return []
        try:
            model = _core.Model.open(os.fspath(self._path))
            state = json.loads(model.section("checkpoint"))
        except Error:
            raise Error(
                f"{os.fspath(self._path)}: it is no checkpoint, and would be overwritten; move it"
            ) from None
        if state["fingerprint"] != self._fingerprint:
            return []
        saved = ModelBuilder(model)
        del saved.sections["checkpoint"]
        self._school.builder.sections, self._school.builder.info = saved.sections, saved.info
        for fold, tags in zip(self._school.folds, state["tags"], strict=True):
            for task, labels in tags.items():
                fold.doc.set_labels(task, labels)
        return list(state["finished"])

    def save(self, finished: list[str]) -> None:
        school = self._school
        tags = [
            {task: f.doc.labels(task) for task in school.syllabus.read_later} for f in school.folds
        ]
        state = {"fingerprint": self._fingerprint, "finished": finished, "tags": tags}
        extra = school.builder.records() | {"checkpoint": json.dumps(state).encode()}
        with whole_file(self._path) as file:
            file.write(school.builder.open(extra).to_bytes())


def _fingerprint(school: School) -> str:
    from dynfeat import __version__

    plan = school.syllabus
    texts = {
        t: {p: [x.text for x in found] for p, found in parts.items()}
        for t, parts in plan.templates.items()
    }
    digest = hashlib.sha256(
        repr((__version__, plan.tasks, plan.settings, plan.seed, texts)).encode()
    )
    digest.update(school.builder.open().to_bytes())
    for task in plan.tasks:
        digest.update(repr(plan.dev_for(task)).encode())
    for sentence in plan.gold:
        digest.update(repr(sentence).encode())
    digest.update(plan.silver.fingerprint.digest() if plan.silver else b"")
    return digest.hexdigest()
