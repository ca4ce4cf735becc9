"""Another installation of dynfeat as a peer, with its own bundled model."""

from __future__ import annotations

import json
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from rivals import Tokens, seconds

import dynfeat

TAG, PARSE = "UPOS, nlp.tag", "tags and parse from tokens"


def works(nlp: dynfeat.Pipeline, tokens: Tokens) -> dict[str, Callable[[], object]]:
    """What is timed in both installations."""
    tagger, parser, lemmatiser = (
        nlp.with_options(tasks=x) for x in ("upos", "upos,xpos,parse", "upos,xpos,feats,lemma")
    )
    sentences = [" ".join(sentence) for sentence in tokens]
    ud = nlp.with_options(tasks=[task for task in nlp.tasks if task != "ner"])
    found: dict[str, Callable[[], object]] = {
        TAG: lambda: tagger.tag(tokens),
        PARSE: lambda: parser.from_tokens(tokens),
        "tags and lemmas from tokens": lambda: lemmatiser.from_tokens(tokens),
        "one sentence a call": lambda: sum(len(ud(sentence)) for sentence in sentences),
    }
    if "ner" in nlp.tasks:
        found["entities, nlp.tag"] = lambda: nlp.tag(tokens, "ner")
    return found


class Release:
    """A process of that installation, which keeps the tokens and times what it is asked to."""

    def __init__(self, python: Path, tokens: Tokens, work: Path) -> None:
        self._process = subprocess.Popen(
            [python, "-E", Path(__file__).resolve()],  # PYTHONPATH could name this installation
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=work,
        )
        print(json.dumps(tokens), file=self._process.stdin, flush=True)

    def seconds(self, work: str) -> float:
        assert self._process.stdout is not None
        print(work, file=self._process.stdin, flush=True)
        return float(self._process.stdout.readline())


def main() -> None:
    timed = works(dynfeat.load(), json.loads(sys.stdin.readline()))
    for line in sys.stdin:
        print(seconds(timed[line.strip()]), flush=True)


if __name__ == "__main__":
    main()
