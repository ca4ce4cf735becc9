"""Adds a column of words to a Spark DataFrame. The executors need dynfeat and pyarrow installed."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from dynfeat._base.errors import Error, check_choice, require
from dynfeat._base.names import StrPath
from dynfeat._pipeline import Pipeline, load

__all__ = ["annotate"]

_shipped: set[tuple[str, str]] = set()  # (application, file name)


def annotate(
    frame: Any,
    column: str = "text",
    nlp: Pipeline | StrPath | None = None,
    *,
    output: str = "words",
    entities: str | None = None,
    noun_chunks: str | None = None,
) -> Any:
    """The frame with `output` added: for each text, an array of words as in `dynfeat.arrow`.

    `nlp` is a pipeline, or a model's name or path on the driver; by default, the bundled model.
    `entities` and `noun_chunks` name further columns to add.
    """
    types = require("pyspark.sql.types", "spark")
    require("pyarrow", "spark")
    check_choice("column", column, frame.columns)
    if frame.schema[column].dataType.typeName() not in ("string", "void"):
        raise Error(f"the column {column!r} holds {frame.schema[column].dataType}, not strings")
    added = {"output": output, "entities": entities, "noun_chunks": noun_chunks}
    for keyword, new in added.items():
        if new is not None and [*frame.columns, *added.values()].count(new) > 1:
            raise Error(f"the frame has a column {new!r} already; pass another name as {keyword}=")
    nlp = nlp if isinstance(nlp, Pipeline) else load(nlp)
    name = None if nlp.is_bundled else _ship(nlp, frame.sparkSession)
    options = tuple((nlp.options | {"tasks": ",".join(nlp.tasks)}).items())
    from pyspark.sql.pandas.types import from_arrow_type

    from dynfeat._annotate.word_arrays import ENTITY_TYPE, NOUN_CHUNK_TYPE, WORD_TYPE

    schema = types.StructType(list(frame.schema))
    for new, kind in zip(added.values(), (WORD_TYPE, ENTITY_TYPE, NOUN_CHUNK_TYPE), strict=True):
        if new is not None:
            schema.add(new, types.ArrayType(from_arrow_type(kind)))
    work = functools.partial(_annotate_batches, name, options, column, tuple(added.values()))
    return frame.mapInArrow(work, schema)


def _ship(nlp: Pipeline, session: Any) -> str:
    """Sends the model to each executor once. The name holds its hash, to tell models apart."""
    name = f"dynfeat-{nlp.model.checksum():016x}.dyn"
    is_remote = type(session).__module__.startswith("pyspark.sql.connect")
    application = session.session_id if is_remote else session.sparkContext.applicationId
    if (application, name) not in _shipped:
        folder = tempfile.mkdtemp()
        atexit.register(shutil.rmtree, folder, ignore_errors=True)
        nlp.save(os.path.join(folder, name))
        if is_remote:
            session.addArtifact(os.path.join(folder, name), file=True)
        else:
            session.sparkContext.addFile(os.path.join(folder, name))
        _shipped.add((application, name))
    return name


@functools.lru_cache(maxsize=4)
def _worker_pipeline(name: str | None, options: tuple[tuple[str, Any], ...]) -> Pipeline:
    files = require("pyspark", "spark").SparkFiles
    return load(None if name is None else files.get(name), **dict(options))


def _annotate_batches(
    name: str | None,
    options: tuple[tuple[str, Any], ...],
    column: str,
    outputs: tuple[str | None, ...],
    batches: Iterator[Any],
) -> Iterator[Any]:
    from dynfeat._annotate.word_arrays import WordArrays, slices

    arrays = WordArrays(_worker_pipeline(name, options))
    for batch in batches:
        # Words take many times the room of their text, so they go back in small batches.
        first = 0
        for texts in slices(batch.column(column)):
            rows = batch.slice(first, len(texts))
            for output, array in zip(
                outputs, arrays.annotate(texts, spans=any(outputs[1:])), strict=False
            ):
                rows = rows if output is None else rows.append_column(output, array)
            yield rows
            first += len(texts)
