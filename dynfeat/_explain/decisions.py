"""Replays each decision of a task, template by template."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from dynfeat import _core
from dynfeat._base.errors import check_choice
from dynfeat._base.names import TASKS
from dynfeat._documents.doc import Doc
from dynfeat._models.info import parts_for, parts_of
from dynfeat._pipeline import Pipeline


@dataclass(frozen=True)
class Step:
    """One template that a decision read."""

    template: str
    words: list[str]  # the word behind each of its attributes; "" where there is none
    added: dict[str, float]  # to each candidate's score: what that would lose without this row
    leader: str
    lead: float  # over the second label, after the template's stage: about a log-odds


@dataclass(frozen=True)
class Decision:
    part: str
    word: int  # its index in `doc.words`
    form: str
    label: str
    steps: list[Step]  # it stopped after the last; none for a word with only one candidate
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
    """By default, of the pipeline's first task."""
    task = task or next((name for name in nlp.tasks if name != "tokenize"), "upos")
    check_choice("task to explain", task, TASKS[1:])
    doc = nlp(text)
    return Explanation(task, doc, list(decisions(nlp, doc._core, task)))


def decisions(
    nlp: Pipeline, doc: _core.Document, task: str, words: int = 1 << 31
) -> Iterator[Decision]:
    """Those on the first so many words."""
    parts = parts_of(nlp.model)
    # A tagger's other tags would count as given, unless they are decided again too.
    together = [x for part in parts_for(task, parts) for x in part.tasks] or [task]
    engine = nlp.engine(together)
    engine.annotate(doc)
    found = engine.explain(doc.copy(), task, words)
    forms, starts = [*doc.forms(), ""], [start for start, _ in doc.sentences()]
    if task != "parse":
        name = next((part.name for part in parts_for(task, parts)), task)
        labels, decided = doc.labels(task), {word for _, _, word, _, _ in found}
        sure = (word for word in range(min(words, len(doc))) if word not in decided)
        found += [(name, False, word, [labels[word] or "_"], []) for word in sure]
    # A parser's decisions stay in the order in which it made them.
    found.sort(key=lambda x: bisect_right(starts, x[2]) if task == "parse" else x[2])
    for name, is_relation, word, candidates, seen in found:
        templates = [text for text, _ in parts[name].templates] if name in parts else []
        names = _distinct(
            map(_describe_script, candidates) if task == "lemma" and seen else candidates
        )
        steps = [
            Step(
                text,
                [forms[at] for at in read],
                dict(zip(names, added, strict=True)),
                names[best],
                lead,
            )
            for text, (read, added, best, lead) in zip(templates, seen, strict=False)
        ]
        part = "relations" if is_relation else name if task == "parse" else task
        label = steps[-1].leader if steps else names[0]
        yield Decision(part, word, forms[word], label, steps, templates[len(steps) :])


def _distinct(names: Iterable[str]) -> list[str]:
    found: list[str] = []
    for name in names:
        found.append(name if name not in found else f"{name} #{len(found)}")
    return found


def _describe_script(script: str) -> str:
    casing, cut_front, front, cut_back, back = [*script.split("\t"), "", "", "", ""][:5]
    edits = [f"{cut_front}-" * (cut_front != "0"), f"{front}+" * bool(front)]
    edits.append({"l": "lower", "t": "Title", "u": "UPPER"}.get(casing, "same"))
    return " ".join(
        filter(None, [*edits, f"-{cut_back}" * (cut_back != "0"), f"+{back}" * bool(back)])
    )
