"""Finds each named speed's margins on dev data: the largest saving within a budget of loss.

A dev set is small, and a budget of 0.05 points may be a dozen words. So the loss is not counted
but estimated: stopping early is charged its regret, the probability that the full model moves
from the prefix's label to its own. That is smooth in the margins. Measured scores only set its
scale.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._base.names import SPAN_LABELS
from dynfeat._files.corpus import Sentence, document, sentences_of
from dynfeat._models.info import NEVER_STOP, Part, parts_of
from dynfeat._scoring.evaluate import predict
from dynfeat._scoring.metrics import score_task
from dynfeat._scoring.segments import compare, raw_text
from dynfeat._training.dataset import Dataset
from dynfeat._training.plan import TaskPlan
from dynfeat._training.settings import Settings

WORD_BUDGETS = (0.05, 0.2, 1.0)
STRUCTURE_BUDGETS = (0.1, 1.2, 3.0)

Margins = dict[str, list[int]]  # by part and stage

# What a unit of regret is worth in templates, from timid to reckless.
_PRICES = np.geomspace(200_000, 2, 51)
_MEASURED_EVERY = 3
_STEPS_A_NAT, _LONGEST_LEAD = 16, 40  # leads are counted in such steps, up to so many nats
_BLUR = _STEPS_A_NAT // 2  # keeps a margin from settling just above one unlucky decision
# A wrong move costs more than one word; a wrong relation, on an arc that may be wrong, costs less.
_REGRET_WEIGHTS = {"relations": 0.6}
_DOUBTFUL_DECISIONS = 20
_MAX_WORDS = 60_000


@dataclass
class _Decisions:
    """One part's dev decisions. Each array has a row for each stage."""

    leads: NDArray[np.int32]
    regrets: NDArray[np.float32]
    lengths: list[int]
    units: list[float]  # of the scores, in one step of a lead

    def margins(self, price: float) -> tuple[list[int], float]:
        """Minimises templates + price * regret, a stage at a time. Also returns the regret."""
        stages, count = self.leads.shape
        margins = [NEVER_STOP] * stages
        for _ in range(3):
            stopped_before = np.logical_or.accumulate(self.leads >= np.array(margins)[:, None])
            onward, regret = np.zeros(count, np.float32), np.zeros(count, np.float32)
            for i in reversed(range(stages - 1)):
                onward += self.lengths[i + 1] - self.lengths[i]
                here = price * self.regrets[i]
                reached = np.flatnonzero(~stopped_before[i - 1]) if i else slice(None)
                margins[i] = _threshold(self.leads[i][reached], onward[reached] - here[reached])
                stop = self.leads[i] >= margins[i]
                np.copyto(onward, here, where=stop)
                np.copyto(regret, self.regrets[i], where=stop)
        return _scaled(margins, self.units), float(regret.sum(dtype=np.float64))


def _scaled(margins: Sequence[float], units: Sequence[float]) -> list[int]:
    pairs = zip(margins, units, strict=True)
    return [NEVER_STOP if x == NEVER_STOP else math.ceil(x * unit) for x, unit in pairs]


def rescaled(old: Part, new: Part) -> list[list[int]]:
    """The old part's margins, for the new one's weights."""
    ratios = [a / b for a, b in zip(new.units, old.units, strict=True)]
    return [_scaled(margins, ratios) for margins in old.margins]


def _threshold(leads: NDArray[np.int32], savings: NDArray[np.float32]) -> int:
    if len(leads) < 20:  # too few to say, and too few to cost anything
        return NEVER_STOP
    # Mirrored at a lead of zero, so that no loss is blurred away.
    by_lead = np.bincount(leads, savings, minlength=2 * _BLUR + 1)
    padded = np.concatenate([by_lead[2 * _BLUR - 1 :: -1], by_lead, np.zeros(2 * _BLUR)])
    kernel = np.bartlett(4 * _BLUR + 1)
    saved = np.convolve(padded, kernel / kernel.sum(), "valid")[::-1].cumsum()[::-1]
    return int(saved.round(3).argmax()) if saved.max() > 0 else NEVER_STOP


def _observe(
    engine: _core.Pipeline, part: Part, doc: _core.Document, settings: Settings
) -> _Decisions:
    seen = engine.observe(doc.copy(), part.name, False)
    # A hinge's scores are no log-odds, but its margin plays the part of about eight nats.
    nat = np.float32(settings.margin / 8 if settings.loss == "hinge" else 1)
    leads = np.minimum(seen["leads"].T / nat, _LONGEST_LEAD)
    regrets = np.tanh(seen["deficits"].T / (2 * nat))
    # A small dev set may never show a narrow lead going wrong, so some doubt is assumed.
    regrets += min(1, _DOUBTFUL_DECISIONS / max(leads.shape[1], 1)) * np.exp(-leads)
    return _Decisions(
        np.ascontiguousarray(leads * _STEPS_A_NAT, np.int32),
        np.ascontiguousarray(regrets * _REGRET_WEIGHTS.get(part.name, 1), np.float32),
        settings.stages(len(part.templates)),
        [unit * float(nat) / _STEPS_A_NAT for unit in part.units],
    )


def _estimate(loss: float, change: float) -> float:
    """A changed answer is more often worse than better, so a lucky dev set does not mislead."""
    return max(0.7 * loss + 0.3 * 0.5 * change, 0.15 * change)


def calibrate(model: _core.Model, plan: TaskPlan, dataset: Dataset) -> list[Margins]:
    """For each speed but `full`. The model's earlier tasks are calibrated already.

    A tagger's later tasks have many more labels than its first, and may lose twice as much.
    """
    task, settings, dev = plan.tasks[0], plan.settings, dataset.dev_for(plan.tasks[0])
    dev = dev[:: -(-sum(len(sentence.forms) for sentence in dev) // _MAX_WORDS)]
    parts = [parts_of(model)[layout.part] for layout in plan.learning]
    if task == "tokenize":
        return _calibrate_tokenizer(model, parts, dev, plan)
    doc, engine = document(dev), _core.Pipeline(model, tasks=plan.tasks, speed=0)
    full = predict(engine, doc)
    engine.annotate(doc)
    seen = {part.name: _observe(engine, part, doc, settings) for part in parts}
    fitted = [{part: x.margins(price) for part, x in seen.items()} for price in _PRICES]
    candidates = [{part: margins for part, (margins, _) in fit.items()} for fit in fitted]
    regrets = np.array([sum(regret for _, regret in fit.values()) for fit in fitted])

    first, *others = STRUCTURE_BUDGETS if task in ("parse", *SPAN_LABELS) else WORD_BUDGETS
    budgets = [first * settings.budget, *(max(x, first * settings.budget) for x in others)]
    scores = {name: score_task(name, dev, full) for name in plan.tasks}

    def losses(speed: int, margins: Margins, start: _core.Document) -> tuple[float, float]:
        """Measured, and as the share of answers that changed."""
        output = predict(
            _core.Pipeline(model, tasks=plan.tasks, speed=speed, margins=margins), start
        )
        found = [
            (own["score"] - score_task(name, dev, output)["score"], _changed(name, full, output))
            for name, own in scores.items()
        ]
        halved = [(loss / 2, change / 2) for loss, change in found[1:]]
        return max([found[0], *halved], key=lambda pair: _estimate(*pair))

    measured = []
    for margins in candidates[::_MEASURED_EVERY]:
        measured.append(losses(0, margins, doc))
        if measured[-1][1] > 2 * budgets[-1]:
            break
    estimated = sum(_estimate(*pair) for pair in measured)
    scale = estimated / max(regrets[::_MEASURED_EVERY][: len(measured)].sum(), 1e-9)
    # A unit of regret is at least a quarter of a word, or of an entity.
    scale = max(scale, 25 / (scores[task].get("support") or len(doc)))

    chosen = []
    for speed, budget in enumerate(budgets, 1):
        # What the earlier tasks lose at this speed comes out of the budget, but never all of it.
        inherited = _estimate(*losses(speed, {part: [] for part in seen}, document(dev)))
        allowed = max(budget - inherited, budget / 4, 0.75 * budgets[0])
        within = np.maximum.accumulate(scale * regrets) <= allowed
        chosen.append(candidates[max(int(within.sum()) - 1, 0)])
    return chosen


def _changed(task: str, full: Sequence[Sentence], output: Sequence[Sentence]) -> float:
    if task == "feats":  # where none is predicted, none is the answer
        full = [Sentence(s.forms, {task: [x or "_" for x in s.column(task)]}) for s in full]
    scores = score_task(task, full, output)
    return 100 - float(scores["score"]) if scores.get("support", 1) else 0.0


def _calibrate_tokenizer(
    model: _core.Model, parts: Sequence[Part], dev: Sequence[Sentence], plan: TaskPlan
) -> list[Margins]:
    """One margin for every prefix. About half of the changed boundaries are losses."""
    text = raw_text(dev)

    def run(margin: float | None) -> list[Sentence]:
        doc = _core.Document()
        _core.Pipeline(model, tasks=["tokenize"], speed=0, margin=margin).tokenize(text, doc)
        return list(sentences_of(doc, "", with_tokens=True))

    widest = max(layout.settings.margin for layout in plan.layouts)
    full, chosen = run(None), [widest] * 3
    for margin in np.linspace(widest, 0, 16, endpoint=False)[1:]:
        scores = compare(full, run(margin))[0]
        for speed in range(3):
            if (100 - scores["words"]) / 2 <= WORD_BUDGETS[speed] and (
                100 - scores["sentences"]
            ) / 2 <= STRUCTURE_BUDGETS[speed]:
                chosen[speed] = margin
    # Dev data is tidier than real text, whose abbreviations only later templates know.
    chosen[0] = max(chosen[0], widest / 2)
    return [{x.name: _scaled([m] * len(x.units), x.units) for x in parts} for m in chosen]
