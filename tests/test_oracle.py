"""The transition system and its dynamic oracle against brute force, from any state."""

import functools
import random
from typing import NamedTuple

import pytest
import reference

from dynfeat import _core
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus

SHIFT, LEFT, RIGHT, REDUCE = range(4)


class State(NamedTuple):
    stack: tuple
    buffer: tuple
    heads: tuple  # by word, from word 1; 0 for none yet
    unshifted: frozenset = frozenset()

    @classmethod
    def start(cls, size):
        return cls((), tuple(range(1, size + 1)), (0,) * size).settled()

    def moved(self, move):
        stack, buffer, heads, unshifted = self

        def attach(word, head):
            return (*heads[: word - 1], head, *heads[word:])

        if move == SHIFT:
            return State((*stack, buffer[0]), buffer[1:], heads, unshifted)
        if move == RIGHT:
            return State((*stack, buffer[0]), buffer[1:], attach(buffer[0], stack[-1]), unshifted)
        if move == LEFT:
            return State(stack[:-1], buffer, attach(stack[-1], buffer[0]), unshifted)
        if heads[stack[-1] - 1]:
            return State(stack[:-1], buffer, heads, unshifted)
        return State(stack[:-1], (stack[-1], *buffer), heads, unshifted | {stack[-1]})

    def settled(self):
        """After the moves that have no alternative."""
        if not self.stack and self.buffer:
            return self.moved(SHIFT).settled()
        return self.moved(REDUCE).settled() if len(self.stack) > 1 and not self.buffer else self

    def legal(self):
        if not self.buffer:
            return set()
        attached = self.heads[self.stack[-1] - 1] > 0
        unshifts = len(self.stack) > 1 and self.stack[-1] not in self.unshifted
        allowed = {
            SHIFT: len(self.buffer) > 1 and self.buffer[0] not in self.unshifted,
            RIGHT: True,
            LEFT: True,
            REDUCE: attached or unshifts,
        }
        return {move for move, is_legal in allowed.items() if is_legal}


def projective_trees(rng, count, longest):
    while count:
        heads = reference.random_tree(rng, rng.randrange(2, longest + 1))
        if reference.is_projective(heads):
            count -= 1
            yield heads


def random_states(count=250, longest=6):
    """Each with its gold heads, the moves that led to it, and what the library makes of it."""
    rng = random.Random(2)
    for gold in projective_trees(rng, count, longest):
        state, moves = State.start(len(gold)), []
        while legal := state.legal():
            yield tuple(gold), state, _core.parser_state(gold, moves)
            moves = [*moves, rng.choice(sorted(legal))]
            state = state.moved(moves[-1]).settled()


@functools.cache
def most_arcs(gold, state):
    if not (legal := state.legal()):
        return sum(a == b for a, b in zip(gold, state.heads, strict=True))
    return max(most_arcs(gold, state.moved(move).settled()) for move in legal)


def test_the_transition_system_equals_the_reference():
    for _, state, (costs, words) in random_states():
        assert set(costs) == state.legal()
        assert tuple(head for head, _, _ in words) == state.heads


def test_the_cheapest_moves_are_nearly_always_the_best():
    """The oracle does not count on later repairs, or a learner would be free to make mistakes."""
    best = states = 0
    for gold, state, (costs, _) in random_states():
        cheapest = [move for move, cost in costs.items() if cost == min(costs.values())]
        reached = [most_arcs(gold, state.moved(move).settled()) for move in cheapest]
        best += max(reached) == most_arcs(gold, state)
        states += 1
    assert best / states > 0.999


def follows_the_oracle_to(gold, choose):
    moves = []
    while True:
        costs, words = _core.parser_state(gold, moves)
        if not costs:
            return [head for head, _, _ in words]
        moves.append(choose([move for move in costs if costs[move] == min(costs.values())]))


def test_any_cheapest_moves_rebuild_a_projective_tree():
    rng = random.Random(0)
    for gold in projective_trees(rng, 400, 8):
        assert follows_the_oracle_to(gold, rng.choice) == gold


@pytest.mark.parametrize("name", ["en_ewt", "tr_imst"])
def test_the_oracle_rebuilds_projective_gold_trees(data, name):
    trees = [s.heads for s in Corpus(data / name / "dev.conllu", Reading())][::3]
    for gold in filter(reference.is_projective, trees):
        assert follows_the_oracle_to(gold, min) == gold


def test_a_head_forgets_the_dependent_that_a_repair_takes():
    """Here an even word's relation is `case`, and an odd word's `obj`."""
    for _, state, (_, words) in random_states():
        for word, (_, relations, marker) in enumerate(words, 1):
            later = [i for i, head in enumerate(state.heads, 1) if head == word < i]
            assert relations == sum({2 if i % 2 else 32 for i in later})
            assert marker == max((i for i in later if i % 2 == 0), default=0)
