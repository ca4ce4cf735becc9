"""Annotates a stream of text, tokens, CoNLL-U or columns, a chunk at a time."""

from __future__ import annotations

import sys
from typing import IO

from dynfeat import _core
from dynfeat._annotate import vertical
from dynfeat._annotate.job import Job
from dynfeat._errors import Error
from dynfeat._io.chunks import Chunk, ChunkReader
from dynfeat._io.source import Source
from dynfeat._pipeline import runtime_of
from dynfeat._threads import ordered_map


class SentenceWriter:
    """Numbers sentences through all the documents that it is given."""

    def __init__(self, job: Job, format: str, out: IO[bytes], name: str = "") -> None:
        self._job = job
        self._format = format
        self._out = out
        self._name = name
        self._sentence = 1
        self.offset = 0

    def flush(self) -> None:
        """Whoever feeds a pipe may be waiting for the answer."""
        if self._out is sys.stdout.buffer:
            self._out.flush()

    def write(self, doc: _core.Document, continues: bool = False) -> None:
        if self._format == "vrt":
            self._out.write(vertical.format_sentences(doc, self._job))
            return
        task = self._job.label_task
        self._out.write(
            _core.write(doc, self._format, self._sentence, self.offset, continues, self._name, task)
        )
        self._sentence += doc.sentence_count()
        if self._format == "jsonl":
            self.offset += doc.text_length()


def annotate_sentences(job: Job, source: Source, format: str, writer: SentenceWriter) -> None:
    raw = format in ("text", "lines")
    if raw and not runtime_of(job.nlp).tokenizes:
        raise Error(
            f"{source.name}: the model has no task 'tokenize', so it cannot read raw text; "
            "for one sentence a line, split at spaces, pass --input tokens"
        )
    reader = ChunkReader(source, format, job.reading, keep_tags="upos" in job.keep)
    engine = job.engine(lines=format == "lines")
    spare: list[_core.Document] = []  # reused, since fresh memory must be faulted in

    def annotate(job_input: tuple[Chunk, _core.Document]) -> tuple[_core.Document, int, bool]:
        chunk, doc = job_input
        if format in ("conllu", "bio"):
            skipped = reader.read(chunk, doc)
        else:
            text, skipped = reader.valid_text(chunk)
            if raw:
                engine.annotate_utf8(text, doc, not chunk.is_first)
                return doc, skipped, chunk.continues
            _core.read_tokens(text, doc, runtime_of(job.nlp).options["max_sentence_length"])
        engine.annotate(doc)
        return doc, skipped, False

    inputs = ((chunk, spare.pop() if spare else _core.Document()) for chunk in reader.chunks())
    writer.offset = 0
    for doc, skipped, continues in ordered_map(annotate, inputs, job.threads):
        writer.write(doc, continues)
        writer.flush()
        job.skipped += skipped
        spare.append(doc)
