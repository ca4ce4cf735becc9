"""Replays each decision of a task, template by template."""

from __future__ import annotations

import functools
import math
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from dynfeat import _core
from dynfeat._doc import Doc
from dynfeat._errors import check_choice
from dynfeat._names import PARTS, TASKS
from dynfeat._pipeline import Pipeline, runtime_of

_ATOMS = 7  # kMaxAtoms


@dataclass(frozen=True)
class Step:
    """One template that a decision read."""

    template: str
    words: list[str]  # the word behind each of its attributes; "" where there is none
    added: dict[str, float]  # to each legal label's score
    leader: str
    lead: float  # over the second label, at the prefix's temperature: about a log-odds


@dataclass(frozen=True)
class Decision:
    part: str
    word: int  # its index in `doc.words`
    form: str
    label: str
    steps: list[Step]  # it stopped after the last
    skipped: list[str]  # the templates that it never computed


@dataclass(frozen=True)
class Explanation:
    task: str
    doc: Doc
    decisions: list[Decision]

    def to_html(self) -> str:
        """One page that needs no other file."""
        from dynfeat._explain.page import page

        return page(self)

    _repr_html_ = to_html


def explain(nlp: Pipeline, text: str, task: str | None = None) -> Explanation:
    """By default, of the pipeline's first task. A model with no tokeniser splits at white space."""
    task = task or next((name for name in nlp.tasks if name != "tokenize"), "upos")
    check_choice("task to explain", task, TASKS[1:])
    doc = annotated(nlp, text)
    return Explanation(task, doc, list(decisions(nlp, doc._core, task)))


def annotated(nlp: Pipeline, text: str) -> Doc:
    if runtime_of(nlp).tokenizes:
        return nlp(text)
    return nlp.from_tokens(map(str.split, text.splitlines()))


def decisions(
    nlp: Pipeline, doc: _core.Document, task: str, words: float = math.inf
) -> Iterator[Decision]:
    """Those on the first so many words. Each is worked out when it is asked for."""
    engine = runtime_of(nlp).engine([task])
    engine.annotate(doc)
    first, *others = (_Replay(nlp, engine, doc, part) for part in PARTS[task])
    starts = [start for start, _ in doc.sentences()]

    def in_order(replay: _Replay) -> list[int]:
        """A parser's decisions stay in the order in which it made them."""
        places = [bisect_right(starts, x[0]) if others else x[0] for x in replay.steps]
        return sorted(range(len(places)), key=places.__getitem__)

    arcs = iter(in_order(others[0]) if others else ())
    for number in in_order(first):
        found = [(first, number)]
        if others and first.label(number) in ("left", "right"):
            found.append((others[0], next(arcs)))
        yield from (replay.decision(at) for replay, at in found if replay.steps[at][0] < words)


class _Replay:
    """Of one part."""

    def __init__(
        self, nlp: Pipeline, engine: _core.Pipeline, doc: _core.Document, name: str
    ) -> None:
        self._name, self._forms = name, [*doc.forms(), ""]
        part = self._part = runtime_of(nlp).model.part(name)
        self._templates, self._temperatures = part.templates, part.temperatures
        self._names = functools.cache(functools.partial(_lane_names, part, name, part.labels))
        self._seen = engine.observe(doc.copy(), name, True)
        self.steps: list[list[int]] = self._seen["steps"].tolist()

    def label(self, number: int) -> str:
        _, node, lane, _ = self.steps[number]
        return self._names(node)[lane]

    def decision(self, number: int) -> Decision:
        (word, node, _, read), seen, scale = self.steps[number], self._seen, self._part.scale
        names, legal = self._names(node), seen["legal"][number].nonzero()[0]
        rows = self._part.rows(seen["keys"][number])[:read, legal].astype(int)
        steps = []
        for stage, (row, scores) in enumerate(zip(rows, rows.cumsum(0), strict=True)):
            template = self._templates[stage]
            atoms = [atom for atom in re.split(r"[\s&]+", template) if atom != "bias"]
            steps.append(
                Step(
                    template,
                    [
                        self._forms[at]
                        for at in seen["words"][number, stage * _ATOMS :][: len(atoms)]
                    ],
                    {names[at]: float(x * scale) for at, x in zip(legal, row, strict=True)},
                    names[legal[scores.argmax()]],
                    float(seen["leads"][number, stage] * scale / self._temperatures[stage]),
                )
            )
        skipped = self._templates[read:]
        return Decision(self._name, word, self._forms[word], self.label(number), steps, skipped)


def _lane_names(part: _core.Part, name: str, labels: list[str], node: int) -> list[str]:
    def below(target: int) -> list[str]:
        if target < len(labels):
            return [labels[target]] if target >= 0 else []
        return [label for onward in part.branches(target - len(labels)) for label in below(onward)]

    names: list[str] = []
    for found in map(below, part.branches(node)):
        if len(found) == 1:
            text = _describe_script(found[0]) if name == "lemma" else found[0]
        else:
            shared = (
                set.intersection(*(set(label.split("|")) for label in found)) if found else set()
            )
            text = "|".join([*sorted(shared), f"({len(found)} more)"])
        names.append(text if text not in names else f"{text} #{len(names)}")
    return names


def _describe_script(script: str) -> str:
    casing, cut_front, front, cut_back, back = [*script.split("\t"), "", "", "", ""][:5]
    edits = [f"{cut_front}-" * (cut_front != "0"), f"{front}+" * bool(front)]
    edits.append({"l": "lower", "t": "Title", "u": "UPPER"}.get(casing, "same"))
    return " ".join(
        filter(None, [*edits, f"-{cut_back}" * (cut_back != "0"), f"+{back}" * bool(back)])
    )
