"""Finds the files that a build puts in the package."""

from __future__ import annotations

import os


def _built_file(*names: str) -> str:
    from dynfeat import _core

    return os.path.join(os.path.dirname(_core.__file__), *names)


def get_include() -> str:
    """The folder to give a C++ compiler as `-I`."""
    return _built_file("include")


def get_cmake_dir() -> str:
    """The folder to give CMake as `dynfeat_DIR`."""
    return _built_file("share", "cmake", "dynfeat")


def default_model_path() -> str:
    """The bundled English model's file."""
    return os.path.abspath(os.path.join(__file__, "..", "..", "models", "en.dyn"))
