"""Replays each decision of a task, template by template."""

from __future__ import annotations

import re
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
    engine = runtime_of(nlp).engine([check_choice("task to explain", task, TASKS[1:])])
    doc = (
        nlp(text)
        if runtime_of(nlp).tokenizes
        else nlp.from_tokens(map(str.split, text.splitlines()))
    )
    engine.annotate(doc._core)
    sentence_of = [
        n for n, (first, end) in enumerate(doc._core.sentences()) for _ in range(first, end)
    ]
    found = [_decisions(nlp, engine, doc._core, part) for part in PARTS[task]]
    if task != "parse":
        return Explanation(task, doc, sorted(found[0], key=lambda decision: decision.word))
    moves, relations = (sorted(part, key=lambda d: sentence_of[d.word]) for part in found)
    labelled = iter(relations)
    steps = [
        [move, next(labelled)] if move.label in ("left", "right") else [move] for move in moves
    ]
    return Explanation(task, doc, [decision for step in steps for decision in step])


def _decisions(
    nlp: Pipeline, engine: _core.Pipeline, doc: _core.Document, name: str
) -> list[Decision]:
    part, forms = runtime_of(nlp).model.part(name), [*doc.forms(), ""]
    templates, labels, temperatures = part.templates, part.labels, part.temperatures
    seen = engine.observe(doc.copy(), name, True)
    lane_names: dict[int, list[str]] = {}
    decisions = []
    for i, (word, node, lane, read) in enumerate(seen["steps"].tolist()):
        if node not in lane_names:
            lane_names[node] = _lane_names(part, name, labels, node)
        names = lane_names[node]
        legal = seen["legal"][i].nonzero()[0]
        rows = part.rows(seen["keys"][i])[:read, legal].astype(int)
        steps = []
        for stage, (row, scores) in enumerate(zip(rows, rows.cumsum(0), strict=True)):
            atoms = [atom for atom in re.split(r"[\s&]+", templates[stage]) if atom != "bias"]
            steps.append(
                Step(
                    templates[stage],
                    [forms[at] for at in seen["words"][i, stage * _ATOMS :][: len(atoms)]],
                    {
                        names[at]: float(weight * part.scale)
                        for at, weight in zip(legal, row, strict=True)
                    },
                    names[legal[scores.argmax()]],
                    float(seen["leads"][i, stage] * part.scale / temperatures[stage]),
                )
            )
        decisions.append(Decision(name, word, forms[word], names[lane], steps, templates[read:]))
    return decisions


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
