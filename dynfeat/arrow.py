"""Annotates a column of texts, for Arrow, pandas and Polars, with no Python object for any word."""

from __future__ import annotations

from typing import Any

from dynfeat._annotate.word_arrays import (
    ENTITY_TYPE,
    NOUN_CHUNK_TYPE,
    WORD_TYPE,
    WordArrays,
    slices,
)
from dynfeat._base.errors import require
from dynfeat._base.threads import ordered_map
from dynfeat._documents.columns import RECORD_FIELDS
from dynfeat._pipeline import Pipeline

__all__ = ["ENTITY_TYPE", "NOUN_CHUNK_TYPE", "WORD_TYPE", "annotate", "annotate_table"]

_pa = require("pyarrow", "arrow")


def annotate(nlp: Pipeline, column: Any, threads: int = 1) -> Any:
    """A list of words for each text, and null for each null.

    `column` is an Arrow array or chunked array of strings, or a pandas or Polars series. The result
    is an Array for an Array, else a ChunkedArray, of `list<WORD_TYPE>`.
    """
    words = ordered_map(WordArrays(nlp).annotate, slices(_as_arrow(column)), threads)
    result = _pa.chunked_array([found for (found,) in words], _pa.list_(WORD_TYPE))
    if not isinstance(column, _pa.Array):
        return result
    return result.chunk(0) if result.num_chunks == 1 else result.combine_chunks()


def annotate_table(nlp: Pipeline, column: Any, threads: int = 1) -> Any:
    """The same as a Table of `words`, `entities` and `noun_chunks`, with a row for each text."""
    arrays, kinds = WordArrays(nlp), (WORD_TYPE, ENTITY_TYPE, NOUN_CHUNK_TYPE)
    schema = _pa.schema(zip(RECORD_FIELDS, map(_pa.list_, kinds), strict=True))
    found = ordered_map(
        lambda x: arrays.annotate(x, spans=True), slices(_as_arrow(column)), threads
    )
    return _pa.Table.from_batches([_pa.record_batch(x, schema=schema) for x in found], schema)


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


def _as_arrow(column: Any) -> Any:
    if isinstance(column, str | bytes):
        raise TypeError("expected a column of texts, not one text")
    if hasattr(column, "to_arrow"):  # Polars
        column = column.to_arrow()
    return column if isinstance(column, _pa.Array | _pa.ChunkedArray) else _from_objects(column)
