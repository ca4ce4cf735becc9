"""The released interface. Later releases may add to it, and must keep all that the record holds."""

import importlib
import inspect
import json
import re

import pytest
from conftest import ROOT, TOY_MODEL, need_module

import dynfeat
from dynfeat._command import commands
from dynfeat._training.settings import Settings

RECORDS = sorted(TOY_MODEL.parent.glob("interface-*.json"))
STABLE_SETTINGS = ["epochs", "margin", "rate", "l2", "dropout", "max_templates"]
GONE = {"fold", "train(adapt KEYWORD_ONLY False)"}  # the changelog gives the upgrade step
EXTRAS = {
    "dynfeat.arrow": "pyarrow",
    "dynfeat.nltk": "nltk",
    "dynfeat.spacy": "spacy",
    "dynfeat.spark": "pyspark",
}


def describe(name, value):
    yield name
    if inspect.isclass(value):
        ours = [x for x in reversed(value.__mro__) if x.__module__.startswith("dynfeat")]
        members = {name: member for x in ours for name, member in vars(x).items()}
        members |= dict.fromkeys(getattr(value, "__dataclass_fields__", ()))
        for member in members:
            if not member.startswith("_") or member == "__call__":
                yield from describe(f"{name}.{member}", members[member])
    elif inspect.isfunction(value):
        for place, p in enumerate(inspect.signature(value).parameters.values()):
            where = place if p.kind == p.POSITIONAL_OR_KEYWORD else p.kind.name
            default = "required" if p.default is p.empty else repr(p.default)
            yield f"{name}({p.name} {where} {default})"


def interface(area):
    if area == "settings":
        return [key for key in STABLE_SETTINGS if key in Settings.__dataclass_fields__]
    if area == "commands":
        inner = {f"teacher {k}": v for k, v in commands.commands["teacher"].commands.items()}
        return [
            f"{name} {flag} {choice}".strip()
            for name, command in (commands.commands | inner).items()
            for option in command.params
            for flag in option.opts
            for choice in ["", *getattr(option.type, "choices", [])]
        ]
    module = importlib.import_module(area)
    return [line for name in module.__all__ for line in describe(name, getattr(module, name))]


@pytest.mark.parametrize("area", ["dynfeat", "dynfeat.teacher", "commands", "settings", *EXTRAS])
def test_the_released_interface_remains(area):
    need_module(EXTRAS.get(area, "dynfeat"))
    released = [line for path in RECORDS for line in json.loads(path.read_text()).get(area, [])]
    assert released
    assert set(released) - set(interface(area)) <= GONE


def test_nothing_is_public_by_accident():
    modules = {"annotations", "arrow", "nltk", "spacy", "spark", "recipes"}
    assert {name for name in vars(dynfeat) if name[0] != "_"} - modules <= set(dynfeat.__all__)


def test_recipes_and_benchmarks_use_the_public_interface_alone():
    for path in [*(ROOT / "dynfeat/recipes").glob("*.py"), *(ROOT / "bench").glob("*.py")]:
        private = r"dynfeat\._|from dynfeat import .*\b_|\._(core|runtime)\b"
        assert not re.search(private, path.read_text("utf-8")), path
