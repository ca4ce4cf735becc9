"""The models that one server holds, by name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from dynfeat._base.errors import Error
from dynfeat._base.names import StrPath
from dynfeat._models.catalogue import treebanks
from dynfeat._models.names import BUNDLED
from dynfeat._pipeline import Pipeline, load

Given = Mapping[str, Pipeline | StrPath] | Iterable[StrPath] | StrPath | None


class Models:
    def __init__(self, given: Given, **options: Any) -> None:
        """The first is the default. A file is known by its name, less the extension."""
        if not isinstance(given, Mapping):
            paths = [given] if isinstance(given, str | os.PathLike) else list(given or ["en"])
            names = [os.path.basename(path).removesuffix(".dyn") for path in paths]
            if len(set(names)) < len(names):
                raise Error(f"two models are named {max(names, key=names.count)!r}; rename one")
            given = dict(zip(names, paths, strict=True))
        self.by_name: dict[str, Pipeline] = {
            str(name): model if isinstance(model, Pipeline) else load(model, **options)
            for name, model in given.items()
        }
        if not self.by_name:
            raise Error("there is no model to serve")
        self.default = next(iter(self.by_name))
        self.facts = {name: nlp.info for name, nlp in self.by_name.items()}
        self.tuned = lru_cache(maxsize=64)(self._tuned)

    def name_for(self, wanted: object) -> str:
        """The start of a name serves, and so do UDPipe's names, such as german-gsd-ud-2.5."""
        if wanted in (None, ""):
            return self.default
        if isinstance(wanted, str):
            if wanted in self.by_name:
                return wanted
            title = wanted.split("-ud-")[0].lower()
            found = [name for name in self.by_name if title in self._codes(name)]
            found += (name for name in self.by_name if name.startswith(wanted))
            # A language's code is no start of a title: "es" is not Estonian.
            if len(title) > 3:
                found += (x for x in self.by_name if self._treebank(x).startswith(title))
            if found:
                return found[0]
        raise Error(f"there is no model {wanted!r:.80}; the models are {', '.join(self.by_name)}")

    def _treebank(self, name: str) -> str:
        return str(self.facts[name].get("treebank", "English-EWT" * (name in BUNDLED))).lower()

    def _codes(self, name: str) -> list[str]:
        """Such as en, eng and en_ewt."""
        found = next((x for x in treebanks() if x.title.lower() == self._treebank(name)), None)
        return [found.language, found.name.replace("-", "_"), *found.codes.split()] if found else []

    def _tuned(self, name: str, **options: Any) -> Pipeline:
        return self.by_name[name].with_options(**options) if options else self.by_name[name]
