"""A tagger, entity recogniser and dependency parser that stops reading features once it is sure."""

from __future__ import annotations

import importlib as _importlib
import importlib.util as _util
import pkgutil as _pkgutil

from dynfeat._base import __version__ as __version__

# In a checkout, the source folder shadows the installed package, which has the extension.
__path__ = _pkgutil.extend_path(__path__, __name__)
if _util.find_spec("dynfeat._core") is None:
    raise ImportError("dynfeat is not built yet; in its checkout, run: pip install .")

# Type checkers know this name, and the module `typing` is slow to import.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dynfeat import teacher
    from dynfeat._base.errors import Error
    from dynfeat._base.locate import default_model_path, get_cmake_dir, get_include
    from dynfeat._documents.doc import Doc
    from dynfeat._documents.triples import Triple
    from dynfeat._documents.views import Confidence, Entity, NounChunk, Phrase, Sentence, Word
    from dynfeat._explain.decisions import explain
    from dynfeat._files.read import read
    from dynfeat._models.names import models
    from dynfeat._pipeline import Pipeline, load
    from dynfeat._scoring.curve import curve
    from dynfeat._scoring.evaluate import evaluate
    from dynfeat._search.query import Match, Query
    from dynfeat._search.run import count, search, triples
    from dynfeat._server.run import serve
    from dynfeat._teachers.distill import distill
    from dynfeat._training.build import build
    from dynfeat._training.order import order
    from dynfeat._training.run import train

__all__ = [
    "Confidence",
    "Doc",
    "Entity",
    "Error",
    "Match",
    "NounChunk",
    "Phrase",
    "Pipeline",
    "Query",
    "Sentence",
    "Triple",
    "Word",
    "build",
    "count",
    "curve",
    "default_model_path",
    "distill",
    "evaluate",
    "explain",
    "get_cmake_dir",
    "get_include",
    "load",
    "models",
    "order",
    "read",
    "search",
    "serve",
    "teacher",
    "train",
    "triples",
]

# Imported on first use: annotating should not wait for NumPy, nor the command for any of them.
_LAZY = {
    **dict.fromkeys(
        ("Confidence", "Entity", "NounChunk", "Phrase", "Sentence", "Word"), "_documents.views"
    ),
    **dict.fromkeys(("default_model_path", "get_cmake_dir", "get_include"), "_base.locate"),
    **dict.fromkeys(("Pipeline", "load"), "_pipeline"),
    **dict.fromkeys(("Match", "Query"), "_search.query"),
    **dict.fromkeys(("count", "search", "triples"), "_search.run"),
    "Doc": "_documents.doc",
    "Triple": "_documents.triples",
    "Error": "_base.errors",
    "build": "_training.build",
    "models": "_models.names",
    "curve": "_scoring.curve",
    "distill": "_teachers.distill",
    "evaluate": "_scoring.evaluate",
    "explain": "_explain.decisions",
    "order": "_training.order",
    "read": "_files.read",
    "serve": "_server.run",
    "train": "_training.run",
}


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "teacher":
            return _importlib.import_module("dynfeat.teacher")
        if name not in _LAZY:
            raise AttributeError(f"module 'dynfeat' has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"dynfeat.{_LAZY[name]}"), name)
        return globals()[name]


del TYPE_CHECKING
