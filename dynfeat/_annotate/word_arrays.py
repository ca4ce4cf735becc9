"""Annotates Arrow's arrays of texts, with no Python object for any word."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from dynfeat._base.errors import require
from dynfeat._documents.columns import NUMBER_COLUMNS, SPAN_NUMBERS, TEXT_COLUMNS
from dynfeat._pipeline import Pipeline

_pa = require("pyarrow", "arrow")

WORD_TYPE = _pa.struct(
    [(name, _pa.string()) for name in TEXT_COLUMNS]
    + [(name, _pa.int32()) for name in NUMBER_COLUMNS]
)
_SPAN = [("text", _pa.string()), *((name, _pa.int32()) for name in SPAN_NUMBERS)]
ENTITY_TYPE = _pa.struct([*_SPAN, ("label", _pa.string())])
NOUN_CHUNK_TYPE = _pa.struct([*_SPAN, ("root", _pa.int32())])
# The columns whose values are all among the model's labels, and their tasks.
_CLOSED = {"upos": "upos", "xpos": "xpos", "feats": "feats", "deprel": "parse", "ner": "ner"}


class WordArrays:
    def __init__(self, nlp: Pipeline) -> None:
        self._model, self._engine = nlp.model, nlp.engine()
        self._tasks = nlp.tasks
        # The model has no numbers for the types of a user's rules.
        self._numbers = nlp.options["rules"] is None

    @property
    def numbered_type(self) -> Any:
        numbered = _pa.dictionary(_pa.int32(), _pa.string())
        closed = _CLOSED if self._numbers else {}
        return _pa.struct([x.with_type(numbered) if x.name in closed else x for x in WORD_TYPE])

    def annotate(self, texts: Any, numbered: bool = False, spans: bool = False) -> list[Any]:
        """From large strings, the words; with `spans`, also the entities and the noun chunks.

        With `numbered`, labels come as dictionary arrays.
        """
        texts = _without_hidden_bytes(texts)
        data, mask = texts.buffers()[2] or b"", texts.is_null() if texts.null_count else None
        found = self._engine.annotate_column(
            data, _offsets(texts), numbered and self._numbers, spans
        )

        def lists(kind: Any, rows: Any, columns: Iterable[Any]) -> Any:
            fields = [
                _pa.nulls(rows[-1], field.type) if values is None else self._array(field, values)
                for field, values in zip(kind, columns, strict=True)
            ]
            items = _pa.StructArray.from_arrays(fields, fields=list(kind))
            return _pa.ListArray.from_arrays(_numbers(rows), items, mask=mask)

        (rows, strings, numbers), *others = found
        arrays = [lists(self.numbered_type if numbered else WORD_TYPE, rows, [*strings, *numbers])]
        kinds = {"ner": ENTITY_TYPE, "parse": NOUN_CHUNK_TYPE} if spans else {}
        for (task, kind), (rows, (text, label), numbers) in zip(
            kinds.items(), others, strict=False
        ):
            columns = [text, *numbers[:4], label if task == "ner" else numbers[4]]
            ran = task in self._tasks
            arrays.append(
                lists(kind, rows, columns) if ran else _pa.nulls(len(texts), _pa.list_(kind))
            )
        return arrays

    def _array(self, field: Any, values: Any) -> Any:
        if isinstance(values, tuple):
            return _pa.StringArray.from_buffers(len(values[0]) - 1, *map(_pa.py_buffer, values))
        if field.name not in _CLOSED:
            return _numbers(values)
        places, labels = self._dictionaries[field.name]
        return _pa.DictionaryArray.from_arrays(_numbers(places[values]), labels, safe=False)

    @cached_property
    def _dictionaries(self) -> dict[str, tuple[Any, Any]]:
        """Each column's different labels, and the place among them of each of the model's names."""
        names, found = self._model.label_names(), {}
        for column, task in _CLOSED.items():
            if task in self._model.tasks():
                place = {label: i for i, label in enumerate(self._model.labels(task))}
                places = np.array([place.get(name, 0) for name in names], np.int32)
                texts = [label.encode() for label in place]
                ends = np.cumsum([0, *map(len, texts)], dtype=np.int32)
                found[column] = places, self._array(None, (ends, b"".join(texts)))
        return found


def _numbers(values: Any) -> Any:
    # Unlike pyarrow.array, this does not import pandas.
    return _pa.Array.from_buffers(_pa.int32(), len(values), [None, _pa.py_buffer(values)])


def _offsets(texts: Any) -> Any:
    return np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)


def _without_hidden_bytes(texts: Any) -> Any:
    """A null may have bytes beneath it."""
    if not texts.null_count:
        return texts
    return texts.take(_numbers(np.arange(len(texts), dtype=np.int32)))


def slices(column: Any, size: int = 1 << 19) -> Iterator[Any]:
    """An array or a chunked array, as large strings of about so many bytes at a time."""
    kind = column.type.value_type if _pa.types.is_dictionary(column.type) else column.type
    if str(kind) not in ("string", "large_string", "string_view", "null"):
        raise TypeError(f"expected a column of strings, not of {column.type}")
    for chunk in column.chunks if isinstance(column, _pa.ChunkedArray) else [column]:
        texts, first = chunk.cast(_pa.large_string()), 0
        while first < len(texts):
            offsets = _offsets(texts)
            end = max(first + 1, int(np.searchsorted(offsets[:-1], offsets[first] + size)))
            yield texts[first:end]
            first = end
