"""The best tree, and the best well-formed entity tags, for a teacher's scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.floating]
Choices = NDArray[np.intp]


def best_tree(scores: Scores) -> list[int]:
    """Each word's head, with exactly one root. `scores[i, h]` is word i + 1's score for head h.

    This is Chu, Liu and Edmonds' algorithm. The libraries that have it are under the GPL, or take
    longer over a sentence than the encoder does.
    """
    size = len(scores) + 1
    graph = np.full((size, size), -np.inf)
    graph[1:] = scores
    np.fill_diagonal(graph, -np.inf)
    greedy = graph.argmax(1)
    if np.count_nonzero(greedy[1:] == 0) == 1 and _is_tree(greedy):
        return list(map(int, greedy[1:]))
    return list(map(int, _contract_and_expand(graph)[1:]))


def _is_tree(heads: Choices) -> bool:
    ancestors = heads
    for _ in range(len(heads).bit_length()):
        ancestors = ancestors[ancestors]
    return not ancestors.any()


def _contract_and_expand(graph: Scores) -> Choices:
    """Tarjan's (1977) form for dense graphs, in quadratic time.

    No arc from the root is taken until all words are one node, so there is only one such arc
    (Zmigrod, Vieira and Cotterell, 2020).
    """
    size = len(graph)
    # By node, a word or a contracted cycle: each head's best score, and the word that it reaches.
    incoming = {word: (graph[word], np.full(size, word)) for word in range(1, size)}
    node_of = np.arange(size)
    arcs: dict[int, tuple[int, int]] = {}  # (head, word), the best into each node
    cycles: dict[int, list[int]] = {}
    path = [1]
    while True:
        node = path[-1]
        scores, words = incoming[node]
        outside = np.flatnonzero((node_of != node) & (node_of > 0))
        head = int(outside[scores[outside].argmax()]) if len(outside) else 0
        arcs[node] = head, int(words[head])
        if head == 0:
            break
        if (source := int(node_of[head])) not in path:
            path.append(source)
            continue
        path, cycle = path[: path.index(source)], path[path.index(source) :]
        members = [incoming.pop(member) for member in cycle]
        gains = np.stack([s - s[arcs[m][0]] for m, (s, _) in zip(cycle, members, strict=True)])
        entered = np.stack([words for _, words in members])[gains.argmax(0), np.arange(size)]
        node = size + len(cycles)
        incoming[node], cycles[node] = (gains.max(0), entered), cycle
        node_of[np.isin(node_of, cycle)] = node
        path.append(node)
    # An arc into a cycle replaces the arc into each node on the way down to its word.
    parent = {member: node for node, cycle in cycles.items() for member in cycle}
    heads = np.zeros(size, np.intp)
    waiting = [path[-1]]
    while waiting:
        top = waiting.pop()
        head, node = arcs[top]
        heads[node] = head
        while node != top:
            waiting += [member for member in cycles[parent[node]] if member != node]
            node = parent[node]
    return heads


class EntityDecoder:
    """Viterbi's algorithm over BILOU labels, where every legal transition is free."""

    def __init__(self, labels: Sequence[str]) -> None:
        def penalties(legal: object) -> Scores:
            return np.where(np.array(legal), 0.0, -np.inf)

        opens = [label[2:] if label[0] in "BI" else None for label in labels]
        needs = [label[2:] if label[0] in "IL" else None for label in labels]
        self._first = penalties([kind is None for kind in needs])
        self._last = penalties([kind is None for kind in opens])
        self._next = penalties([[before == after for before in opens] for after in needs])

    def __call__(self, scores: Scores) -> list[int]:
        best, sources = scores[0] + self._first, []
        for row in scores[1:]:
            reached = best + self._next
            sources.append(reached.argmax(1))
            best = reached.max(1) + row
        path = [int((best + self._last).argmax())]
        for source in reversed(sources):
            path.append(int(source[path[-1]]))
        return path[::-1]
