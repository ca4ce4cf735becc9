"""Builds the trees by which the labeller's decisions spell out a label (tasks/label_tree.hpp)."""

from __future__ import annotations

import math
import struct
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence

NO_BRANCH = 0xFFFFFFFF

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
        cls, answers: Mapping[str, Answers], contexts: Sequence[Counter[str]], max_lanes: int
    ) -> LabelTree:
        """Each node asks the question that says most about the labels that are still possible."""
        number = {label: i for i, label in enumerate(answers)}
        counts = [{number[label]: n for label, n in context.items()} for context in contexts]
        lanes = _to_lanes(list(answers.values()), sum(map(Counter, counts), Counter()), max_lanes)
        tree = cls(list(answers), 1 + max((n for row in lanes for n in row.values()), default=0))
        tree.starts = [tree._grow(context, lanes) for context in counts]
        return tree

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

    def to_bytes(self) -> bytes:
        numbers = [len(self._nodes)]
        for question, branches in self._nodes:
            numbers += [question, *(branches.get(lane, NO_BRANCH) for lane in range(self.lanes))]
        numbers += [len(self.starts), *self.starts, int(bool(self.follows)), *self.follows]
        return struct.pack(f"<{len(numbers)}I", *numbers)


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


def reorder_starts(tree: bytes, lanes: int, contexts: Sequence[int]) -> bytes:
    """A saved tree whose context i starts where `contexts[i]` did; -1 is the fallback."""
    numbers = list(struct.unpack(f"<{len(tree) // 4}I", tree))
    at = 1 + numbers[0] * (lanes + 1)
    starts = numbers[at + 1 : at + 1 + numbers[at]]
    moved = [starts[min(context, len(starts) - 1)] for context in (*contexts, -1)]
    numbers[at : at + 1 + len(starts)] = [len(moved), *moved]
    return struct.pack(f"<{len(numbers)}I", *numbers)
