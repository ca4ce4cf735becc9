"""The package's one exception, and the checks that many modules raise it from."""

from __future__ import annotations

import importlib
from collections.abc import Iterable
from types import ModuleType


class Error(ValueError):
    """Bad input, a bad model or a bad option. The message names the place and the cause."""

    __module__ = "dynfeat"


class TrainingWarning(UserWarning):
    """Training goes on, but its result may not be what was meant."""


def check_choice(kind: str, value: object, valid: Iterable[str]) -> str:
    choices = list(valid)
    if isinstance(value, str) and value in choices:
        return value
    import difflib

    close = [x for x in choices if x == f"u{value}"] or difflib.get_close_matches(
        str(value), choices, n=1
    )
    hint = f"did you mean {close[0]!r}? The" if close else "the"
    raise Error(f"unknown {kind} {value!r}; {hint} choices are {', '.join(choices)}")


class MissingExtraError(Error, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"{module.partition('.')[0]} is needed for this ({error}); "
            f'in a clone of dynfeat, run: pip install ".[{extra}]"'
        ) from error
