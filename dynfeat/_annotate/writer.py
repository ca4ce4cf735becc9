"""Lets any thread format its own piece of one stream of output."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from dynfeat import _core
from dynfeat._annotate.job import Job
from dynfeat._base.errors import Error
from dynfeat._base.names import MISC_ITEMS
from dynfeat._files.inputs import Input
from dynfeat._files.source import Source, printable

Result = TypeVar("Result")

_PLAIN_COLUMNS = "ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC"


class Writer:
    """A piece's numbers depend on the pieces before it, so each waits its turn to learn them."""

    def __init__(self, job: Job, format: str) -> None:
        self.job, self.format = job, format
        self.position = _core.WriteOptions()
        self.position.entity_key = job.entity_key
        self.position.spaces, self.position.ranges = (name in job.misc for name in MISC_ITEMS)
        self.column_names: str | None = None  # of CoNLL-U, once some has been written
        self.is_finished = False  # so no more input is wanted
        self._changed = threading.Condition()
        self._turn: float = 0

    def in_turn(self, number: int, work: Callable[[], Result]) -> Result:
        with self._changed:
            self._changed.wait_for(lambda: self._turn >= number)
            try:
                return work()
            finally:
                self._turn += 1
                self._changed.notify_all()

    def abandon(self) -> None:
        """So that no thread waits for a turn that will never come."""
        with self._changed:
            self._turn = float("inf")
            self._changed.notify_all()

    def note(self, docs: Sequence[_core.Document], file: Input) -> None:
        """Of each piece's documents, in their turn."""

    def opening(self) -> bytes:
        return _core.TABLE_HEADER * (self.format == "table")

    def write(self, docs: _core.DocumentStream) -> Any:
        """On any thread."""
        job = self.job
        columns = job.vertical_columns if self.format == "vrt" else [job.label_task]
        return _core.write(docs, self.format, columns, job.glue)

    def pieces(self, written: Any, source: Source) -> Iterable[Any]:
        """On the caller's thread, in order."""
        return [written]

    def ending(self) -> bytes:
        return self.position.close_elements("") if self.format == "vrt" else b""


class Turn:
    """One piece of work's place in the stream."""

    def __init__(self, writer: Writer, number: int, file: Input, is_first: bool) -> None:
        self._writer, self._number, self._file, self._is_first = writer, number, file, is_first
        self._has_had_turn = False

    def run(self, work: Work) -> Done:
        try:
            return work(self)
        finally:
            if not self._has_had_turn:
                self._in_turn(lambda: None)

    def format(
        self,
        docs: Sequence[_core.Document],
        continues: bool = False,
        following: str = "",
        offsets: Sequence[int] = (),
    ) -> Any:
        """Records have `offsets`: where each starts, in a text of its own."""
        position = self._in_turn(lambda: self._move_past(docs))
        if self._writer.format == "plaintext":  # a blank line parts documents
            starts = self._number > 0 and (self._is_first or bool(offsets))
            return b"\n\n".join([b""] * starts + [_core.write([doc], "plaintext") for doc in docs])
        position.continues, position.following = continues, following
        return self._writer.write(_core.DocumentStream(docs, position, offsets))

    def opening(self, has_own_documents: bool) -> bytes:
        """What stands before a vertical file that passes through."""
        if not self._is_first:
            return b""
        id = "" if has_own_documents else self._file.id
        return self._in_turn(lambda: self._writer.position.close_elements(id))

    def _in_turn(self, work: Callable[[], Result]) -> Result:
        self._has_had_turn = True
        return self._writer.in_turn(self._number, work)

    def _move_past(self, docs: Sequence[_core.Document]) -> _core.WriteOptions:
        writer = self._writer
        if self._is_first:
            writer.position.start_input(self._file.id)
        before = writer.position.copy()
        writer.note(docs, self._file)
        for doc in docs:
            writer.position.move_past(doc)
        if writer.format == "conllu" and any(map(len, docs)):
            names = " ".join(_core.written_columns(docs[0]).split()) or _PLAIN_COLUMNS
            if names != (writer.column_names or names):
                raise Error(
                    f"{printable(self._file.path)}: its columns are not those of the CoNLL-U "
                    "before it, so they cannot share one output; use --out-dir"
                )
            writer.column_names = names
        return before


class Done(NamedTuple):
    written: Any
    skipped: int = 0  # bad records
    spare: _core.Document | None = None  # for reuse, once what was written is delivered


Work = Callable[[Turn], Done]  # runs on any thread
