"""The peers, each set up as its users run it. Loading and feature building are never timed."""

from __future__ import annotations

import gc
import itertools
import pickle
import re
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

Tokens = Sequence[Sequence[str]]
Tagged = Sequence[tuple[list[str], list[str]]]


def seconds(work: Callable[[], object]) -> float:
    gc.collect()  # so that no runner pays for another's garbage
    start = time.perf_counter()
    result = work()
    elapsed = time.perf_counter() - start
    del result  # freed off the clock
    return elapsed


def _shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return "".join(kind for kind, _ in itertools.groupby(kinds))


def _crf_features(words: Sequence[str]) -> list[list[str]]:
    lower = ["<s>", "<s>", *(word.lower() for word in words), "</s>", "</s>"]
    shapes = ["<s>", "<s>", *map(_shape, words), "</s>", "</s>"]
    return [
        [
            "bias",
            *(f"w{d}={lower[i + d]}" for d in range(-2, 3)),
            *(f"b{d}={lower[i + d]}|{lower[i + d + 1]}" for d in (-1, 0)),
            *(f"h{d}={shapes[i + d]}" for d in (-1, 0, 1)),
            *(f"p{n}={lower[i][:n]}" for n in (1, 2, 3)),
            *(f"s{n}={lower[i][-n:]}" for n in (1, 2, 3, 4)),
            *(f"n{d}={lower[i + d][-3:]}" for d in (-1, 1)),
        ]
        for i in range(2, len(words) + 2)
    ]


class CrfSuite:
    def __init__(self, training: Tagged, work: Path) -> None:
        import pycrfsuite

        self._library = pycrfsuite
        path = work / "crfsuite.model"
        if not path.exists():
            trainer = pycrfsuite.Trainer(
                "lbfgs", {"c1": 0.05, "c2": 0.05, "max_iterations": 100}, False
            )
            for words, tags in training:
                trainer.append(_crf_features(words), tags)
            print(f"CRFsuite trained in {seconds(lambda: trainer.train(str(path))):.0f} s")
        self._tagger = pycrfsuite.Tagger()
        self._tagger.open(str(path))

    def prepare(self, sentences: Tokens) -> Callable[[], list[list[str]]]:
        items = [self._library.ItemSequence(_crf_features(words)) for words in sentences]
        return lambda: [self._tagger.tag(item) for item in items]


class Nltk:
    def __init__(self, training: Tagged, work: Path) -> None:
        from nltk.tag.perceptron import PerceptronTagger

        path = work / "nltk.pickle"
        self._tagger = PerceptronTagger(load=False)
        if not path.exists():
            self._tagger.train([list(zip(*pair, strict=True)) for pair in training])
            path.write_bytes(
                pickle.dumps(
                    (self._tagger.model.weights, self._tagger.tagdict, self._tagger.classes)
                )
            )
        self._tagger.model.weights, self._tagger.tagdict, classes = pickle.loads(path.read_bytes())
        self._tagger.classes = self._tagger.model.classes = classes

    def prepare(self, sentences: Tokens) -> Callable[[], list[list[str]]]:
        return lambda: [[tag for _, tag in row] for row in self._tagger.tag_sents(sentences)]


class UdPipe:
    """Greedy, which is its faster setting."""

    def __init__(self, path: Path) -> None:
        from ufal import udpipe

        self._library = udpipe
        self._model = udpipe.Model.load(str(path))
        if self._model is None:
            raise OSError(f"{path} is not a UDPipe model")

    def process(self, text: str, input_format: str) -> str:
        return str(
            self._library.Pipeline(
                self._model, input_format, "", "beam_search=1", "conllu"
            ).process(text)
        )

    def prepare(self, sentences: Tokens) -> Callable[[], str]:
        text = "".join(
            " ".join(re.sub(r"\s", "\u00a0", w) for w in words) + "\n" for words in sentences
        )
        return lambda: self.process(text, "horizontal")


def load_spacy(path: Path) -> Any:
    import spacy

    return spacy.load(path, exclude=["ner"])
