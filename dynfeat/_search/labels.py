"""Finds the labels in a request that nothing has, which are most likely mistakes."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterator, Sequence

from dynfeat import _core

_FEATURES = ("form", "lemma", "upos", "xpos", "NER", "SpaceAfter")


class LabelCheck:
    """It starts with a model's labels, and learns a corpus's for as long as any is strange."""

    def __init__(self, query: _core.Query, model: _core.Model) -> None:
        self._tests = [test for test in query.tests() if test[0] not in ("tokenize", "lemma")]
        self._known = {
            task: set(model.labels(task) if task in model.tasks() else ())
            for task, _, _ in self._tests
        }
        self._known["meta"] = {"sent_id", "text", "document"}
        self._doubted = {task for task, _, _ in self._strange()}

    def add(self, docs: Sequence[_core.Document]) -> None:
        if not self._doubted:
            return
        keys = [name for task, name, _ in self._tests if task == "meta"]
        for doc in docs:
            self._known["meta"].update(filter(doc.comment_values, keys))
            for task in self._doubted.intersection(doc.tasks()):
                self._known[task].update(filter(None, doc.labels(task)))
        self._doubted = {task for task, _, _ in self._strange()}

    def strange(self) -> Iterator[tuple[str, str, str]]:
        """Each one's task, what it is, and a hint at what may have been meant, if there is one."""
        for task, what, (value, known) in self._strange():
            by_lower = {x.lower(): x for x in sorted(known, reverse=True) if x}
            typed = "b-" * (task == "ner" and "-" not in value) + value.lower()
            close = difflib.get_close_matches(typed, by_lower, n=1)
            yield (
                task,
                f"{what} {value!r}",
                "".join(f"; did you mean {by_lower[x]!r}?" for x in close),
            )

    def _strange(self) -> Iterator[tuple[str, str, tuple[str, Collection[str]]]]:
        for task, name, values in self._tests:
            known = self._known[task] - {"O"}
            if task == "meta":
                name, values = "comment", [name]
            elif task == "feats":
                pairs = {item.partition("=")[::2] for x in known for item in x.split("|")}
                if pairs and name not in (names := {x for x, _ in pairs}):
                    yield task, "the feature", (name, {*names, *_FEATURES})
                known = {value for own, value in pairs if own == name}
            elif task == "parse":
                parts = {label.partition(":")[0 if name == "1" else 2] for label in known}
                name, known = "relation", parts if name else known
            yield from (
                (task, f"the {name}", (x, known)) for x in values if known and x not in known
            )
