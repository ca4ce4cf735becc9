"""Makes gold trees projective, so that the parser can learn from all of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from dynfeat._corpus import Sentence

_WORTH_A_LABEL = 4  # a rarer lift is never predicted


def projective(sentence: Sentence) -> tuple[list[int], list[str]]:
    """Lifts the shortest crossing arc until none is left (Nivre and Nilsson, 2005).

    A lifted word's relation becomes `own^that of its true head`.
    """
    heads = [0, *sentence.heads]
    # Only the root may be labelled so, and "^" is taken.
    names = [
        "",
        *(
            "dep" if x in (None, "root") else str(x).replace("^", "_")
            for x in sentence.column("parse")
        ),
    ]
    labels = list(names)
    while crossing := _crossing_arcs(heads):
        word = min(crossing, key=lambda w: abs(heads[w] - w))
        if labels[word] == names[word]:
            labels[word] += "^" + names[heads[word]].partition(":")[0]
        heads[word] = heads[heads[word]]
    return heads[1:], labels[1:]


def _crossing_arcs(heads: list[int]) -> list[int]:
    """The words between which and their head lies a word that the head does not dominate."""
    children: list[list[int]] = [[] for _ in heads]
    for word in range(1, len(heads)):
        children[heads[word]].append(word)
    order: list[int] = []
    stack, entered = [0], [0] * len(heads)
    while stack:
        word = stack.pop()
        entered[word] = len(order)
        order.append(word)
        stack += children[word]
    size = [1] * len(heads)
    for word in reversed(order[1:]):
        size[heads[word]] += size[word]
    found = []
    for word, head in enumerate(heads):
        between = entered[min(word, head) + 1 : max(word, head)] if head else []
        if between and (min(between) < entered[head] or max(between) >= entered[head] + size[head]):
            found.append(word)
    return found


class Relations:
    """The parser's labels, commonest first."""

    def __init__(self, lift: bool) -> None:
        self._lift = lift
        self._counts: Counter[str] = Counter()
        self.non_projective = 0

    def add(self, sentences: Iterable[Sentence]) -> None:
        for sentence in filter(Sentence.has_tree, sentences):
            heads, labels = projective(sentence)
            self.non_projective += heads != sentence.heads
            self._counts.update(label for head, label in zip(heads, labels, strict=True) if head)

    def labels(self) -> list[str]:
        plain = {label.partition("^")[0] for label in self._counts}
        # Lifts take only the lanes that are spare in a row's last cache line.
        spare = -(len(plain) + 2) % 64 if self._lift else 0
        lifts = [x for x, n in self._counts.most_common() if "^" in x and n >= _WORTH_A_LABEL]
        kept: Counter[str] = Counter()
        for label, count in self._counts.items():
            kept[label if label in lifts[:spare] else label.partition("^")[0]] += count
        return [label for label, _ in kept.most_common()] or ["dep"]
