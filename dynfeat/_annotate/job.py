"""What one run of `dynfeat annotate` does."""

from __future__ import annotations

import contextlib
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.progress import Progress
from dynfeat._files.chunks import Reading
from dynfeat._files.formats import MARKUPS, RECORDS, check_flags, choose_format
from dynfeat._files.inputs import Input
from dynfeat._files.source import Source
from dynfeat._pipeline import Pipeline

INPUTS = ("text", "lines", "tokens", "conllu", "bio", "vrt", *RECORDS, *MARKUPS)
OUTPUTS = (
    "conllu",
    "jsonl",
    "table",
    "bio",
    "vrt",
    "parquet",
    "horizontal",
    "vertical",
    "plaintext",
)
VERTICAL_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "id", "head", "deprel", "ner")
_BYTES_WORTH_A_BAR = 20 << 20


@dataclass
class Job:
    takes_annotation: ClassVar[bool] = False  # whether annotated input passes as it stands

    nlp: Pipeline
    input: str | None = None  # by default, each file's own
    output: str | None = None
    keep: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    threads: int = 1
    columns: Sequence[str] = ()  # of vertical output
    text_field: str | None = None
    id_field: str | None = None
    glue: bool = False
    entity_key: str = "NER"
    misc: Sequence[str] = ()
    plain_columns: bool = False  # CoNLL-U Plus loses its own
    # Told each number of bytes that has been read.
    advance: Callable[[int], None] = lambda _: None
    skipped: Counter[str] = field(default_factory=Counter)  # bad records, by file
    left_out: list[str] = field(default_factory=list)  # why, for each whole file

    @property
    def flags(self) -> list[str]:
        """Those that imply a format."""
        given = {"--field": self.text_field, "--id-field": self.id_field}
        return [flag for flag, value in given.items() if value is not None] + self.reading.flags

    @property
    def text_name(self) -> str:
        return "text" if self.text_field is None else self.text_field

    @property
    def label_task(self) -> str:
        """The one that `bio` output shows."""
        tasks = self.nlp.tasks
        return "ner" if "ner" in tasks else next((t for t in tasks if t != "tokenize"), "ner")

    @property
    def vertical_columns(self) -> Sequence[str]:
        wanted: list[str] = [c for c in ("upos", "xpos", "lemma") if c in self.nlp.tasks] or [
            self.label_task
        ]
        return self.columns or ["form", *("deprel" if c == "parse" else c for c in wanted)]

    def engine(self, lines: bool = False) -> _core.Pipeline:
        return self.nlp.engine(keep=self.keep, lines=lines)

    @contextlib.contextmanager
    def tracked(self, name: str, inputs: Sequence[Input], progress: Progress) -> Iterator[None]:
        """Shows how much of a large input has been read."""
        check_flags(self.flags, [file.path for file in inputs], self.input)
        size = sum(os.path.getsize(file.path) for file in inputs if os.path.isfile(file.path))
        shown = progress if size >= _BYTES_WORTH_A_BAR else Progress(False)
        with shown.track(name, size or 1) as self.advance:
            yield
        self.report_skipped()

    def format_of(self, source: Source) -> str:
        return choose_format(source, self.input, self.flags)

    def check_fields(self, names: Collection[str]) -> None:
        """Of a record."""
        for name, flag in ((self.text_name, "--field"), (self.id_field, "--id-field")):
            if name is not None and name not in names:
                raise Error(
                    f"there is no field {name!r}, only {[*names][:20]}; name it with {flag}"
                )
        if "words" in names and not self.takes_annotation:
            raise Error("there is a field 'words' already, which would be lost; rename it")

    def bad_file(self, file: Input, error: Error, what: str = "") -> None:
        """Of several files, one that cannot be read may be skipped."""
        if not (self.reading.skip_errors and file.id):
            raise error
        self.left_out.append(f"{what}{error}")

    def bad_record(self, source: Source, line: int, cause: object) -> None:
        if not self.reading.skip_errors:
            raise Error(f"{source.name}:{line}: {cause}") from None
        self.skipped[source.name] += 1

    def report_skipped(self) -> None:
        for cause in self.left_out:
            Progress(True).say(f"skipped {cause}")
        if files := list(+self.skipped):
            count, more = self.skipped.total(), len(files) - 5
            where = ", ".join(files[:5]) + f" and {more} more files" * (more > 0)
            Progress(True).say(f"skipped {count} bad record{'s' * (count > 1)} in {where}")
