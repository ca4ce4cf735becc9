"""An error analysis as tables, for the terminal and for a page."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from html import escape
from itertools import accumulate

from dynfeat._base import pages
from dynfeat._scoring.metrics import Scores

Table = tuple[str, list[str], list[list[object]]]  # title, header and rows


def tables(task: str, errors: Scores, most: int) -> Iterator[Table]:
    labels = [[label, *scores.values()] for label, scores in errors["labels"].items()]
    if labels:
        title = f"{task}: scores by label" + f", the commonest {most}" * (len(labels) > most)
        yield title, ["label", "F1", "precision", "recall", "gold"], labels[:most]
    confusions = [
        [x["gold"], x["predicted"], x["count"], ", ".join(x["examples"])]
        for x in errors["confusions"][: most // 4]
    ]
    if confusions:
        yield f"{task}: commonest confusions", ["gold", "predicted", "count", "as in"], confusions


def marked_up(sentence: Scores) -> tuple[str, list[tuple[int, int, str]]]:
    """A sentence's text, and a note on each mistake in it."""
    starts = [0, *accumulate(len(word) + 1 for word in sentence["words"])]
    notes = [
        (starts[x["first"]], starts[x["end"]] - 1, f"{x['gold']}, not {x['predicted']}")
        for x in sentence["errors"]
    ]
    return " ".join(sentence["words"]), notes


def page(results: Mapping[str, Scores]) -> str:
    parts = ["<h1>Where the model goes wrong</h1>"]
    parts.append(pages.table(["task", "score"], ([t, s["score"]] for t, s in results.items())))
    for task, errors in ((t, s["errors"]) for t, s in results.items() if "errors" in s):
        for title, header, rows in tables(task, errors, 120):
            parts += [f"<h2>{escape(title)}</h2>", pages.table(header, rows)]
        parts.append(f"<h2>{task}: worst sentences</h2>" * bool(errors["worst_sentences"]))
        for sentence in errors["worst_sentences"]:
            parts += [
                f"<small>{escape(sentence['place'])}</small>",
                pages.marked(*marked_up(sentence)),
            ]
    return pages.document("dynfeat: errors", "\n".join(parts))
