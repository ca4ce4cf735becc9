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
    from dynfeat import teacher as teacher
    from dynfeat._base.errors import Error as Error
    from dynfeat._base.locate import default_model_path as default_model_path
    from dynfeat._base.locate import get_cmake_dir as get_cmake_dir
    from dynfeat._base.locate import get_include as get_include
    from dynfeat._documents.doc import Doc as Doc
    from dynfeat._documents.triples import Triple as Triple
    from dynfeat._documents.views import Confidence as Confidence
    from dynfeat._documents.views import Entity as Entity
    from dynfeat._documents.views import NounChunk as NounChunk
    from dynfeat._documents.views import Phrase as Phrase
    from dynfeat._documents.views import Sentence as Sentence
    from dynfeat._documents.views import Word as Word
    from dynfeat._explain.decisions import explain as explain
    from dynfeat._files.read import read as read
    from dynfeat._models.names import models as models
    from dynfeat._pipeline import Pipeline as Pipeline
    from dynfeat._pipeline import load as load
    from dynfeat._scoring.curve import curve as curve
    from dynfeat._scoring.evaluate import evaluate as evaluate
    from dynfeat._search.query import Match as Match
    from dynfeat._search.query import Query as Query
    from dynfeat._search.run import count as count
    from dynfeat._search.run import search as search
    from dynfeat._search.run import triples as triples
    from dynfeat._server.run import serve as serve
    from dynfeat._teachers.distill import distill as distill
    from dynfeat._training.build import build as build
    from dynfeat._training.order import order as order
    from dynfeat._training.run import train as train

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

if not TYPE_CHECKING:
    __all__ = sorted([*_LAZY, "teacher"])

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]

    def __getattr__(name: str) -> object:
        if name == "teacher":
            return _importlib.import_module("dynfeat.teacher")
        if name not in _LAZY:
            raise AttributeError(f"module 'dynfeat' has no attribute {name!r}")
        globals()[name] = getattr(_importlib.import_module(f"dynfeat.{_LAZY[name]}"), name)
        return globals()[name]


del TYPE_CHECKING
