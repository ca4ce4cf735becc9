"""The English teacher: the treebank, and entities in web text, news and Wikipedia."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import dynfeat
from dynfeat import teacher
from dynfeat._corpus import Corpus, entity_spans
from dynfeat._distill.labels import align, as_columns, read_passages
from dynfeat._distill.run import open_classifier
from dynfeat._io.chunks import Reading
from dynfeat._io.output import whole_file

ENCODER = "distilbert/distilroberta-base"
NEWS_LABELLER = "dslim/bert-base-NER"

_EPOCHS = 4
_TYPES = ("PER", "ORG", "LOC")
# Enough to learn each kind of text. With more, their conventions would outweigh Universal NER's.
_NEWS_WORDS, _DOCRED_WORDS, _HELD_OUT_WORDS = 40_000, 25_000, 8_000

Tagged = tuple[list[str], list[str]]


def _in_our_conventions(sentences: Iterable[Tagged]) -> Iterator[Tagged]:
    """Universal NER has three types, and leaves out a leading "the"."""
    for forms, tags in sentences:
        kept = ["O"] * len(forms)
        for first, end, kind in entity_spans(tags):
            first += forms[first] == "the" and end - first > 1
            if kind in _TYPES:
                kept[first:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - first - 1)]
        yield forms, kept


def _read(path: Path) -> Iterator[Tagged]:
    for sentence in Corpus(path, Reading()):
        yield sentence.forms, [tag or "O" for tag in sentence.column("ner")]


def _docred(data: Path) -> Iterator[Tagged]:
    """Less its nationalities: the places whose last word is often tagged as an adjective."""
    sentences = list(_read(data / "ner_docred/all.conll"))
    tagged = dynfeat.load().tag([forms for forms, _ in sentences])
    words = [
        pair for (f, _), t in zip(sentences, tagged, strict=True) for pair in zip(f, t, strict=True)
    ]
    seen = Counter(form for form, _ in words)
    as_adjective = Counter(form for form, upos in words if upos == "ADJ")
    for forms, tags in sentences:
        for first, end, kind in list(entity_spans(tags)):
            last = forms[end - 1]
            if kind == "LOC" and any(
                4 * as_adjective[x] > seen[x] for x in (last, last.removesuffix("s"))
            ):
                tags[first:end] = ["O"] * (end - first)
        yield forms, tags


def _news(data: Path) -> Iterator[Tagged]:
    """Paragraphs from all the articles, model-labelled as they are asked for."""
    passages = list(read_passages([data / "text/news.txt"]))
    random.Random(0).shuffle(passages)
    labeller, nlp = open_classifier(NEWS_LABELLER), dynfeat.load(tasks="tokenize")
    for first in range(0, len(passages), 32):
        batch = passages[first : first + 32]
        for doc, pieces in zip(nlp.pipe(batch), labeller.label(batch), strict=True):
            yield from align(doc._core, pieces, entities=True)


def _write(path: Path, sentences: Iterator[Tagged], words: float) -> None:
    with whole_file(path) as file:
        for forms, tags in sentences:
            file.write(as_columns(forms, tags).encode())
            if (words := words - len(forms)) <= 0:
                break


def entity_files(data: Path, work: Path) -> tuple[list[Path], list[Path]]:
    """Training files, and held-out ones, for entities beyond web text."""
    sources = {
        "wikigold": (_read(data / "ner_wikigold/all.conll"), math.inf),
        "docred": (_docred(data), _DOCRED_WORDS),
        "news": (_news(data), _NEWS_WORDS),
    }
    for name, (sentences, words) in sources.items():
        if not (work / f"{name}.bio").exists():
            converted = _in_our_conventions(sentences)
            _write(work / f"{name}-held-out.bio", converted, _HELD_OUT_WORDS)
            _write(work / f"{name}.bio", converted, words)
    return [work / f"{n}.bio" for n in sources], [work / f"{n}-held-out.bio" for n in sources]


def train(data: Path, work: Path) -> Path:
    entities, _ = entity_files(data, work)
    teacher.train(
        [data / "en_ewt/train.conllu", data / "ner_en_ewt/train.iob2", *entities],
        [data / "en_ewt/dev.conllu", data / "ner_en_ewt/dev.iob2"],
        work / "teacher",
        encoder=ENCODER,
        epochs=_EPOCHS,
        progress=True,
    )
    return work / "teacher"
