"""Streams files through a search, or through the finding of triples."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._annotate.job import INPUTS, Job
from dynfeat._annotate.writer import Writer
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import TASKS, StrPath, one_or_many, task_list
from dynfeat._documents.found import each_piece
from dynfeat._files.chunks import Reading
from dynfeat._files.inputs import Input, find_inputs
from dynfeat._files.source import Source
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._search.labels import strange_values
from dynfeat._search.query import check_annotated

Files = StrPath | Iterable[StrPath]


@dataclass
class Search(Job):
    takes_annotation: ClassVar[bool] = True

    query: _core.Query | None = None  # none for triples
    shows_labels: bool = True  # so what is found needs all the pipeline's
    has_annotated: bool = False

    @classmethod
    def of(
        cls,
        query: _core.Query | None,
        *,
        model: Pipeline | StrPath | None = None,
        input: str | None = None,
        threads: int = 1,
        field: str | None = None,
        id_field: str | None = None,
        encoding: str | None = None,
        token_column: int | None = None,
        label_column: int | None = None,
        skip_errors: bool = False,
    ) -> Search:
        return cls(
            as_pipeline(model),
            input and check_choice("input", input, INPUTS),
            reading=Reading(encoding, skip_errors, token_column, label_column),
            threads=threads,
            text_field=field,
            id_field=id_field,
            query=query,
        )

    @property
    def reads(self) -> list[str]:
        return self.query.tasks()[1:] if self.query else ["upos", "parse"]

    def engine(self, lines: bool = False) -> _core.Pipeline:
        """A column file's own entities are kept."""
        nlp, reads = self.nlp, self.reads
        if "feats" in nlp.model.tasks() and not self.query:
            reads.append("feats")
        tasks = task_list([*reads, *nlp.tasks * self.shows_labels]) or nlp.tasks[:1]
        engine = nlp.engine(tasks, ["ner"], lines)
        if self.query and not self.has_annotated:
            self.has_annotated = True
            for what, meant in strange_values(self.query, nlp.model):
                hint = f"; did you mean {meant!r}?" * bool(meant)
                if not (nlp.options["rules"] and "NER" in what):
                    warnings.warn(f"the model never gives {what}{hint}", stacklevel=1)
        return engine.filtered_by(self.query) if self.query else engine

    def check_results(self, present: Sequence[str], found: int) -> None:
        """Says why an annotated file may have given nothing."""
        # Many keys of MISC pass for features, and many a file has no entity.
        excused = ["feats", "ner"] * bool(found)
        check_annotated(self.reads, [*present, *excused] if present else TASKS, "the input")
        if self.query and present and not (found or self.has_annotated):
            for what, meant in strange_values(self.query, self.nlp.model):
                if meant:
                    warnings.warn(
                        f"nothing was found; for {what}, did you mean {meant!r}?", stacklevel=1
                    )


def inputs_of(files: Files) -> list[Input]:
    named = one_or_many(files)
    return find_inputs([os.fspath(path) for path in named]) if named else []


class Finder(Writer):
    """Its pieces are `_core.Findings`, each with how many of its items are wanted."""

    def __init__(self, job: Search, output: str, limit: int | None = None, **style: Any) -> None:
        if limit is not None and (not isinstance(limit, int) or limit < 0):
            raise Error(f"the limit must be a whole number from 0, not {limit!r}")
        super().__init__(job, "conllu" if output == "conllu" else "findings")
        job.shows_labels = output not in ("kwic", "counts")
        job.plain_columns = output == "sentences"
        self.search, self.output, self._limit, self._style = job, output, limit, style
        self.found = self.words = 0
        self._present: set[str] = set()

    def note(self, docs: Sequence[_core.Document]) -> None:
        self.words += sum(map(len, docs))
        self._present.update(task for doc in docs if len(doc) for task in doc.tasks())

    def write(self, docs: _core.DocumentStream) -> _core.Findings:
        skips = self.job.reading.skip_errors
        findings = _core.Findings(
            self.search.query, docs, self.output, skips_errors=skips, **self._style
        )
        findings.advance()
        return findings

    def pieces(self, written: _core.Findings, source: Source) -> Iterator[Any]:
        try:
            for piece in each_piece(written):
                self.job.skipped[source.name] += piece.skipped
                wanted = (
                    piece.found
                    if self._limit is None
                    else min(piece.found, self._limit - self.found)
                )
                self.found += wanted
                self.is_finished = self.found == self._limit
                yield self.convert(piece, wanted)
                if self.is_finished:
                    return
        except Error as error:
            raise Error(
                f"{source.name}: {error}; --on-error skip leaves such sentences out"
            ) from None

    def convert(self, piece: _core.Findings, wanted: int) -> Any:
        return piece, wanted

    def run(self, inputs: Sequence[Input]) -> Iterator[Any]:
        yield from (piece for _, piece in run.pieces(self, run.open_each(self.job, inputs)))
        self.check_results()

    def check_results(self) -> None:
        if self._limit != 0:
            self.search.check_results([*self._present], self.found)


class Printer(Finder):
    """Its pieces are bytes."""

    _newdoc = b""  # the last that was written

    def opening(self) -> bytes:
        query = self.search.query
        return (query.csv_header() if query else _core.TRIPLES_HEADER) * (self.output == "csv")

    def convert(self, piece: _core.Findings, wanted: int) -> bytes:
        text = piece.text(wanted) if wanted or not piece.found else b""
        if self.output == "conllu":  # each piece names its document, which may be the last one's
            text = text.removeprefix(self._newdoc)
            self._newdoc = [self._newdoc, *re.findall(rb"(?m)^# newdoc id = .*\n", text)][-1]
        return text
