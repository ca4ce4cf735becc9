"""A table with a row for each word, as Parquet."""

from __future__ import annotations

import io
from collections.abc import Callable, Iterable
from typing import IO, Any

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._annotate.writer import Writer
from dynfeat._base.errors import require
from dynfeat._documents.columns import NUMBER_COLUMNS

_pa, _csv, _parquet = (require("pyarrow" + name, "arrow") for name in ("", ".csv", ".parquet"))

_SCHEMA = _pa.schema(
    (name, _pa.int64() if name in NUMBER_COLUMNS else _pa.string())
    for name in _core.TABLE_HEADER.decode().strip().split(",")
)
_ROWS_A_GROUP = 500_000


class _Tables(Writer):
    def write(self, docs: _core.DocumentStream) -> Any:
        text = _core.TABLE_HEADER + _core.write(docs, "exact table")
        return _csv.read_csv(
            io.BytesIO(text),
            _csv.ReadOptions(use_threads=False, block_size=len(text) + 1),
            _csv.ParseOptions(newlines_in_values=True),
            _csv.ConvertOptions(
                column_types=_SCHEMA,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )


def write_table(job: Job, run: Callable[[Writer], Iterable[Any]], out: IO[bytes]) -> None:
    with _parquet.ParquetWriter(out, _SCHEMA) as writer:
        group = _SCHEMA.empty_table()
        for table in run(_Tables(job, "table")):
            if len(group := _pa.concat_tables([group, table])) >= _ROWS_A_GROUP:
                writer.write_table(group)
                group = _SCHEMA.empty_table()
        writer.write_table(group)
