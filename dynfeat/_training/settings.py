"""Training settings: their defaults, tuned on dev data, and users' changes to them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from dynfeat import _core
from dynfeat._errors import Error, check_choice
from dynfeat._names import TASKS

TRAININGS = ("dynamic", "static", "stagewise")
LOSSES = ("logistic", "hinge")


@dataclass(frozen=True)
class Settings:
    """docs/training.md explains each."""

    training: str = "dynamic"
    loss: str = "logistic"
    epochs: int = 12
    margin: float = 8.0
    rate: float = 0.15
    delta: float = 2.0
    l2: float = 0.0
    dropout: float = 0.15
    prefix_weight: float = 0.1
    rate_boost: float = 3.0
    weight_boost: float = 8.0
    admission: float = 2.5
    prune: int = 2
    dual_averaging: bool = False
    max_templates: int = 128
    fold: bool = True
    silver_weight: float = 0.5
    repairs: bool = True
    lift: bool = True

    def for_learner(self, templates: int, folded: int) -> _core.LearnerSettings:
        made = _core.LearnerSettings()
        shared = ("margin", "rate", "delta", "l2", "dropout", "prefix_weight", "admission")
        for name in (*shared, "rate_boost", "weight_boost", "dual_averaging"):
            setattr(made, name, getattr(self, name))
        made.hinge = self.loss == "hinge"
        made.first_prefix = max(folded - 1, 0) if self.training == "dynamic" else templates
        return made


# These tasks must remember words that they have seen just once.
_BY_HEART = {"admission": 0.5, "rate": 0.2, "delta": 0.1}
_BY_TASK: dict[str, dict[str, Any]] = {
    "tokenize": _BY_HEART | {"margin": 12.0, "dropout": 0.3},
    "feats": _BY_HEART
    | {"margin": 12.0, "rate": 0.4, "dropout": 0.25, "rate_boost": 1.0, "prefix_weight": 0.05},
    "lemma": _BY_HEART,
    "parse": {
        "rate": 0.09,
        "delta": 3.0,
        "rate_boost": 10.0,
        "prefix_weight": 0.05,
        "weight_boost": 18.0,
        "admission": 4.0,
    },
    "ner": _BY_HEART,
}
# The paper's loss and optimiser.
_HINGE = {
    "margin": 50.0,
    "rate": 5.0,
    "delta": 1.0,
    "l2": 1e-7,
    "prefix_weight": 1.0,
    "rate_boost": 0.0,
    "weight_boost": 0.0,
    "dual_averaging": True,
}

_KINDS: dict[str, Any] = {
    f.name: type(f.default) for f in fields(Settings) if f.name not in ("training", "loss")
}
_POSITIVE = ("epochs", "margin", "rate", "delta", "max_templates")


def settings_by_task(
    training: str, loss: str, changes: Mapping[str, object]
) -> dict[str, Settings]:
    """A change's key is KEY for every task or TASK.KEY for one; TASK_KEY suits Python keywords."""
    check_choice("training", training, TRAININGS)
    check_choice("loss", loss, LOSSES)
    chosen: dict[str, dict[str, Any]] = {scope: {} for scope in ("", *TASKS)}
    for key, value in changes.items():
        scope, dot, name = key.rpartition(".")
        if not dot and key.partition("_")[0] in TASKS:
            scope, _, name = key.partition("_")
        if scope:
            check_choice("task", scope, TASKS)
        chosen[scope][name] = _convert(check_choice("setting", name, _KINDS), value)
    return {
        task: replace(_defaults(task, training, loss), **chosen[""] | chosen[task])
        for task in TASKS
    }


def _defaults(task: str, training: str, loss: str) -> Settings:
    values: dict[str, Any] = _BY_TASK.get(task, {}) | (_HINGE if loss == "hinge" else {})
    if training == "static":  # no template need do more than its share
        values |= {"rate_boost": 0.0} | ({"delta": 0.1} if loss == "logistic" else {})
    if training == "stagewise":  # its epochs are for each template, and it folds none
        values |= {"epochs": 2, "dropout": 0.0, "dual_averaging": False, "fold": False}
        if loss == "logistic":
            values |= {"rate": 0.25, "delta": 0.1, "rate_boost": 3.0, "admission": 1.0}
    return Settings(training, loss, **values)


def _convert(name: str, value: object) -> object:
    text = str(value).strip().lower()
    if _KINDS[name] is bool:
        yes, no = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
        if text not in yes + no:
            raise Error(f"{name} must be true or false, not {value!r}")
        return text in yes
    try:
        number = _KINDS[name](text)
    except ValueError:
        number = math.nan
    limit = 1 if name == "dropout" else 1e6
    if not 0 <= number < limit or (number == 0 and name in _POSITIVE):
        kind = "a whole number" if _KINDS[name] is int else "a number"
        least = "above 0" if name in _POSITIVE else "from 0"
        raise Error(f"{name} must be {kind} {least} and below {limit:.0f}, not {value!r}")
    return number
