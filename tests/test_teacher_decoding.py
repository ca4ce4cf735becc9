"""The teacher's decoders against brute force."""

import itertools
import re

import numpy as np
import pytest
import reference

from dynfeat._teachers.decoding import EntityDecoder, best_tree


@pytest.mark.parametrize("size", range(1, 7))
def test_the_tree_is_the_best_of_all_with_one_root(size):
    every = itertools.product(range(size + 1), repeat=size)
    trees = np.array([heads for heads in every if reference.is_tree(list(heads))])
    random = np.random.default_rng(size)
    for trial in range(300):
        scores = random.normal(size=(size, size + 1))
        scores[:, 0] += (0, 3, -3)[trial % 3]  # many words, or none, would be the root
        scores = scores.round() if trial % 2 else scores  # ties
        heads = best_tree(scores)
        assert reference.is_tree(heads)
        best = scores[range(size), trees].sum(1).max()
        assert scores[range(size), heads].sum() == pytest.approx(best)


def test_a_long_sentence_gets_a_tree():
    assert reference.is_tree(best_tree(np.random.default_rng(0).normal(size=(1200, 1201))))


def test_entity_tags_are_the_best_that_are_well_formed():
    labels = ["O", *(f"{mark}-{kind}" for kind in "xy" for mark in "BILU")]

    def well_formed(path):
        text = "".join(labels[i][0] + labels[i][2:] for i in path)
        return re.fullmatch(r"(O|U.|B(.)(I\2)*L\2)*", text)

    random, decode = np.random.default_rng(0), EntityDecoder(labels)
    for size in range(1, 5):
        paths = np.array(list(filter(well_formed, itertools.product(range(9), repeat=size))))
        for _ in range(50):
            scores = random.normal(size=(size, 9))
            assert decode(scores) == paths[scores[range(size), paths].sum(1).argmax()].tolist()
