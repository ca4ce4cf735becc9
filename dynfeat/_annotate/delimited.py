"""CSV and TSV, as spreadsheets save them: a header row, and then one record a row."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from itertools import chain, islice

from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error
from dynfeat._files.source import Source, not_utf8

Lines = Iterator[tuple[int, str]]  # numbered, and with their ends
# Each with its first line. An error stands for a row whose quotation marks do not pair up.
Rows = Iterator[tuple[int, list[str] | csv.Error]]

_LINES_A_SAMPLE = 2000
_LONGEST_FIELD = 32 << 20
_FOR_PROSE = "; for raw text, pass --input text"


def rows(job: Job, source: Source, format: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Each with its first line."""
    csv.field_size_limit(_LONGEST_FIELD)
    first = source.sample().decode(errors="replace").lstrip("\n").partition("\n")[0]
    # Excel takes a first line such as `sep=;` for the name of the separator.
    named = re.fullmatch(r'("?)sep=(.)\1\2*', first)
    separator = named[2] if named else "\t" if format == "tsv" else _separator(first, job)
    lines = (x for x in _lines(source) if not (named and x[1].rstrip("\r\n") == first))
    header, header_row = list[str](), list[str]()
    found = _tab_separated(lines, source.name) if separator == "\t" else _quoted(lines, separator)
    for line, row in found:
        if isinstance(row, csv.Error):
            cause = f"its quotation marks do not pair up ({row})"
            if "field limit" in str(row):
                cause = f"a field has over {_LONGEST_FIELD >> 20} MiB, or {cause}"
            if not header:
                raise Error(f"{source.name}:{line}: {cause}{_FOR_PROSE}")
            job.bad_record(source, line, cause)
        elif not all(map(_is_text, row)):
            if not (header and job.reading.skip_errors):
                raise not_utf8(source.name, line)
            job.skipped[source.name] += 1
        elif not any(map(str.strip, row)):
            if header and len(row) >= len(header):  # else a blank line, or above the header
                yield line, dict(zip(header, row, strict=False))
        elif row == header_row and len(header) > 1:  # files joined by `cat` repeat it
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


def _lines(source: Source) -> Lines:
    """The header's own end says what ends a line, so any other CR is a field's."""
    found = re.search(rb"[^\r\n](\r*\n|\r)", source.exact_sample())
    end = found[1][-1:] if found else b"\n"
    for start, block in source.line_blocks(end):
        for number, line in enumerate(block, start):
            yield number, (line + end).decode(errors="surrogateescape").removeprefix("\ufeff")


def _is_text(field: str) -> bool:
    return field.isascii() or field.encode(errors="replace").decode() == field


def _separator(first_line: str, job: Job) -> str:
    def header(separator: str) -> list[str]:
        return [name.strip() for name in next(csv.reader([first_line], delimiter=separator))]

    return max(",;\t", key=lambda x: (job.text_name in header(x), len(header(x))))


def _quoted(lines: Lines, separator: str) -> Rows:
    """After a bad row it goes on at that row's second line, so a stray quotation mark costs one."""
    taken: list[tuple[int, str]] = []
    again: list[tuple[int, str]] = []

    def feed() -> Iterator[str]:
        while line := again.pop() if again else next(lines, None):
            taken.append(line)
            yield line[1]

    while True:
        try:
            for row in csv.reader(feed(), delimiter=separator, strict=True):
                yield taken[0][0], row
                taken.clear()
            return
        except csv.Error as error:
            yield taken[0][0], error
        # A row that left a field open on one of these lines would fail where that one did.
        for number, line in taken[1:-1]:
            try:
                yield number, next(csv.reader([line], delimiter=separator, strict=True))
            except csv.Error as error:
                yield number, error
        again[:] = taken[1:][-1:]
        taken.clear()


def _split(line: str) -> list[str]:
    return line.split("\t") if (line := line.rstrip("\r\n")) else []


def _tab_separated(lines: Lines, name: str) -> Rows:
    """Many programs write TSV with no quoting, and a text may then start with a quotation mark.

    The lines from the first such field on say which kind this file is.
    """
    for number, line in lines:
        if line.startswith('"') or '\t"' in line:
            sample = [(number, line), *islice(lines, _LINES_A_SAMPLE - 1)]
            rest = chain(sample, lines)
            if _has_quoting([text for _, text in sample], f"{name}:{number}"):
                yield from _quoted(rest, "\t")
            else:
                yield from ((at, _split(text)) for at, text in rest)
            return
        yield number, _split(line)


def _has_quoting(sample: list[str], place: str) -> bool:
    widths = {len(row) for row in map(_split, sample) if row}
    try:
        found = list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:  # a full sample may end inside a field
        return "end of data" in str(error) and len(sample) == _LINES_A_SAMPLE and len(widths) > 1
    # Only quoting gives a field a quotation mark here, or a tab, or a blank line.
    if len(found) == len(sample) or len(widths) > 1:
        return True
    if any(re.search(r'"|\n\r?\n', field) for row in found for field in row):
        return True
    if widths == {1} or any("\n\t" in field for row in found for field in row):
        raise Error(
            f"{place}: this may be one quoted field of several lines, or several rows with stray "
            "quotation marks; save the table as CSV"
        )
    return False


def _header(row: list[str], place: str, job: Job) -> list[str]:
    while not row[-1].strip():
        row.pop()
    names = [name.strip() or f"column_{number}" for number, name in enumerate(row, 1)]
    try:
        job.check_fields(names)
    except Error as error:
        raise Error(f"{place}: {error}{_FOR_PROSE * (job.text_name not in names)}") from None
    if len(set(names)) < len(names):
        raise Error(f"{place}: two columns are named {max(names, key=names.count)!r}")
    return names
