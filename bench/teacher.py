"""Times a teacher's labelling in int8 beside plain float PyTorch, and scores both.

They take turns on the same passages of TEXT, on one thread. See bench/README.md.
"""

from __future__ import annotations

import tempfile
import time
from pathlib import Path

import click
from tables import print_table

import dynfeat

_ROUNDS, _SENTENCES_A_ROUND = 2, 500


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("text", type=Path)
@click.argument("gold", type=Path, nargs=-1)
def main(folder: Path, text: Path, gold: tuple[Path, ...]) -> None:
    sentences = dynfeat.load(tasks="tokenize")(text.read_text("utf-8")).sentences
    step = max(len(sentences) // _SENTENCES_A_ROUND, _ROUNDS)

    def seconds(precision: str, lines: list[str]) -> float:
        with tempfile.TemporaryDirectory() as work:
            given, out = Path(work, "in.txt"), Path(work, "out.conllu")
            given.write_text("\n".join(lines), "utf-8")
            start = time.perf_counter()
            dynfeat.teacher.label(
                folder, given, out, input="tokens", device="cpu", precision=precision, threads=1
            )
            return time.perf_counter() - start

    seconds("int8", ["Imports"])
    words, spent = 0, {"float": 0.0, "int8": 0.0}
    for first in range(_ROUNDS):
        words += sum(map(len, sentences[first::step]))
        lines = [" ".join(word.form for word in sentence) for sentence in sentences[first::step]]
        for precision in spent:
            spent[precision] += seconds(precision, lines) - seconds(precision, ["Loading"])
    scores = {
        x: dynfeat.teacher.evaluate(folder, gold, device="cpu", precision=x) if gold else {}
        for x in spent
    }
    rows = (
        [x, round(words / t), spent["float"] / t, *scores[x].values()] for x, t in spent.items()
    )
    print_table(["precision", "words/s", "× float", *scores["float"]], rows)


if __name__ == "__main__":
    main()
