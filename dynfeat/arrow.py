"""Annotates a column of texts, for Arrow, pandas and Polars, with no Python object for any word."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from dynfeat._columns import NUMBER_COLUMNS, TEXT_COLUMNS
from dynfeat._errors import require
from dynfeat._pipeline import Pipeline, runtime_of
from dynfeat._threads import ordered_map

__all__ = ["WORD_TYPE", "annotate"]

_pa = require("pyarrow", "arrow")
_BYTES_A_SLICE = 1 << 19

WORD_TYPE = _pa.struct(
    [(name, _pa.string()) for name in TEXT_COLUMNS]
    + [(name, _pa.int32()) for name in NUMBER_COLUMNS]
)


def annotate(nlp: Pipeline, column: Any, threads: int = 1) -> Any:
    """A list of words for each text, and null for each null.

    `column` is an Arrow array or chunked array of strings, or a pandas or Polars series. The result
    is an Array for an Array, else a ChunkedArray, of `list<WORD_TYPE>`.
    """
    engine = runtime_of(nlp).engine()

    def run(texts: Any) -> Any:
        offsets = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
        rows, strings, numbers = engine.annotate_column(texts.buffers()[2] or b"", offsets)
        fields = [
            _pa.StringArray.from_buffers(len(s[0]) - 1, _pa.py_buffer(s[0]), _pa.py_buffer(s[1]))
            if s
            else _pa.nulls(rows[-1], _pa.string())
            for s in strings
        ]
        fields += [_pa.nulls(rows[-1], _pa.int32()) if n is None else _numbers(n) for n in numbers]
        words = _pa.StructArray.from_arrays(fields, fields=list(WORD_TYPE))
        return _pa.ListArray.from_arrays(
            _numbers(rows), words, mask=texts.is_null() if texts.null_count else None
        )

    result = _pa.chunked_array(
        list(ordered_map(run, _slices(column), threads)), _pa.list_(WORD_TYPE)
    )
    if not isinstance(column, _pa.Array):
        return result
    return result.chunk(0) if result.num_chunks == 1 else result.combine_chunks()


def _numbers(values: Any) -> Any:
    # Unlike pyarrow.array, this does not import pandas.
    return _pa.Array.from_buffers(_pa.int32(), len(values), [None, _pa.py_buffer(values)])


def _from_objects(texts: Any) -> Any:
    try:
        return _pa.array(texts, from_pandas=True)
    except (ValueError, TypeError):
        for row, text in enumerate(texts):
            try:
                _pa.array([text], _pa.string(), from_pandas=True)
            except UnicodeError:
                raise ValueError(f"row {row} holds a lone surrogate, which is not text") from None
            except (ValueError, TypeError):
                raise TypeError(f"row {row} is {type(text).__name__}, not str") from None
        raise


def _slices(column: Any) -> Iterator[Any]:
    if isinstance(column, str | bytes):
        raise TypeError("expected a column of texts, not one text")
    if hasattr(column, "to_arrow"):  # Polars
        column = column.to_arrow()
    if not isinstance(column, _pa.Array | _pa.ChunkedArray):
        column = _from_objects(column)
    kind = column.type.value_type if _pa.types.is_dictionary(column.type) else column.type
    if str(kind) not in ("string", "large_string", "string_view", "null"):
        raise TypeError(f"expected a column of strings, not of {column.type}")
    for chunk in column.chunks if isinstance(column, _pa.ChunkedArray) else [column]:
        texts = chunk.cast(_pa.large_string())
        if texts.null_count:  # a null may have bytes beneath it
            texts = _pa.concat_arrays([texts.take(_numbers(np.arange(len(texts), dtype=np.int32)))])
        first = 0
        while first < len(texts):
            offsets = np.frombuffer(texts.buffers()[1], np.int64, len(texts) + 1, 8 * texts.offset)
            end = max(
                first + 1, int(np.searchsorted(offsets[:-1], offsets[first] + _BYTES_A_SLICE))
            )
            yield texts[first:end]
            first = end
