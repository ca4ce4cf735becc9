"""Training settings: their defaults, tuned on dev data, and users' changes to them."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import LOSSES, READOUTS, TAGS, TASK_TABLE, TASKS, TRAININGS

# These have flags of their own, and are settings only for a single task.
_WAYS = {"readout": READOUTS, "training": TRAININGS, "loss": LOSSES}
# What users may set. docs/training.md explains each.
_OPEN = {
    "epochs": int,
    "margin": float,
    "rate": float,
    "l2": float,
    "dropout": float,
    "prefix_weight": float,
    "max_templates": int,
    "silver_weight": float,
    "budget": float,
    "inertia": float,
    "max_megabytes": int,
}
_POSITIVE = ("epochs", "margin", "rate", "max_templates", "max_megabytes")


@dataclass(frozen=True)
class Settings:
    readout: str = "linear"
    training: str = "dynamic"
    loss: str = "logistic"
    epochs: int = 12
    margin: float = 8.0
    rate: float = 0.15
    l2: float = 0.0
    dropout: float = 0.15
    prefix_weight: float = 0.1
    max_templates: int = 128
    silver_weight: float = 0.5
    budget: float = 1.0
    inertia: float = 80.0
    max_megabytes: int = 700

    delta: float = 2.0  # added to AdaGrad's denominator
    silver_passes: float = 3
    # Where several moves are right, how far one is preferred, so that the parser can stop early.
    decisiveness: float = 1.0
    # Most decisions stop early, so the first stages must do the work of many. Each of these raises
    # stage i's by boost / i of itself: its rate, its loss's weight, and its scores.
    rate_boost: float = 0.0
    weight_boost: float = 0.0
    sharpness_boost: float = 0.0
    # Of the linear readout.
    admission: float = 2.5  # the summed gradient at which a feature gets a row
    dual_averaging: bool = False
    # Of the rectified readout.
    readout_rate: float = 0.002
    hash_bits: int = 11
    noise: float = 0.0
    swaps: float = 0.0  # the chance that a phrase or an entity gives way to another
    plenty: float = 0.0  # of the data: from 0 for a treebank to 1 for a million words and more

    def to_record(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*_WAYS, *_OPEN)}

    def stages(self, templates: int) -> list[int]:
        """The length of each prefix after which the margin is tested."""
        step = 1 if self.readout == "linear" else _core.STAGE_TEMPLATES
        return [min(end, templates) for end in range(step, templates + step, step)]

    def for_learner(self, stages: int) -> _core.LearnerSettings:
        made, numbers = _core.LearnerSettings(), range(1, stages + 1)
        shared = "margin delta l2 dropout admission dual_averaging decisiveness inertia"
        for name in (*shared.split(), "readout_rate", "noise"):
            setattr(made, name, getattr(self, name))
        made.hinge, made.max_bytes = self.loss == "hinge", self.max_megabytes << 20
        made.rates = [self.rate * (1 + self.rate_boost / i) for i in numbers]
        weight = self.prefix_weight * (self.training == "dynamic")
        made.prefix_weights = [weight * (1 + self.weight_boost / i) for i in numbers]
        boost = self.sharpness_boost * (self.training == "dynamic" and self.loss == "logistic")
        made.temperatures = [1 / (1 + boost / i - boost / stages) for i in numbers]
        return made


# By kind of task. A pair is for a treebank alone, and for plenty of data.
_RECTIFIED: dict[str, dict[str, Any]] = {
    "tags": {
        "epochs": (20, 8),
        "swaps": (0.15, 0),
        "rate": (0.15, 0.2),
        "readout_rate": (0.001, 0.004),
        "dropout": (0.25, 0.08),
        "prefix_weight": (0.1, 0.3),
        "delta": 1.0,
        "silver_weight": 0.6,
    },
    "lemmas": {"epochs": (10, 4), "rate": 0.2, "delta": 1.0, "silver_passes": 1, "hash_bits": 10},
    "trees": {
        "epochs": (25, 8),
        "swaps": (0.2, 0),
        "margin": (6.0, 8.0),
        "readout_rate": (0.001, 0.002),
        "rate": (0.25, 0.3),
        "dropout": (0.2, 0.05),
        "prefix_weight": (0.04, 0.35),
        "decisiveness": 0.3,
        "weight_boost": 1.0,
        "delta": 10.0,
        "silver_weight": 0.8,
        "budget": (1.0, 3.0),
    },
    "entities": {
        "epochs": (40, 8),
        "swaps": (0.3, 0),
        "noise": (2.0, 0),
        "margin": 12.0,
        "hash_bits": (13, 11),
        "rate": 0.2,
        "delta": 1.0,
        "dropout": 0.25,
        "silver_passes": 2,
    },
}
_EARLY = {"rate_boost": 3.0, "weight_boost": 8.0}
# These tasks must remember words that they have seen just once.
_BY_HEART = _EARLY | {"admission": 0.5, "rate": 0.2, "delta": 0.1}
_LINEAR: dict[str, dict[str, Any]] = {
    "tags": _EARLY | {"rate": 0.13, "rate_boost": 0.5, "sharpness_boost": 5.0},
    "trees": {
        "rate": 0.14,
        "dropout": 0.1,
        "delta": 3.0,
        "rate_boost": 3.0,
        "sharpness_boost": 4.0,
        "prefix_weight": 0.08,
        "weight_boost": 12.0,
        "admission": 4.0,
    },
    "entities": _BY_HEART,
    "segments": _BY_HEART
    | {"margin": 12.0, "rate": 0.15, "dropout": 0.2, "prefix_weight": 0.03, "silver_weight": 0.3},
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
    "decisiveness": 0.0,
}
_A_TREEBANK, _PLENTY = 200_000, 1_200_000  # words
_WORDS_WORTH_MOVING_FOR = 10_000


def _defaults(task: str, readout: str, training: str, loss: str, words: int) -> Settings:
    kind = "tags" if task in TAGS else TASK_TABLE[task].codec
    plenty = min(max(math.log(max(words, 1) / _A_TREEBANK, _PLENTY / _A_TREEBANK), 0), 1)
    values: dict[str, Any]
    if readout == "rectified":
        values = {"decisiveness": 0.0, "inertia": 10.0, "noise": round(1 - plenty, 5)}
        values |= {name: _for_data(x, plenty) for name, x in _RECTIFIED[kind].items()}
        values |= {"margin": 3.0} if loss == "hinge" else {}
    else:
        values = _LINEAR[kind] | (_HINGE if loss == "hinge" else {})
        if training == "static":  # no template need do more than its share
            values |= {"rate_boost": 0.0, "decisiveness": 0.0}
            values |= {"delta": 0.1} if loss == "logistic" else {}
        if training == "stagewise" and loss == "logistic":
            values |= {"rate": 0.25, "delta": 0.1, "rate_boost": 3.0, "admission": 1.0}
    if training == "stagewise":  # its epochs are for each stage
        values |= {"epochs": 2, "dropout": 0.0, "dual_averaging": False}
    return replace(Settings(readout, training, loss, plenty=plenty), **values)


def _for_data(default: float | tuple[float, float], plenty: float) -> float:
    if not isinstance(default, tuple):
        return default
    few, many = default
    value: float = few * (many / few) ** plenty if many else few * (1 - plenty)
    return round(value) if isinstance(few, int) else round(value, 5)


@dataclass(frozen=True)
class Choices:
    """What a user has set: for every task under "", and for one under its name."""

    changes: Mapping[str, Mapping[str, Any]]

    @classmethod
    def read(cls, given: Mapping[str, object], **ways: str | None) -> Choices:
        """A key is KEY for every task or TASK.KEY for one; TASK_KEY suits Python keywords."""
        changes: dict[str, dict[str, Any]] = {scope: {} for scope in ("", *TASKS)}
        changes[""] = {x: check_choice(x, way, _WAYS[x]) for x, way in ways.items() if way}
        for key, value in given.items():
            scope, dot, name = key.rpartition(".")
            if not dot and key.partition("_")[0] in TASKS:
                scope, _, name = key.partition("_")
            if scope:
                check_choice("task", scope, TASKS)
            if scope and name in _WAYS:
                changes[scope][name] = check_choice(name, value, _WAYS[name])
            elif name == "fold":
                raise Error("the setting fold is gone; --readout linear gives the paper's model")
            else:
                changes[scope][name] = _convert(check_choice("setting", name, _OPEN), value)
        return cls(changes)

    def _of(self, task: str) -> dict[str, Any]:
        return {**self.changes[""], **self.changes[task]}

    def readout(self, task: str) -> str:
        """A tokeniser must learn a word from one example, which takes a row for each feature."""
        return "linear" if task == "tokenize" else str(self._of(task).get("readout", "rectified"))

    def for_task(self, task: str, readout: str, words: int) -> Settings:
        own = self._of(task)
        training, loss = own.get("training", "dynamic"), own.get("loss", "logistic")
        own["readout"] = readout
        return replace(_defaults(task, readout, training, loss, words), **own)

    def for_adapting(
        self, task: str, readout: str, words: int, recorded: Mapping[str, Any], has_new_labels: bool
    ) -> Settings:
        """The base's weights are on the scale of its own loss, and suit its own way of stopping."""
        training = "static" if recorded.get("training") == "static" else "dynamic"
        loss = "hinge" if recorded.get("loss") == "hinge" else "logistic"
        start = _defaults(task, readout, training, loss, words)
        # A few sentences say little, and what they seem to say is mostly chance.
        inertia = round(start.inertia * max(1, _WORDS_WORTH_MOVING_FOR / max(words, 1)))
        values: dict[str, Any] = {"epochs": 8, "dropout": 0.0, "inertia": inertia}
        if readout == "linear":
            values |= {"admission": 0.3, "rate_boost": 1.0, "dual_averaging": False}
            # The first templates hold the most, but a new label must win before they stop.
            values |= {"rate": 0.5} if has_new_labels else {"rate": 0.2, "prefix_weight": 0.015}
        else:
            values |= {"readout_rate": 0.0005, "swaps": 0.0}
            values |= {} if has_new_labels else {"dropout": 0.1, "inertia": round(2.5 * inertia)}
            weight = recorded.get("prefix_weight", start.prefix_weight)
            values |= {"prefix_weight": max(weight, 0.3 * has_new_labels)}
        own = {name: value for name, value in self._of(task).items() if name not in _WAYS}
        return replace(start, **values | own)

    def unmet(self, task: str, adapting: Settings, templates: int) -> str | None:
        """What was asked for that a base's weights cannot have."""
        asked = self._of(task)
        if task in ("tokenize", "lemma"):  # they have only one readout
            asked.pop("readout", None)
        defaults = (None, Settings.training, Settings.loss)  # they yield to the base's
        others = (x for x in _WAYS if asked.get(x) not in defaults)
        unmet = [name for name in others if asked[name] != getattr(adapting, name)]
        return next(iter(unmet), "templates" if adapting.max_templates < templates else None)


def _convert(name: str, value: object) -> object:
    try:
        number = _OPEN[name](str(value).strip())
    except ValueError:
        number = math.nan
    limit = 1 if name == "dropout" else 1e6
    if not 0 <= number < limit or (number == 0 and name in _POSITIVE):
        kind = "a whole number" if _OPEN[name] is int else "a number"
        least = "above 0" if name in _POSITIVE else "from 0"
        raise Error(f"{name} must be {kind} {least} and below {limit:.0f}, not {value!r}")
    return number
