"""Times a whole command."""

from __future__ import annotations

import resource
import subprocess
from collections.abc import Sequence


def processor_seconds(command: Sequence[str], folder: str | None = None) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
