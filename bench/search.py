"""Times `dynfeat search` and `triples`, in turns with `annotate` and with treesearch."""

from __future__ import annotations

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import click
from processes import processor_seconds
from tables import print_table

_DYNFEAT = [sys.executable, "-m", "dynfeat"]
_DATIVE = "V [lemma=give]; V -[iobj]-> I"
_TREESEARCH = """
import sys, treesearch
request = 'MATCH { V [lemma="give"]; I []; V -[iobj]-> I; }'
print(sum(1 for _ in treesearch.search(sys.argv[1], request)))
"""
_ON_TEXT = [
    ["search", "V -[iobj]-> I"],
    ["search", "V -[nsubj]-> S; V -[obj]-> O"],
    ["search", "V -[nsubj]-> S; V -[obj]-> O", "--output", "jsonl"],
    ["search", "N -[amod]-> A", "--by", "N.lemma", "--by", "A.lemma"],
    ["search", _DATIVE],
    ["triples"],
    ["triples", "--output", "jsonl"],
]


def _compare(title: str, commands: dict[str, list[str]], rounds: int) -> None:
    """With the first. A shared machine changes pace, so only a round's own times are compared."""
    laps = [list(map(processor_seconds, commands.values())) for _ in range(rounds)]
    rows = (
        [f"`{name}`", median(lap[i] for lap in laps), median(lap[0] / lap[i] for lap in laps)]
        for i, name in enumerate(commands)
    )
    print_table(["", "seconds", "ratio of rates"], rows, title)


@click.command(help=__doc__)
@click.argument("text", type=click.Path(exists=True))
@click.option("--treesearch", metavar="PYTHON", help="An interpreter that has treesearch-ud.")
@click.option("--rounds", default=5, show_default=True)
def main(text: str, treesearch: str | None, rounds: int) -> None:
    commands = {" ".join(x): [*_DYNFEAT, *x, "-q", text] for x in [["annotate"], *_ON_TEXT]}
    _compare("Raw text", commands, rounds)
    if treesearch is None:
        click.echo("skipping treesearch, which --treesearch names", err=True)
        return
    with tempfile.TemporaryDirectory() as folder:
        treebank = str(Path(folder, "a.conllu"))
        subprocess.run([*_DYNFEAT, "annotate", "-q", text, "-o", treebank], check=True)
        commands = {
            "treesearch": [treesearch, "-c", _TREESEARCH, treebank],
            "search --count": [*_DYNFEAT, "search", _DATIVE, "--count", "-q", treebank],
        }
        counts = {name: int(subprocess.check_output(x)) for name, x in commands.items()}
        _compare(f"CoNLL-U, with these matches: {counts}", commands, rounds)


if __name__ == "__main__":
    main()
