"""Times a teacher's labelling in int8 beside plain float PyTorch, and scores both.

They take turns on the same passages of TEXT, on one thread. See docs/teacher.md.
"""

from __future__ import annotations

import time
from pathlib import Path

import click

import dynfeat
from dynfeat._names import PRECISIONS
from dynfeat._teacher.model import Teacher

_ROUNDS, _SENTENCES_A_ROUND = 5, 150


@click.command(help=__doc__)
@click.argument("folder", type=Path)
@click.argument("text", type=Path)
@click.argument("gold", type=Path, nargs=-1)
def main(folder: Path, text: Path, gold: tuple[Path, ...]) -> None:
    import torch

    torch.set_num_threads(1)
    doc = dynfeat.load(tasks="tokenize")(text.read_text("utf-8"))
    sentences = [[word.form for word in sentence] for sentence in doc.sentences]
    step = max(len(sentences) // _SENTENCES_A_ROUND, _ROUNDS)
    teachers = {precision: Teacher.load(folder, "cpu") for precision in PRECISIONS}
    teachers["int8"].quantise()
    words, seconds = 0, dict.fromkeys(teachers, 0.0)
    for first in range(_ROUNDS):
        words += sum(map(len, sentences[first::step]))
        for precision, teacher in teachers.items():
            start = time.perf_counter()
            list(teacher.label(sentences[first::step]))
            seconds[precision] += time.perf_counter() - start
    for precision, spent in seconds.items():
        scores = (
            dynfeat.teacher.evaluate(folder, gold, device="cpu", precision=precision)
            if gold
            else {}
        )
        shown = "".join(f", {task} {score:.2f}" for task, score in scores.items())
        print(
            f"{precision}: {words / spent:.0f} words/s, {seconds['float'] / spent:.2f}× float{shown}"
        )


if __name__ == "__main__":
    main()
