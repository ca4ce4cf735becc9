"""An explanation as one HTML page: a grid of weights for each decision."""

from __future__ import annotations

from collections import Counter
from html import escape

from dynfeat._documents.drawing import draw_sentences
from dynfeat._explain.decisions import Decision, Explanation

_LABELS_SHOWN = 8

STYLE = """
.dynfeat { font: 14px/1.4 sans-serif; max-width: 72em; margin: 1.5em auto; padding: 0 1em }
.dynfeat details { border-top: 1px solid #8884; padding: .5em 0; overflow-x: auto }
.dynfeat summary { cursor: pointer }
.dynfeat table { border-collapse: collapse; margin: .6em 0 .2em 1em; font-size: 12px }
.dynfeat th, .dynfeat td { padding: .25em .6em; text-align: left; white-space: nowrap }
.dynfeat td.weight { text-align: right; border: 1px solid #8883; min-width: 3em }
.dynfeat tfoot { font-weight: bold }
.dynfeat .chosen { text-decoration: underline }
.dynfeat .quiet { opacity: .65 }
.dynfeat .bar { display: inline-block; height: .8em; background: #2a6fbb; margin-right: .5em }
"""


def page(explanation: Explanation) -> str:
    decisions = explanation.decisions
    read = sum(len(decision.steps) for decision in decisions)
    total = read + sum(len(decision.skipped) for decision in decisions)
    sentences = explanation.doc.sentences
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>dynfeat: {explanation.task}</title><style>{STYLE}</style>"
        f'<main class="dynfeat"><h1>How {explanation.task} was decided</h1>'
        f"<p>{len(decisions)} decisions read {read} of their {total} templates. Each row is what "
        "one template added to the labels' scores: blue for, orange against. A decision stops "
        "once its best label leads by the margin.</p>"
        f"{draw_sentences(sentences, len(sentences))}\n"
        + "\n".join(map(grid, decisions))
        + "</main></html>\n"
    )


def _cell(weight: float, largest: float) -> str:
    colour = "42,111,187" if weight > 0 else "224,112,32"
    style = f"background:rgba({colour},{0.7 * min(abs(weight) / largest, 1):.2f})"
    return f'<td class="weight" style="{style}">{f"{weight:+.1f}" if weight else ""}</td>'


def grid(decision: Decision, opened: bool = True) -> str:
    choice = f"<b>{escape(decision.form)}</b> → {escape(decision.label)}"
    if not decision.steps:
        return (
            f'<details><summary>{choice} <span class="quiet">{decision.part}: no templates</span>'
            "</summary><p>This word can have no other label.</p></details>"
        )
    totals: Counter[str] = Counter()
    for step in decision.steps:
        totals.update(step.added)
    labels = [label for label, _ in totals.most_common(_LABELS_SHOWN)]
    largest = max(abs(w) for step in decision.steps for w in step.added.values()) or 1
    widest = max(step.lead for step in decision.steps) or 1
    head = "".join(
        f'<th class="{"chosen" * (x == decision.label)}">{escape(x)}</th>' for x in labels
    )
    rows = "".join(
        f'<tr><th scope="row"><code>{escape(step.template)}</code></th>'
        f'<td class="quiet">{escape(" · ".join(word or "∅" for word in step.words))}</td>'
        + "".join(_cell(step.added[label], largest) for label in labels)
        + f'<td><span class="bar" style="width:{5 * step.lead / widest:.2f}em"></span>'
        f"{escape(step.leader)} by {step.lead:.1f}</td></tr>"
        for step in decision.steps
    )
    sums = "".join(f'<td class="weight">{totals[label]:+.1f}</td>' for label in labels)
    count = len(decision.steps)
    ending = (
        f"stopped; {len(decision.skipped)} never computed" if decision.skipped else "all were read"
    )
    return (
        f"<details{' open' * (opened and count <= 30)}><summary>"
        f'{choice} <span class="quiet">'
        f"{decision.part}: {count} of {count + len(decision.skipped)} templates</span></summary>"
        f"<table><thead><tr><th>template</th><th>words read</th>{head}<th>lead</th></tr></thead>"
        f'<tbody>{rows}</tbody><tfoot><tr><td colspan="2">score</td>{sums}<td>{ending}</td></tr>'
        "</tfoot></table></details>"
    )
