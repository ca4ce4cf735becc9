"""Adds a column of words to a Spark DataFrame. The executors need dynfeat and pyarrow installed."""

from __future__ import annotations

import atexit
import functools
import os
import shutil
import tempfile
from collections.abc import Iterator
from typing import Any

from dynfeat._columns import NUMBER_COLUMNS, TEXT_COLUMNS
from dynfeat._errors import Error, check_choice, require
from dynfeat._names import StrPath
from dynfeat._pipeline import Pipeline, load, runtime_of

__all__ = ["annotate"]

_shipped: set[tuple[str, str]] = set()  # (application, file name)


def annotate(
    frame: Any,
    column: str = "text",
    nlp: Pipeline | StrPath | None = None,
    *,
    output: str = "words",
) -> Any:
    """The frame with `output` added: for each text, an array of words as in `dynfeat.arrow`.

    `nlp` is a pipeline or a model's path on the driver; by default, the bundled model.
    """
    types = require("pyspark.sql.types", "spark")
    require("pyarrow", "spark")
    check_choice("column", column, frame.columns)
    if frame.schema[column].dataType.typeName() not in ("string", "void"):
        raise Error(f"the column {column!r} holds {frame.schema[column].dataType}, not strings")
    if output in frame.columns:
        raise Error(f"the frame has a column {output!r} already; pass another name as output=")
    nlp = nlp if isinstance(nlp, Pipeline) else load(nlp)
    name = None if nlp._bundled else _ship(nlp, frame.sparkSession)
    options = tuple((runtime_of(nlp).options | {"tasks": ",".join(nlp.tasks)}).items())
    word = types.StructType(
        [types.StructField(field, types.StringType()) for field in TEXT_COLUMNS]
        + [types.StructField(field, types.IntegerType()) for field in NUMBER_COLUMNS]
    )
    schema = types.StructType([*frame.schema, types.StructField(output, types.ArrayType(word))])
    return frame.mapInArrow(
        functools.partial(_annotate_batches, name, options, column, output), schema
    )


def _ship(nlp: Pipeline, session: Any) -> str:
    """Sends the model to each executor once. The name holds its hash, to tell models apart."""
    name = f"dynfeat-{runtime_of(nlp).model.checksum():016x}.dyn"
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
    output: str,
    batches: Iterator[Any],
) -> Iterator[Any]:
    from dynfeat._word_arrays import WordArrays, slices

    arrays = WordArrays(_worker_pipeline(name, options))
    for batch in batches:
        # Words take many times the room of their text, so they go back in small batches.
        first = 0
        for texts in slices(batch.column(column)):
            yield batch.slice(first, len(texts)).append_column(output, arrays.annotate(texts))
            first += len(texts)
