"""Annotates text, tokens, CoNLL-U or columns, a chunk at a time."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterator
from functools import partial
from itertools import repeat

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._annotate.writer import Done, Turn, Work
from dynfeat._files.chunks import Chunk, ChunkReader
from dynfeat._files.source import Source

# A line's last field but one, as in `4:nsubj`.
_DEPS = re.compile(rb"\t\d+(\.\d+)?:[^\t\n]+\t[^\t\n]+\n")


def work_on(job: Job, source: Source, format: str, spare: list[_core.Document]) -> Iterator[Work]:
    """The `spare` documents are reused, since fresh memory must be faulted in."""
    by_line = job.nlp.options["newline"] == "break"
    reader = ChunkReader(source, format, job.reading, keep_tags="upos" in job.keep, by_line=by_line)
    stands = format == "conllu" and job.takes_annotation
    engine = None if stands else job.engine(lines=format == "lines")

    def annotate(
        chunk: Chunk, following: str, doc: _core.Document, enhanced: bool, turn: Turn
    ) -> Done:
        if format in ("conllu", "bio"):
            skipped = reader.read(chunk, doc, enhanced)
            if job.plain_columns:
                doc.use_plain_columns()
        else:
            text, skipped = reader.valid_text(chunk)
        if format == "tokens":
            _core.read_tokens(text, doc, job.nlp.options["max_sentence_length"])
        if engine and format in ("text", "lines"):
            engine.annotate_utf8(text, doc, not chunk.is_first)
        elif engine:
            engine.annotate(doc)
        output = turn.format([doc], chunk.continues and format in ("text", "lines"), following)
        return Done(output, skipped, doc)

    keeps_trees = format == "conllu" and "parse" in job.keep
    enhanced = keeps_trees and _has_deps(source)
    chunks = reader.chunks()
    for chunk, following in (
        _with_spaces(chunks) if "spaces" in job.misc else zip(chunks, repeat(""))
    ):
        if keeps_trees and not enhanced and _DEPS.search(chunk.data):
            enhanced = True
            warnings.warn(
                f"{source.name}:{chunk.first_line}: DEPS start too late in the pipe for the "
                "earlier sentences to get them; name a file",
                stacklevel=1,
            )
        yield partial(
            annotate, chunk, following, spare.pop() if spare else _core.Document(), enhanced
        )


def _with_spaces(chunks: Iterator[Chunk]) -> Iterator[tuple[Chunk, str]]:
    """Each with the white space that follows it, which belongs to its last token."""
    waiting: list[tuple[Chunk, str]] = []
    for chunk in chunks:
        spaces = chunk.data[: _core.blank_length(chunk.data)]
        waiting = [(x, following + spaces.decode()) for x, following in waiting]
        if spaces != chunk.data:
            yield from waiting
            waiting = []
        waiting.append((chunk, ""))
    yield from waiting


def _has_deps(source: Source) -> bool:
    blocks = Source(source.path, source.encoding).blocks() if source.is_file else [source.sample()]
    return any(map(_DEPS.search, blocks))
