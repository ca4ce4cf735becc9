"""From a model's name to its file. None of this uses the network."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.locate import default_model_path
from dynfeat._base.names import StrPath
from dynfeat._files.output import whole_file
from dynfeat._models.catalogue import (
    UNKNOWN,
    Treebank,
    default_for,
    nearest_name,
    treebank_named,
    treebanks,
)
from dynfeat._models.info import stored_info

BUNDLED = ("en", "en-ontonotes")


def home() -> str:
    """The folder of built models."""
    import platformdirs

    if chosen := os.environ.get("DYNFEAT_HOME"):
        return os.path.expanduser(chosen)
    folder, cache = platformdirs.user_data_dir("dynfeat"), platformdirs.user_cache_dir("dynfeat")
    # Release 2.0 kept them in the cache, which cleaners empty.
    for old in Path(cache).glob("*.dyn"):
        if not (new := Path(folder, old.name)).exists():
            try:
                new.parent.mkdir(parents=True, exist_ok=True)
                with whole_file(new) as file:
                    file.write(old.read_bytes())
                old.unlink()
            except (OSError, Error):
                if not new.exists():
                    return cache
    return folder


def built_path(treebank: Treebank) -> str:
    return os.path.join(home(), treebank.name + ".dyn")


def built_info(treebank: Treebank) -> dict[str, Any]:
    """Empty for a file that does not open."""
    try:
        return stored_info(_core.Model.open(built_path(treebank)))
    except Error:
        return {}


def _bundled_path(name: str) -> str:
    return os.path.join(os.path.dirname(default_model_path()), name + ".dyn")


def find_model(given: StrPath | None) -> str:
    """An existing file wins. Whatever is no name is returned as it is."""
    name = "en" if given is None else os.fspath(given)
    is_file = given is not None and os.path.exists(name) and not os.path.isdir(name)
    if is_file or not isinstance(name, str) or not re.fullmatch(r"[\w -]+", name):
        return name
    if name in BUNDLED:
        return _bundled_path(name)
    treebank = treebank_named(name)
    if treebank is None:
        if os.path.isdir(name):
            return name
        raise Error(f"{name}: no file or model has that name; {hint(name, BUNDLED)}")
    if not os.path.exists(built_path(treebank)):
        same = (x for x in treebanks() if x.language == treebank.language)
        built = [x.name for x in same if os.path.exists(built_path(x))]
        others = f"; or use {' or '.join(built)}, which you have" if built else ""
        raise Error(f"the model {name} is not built yet; run: dynfeat build {name}{others}")
    return built_path(treebank)


def hint(typed: str, others: tuple[str, ...] = ()) -> str:
    close = nearest_name(typed, others)
    return (f"did you mean {close!r}? " if close else "") + "`dynfeat models --all` lists them"


def models(all: bool = False) -> list[dict[str, Any]]:
    """The bundled and the built models; with `all`, also those that `build` can make."""
    english = Treebank("en", "English-EWT", "CC BY-SA 4.0")
    found = [_describe(name, english, _bundled_path(name), "bundled") for name in BUNDLED]
    for treebank in treebanks():
        is_default = treebank == default_for(treebank.language) and treebank.language not in BUNDLED
        name = treebank.language if is_default else treebank.name
        if os.path.exists(built_path(treebank)):
            info = built_info(treebank)
            facts = (info.get(key, UNKNOWN) for key in ("treebank", "licence"))
            read = Treebank(treebank.language, *facts)
            described = _describe(name, read, built_path(treebank), "built")
            entities = "ner" in info.get("tasks", ())
            found.append(described | {"language": treebank.language_name, "entities": entities})
        elif all:
            found.append(_describe(name, treebank, None, "not built"))
    return found


def _describe(name: str, treebank: Treebank, path: str | None, state: str) -> dict[str, Any]:
    return {
        "name": name,
        "language": treebank.language_name,
        "treebank": treebank.title,
        "licence": treebank.licence,
        "commercial_use": treebank.allows_commercial_use,
        "entities": state == "bundled" or treebank.has_entities,
        "state": state,
        "path": path,
    }
