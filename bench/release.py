"""Another installation of dynfeat as a peer, with its own bundled model."""

from __future__ import annotations

import json
import subprocess
import sys
from pathlib import Path

from rivals import Tokens, seconds


class Release:
    """A process of that installation, which keeps the tokens and times what it is asked to."""

    def __init__(self, python: Path, tokens: Tokens, work: Path) -> None:
        self._process = subprocess.Popen(
            [python, Path(__file__).resolve()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=work,
        )
        print(json.dumps(tokens), file=self._process.stdin, flush=True)

    def seconds(self, work: str) -> float:
        """Of "tag" or "parse"."""
        assert self._process.stdout is not None
        print(work, file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def main() -> None:
    import dynfeat

    tokens = json.loads(sys.stdin.readline())
    tagger, parser = dynfeat.load(tasks="upos"), dynfeat.load(tasks="upos,xpos,parse")
    works = {"tag": lambda: tagger.tag(tokens), "parse": lambda: parser.from_tokens(tokens)}
    for line in sys.stdin:
        print(seconds(works[line.strip()]), flush=True)


if __name__ == "__main__":
    main()
