"""Times `dynfeat annotate` on an input of each format, and on ten times as much.

Each run has a cap on its memory, so one that needs more fails. Linux only.
"""

from __future__ import annotations

import csv
import html
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import click
from tables import print_table

Writer = Callable[[list[str]], str]  # from paragraphs to a file's content


def _each(form: Callable[[str], str], start: str = "") -> Writer:
    return lambda texts: start + "".join(map(form, texts))


def _by_word(row: Callable[[int, str], str], before: str = "", after: str = "\n") -> Writer:
    def sentence(words: list[str]) -> str:
        return before + "".join(row(i, x) + "\n" for i, x in enumerate(words, 1)) + after

    return _each(lambda text: "".join(sentence(x.split()) for x in text.split(". ") if x.strip()))


def _table(separator: str) -> Writer:
    def write(texts: list[str]) -> str:
        csv.writer(out := io.StringIO(), delimiter=separator).writerows(enumerate(texts))
        return f"id{separator}text\r\n" + out.getvalue()

    return write


def _repeated(piece: str, start: str = "") -> Writer:
    """A tenth as long as the prose, since each such piece is a word or an error."""
    return lambda texts: start + piece * (sum(map(len, texts)) // len(piece) // 10)


_CUE = "1\n00:00:01,000 --> 00:00:02,000\n"
# The name of the case, which is its file's, and any flags.
_CASES: dict[str, Writer] = {
    "text.txt": _each(lambda x: x + "\n\n"),
    "lines.txt --input lines": _each(lambda x: x + "\n"),
    "tokens.txt --input tokens": _each(lambda x: x + "\n"),
    "treebank.conllu": _by_word(lambda i, x: f"{i}\t{x}" + "\t_" * 8),
    "columns.bio": _by_word(lambda _, x: f"{x}\tO"),
    "vertical.vrt": _by_word(lambda _, x: html.escape(x), "<s>\n", "</s>\n"),
    "records.jsonl": _each(lambda x: json.dumps({"text": x}) + "\n"),
    "table.csv": _table(","),
    "table.tsv": _table("\t"),
    "page.html": _each(lambda x: f"<p><b>{html.escape(x)}</b></p>\n"),
    "notes.md": _each(lambda x: f"- *So* {x}\n\n"),
    "film.srt": _each(lambda x: _CUE + x.replace(", ", f",\n\n{_CUE}") + "\n\n"),
    "broken-words.txt": _repeated("ap-\nproved "),
    "open-tags.html": _repeated("if a<b then stop. "),
    "nested-tags.html": _repeated("<div>a "),
    "open-quotes.csv --on-error skip": _repeated('1,a","b\n', "id,text\n"),
    "open-front-matter.md": _repeated("a:", "---\n"),
    "open-brackets.md": _repeated("[a $b "),
    "open-brackets.srt": _repeated("[a <b (", _CUE),
}


def _run(case: str, content: str, megabytes: int) -> tuple[float, int]:
    """Seconds of the processor, and the peak memory in MB."""
    name, *flags = case.split()

    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content.encode())
        # A child's peak starts from its parent's size, so a small process stands between.
        command = ["sh", "-c", '"$@"; exit', "-", sys.executable, "-m", "dynfeat", "annotate", name]
        quiet = subprocess.DEVNULL
        with subprocess.Popen(
            [*command, *flags], cwd=folder, stdout=quiet, stderr=quiet, preexec_fn=cap
        ) as process:
            _, status, used = os.wait4(process.pid, 0)
    if status:
        raise click.ClickException(f"{case} failed")
    return used.ru_utime + used.ru_stime, used.ru_maxrss >> 10


@click.command(help=__doc__)
@click.argument("text", type=Path)
@click.option("--megabytes", default=400, help="The cap.", show_default=True)
def main(text: Path, megabytes: int) -> None:
    large = [" ".join(x.split()) for x in text.read_text("utf-8").split("\n\n") if x.strip()]
    start, _ = _run("empty.txt", "a", megabytes)
    rows = []
    for case, write in _CASES.items():
        few, many = write(large[::10]), write(large)
        (short, _), (long, peak) = (_run(case, x, megabytes) for x in (few, many))
        rows.append([case, len(many) / 1e6, len(many) / len(few), long / short, long, peak])
    click.echo(f"each time includes {start:.2f} s to start")
    print_table(["input", "MB", "times the input", "times the time", "seconds", "peak MB"], rows)


if __name__ == "__main__":
    main()
