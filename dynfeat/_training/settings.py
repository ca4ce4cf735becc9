"""Training settings: their defaults, tuned on dev data, and users' changes to them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

from dynfeat import _core
from dynfeat._errors import Error, check_choice
from dynfeat._names import TASKS

TRAININGS = ("dynamic", "static", "stagewise")
LOSSES = ("logistic", "hinge")
# These have flags of their own, and are settings only for a single task.
_WAYS = {"training": TRAININGS, "loss": LOSSES}


@dataclass(frozen=True)
class Settings:
    """docs/training.md and docs/method.md explain each."""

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
    relation_thrift: float = 1.0
    steps: int = 127
    prune: int = 2
    dual_averaging: bool = False
    max_templates: int = 128
    fold: bool = True
    group: bool = True
    room: float = 2.0
    silver_weight: float = 0.5
    repairs: bool = True
    lift: bool = True
    unique: bool = True
    known_lemmas: bool = True
    budget: float = 1.0
    max_megabytes: int = 700
    sharpness_boost: float = 0.0
    decisiveness: float = 1.0
    inertia: float = 80.0

    def for_part(self, part: str) -> Settings:
        thrift = self.relation_thrift if part == "relations" else 1
        return replace(self, admission=self.admission * thrift)

    def temperatures(self, templates: int) -> list[float]:
        """Of each prefix. They rise to 1 at the last."""
        boost = self.sharpness_boost * (self.training == "dynamic" and self.loss == "logistic")
        return [1 / (1 + boost / i - boost / templates) for i in range(1, templates + 1)]

    def for_learner(
        self, temperatures: Sequence[float], stops: Sequence[int] = (), exact: int | None = None
    ) -> _core.LearnerSettings:
        """`stops` are the lengths of the prefixes that may stop; by default, all."""
        made = _core.LearnerSettings()
        for name in (
            "margin",
            "delta",
            "l2",
            "dropout",
            "admission",
            "dual_averaging",
            "decisiveness",
            "inertia",
            "room",
        ):
            setattr(made, name, getattr(self, name))
        made.hinge, made.max_bytes = self.loss == "hinge", self.max_megabytes << 20
        made.temperatures, numbers = temperatures, range(1, len(temperatures) + 1)
        # Most decisions stop early, so the first templates must do the work of many.
        made.rates = [self.rate * (1 + self.rate_boost / i) for i in numbers]
        made.exact = len(temperatures) if exact is None else exact
        stops = (stops or numbers) if self.training == "dynamic" else ()
        # The first prefixes do the most stopping. Folded templates count as one.
        before = stops[0] - 1 if stops and made.exact else 0
        made.prefix_weights = [
            self.prefix_weight * (1 + self.weight_boost / (i - before)) if i in stops else 0
            for i in numbers
        ]
        return made


# These tasks must remember words that they have seen just once.
_BY_HEART = {"admission": 0.5, "rate": 0.2, "delta": 0.1}
# Few of their decisions get past the first templates, and those few suffer from a shared slot.
_EXACT = {"group": False}
# A folded first prefix has twenty templates, and needs no help to be sure.
_UNFOLDED_TAGGER = {"rate": 0.13, "rate_boost": 0.5, "sharpness_boost": 5.0}
_BY_TASK: dict[str, dict[str, Any]] = {
    "tokenize": _BY_HEART | {"margin": 12.0, "dropout": 0.3, "silver_weight": 0.3},
    "feats": _BY_HEART
    | _EXACT
    | {"margin": 12.0, "rate": 0.4, "dropout": 0.25, "rate_boost": 1.0, "prefix_weight": 0.05},
    "lemma": _BY_HEART | _EXACT,
    "xpos": _UNFOLDED_TAGGER,
    "parse": {
        "rate": 0.14,
        "dropout": 0.1,
        "delta": 3.0,
        "rate_boost": 3.0,
        "sharpness_boost": 4.0,
        "prefix_weight": 0.08,
        "weight_boost": 12.0,
        "admission": 4.0,
    },
    "ner": _BY_HEART | _EXACT,
}
_ADAPTING: dict[str, Any] = {"epochs": 8, "dropout": 0.0, "admission": 0.3, "rate_boost": 1.0}
_ADAPTING_RATE, _ADAPTING_PREFIX_WEIGHT = 0.2, 0.015
_WORDS_WORTH_MOVING_FOR = 10_000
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

_KINDS: dict[str, Any] = {
    f.name: type(f.default) for f in fields(Settings) if f.name not in ("training", "loss")
}
_POSITIVE = ("epochs", "margin", "rate", "delta", "max_templates", "max_megabytes", "room", "steps")


@dataclass(frozen=True)
class Choices:
    """What a user has set: for every task under "", and for one under its name."""

    training: str
    loss: str
    changes: Mapping[str, Mapping[str, Any]]

    @classmethod
    def read(cls, training: str, loss: str, given: Mapping[str, object]) -> Choices:
        """A key is KEY for every task or TASK.KEY for one; TASK_KEY suits Python keywords."""
        changes: dict[str, dict[str, Any]] = {scope: {} for scope in ("", *TASKS)}
        for key, value in given.items():
            scope, dot, name = key.rpartition(".")
            if not dot and key.partition("_")[0] in TASKS:
                scope, _, name = key.partition("_")
            if scope:
                check_choice("task", scope, TASKS)
            if scope and name in _WAYS:
                changes[scope][name] = check_choice(name, value, _WAYS[name])
                continue
            changes[scope][name] = _convert(check_choice("setting", name, _KINDS), value)
        return cls(
            check_choice("training", training, TRAININGS),
            check_choice("loss", loss, LOSSES),
            changes,
        )

    def for_task(self, task: str) -> Settings:
        own = {**self.changes[""], **self.changes[task]}
        training, loss = own.get("training", self.training), own.get("loss", self.loss)
        start = _defaults(task, training, loss, own.get("fold", True))
        return self._changed(task, start)

    def for_adapting(
        self, task: str, recorded: Mapping[str, object], words: int, has_new_labels: bool
    ) -> Settings:
        """The base's weights are on the scale of its own loss, and suit its own way of stopping."""
        training = "static" if recorded.get("training") == "static" else "dynamic"
        start = _defaults(
            task, training, "hinge" if recorded.get("loss") == "hinge" else "logistic"
        )
        adapting: dict[str, Any] = _ADAPTING | {
            "rate": max(start.rate, _ADAPTING_RATE),
            # A few sentences say little, and what they seem to say is mostly chance.
            "inertia": round(start.inertia * max(1, _WORDS_WORTH_MOVING_FOR / words)),
            # The first templates hold the most, but a new label must win before they stop.
            "prefix_weight": start.prefix_weight if has_new_labels else _ADAPTING_PREFIX_WEIGHT,
        }
        return self._changed(task, replace(start, **adapting))

    def _changed(self, task: str, settings: Settings) -> Settings:
        return replace(settings, **{**self.changes[""], **self.changes[task]})


def _defaults(task: str, training: str, loss: str, fold: bool = True) -> Settings:
    own = _UNFOLDED_TAGGER if task == "upos" and not fold else _BY_TASK.get(task, {})
    values: dict[str, Any] = own | (_HINGE if loss == "hinge" else {})
    if training == "static":  # no template need do more than its share
        values |= {"rate_boost": 0.0, "decisiveness": 0.0}
        values |= {"delta": 0.1} if loss == "logistic" else {}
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
