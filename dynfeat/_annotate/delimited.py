"""CSV and TSV, as spreadsheets save them: a header row, and then one record a row."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterator
from itertools import chain, islice

from dynfeat._annotate.job import Job
from dynfeat._errors import Error
from dynfeat._io.source import MAX_LINE_BYTES, Source, not_utf8

Lines = Iterator[tuple[int, str]]
# Each with its first line. An error stands for a row whose quotation marks do not pair up.
Rows = Iterator[tuple[int, list[str] | csv.Error]]

_LINES_A_SAMPLE = 2000


def rows(job: Job, source: Source, format: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with its first line."""
    csv.field_size_limit(MAX_LINE_BYTES)
    first = source.sample().decode(errors="replace").lstrip("\n").partition("\n")[0]
    # Excel takes a first line such as `sep=;` for the name of the separator.
    named = first[4] if first[:4] == "sep=" and len(first) == 5 else None
    separator = named or ("\t" if format == "tsv" else _separator(first, job))
    lines = (
        (number, line.decode(errors="surrogateescape"))
        for start, block in source.line_blocks()
        for number, line in enumerate(block, start)
        if not (named and line == first.encode())
    )
    header, header_row = list[str](), list[str]()
    for line, row in _tab_separated(lines) if separator == "\t" else _quoted(lines, separator):
        if isinstance(row, csv.Error):
            job.bad_record(source, line, f"its quotation marks do not pair up ({row})")
        elif not all(map(_is_text, row)):
            if not (header and job.reading.skip_errors):
                raise not_utf8(source.name, line)
            job.skipped[source.name] += 1
        # Files joined by `cat` repeat the header.
        elif not any(map(str.strip, row)) or (row == header_row and len(header) > 1):
            continue
        elif not header:
            header, header_row = _header(row.copy(), f"{source.name}:{line}", job), row
        # Empty fields may follow, but after a lone column a comma may be the text's own.
        elif (
            len(row) < len(header)
            or any(row[len(header) :])
            or (len(row) > len(header_row) == 1 and separator != "\t")
        ):
            job.bad_record(source, line, f"expected {len(header)} fields, found {len(row)}")
        else:
            yield line, dict(zip(header, row, strict=False))


def _is_text(field: str) -> bool:
    return field.isascii() or field.encode(errors="replace").decode() == field


def _separator(first_line: str, job: Job) -> str:
    def header(separator: str) -> list[str]:
        return [name.strip() for name in next(csv.reader([first_line], delimiter=separator))]

    return max(",;\t", key=lambda x: (job.text_name in header(x), len(header(x))))


def _quoted(lines: Lines, separator: str) -> Rows:
    """After a bad row it goes on at that row's second line, so a stray quotation mark costs one."""
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while line := again.popleft() if again else next(lines, None):
            taken.append(line)
            yield line[1] + "\n"

    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, strict=True):
                yield taken[0][0], row
                taken.clear()
            return
        except csv.Error as error:
            yield taken[0][0], error
            again.extendleft(reversed(taken[1:]))
            taken.clear()


def _tab_separated(lines: Lines) -> Rows:
    """Many programs write TSV with no quoting, and a text may then start with a quotation mark.

    The lines from the first such field on say which kind this file is.
    """
    for number, line in lines:
        if line.startswith('"') or '\t"' in line:
            sample = [(number, line), *islice(lines, _LINES_A_SAMPLE - 1)]
            rest = chain(sample, lines)
            if _has_quoting([text for _, text in sample]):
                yield from _quoted(rest, "\t")
            else:
                yield from ((at, text.split("\t")) for at, text in rest)
            return
        yield number, line.split("\t")


def _has_quoting(sample: list[str]) -> bool:
    every_line_is_a_row = len({line.count("\t") for line in sample if line}) == 1 and all(
        line.find("\t") > 0 for line in sample if line
    )
    try:
        found = list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:  # a full sample may end inside a field
        is_cut = "end of data" in str(error) and len(sample) == _LINES_A_SAMPLE
        return is_cut and not every_line_is_a_row
    return len(found) == len(sample) or not every_line_is_a_row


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
