"""Loads `dynfeat serve` on loopback, with passages of TEXT. It needs `wrk`. See bench/README.md."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import click
from rivals import seconds
from tables import print_table

import dynfeat

_SCRIPT = Path(__file__).resolve().with_name("post.lua")
_LARGE = 100_000
_DYNFEAT = [sys.executable, "-m", "dynfeat"]


def _load(url: str, bodies: list[str], duration: int) -> tuple[float, int, int]:
    """Requests a second, those that were refused, and those that got no answer."""
    with tempfile.TemporaryDirectory() as work:
        Path(work, "bodies").write_text("\n".join(bodies))
        flags = ["-t1", "-c4", f"-d{duration}", "-s", str(_SCRIPT), f"{url}/annotate"]
        command = ["wrk", *flags, "--", "bodies", "application/json"]
        report = subprocess.check_output(command, cwd=work, text=True)

    def numbers(label: str) -> list[float]:
        return [
            float(x) for x in re.findall(r"[\d.]+", " ".join(re.findall(label + ":(.*)", report)))
        ]

    refused, lost = (int(sum(numbers(x))) for x in ("3xx responses", "Socket errors"))
    return numbers("Requests/sec")[0], refused, lost


def _megabytes(process: int) -> int:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) // 256


@click.command(help=__doc__)
@click.argument("path", metavar="TEXT", type=Path)
@click.option("-m", "--model", default="en")
@click.option("--seconds", "duration", default=10, show_default=True)
@click.option("--mixed-seconds", default=60, show_default=True)
def main(path: Path, model: str, duration: int, mixed_seconds: int) -> None:
    text = path.read_text("utf-8")
    doc = dynfeat.load(model, tasks="tokenize")(text)
    small = [json.dumps({"text": sentence.text}) for sentence in doc.sentences]
    large = [json.dumps({"text": text[at : at + _LARGE]}) for at in range(0, len(text), _LARGE)]
    mixed = [x if number % 10 else x[:-1] for number, x in enumerate(small)]
    annotate = [*_DYNFEAT, "annotate", "-q", "-m", model, str(path)]
    took = seconds(lambda: subprocess.run(annotate, stdout=subprocess.DEVNULL, check=True))
    rows: list[list[object]] = [["the command", None, round(len(doc) / took), None, None, None]]
    serve = [*_DYNFEAT, "serve", "-m", model, "--port", "0"]
    with subprocess.Popen(serve, stderr=subprocess.PIPE, text=True) as server:
        assert server.stderr is not None
        url = server.stderr.readline().split()[-1]
        try:
            for name, bodies, time in (
                ("a sentence", small, duration),
                ("100 KB", large, duration),
                ("a sentence, and a tenth are bad", mixed, mixed_seconds),
            ):
                rate, refused, lost = _load(url, bodies, time)
                words = round(rate * len(doc) / len(bodies))
                share = 100 * refused / (rate * time)
                rows.append([name, round(rate), words, share, lost, _megabytes(server.pid)])
        finally:
            server.terminate()
    print_table(["request", "requests/s", "words/s", "% refused", "lost", "MB after"], rows)


if __name__ == "__main__":
    main()
