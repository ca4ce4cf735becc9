"""From the paths that a user gives to the files that a job reads."""

from __future__ import annotations

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import unquote

from dynfeat._base.errors import Error
from dynfeat._files.formats import RECORDS, format_by_name
from dynfeat._files.source import printable

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# What Spark and Hadoop leave beside the data.
_MARKER = re.compile(r"_(SUCCESS|temporary|(common_|spark_)?metadata|(started|committed)_\w+)")


class Input(NamedTuple):
    path: str
    name: str  # below the folder that was given
    id: str = ""  # of its document, unlike any other input's; empty for a lone file
    # The columns that a data set keeps in its folders' names, as in `lang=en/`.
    partition: Mapping[str, str | int | None] = {}


def find_inputs(
    paths: Sequence[str], is_output: Callable[[str], bool] = lambda _: False
) -> list[Input]:
    """A folder stands for the files below it, less hidden ones and the job's own output."""
    inputs: list[Input] = []
    for path in paths or ["-"]:
        if os.path.isdir(path) and path != "-":
            inputs += _with_partitions(list(_walk(path, "", is_output, ())))
        elif path == "-" or os.path.exists(path):
            inputs.append(Input(path, os.path.basename(path)))
        else:
            raise Error(f"{printable(path)}: No such file or directory")
    return inputs if len(inputs) == 1 and not any(map(os.path.isdir, paths)) else with_ids(inputs)


def with_ids(inputs: Sequence[Input]) -> list[Input]:
    names = Counter(found.name for found in inputs)
    taken: set[str] = set()
    named = []
    for found in inputs:
        id = found.name if names[found.name] == 1 else found.path.replace(os.sep, "/")
        id = unicodedata.normalize("NFC", printable(id))
        while id in taken:
            id += "+"
        taken.add(id)
        named.append(found._replace(id=id))
    return named


def _walk(
    folder: str, prefix: str, is_output: Callable[[str], bool], above: tuple[str, ...]
) -> Iterator[Input]:
    """It follows links, except back to a folder that it is inside."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        with os.scandir(folder) as scanned:
            entries = sorted(scanned, key=lambda entry: (entry.is_dir(), entry.name))
    except OSError as error:
        raise Error(f"{printable(folder)}: {error.strerror}") from None
    for entry in entries:
        if entry.name == "_delta_log":
            raise Error(
                f"{printable(folder)}: this is a Delta table, whose files include deleted rows; "
                "export it as Parquet first"
            )
        if entry.name[0] == "." or _MARKER.fullmatch(entry.name) or is_output(entry.path):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", is_output, (*above, real))
        else:
            yield Input(entry.path, prefix + entry.name)


def _with_partitions(inputs: Sequence[Input]) -> Iterator[Input]:
    """As in Arrow and Spark, a column whose values are all whole numbers is one of numbers."""
    found = [
        {
            unquote(key): None if value == _NO_VALUE else unquote(value)
            for key, equals, value in (
                x.partition("=") for x in printable(file.name).split("/")[:-1]
            )
            if key and equals and format_by_name(file.path) in (None, *RECORDS)
        }
        for file in inputs
    ]
    textual = {
        key
        for values in found
        for key, value in values.items()
        if value is not None and not re.fullmatch(r"0|-?[1-9][0-9]{0,8}", value)
    }
    for file, values in zip(inputs, found, strict=True):
        typed = {k: v if v is None or k in textual else int(v) for k, v in values.items()}
        yield file._replace(partition=typed)
