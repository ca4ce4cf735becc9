"""Finds each named speed's margins on dev data: the largest saving within a budget of loss.

A dev set is small, and a budget of 0.05 points may be a dozen words. So the loss is not counted
but estimated: stopping early is charged its regret, the probability that the full model moves
from the prefix's label to its own. That is smooth in the margins. Measured scores only set its
scale.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._corpus import Sentence, document, sentences_of
from dynfeat._names import PARTS
from dynfeat._scoring.evaluate import predict
from dynfeat._scoring.metrics import score_task
from dynfeat._scoring.segments import compare, raw_text
from dynfeat._training.settings import Settings
from dynfeat._training.templates import stopping_prefixes

NEVER_STOP = 32767
WORD_BUDGETS = (0.05, 0.2, 1.0)
STRUCTURE_BUDGETS = (0.1, 0.9, 3.0)

Margins = dict[str, list[int]]

# What a unit of regret is worth in templates, from timid to reckless.
_PRICES = np.geomspace(200_000, 2, 51)
_MEASURED_EVERY = 3
_BLUR = 0.5  # in nats; keeps a margin from settling just above one unlucky decision
# A wrong move costs more than one word; a wrong relation, on an arc that may be wrong, costs less.
_REGRET_WEIGHTS = {"relations": 0.6}
_DOUBTFUL_DECISIONS = 20
_MAX_WORDS = 60_000


@dataclass
class _Decisions:
    """One part's dev decisions. Each array has a row for each prefix that may stop."""

    leads: NDArray[np.int32]
    regrets: NDArray[np.float32]
    steps_a_nat: NDArray[np.float32]
    lengths: list[int]

    def margins(self, price: float) -> tuple[list[int], float]:
        """Minimises templates + price * regret, a prefix at a time. Also returns the regret."""
        prefixes, count = self.leads.shape
        margins = [NEVER_STOP] * prefixes
        for _ in range(3):
            stops = self.leads >= np.array(margins)[:, None]
            stopped_before = np.logical_or.accumulate(stops)
            onward, regret = np.zeros(count, np.float32), np.zeros(count, np.float32)
            for i in reversed(range(prefixes - 1)):
                onward += self.lengths[i + 1] - self.lengths[i]
                here = price * self.regrets[i]
                reached = np.flatnonzero(~stopped_before[i - 1]) if i else slice(None)
                margins[i] = self._threshold(
                    self.leads[i][reached], onward[reached] - here[reached], self.steps_a_nat[i]
                )
                stop = self.leads[i] >= margins[i]
                np.copyto(onward, here, where=stop)
                np.copyto(regret, self.regrets[i], where=stop)
        by_length = dict(zip(self.lengths, margins, strict=True))
        every = [by_length.get(i + 1, NEVER_STOP) for i in range(self.lengths[-1])]
        return every, float(regret.sum(dtype=np.float64))

    @staticmethod
    def _threshold(
        leads: NDArray[np.int32], savings: NDArray[np.float32], steps_a_nat: float
    ) -> int:
        if len(leads) < 20:  # too few to say, and too few to cost anything
            return NEVER_STOP
        width = max(1, round(_BLUR * min(steps_a_nat, 200)))
        # Mirrored at a lead of zero, so that no loss is blurred away.
        by_lead = np.bincount(leads, savings, minlength=2 * width + 1)
        padded = np.concatenate([by_lead[2 * width - 1 :: -1], by_lead, np.zeros(2 * width)])
        kernel = np.bartlett(4 * width + 1)
        saved = np.convolve(padded, kernel / kernel.sum(), "valid")[::-1].cumsum()[::-1]
        return int(saved.round(3).argmax()) if saved.max() > 0 else NEVER_STOP


def _observe(
    model: _core.Model, task: str, part: str, doc: _core.Document, nat: float
) -> _Decisions:
    seen = _core.Pipeline(model, [task], speed=0).observe(doc.copy(), part, False)
    stored = model.part(part)
    lengths = stopping_prefixes(
        len(stored.templates), stored.folded_templates, stored.exact_templates
    )
    steps_a_nat, stops = nat / stored.scale, np.array(lengths) - 1
    regrets = np.tanh(seen["deficits"].T[stops] / np.float32(2 * steps_a_nat), dtype=np.float32)
    leads = seen["leads"].T[stops]
    # A small dev set may never show a narrow lead going wrong, so some doubt is assumed.
    by_prefix = np.array(stored.temperatures, np.float32)[stops] * np.float32(steps_a_nat)
    doubts = np.exp(leads / -by_prefix[:, None], dtype=np.float32)
    regrets += min(1, _DOUBTFUL_DECISIONS / max(leads.shape[1], 1)) * doubts
    regrets *= _REGRET_WEIGHTS.get(part, 1)
    return _Decisions(leads, regrets, by_prefix, lengths)


def _estimate(loss: float, change: float) -> float:
    """A changed answer is more often worse than better, so a lucky dev set does not mislead."""
    return max(0.7 * loss + 0.3 * 0.5 * change, 0.2 * change)


def calibrate(
    model: _core.Model, task: str, dev: Sequence[Sentence], settings: Settings
) -> list[Margins]:
    """For each speed but `full`. The model's earlier tasks are calibrated already."""
    words = sum(len(sentence.forms) for sentence in dev)
    dev = dev[:: -(-words // _MAX_WORDS)]
    if task == "tokenize":
        return _calibrate_tokenizer(model, dev, settings)
    doc = document(dev)
    full = predict(_core.Pipeline(model, [task], speed=0), doc)
    _core.Pipeline(model, [task], speed=0).annotate(doc)
    # A hinge's scores are no log-odds, but its margin plays the part of about eight nats.
    nat = settings.margin / 8 if settings.loss == "hinge" else 1.0
    parts = {part: _observe(model, task, part, doc, nat) for part in PARTS[task]}
    fitted = [{part: seen.margins(price) for part, seen in parts.items()} for price in _PRICES]
    candidates = [{part: margins for part, (margins, _) in fit.items()} for fit in fitted]
    regrets = np.array([sum(regret for _, regret in fit.values()) for fit in fitted])

    first, *others = STRUCTURE_BUDGETS if task in ("parse", "ner") else WORD_BUDGETS
    budgets = [first * settings.budget, *(max(x, first * settings.budget) for x in others)]
    scores = score_task(task, dev, full)
    best = scores["score"]
    losses, changes = [], []
    for margins in candidates[::_MEASURED_EVERY]:
        output = predict(_core.Pipeline(model, [task], speed=0, margins=margins), doc)
        losses.append(best - score_task(task, dev, output)["score"])
        changes.append(_disagreement(task, full, output))
        if changes[-1] > 2 * budgets[-1]:
            break
    estimates = np.array(list(map(_estimate, losses, changes)))
    scale = estimates.sum() / max(regrets[::_MEASURED_EVERY][: len(losses)].sum(), 1e-9)
    # A unit of regret is at least a quarter of a word, or of an entity.
    scale = max(scale, 25 / (scores.get("support") or len(doc)))

    chosen = []
    never = {part: [NEVER_STOP] for part in parts}
    for speed, budget in enumerate(budgets, 1):
        # What the earlier tasks lose at this speed comes out of the budget, but never all of it.
        output = predict(_core.Pipeline(model, [task], speed=speed, margins=never), document(dev))
        lost = best - score_task(task, dev, output)["score"]
        inherited = _estimate(lost, _disagreement(task, full, output))
        allowed = max(budget - inherited, budget / 4, budgets[0] / 2)
        within = np.maximum.accumulate(scale * regrets) <= allowed
        chosen.append(candidates[max(int(within.sum()) - 1, 0)])
    return chosen


def _disagreement(task: str, full: Sequence[Sentence], output: Sequence[Sentence]) -> float:
    if task == "feats":  # where none is predicted, none is the answer
        full = [Sentence(s.forms, {task: [x or "_" for x in s.column(task)]}) for s in full]
    scores = score_task(task, full, output)
    return 100 - float(scores["score"]) if scores.get("support", 1) else 0.0


def _calibrate_tokenizer(
    model: _core.Model, dev: Sequence[Sentence], settings: Settings
) -> list[Margins]:
    """One margin for every prefix. About half of the changed boundaries are losses."""
    text = raw_text(dev)

    def run(margin: float | None) -> list[Sentence]:
        doc = _core.Document()
        _core.Pipeline(model, ["tokenize"], speed=0, margin=margin).tokenize(text, doc)
        return list(sentences_of(doc, "", with_tokens=True))

    full, chosen = run(None), [settings.margin] * 3
    for margin in np.linspace(settings.margin, 0, 12, endpoint=False)[1:]:
        scores = compare(full, run(margin))[0]
        for speed in range(3):
            if (100 - scores["words"]) / 2 <= WORD_BUDGETS[speed] and (
                100 - scores["sentences"]
            ) / 2 <= STRUCTURE_BUDGETS[speed]:
                chosen[speed] = margin
    parts = {name: model.part(name) for name in PARTS["tokenize"] if name in model.parts()}
    return [
        {
            name: [min(int(np.ceil(m * x / p.scale)), NEVER_STOP) for x in p.temperatures]
            for name, p in parts.items()
        }
        for m in chosen
    ]
