"""Times TEXT with and without entity rules, which are the capitalised phrases of NAMES."""

from __future__ import annotations

import re
import tempfile
from pathlib import Path

import click
from rivals import seconds

import dynfeat

_NAME = re.compile(r"\b(?=([A-Z][a-z]+(?: [A-Za-z]+){1,3})\b)")


@click.command(help=__doc__)
@click.argument("text", type=Path)
@click.argument("names", type=Path)
@click.option("--phrases", default=100_000, show_default=True)
@click.option("--rounds", default=5, show_default=True)
def main(text: Path, names: Path, phrases: int, rounds: int) -> None:
    found = list(dict.fromkeys(_NAME.findall(names.read_text("utf-8"))))[:phrases]
    texts = text.read_text("utf-8").split("\n\n")
    with tempfile.TemporaryDirectory() as folder:
        rules = Path(folder, "rules.tsv")
        rules.write_text("".join(f"entity\t{phrase}\tNAME\n" for phrase in found), "utf-8")
        pipelines = dynfeat.load(), dynfeat.load(rules=rules)

    def lap(nlp: dynfeat.Pipeline) -> float:
        return seconds(lambda: sum(map(len, nlp.pipe(texts))))

    laps = [list(map(lap, pipelines)) for _ in range(rounds)]
    without, with_rules = map(min, zip(*laps, strict=True))
    print(f"{len(found):,} phrases: {without / with_rules:.3f} of the rate without them")


if __name__ == "__main__":
    main()
