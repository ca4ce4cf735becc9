"""What is public."""

import re

from conftest import ROOT

import dynfeat


def test_nothing_is_public_by_accident():
    modules = {"annotations", "arrow", "nltk", "spacy", "spark", "recipes"}
    assert {name for name in vars(dynfeat) if name[0] != "_"} - modules <= set(dynfeat.__all__)


def test_recipes_and_benchmarks_use_the_public_interface_alone():
    for path in [*(ROOT / "dynfeat/recipes").glob("*.py"), *(ROOT / "bench").glob("*.py")]:
        private = r"dynfeat\._|from dynfeat import .*\b_|\._core\b|nlp\.(engine|model|options)\b"
        assert not re.search(private, path.read_text("utf-8")), path
