"""Streams files through a search, or through the finding of triples."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, ClassVar

from dynfeat import _core
from dynfeat._annotate import run
from dynfeat._annotate.job import INPUTS, Job
from dynfeat._annotate.writer import Writer
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import StrPath, one_or_many, task_list
from dynfeat._documents.doc import Doc
from dynfeat._documents.found import each_piece
from dynfeat._files.chunks import Reading
from dynfeat._files.formats import format_by_name
from dynfeat._files.inputs import Input, find_inputs
from dynfeat._files.source import Source, printable
from dynfeat._pipeline import Pipeline, as_pipeline
from dynfeat._search.labels import LabelCheck
from dynfeat._search.query import check_annotated

Files = StrPath | Iterable[StrPath]

_NOTE = re.compile(r"(?i)(README|LICEN[CS]E|CONTRIBUTING)(\.md|\.txt)?|stats\.xml|eval\.log")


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
        **options: Any,
    ) -> Search:
        return cls(
            as_pipeline(model).with_options(**options) if options else as_pipeline(model),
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
            # Rules and column files have entities of their own, so those wait for the end.
            for task, what, hint in LabelCheck(self.query, nlp.model).strange():
                if task not in ("ner", "meta"):
                    warnings.warn(f"the model never gives {what}{hint}", stacklevel=1)
        return engine.filtered_by(self.query) if self.query else engine


def inputs_of(files: Files, is_output: Callable[[str], bool] = lambda _: False) -> list[Input]:
    """A treebank's folder also has a licence and the like, which are no part of the corpus."""
    if isinstance(files, Doc):
        raise TypeError("expected files or folders; to search a Doc, use Query.matches")
    named = [os.fspath(path) for path in one_or_many(files)]
    inputs = find_inputs(named, is_output) if named else []
    if not any(format_by_name(file.path) == "conllu" for file in inputs):
        return inputs
    notes = {x.path: x.name for x in inputs if _NOTE.fullmatch(os.path.basename(x.path))}
    for path in named:
        notes.pop(path, None)
    if notes:
        warnings.warn(f"left out: {', '.join(islice(notes.values(), 5))}", stacklevel=1)
    return [file for file in inputs if file.path not in notes]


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
        self._present: dict[str, set[str]] = {}  # the tasks of each file
        self._labels = job.query and LabelCheck(job.query, job.nlp.model)

    def note(self, docs: Sequence[_core.Document], file: Input) -> None:
        self.words += sum(map(len, docs))
        if tasks := {task for doc in docs if len(doc) for task in doc.tasks()}:
            self._present.setdefault(file.path, set()).update(tasks)
        if self._labels:
            self._labels.add(docs)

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
        """Says why the input may have given too little, or too much."""
        if self._limit == 0 or not self._present:
            return
        strange = list(self._labels.strange()) if self._labels else []
        # A file may well have no entity, and a key of MISC passes for a feature.
        excused = {"ner", "feats"} & set().union(*self._present.values())
        excused |= {task for task, _, hint in strange if task == "feats" and not hint}
        reads = [task for task in self.search.reads if task not in excused]
        lacking = (x for x in self._present.items() if not x[1].issuperset(reads))
        for path, tasks in islice(lacking, 5):
            check_annotated(reads, tasks, "the input" if path == "-" else printable(path))
        for task, what, hint in strange:
            is_said = self.search.has_annotated and task not in ("ner", "meta")
            if not is_said and not self.is_finished and (hint or task != "feats"):
                warnings.warn(f"the input never has {what}{hint}", stacklevel=1)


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
