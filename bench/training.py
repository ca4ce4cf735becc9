"""Times training with silver data, in turns with another installation. See bench/README.md.

Each task is trained by itself. Those that read tags get them from a base model, trained first.
For entities, give files of entities and `--tasks ner`.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
from tables import print_table

_TAGS = "upos,xpos,feats"


def _run(python: str, work: str, *arguments: object) -> tuple[float, float, int]:
    """Seconds, busy cores, and peak megabytes."""
    start = time.perf_counter()
    command = [python, "-E", "-m", "dynfeat", "train", "-q", *map(str, arguments)]
    process = subprocess.Popen(command, cwd=work)
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise click.ClickException(f"failed: {' '.join(command)}")
    seconds = time.perf_counter() - start
    return seconds, (usage.ru_utime + usage.ru_stime) / seconds, usage.ru_maxrss // 1024


@click.command(help=__doc__)
@click.argument("files", nargs=3, metavar="TRAIN DEV SILVER", type=click.Path(resolve_path=True))
@click.option("--other", required=True, metavar="PYTHON", help="Of the other installation.")
@click.option("--tasks", default="upos,xpos,feats,lemma,parse", show_default=True)
@click.option("--epochs", default=4, show_default=True)
def main(files: tuple[str, str, str], other: str, tasks: str, epochs: int) -> None:
    train, dev, silver = files
    rows = []
    with tempfile.TemporaryDirectory() as work:
        base = Path(work, "base.dyn")
        for task in tasks.split(","):
            arguments = [train, "--dev", dev, "--silver", silver, "--tasks", task, "-o", "m.dyn"]
            arguments += ["--set", f"epochs={epochs}"]
            if task not in ("upos", "ner"):
                if not base.exists():
                    _run(other, work, dev, "--tasks", _TAGS, "--set", "epochs=2", "-o", base)
                arguments += ["--base", str(base)]
            theirs, ours = (_run(python, work, *arguments) for python in (other, sys.executable))
            rows.append([task, *theirs, *ours, theirs[0] / ours[0]])
    measures = ["seconds", "cores", "MB"]
    print_table(["task", *(f"other's {x}" for x in measures), *measures, "faster"], rows)


if __name__ == "__main__":
    main()
