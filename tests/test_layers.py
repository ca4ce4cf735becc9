"""Imports point one way, as the C++ includes do."""

import ast

from conftest import ROOT

# A module may import from its own package, and from those on earlier lines.
LAYERS = [
    "_core",
    "_base",
    "_documents",
    "_files",
    "_models",
    "_pipeline",
    "_annotate _explain _scoring",
    "_search _training",
    "_teachers",
    "_server arrow nltk spacy spark teacher",
    "__init__",
    "_command recipes",
    "__main__",
]
LEVELS = {name: level for level, names in enumerate(LAYERS) for name in names.split()}


def imported(path):
    """Also inside functions. Whatever is no package comes from `__init__`."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            start = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, name, *_ in (f"{start}{alias.name}.".split(".") for alias in node.names):
                if top == "dynfeat":
                    yield name if name in LEVELS else "__init__"


def test_imports_point_one_way():
    paths = sorted((ROOT / "dynfeat").rglob("*.py"))
    owners = [x.relative_to(ROOT / "dynfeat").parts[0].removesuffix(".py") for x in paths]
    assert set(owners) == LEVELS.keys() - {"_core"}
    upward = [
        f"{path.relative_to(ROOT)} imports {name}"
        for path, own in zip(paths, owners, strict=True)
        for name in imported(path)
        if name != own and LEVELS[name] >= LEVELS[own]
    ]
    assert not upward
