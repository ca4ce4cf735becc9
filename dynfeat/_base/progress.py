"""Progress and messages, on standard error."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator

from dynfeat._base.errors import TrainingWarning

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
    def track(
        self, name: str, total: float = 1, unit: str = ""
    ) -> Iterator[Callable[[float], None]]:
        """Gives a function to call, from any thread, with each amount that is finished.

        Work of unknown size has a `unit` in place of a total.
        """
        if self._shown and sys.stderr.isatty() and not unit:
            from rich import console, progress

            screen = console.Console(stderr=True)
            with progress.Progress(console=screen, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(name, total=total)
                yield lambda amount: bar.advance(task, amount)
            return
        start, lock = time.monotonic(), threading.Lock()
        done, due = 0.0, start + _SECONDS_A_LINE

        def advance(amount: float) -> None:
            nonlocal done, due
            with lock:
                done += amount
                if (now := time.monotonic()) >= due:
                    due = now + _SECONDS_A_LINE
                    counted = f"{done:,.0f} {unit}, {done / (now - start):,.0f} a second"
                    self.say(f"{name}: " + (counted if unit else f"{min(done / total, 1):.0%}"))

        yield advance
