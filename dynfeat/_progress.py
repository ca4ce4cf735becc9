"""Progress and messages, on standard error."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator

from dynfeat._errors import TrainingWarning

_SECONDS_A_LINE = 15


class Progress:
    """A bar on a terminal; elsewhere a line now and then; nothing at all when it is not shown."""

    def __init__(self, shown: bool) -> None:
        self._shown = shown

    def say(self, message: str) -> None:
        if self._shown:
            print(message, file=sys.stderr, flush=True)

    def warn(self, message: str) -> None:
        """Shown even when progress is not."""
        warnings.warn(message, TrainingWarning, stacklevel=2)

    @contextlib.contextmanager
    def stage(self, name: str, total: float = 1) -> Iterator[Callable[[float], None]]:
        """Gives a function to call, from any thread, with each finished amount of the total."""
        if self._shown and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            columns = (
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(),
                progress.TimeRemainingColumn(),
            )
            with progress.Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
            ) as bar:
                task = bar.add_task(name, total=total)
                yield lambda share: bar.advance(task, share)
        else:
            lines = _Lines(self, name)
            yield lambda amount: lines.advance(amount / total)

    @contextlib.contextmanager
    def count(self, name: str, unit: str) -> Iterator[Callable[[int], None]]:
        """For slow work of unknown size: a line now and then, and then one at the end."""
        start = time.monotonic()
        done, due = 0, start + _SECONDS_A_LINE

        def advance(amount: int) -> None:
            nonlocal done, due
            done += amount
            if time.monotonic() >= due:
                due = time.monotonic() + _SECONDS_A_LINE
                self.say(
                    f"{name}: {done:,} {unit}, {done / (time.monotonic() - start):,.0f} a second"
                )

        yield advance
        if due > start + _SECONDS_A_LINE:
            self.say(f"{name}: {done:,} {unit} in all")


class _Lines:
    def __init__(self, progress: Progress, name: str) -> None:
        self._progress = progress
        self._name = name
        self._done = 0.0
        self._due = time.monotonic() + _SECONDS_A_LINE
        self._lock = threading.Lock()

    def advance(self, share: float) -> None:
        with self._lock:
            self._done += share
            if time.monotonic() >= self._due:
                self._due = time.monotonic() + _SECONDS_A_LINE
                self._progress.say(f"{self._name}: {min(self._done, 1):.0%}")
