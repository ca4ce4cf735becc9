"""What one run of `dynfeat annotate` does."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._io.chunks import Reading
from dynfeat._pipeline import Pipeline, runtime_of
from dynfeat._progress import Progress

INPUTS = ("text", "lines", "tokens", "conllu", "bio", "vrt", "jsonl", "parquet")
OUTPUTS = ("conllu", "jsonl", "bio", "vrt", "parquet")
RECORDS = ("jsonl", "parquet")


@dataclass
class Job:
    nlp: Pipeline
    input: str | None = None  # by default, each file's own
    output: str | None = None
    keep: Sequence[str] = ()
    reading: Reading = field(default_factory=Reading)
    threads: int = 1
    columns: Sequence[str] = ()  # of vertical output
    text_field: str = "text"
    skipped: int = 0  # bad records so far
    damaged: list[str] = field(default_factory=list)  # the files that had them

    def engine(self, lines: bool = False) -> _core.Pipeline:
        return runtime_of(self.nlp).engine(keep=self.keep, lines=lines)

    def report_skipped(self) -> None:
        if not self.skipped:
            return
        more_files = len(self.damaged) - 5
        where = ", ".join(self.damaged[:5]) + f" and {more_files} more files" * (more_files > 0)
        count = f"{self.skipped} bad record{'s' * (self.skipped > 1)}"
        Progress(True).say(f"skipped {count}" + f" in {where}" * bool(where))

    @property
    def label_task(self) -> str:
        """The one that `bio` output shows."""
        tasks = self.nlp.tasks
        return "ner" if "ner" in tasks else next((t for t in tasks if t != "tokenize"), "ner")
