"""CSV and TSV, as spreadsheets save them: a header row, and then one record a row."""

from __future__ import annotations

import csv
from collections.abc import Iterator
from typing import Any

from dynfeat._annotate.job import Job
from dynfeat._errors import Error
from dynfeat._io.source import MAX_LINE_BYTES, Source


def rows(job: Job, source: Source, format: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with its first line."""
    csv.field_size_limit(MAX_LINE_BYTES)
    sample = source.sample().decode(errors="replace").lstrip("\n").splitlines(keepends=True)
    # Excel takes a first line such as `sep=;` for the name of the separator.
    named = sample[0][4] if sample and sample[0][:4] == "sep=" and len(sample[0]) < 7 else None
    dialect = _dialect(sample[bool(named) :], named or ("\t" if format == "tsv" else ",;\t"), job)
    lines = (
        "\n" if named and line == sample[0].rstrip("\n") else line + "\n"
        for _, line in source.lines()
    )
    reader, header = csv.reader(lines, strict=True, **dialect), list[str]()
    while True:
        line = reader.line_num + 1
        try:
            if (row := next(reader, None)) is None:
                return
        except csv.Error as error:
            job.bad_record(source, line, f"its quotation marks do not pair up ({error})")
            continue
        if not any(map(str.strip, row)):
            continue
        if not header:
            header = _header(row, f"{source.name}:{line}", job)
        elif len(row) < len(header) or any(row[len(header) :]):
            job.bad_record(source, line, f"expected {len(header)} fields, found {len(row)}")
        else:
            yield line, dict(zip(header, row, strict=False))


def _dialect(sample: list[str], separators: str, job: Job) -> dict[str, Any]:
    def header(separator: str) -> list[str]:
        return [name.strip() for name in next(csv.reader(sample[:1], delimiter=separator), [])]

    separator = max(separators, key=lambda x: (job.text_name in header(x), len(header(x))))
    # Many programs write TSV with no quoting, and a text may then start with a quotation mark.
    plain = separator == "\t" and not _quotes_pair_up(sample)
    return {"delimiter": separator, "quoting": csv.QUOTE_NONE if plain else csv.QUOTE_MINIMAL}


def _quotes_pair_up(sample: list[str]) -> bool:
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:  # a full sample may end inside a field
        return "end of data" in str(error) and sum(map(len, sample)) > 1 << 15
    return True


def _header(row: list[str], place: str, job: Job) -> list[str]:
    while not row[-1].strip():
        row.pop()
    names = [name.strip() or f"column_{number}" for number, name in enumerate(row, 1)]
    if len(set(names)) < len(names):
        raise Error(f"{place}: two columns are named {max(names, key=names.count)!r}")
    try:
        job.check_fields(names)
    except Error as error:
        raise Error(f"{place}: {error}") from None
    return names
