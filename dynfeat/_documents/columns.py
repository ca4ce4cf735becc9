"""A document's words as columns, under the names that every tabular output uses."""

from __future__ import annotations

from collections.abc import Collection
from typing import TYPE_CHECKING, Any

from dynfeat import _core

if TYPE_CHECKING:
    from numpy.typing import NDArray

# In the order of bindings/word_columns.hpp.
TEXT_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "deprel", "ner")
NUMBER_COLUMNS = ("sentence", "id", "head", "start", "end")
# What a record gains, and the fields of an entity and of a noun chunk.
RECORD_FIELDS = ("words", "entities", "noun_chunks")
SPAN_NUMBERS = ("start", "end", "first_word", "end_word")


def free_names(taken: Collection[str]) -> tuple[str, ...]:
    """RECORD_FIELDS, where a record has fields of its own, as tweets have `entities`."""
    names = []
    for name in RECORD_FIELDS:
        while name in taken:
            name = "dynfeat_" + name
        names.append(name)
    return tuple(names)


def _lists(doc: _core.Document) -> dict[str, list[Any]]:
    offsets, ranges = doc.offsets(), doc.sentences()
    return {
        "form": doc.forms(),
        **{name: doc.labels("parse" if name == "deprel" else name) for name in TEXT_COLUMNS[1:]},
        "sentence": [
            number for number, (first, end) in enumerate(ranges) for _ in range(first, end)
        ],
        "id": [i + 1 for first, end in ranges for i in range(end - first)],
        "head": doc.heads(),
        "start": offsets[0::2],
        "end": offsets[1::2],
    }


def numpy_columns(doc: _core.Document) -> dict[str, NDArray[Any]]:
    """An unset label is "", and an unset head is -1."""
    import numpy as np

    # NumPy 2's strings take only the room that each needs.
    text = getattr(getattr(np, "dtypes", None), "StringDType", lambda: str)()
    return {
        name: np.array([v or "" for v in values], text)
        if name in TEXT_COLUMNS
        else np.array(values, np.int32)
        for name, values in _lists(doc).items()
    }
