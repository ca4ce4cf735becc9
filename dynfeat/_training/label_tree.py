"""Builds the trees by which the labeller's decisions spell out a label (tasks/label_tree.hpp)."""

from __future__ import annotations

import copy
import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

from dynfeat import _core

NO_BRANCH = 0xFFFFFFFF
_OWN_QUESTIONS = 1 << 24  # from here on, a question serves one node
_RARE = 0.02

# A label's answer to each question. One that it does not answer has the answer None.
Answers = Mapping[Hashable, Hashable]


class LabelTree:
    def __init__(self, labels: Sequence[str], lanes: int) -> None:
        self.labels = list(labels)
        self.lanes = lanes
        self.starts: list[int] = []
        self.follows: list[int] = []
        self._nodes: list[tuple[int, dict[int, int]]] = []

    @classmethod
    def flat(cls, labels: Sequence[str], contexts: Sequence[Sequence[int]] = ()) -> LabelTree:
        """One decision a word, with a lane for each label, among those legal in its context."""
        tree = cls(labels, len(labels))
        made: dict[tuple[int, ...], int] = {}
        for legal in map(tuple, contexts or [range(len(labels))]):
            if legal not in made:
                branches = {label: label for label in legal}
                made[legal] = legal[0] if len(legal) == 1 else tree._add_node(0, branches)
            tree.starts.append(made[legal])
        return tree

    @classmethod
    def factored(
        cls,
        answers: Mapping[str, Answers],
        contexts: Sequence[Counter[str]],
        max_lanes: int,
        at_once: int = 0,
    ) -> LabelTree:
        """Each node asks the question that says most about the labels that are still possible.

        Where `at_once` lanes hold nearly all of a context's words, one decision picks among those.
        """
        number = {label: i for i, label in enumerate(answers)}
        counts = [{number[label]: n for label, n in context.items()} for context in contexts]
        lanes = _to_lanes(list(answers.values()), sum(map(Counter, counts), Counter()), max_lanes)
        tree = cls(list(answers), 1 + max((n for row in lanes for n in row.values()), default=0))
        tree.starts = [tree._start(context, lanes, at_once) for context in counts]
        tree.lanes = max([tree.lanes, *(max(branches) + 1 for _, branches in tree._nodes)])
        return tree

    def _start(
        self, counts: Mapping[int, int], lanes: Sequence[Mapping[int, int]], at_once: int
    ) -> int:
        ranked = sorted(counts, key=lambda label: -counts[label])
        common, rare = ranked[: at_once - 1], {x: counts[x] for x in ranked[at_once - 1 :]}
        if not at_once or len(counts) == 1 or sum(rare.values()) > _RARE * sum(counts.values()):
            return self._grow(counts, lanes)
        branches = dict(enumerate(common))
        target = self._add_node(_OWN_QUESTIONS + len(self._nodes), branches)
        if rare:
            branches[len(common)] = self._grow(rare, lanes)
        return target

    @classmethod
    def of(cls, model: _core.Model, part: str) -> LabelTree:
        tree = cls(model.part(part).labels, model.part(part).lanes)
        nodes, tree.starts, tree.follows = model.tree_layout(part)
        for question, targets in nodes:
            tree._add_node(question, {i: x for i, x in enumerate(targets) if x != NO_BRANCH})
        return tree

    def reordered(self, contexts: Sequence[int]) -> LabelTree:
        """Context i starts where `contexts[i]` did; -1 is the last, which serves for any other."""
        tree = copy.copy(self)
        tree.starts = [self.starts[min(i, len(self.starts) - 1)] for i in (*contexts, -1)]
        return tree

    def extended(self, contexts: Sequence[Counter[str]]) -> LabelTree:
        """Also leads to each context's labels. They get new lanes, so that the old weights hold."""
        wanted = [[label for label, _ in counts.most_common()] for counts in contexts]
        labels = dict.fromkeys([*self.labels, *itertools.chain(*wanted)])
        tree, number = LabelTree(list(labels), self.lanes), {x: i for i, x in enumerate(labels)}

        def moved(target: int) -> int:
            return target if target < len(self.labels) else target + len(labels) - len(self.labels)

        for question, branches in self._nodes:
            tree._add_node(question, {lane: moved(target) for lane, target in branches.items()})
        tree.starts, new_lanes = list(map(moved, self.starts)), dict[int, int]()
        for context, found in zip(range(len(tree.starts)), wanted, strict=False):
            reached = tree._below(tree.starts[context])
            if not (missing := [number[label] for label in found if number[label] not in reached]):
                continue
            if tree.starts[context] < len(labels):  # there was nothing to decide
                missing.insert(0, tree.starts[context])
                tree.starts[context] = tree._add_node(tree._new_question(), {})
            branches = tree._nodes[tree.starts[context] - len(labels)][1]
            if self.is_deep:  # its rows must stay narrow, so one lane leads to them all
                branches[max(self.lanes, max(branches, default=0) + 1)] = tree._chain(missing)
            else:
                for label in missing:
                    branches[new_lanes.setdefault(label, self.lanes + len(new_lanes))] = label
        tree.lanes = max([self.lanes, *(max(branches) + 1 for _, branches in tree._nodes)])
        return tree

    def _below(self, target: int) -> set[int]:
        if target < len(self.labels):
            return {target}
        return set().union(*map(self._below, self._nodes[target - len(self.labels)][1].values()))

    def _new_question(self) -> int:
        return 1 + max((question for question, _ in self._nodes), default=0)

    def _chain(self, labels: Sequence[int]) -> int:
        """Decides among a row's worth of the labels, or that it is one of the others."""
        if len(labels) == 1:
            return labels[0]
        branches = dict(enumerate(labels[: self.lanes - 1]))
        target = self._add_node(self._new_question(), branches)
        if rest := labels[self.lanes - 1 :]:
            branches[self.lanes - 1] = self._chain(rest)
        return target

    @property
    def is_deep(self) -> bool:
        return any(t >= len(self.labels) for _, branches in self._nodes for t in branches.values())

    def _add_node(self, question: int, branches: dict[int, int]) -> int:
        self._nodes.append((question, branches))
        return len(self.labels) + len(self._nodes) - 1

    def _grow(self, counts: Mapping[int, int], lanes: Sequence[Mapping[int, int]]) -> int:
        if len(counts) == 1:
            return next(iter(counts))
        total = sum(counts.values())
        answered: dict[int, Counter[int]] = defaultdict(Counter)
        for label, count in counts.items():
            for question, lane in lanes[label].items():
                answered[question][lane] += count

        def information(question: int) -> float:
            sizes = [*answered[question].values(), total - answered[question].total()]
            return round(-sum(n * math.log(n / total) for n in sizes if n), 6)

        question = max(sorted(answered), key=information)
        groups: dict[int, dict[int, int]] = defaultdict(dict)
        for label, count in counts.items():
            groups[lanes[label].get(question, 0)][label] = count
        branches: dict[int, int] = {}
        target = self._add_node(question, branches)
        branches.update((lane, self._grow(group, lanes)) for lane, group in groups.items())
        return target

    def section(self) -> tuple[int, bytes]:
        nodes = [
            (question, [branches.get(lane, NO_BRANCH) for lane in range(self.lanes)])
            for question, branches in self._nodes
        ]
        return _core.write_tree(nodes, self.starts, self.follows)


def _to_lanes(
    answers: Sequence[Answers], counts: Mapping[int, int], max_lanes: int
) -> list[dict[int, int]]:
    """Numbers the questions, and gives each answer a lane; lane 0 is left unsaid.

    Where a question has more answers than lanes, the last lane means "a rare one", and further
    questions ask for the digits of its rank.
    """
    seen: dict[Hashable, Counter[Hashable]] = defaultdict(Counter)
    for label, row in enumerate(answers):
        for question, answer in row.items():
            seen[question][answer] += counts.get(label, 0)
    numbers: dict[tuple[Hashable, int], int] = {}
    ranks = {q: {a: i + 1 for i, (a, _) in enumerate(c.most_common())} for q, c in seen.items()}
    rows = []
    for row in answers:
        lanes = {}
        for question, answer in row.items():
            rank, last = ranks[question][answer], max_lanes - 1
            digits, rest = [min(rank, last)], max(rank - last, 0)
            while rest:
                rest, digit = divmod(rest, max_lanes)
                digits.append(digit)
            for place, digit in enumerate(digits):
                if digit:
                    lanes[numbers.setdefault((question, place), len(numbers))] = digit
        rows.append(lanes)
    return rows
