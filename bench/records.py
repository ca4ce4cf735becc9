"""Times `dynfeat annotate` on records and on compressed text, in turns with plain text."""

from __future__ import annotations

import gzip
import json
import re
import sys
import tempfile
from pathlib import Path

import click
import pyarrow
import pyarrow.parquet
from processes import processor_seconds
from tables import print_table

_CASES = [
    ("a.txt", "conllu"),
    ("a.txt.gz", "conllu"),
    *((f"a.{read}", written) for read in ("jsonl", "parquet") for written in ("jsonl", "parquet")),
]


def _seconds(folder: str, source: str, output: str) -> float:
    command = [sys.executable, "-m", "dynfeat", "annotate", "-q", source, "--output", output]
    return processor_seconds(command, folder)


@click.command(help=__doc__)
@click.argument("text", type=Path)
@click.option("--characters", default=600, help="The least in a record.", show_default=True)
@click.option("--rounds", default=3, show_default=True)
def main(text: Path, characters: int, rounds: int) -> None:
    texts = re.findall(rf"(?s).{{{characters}}}.*?\.\s", text.read_text("utf-8"))
    records = [{"id": number, "text": found} for number, found in enumerate(texts)]
    with tempfile.TemporaryDirectory() as folder:
        plain = "\n\n".join(texts).encode()
        Path(folder, "a.txt").write_bytes(plain)
        Path(folder, "a.txt.gz").write_bytes(gzip.compress(plain, 6))
        Path(folder, "a.jsonl").write_text("".join(json.dumps(x) + "\n" for x in records))
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), f"{folder}/a.parquet")
        laps = [[_seconds(folder, *case) for case in _CASES] for _ in range(rounds)]
    best = list(map(min, zip(*laps, strict=True)))
    rows = ([*case, x, best[0] / x] for case, x in zip(_CASES, best, strict=True))
    print_table(["input", "output", "seconds", "of plain text's rate"], rows)


if __name__ == "__main__":
    main()
