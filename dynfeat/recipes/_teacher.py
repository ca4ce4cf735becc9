"""The English teacher: the treebank, and entities in web text, news and Wikipedia."""

from __future__ import annotations

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import click

import dynfeat
from dynfeat.recipes._silver import passages, two_columns, write_whole

ENCODER = "FacebookAI/roberta-base"
NEWS_LABELLER = "dslim/bert-base-NER"

_EPOCHS = 3
_TYPES = ("PER", "ORG", "LOC")
# Enough to learn each kind of text. With more, their conventions would outweigh Universal NER's.
_NEWS_WORDS, _DOCRED_WORDS, _HELD_OUT_WORDS = 40_000, 25_000, 8_000


class Sentence(NamedTuple):
    forms: list[str]
    entities: list[tuple[int, int, str]]  # first word, end and type


def _read(path: Path) -> Iterator[Sentence]:
    """Two columns, in IOB1 or IOB2."""
    for block in passages(path):
        rows = [
            line.rsplit(None, 1) for line in block.split("\n") if not line.startswith("-DOCSTART-")
        ]
        entities: list[tuple[int, int, str]] = []
        for at, (*_, tag) in enumerate(rows):
            if tag[0] == "I" and entities and entities[-1][1:] == (at, tag[2:]):
                entities[-1] = entities[-1][0], at + 1, tag[2:]
            elif tag != "O":
                entities.append((at, at + 1, tag[2:]))
        if rows and all(len(row) == 2 for row in rows):
            yield Sentence([form for form, _ in rows], entities)


def _docred(data: Path) -> Iterator[Sentence]:
    """Less its nationalities: the places whose last word is often tagged as an adjective."""
    sentences = list(_read(data / "ner_docred/all.conll"))
    words = dynfeat.load(tasks="upos").from_tokens(forms for forms, _ in sentences).words
    seen = Counter(word.form for word in words)
    as_adjective = Counter(word.form for word in words if word.upos == "ADJ")

    def is_nationality(form: str) -> bool:
        return any(4 * as_adjective[x] > seen[x] for x in (form, form.removesuffix("s")))

    for forms, entities in sentences:
        yield Sentence(
            forms, [x for x in entities if x[2] != "LOC" or not is_nationality(forms[x[1] - 1])]
        )


def _news(data: Path) -> Iterator[Sentence]:
    """Paragraphs from all the articles, model-labelled as they are asked for."""
    import transformers

    texts = passages(data / "text/news.txt")
    random.Random(0).shuffle(texts)
    labeller = transformers.pipeline("ner", NEWS_LABELLER, aggregation_strategy="first", stride=32)
    for doc in dynfeat.load(tasks="tokenize").pipe(texts):
        found = labeller(doc.text)
        for sentence in doc.sentences:
            entities = []
            for x in found:
                inside = [w.id for w in sentence if x["start"] <= w.start < x["end"]]
                # The words of "Anne's" share their token's place.
                while (
                    inside and sentence[inside[-1] - 1].form not in doc.text[x["start"] : x["end"]]
                ):
                    inside.pop()
                if inside:
                    entities.append((inside[0] - 1, inside[-1], x["entity_group"]))
            yield Sentence([word.form for word in sentence], entities)


def _write(path: Path, sentences: Iterable[Sentence], words: float) -> None:
    """In Universal NER's conventions: three types, and no leading "the"."""
    lines: list[str] = []
    for forms, entities in sentences:
        tags = ["O"] * len(forms)
        for first, end, kind in entities:
            first += forms[first] == "the" and end - first > 1
            if kind in _TYPES:
                tags[first:end] = [f"B-{kind}", *[f"I-{kind}"] * (end - first - 1)]
        lines.append(two_columns(zip(forms, tags, strict=True)))
        if (words := words - len(forms)) <= 0:
            break
    write_whole(path, "".join(lines).encode())


def entity_files(data: Path, work: Path) -> tuple[list[Path], list[Path]]:
    """Training files, and held-out ones, for entities beyond web text."""
    sources = {
        "wikigold": (_read(data / "ner_wikigold/all.conll"), math.inf),
        "docred": (_docred(data), _DOCRED_WORDS),
        "news": (_news(data), _NEWS_WORDS),
    }
    for name, (sentences, words) in sources.items():
        if not (work / f"{name}.bio").exists():
            _write(work / f"{name}-held-out.bio", sentences, _HELD_OUT_WORDS)
            _write(work / f"{name}.bio", sentences, words)
    return [work / f"{n}.bio" for n in sources], [work / f"{n}-held-out.bio" for n in sources]


def train(data: Path, work: Path) -> Path:
    folder = work / "teacher"
    if (folder / "teacher.json").exists() and not (folder / "checkpoint.safetensors").exists():
        return folder
    entities, held_out = entity_files(data, work)
    dynfeat.teacher.train(
        [data / "en_ewt/train.conllu", data / "ner_en_ewt/train.iob2", *entities],
        [data / "en_ewt/dev.conllu", data / "ner_en_ewt/dev.iob2"],
        folder,
        encoder=ENCODER,
        epochs=_EPOCHS,
        progress=True,
    )
    for path in held_out:
        click.echo(f"{path.name}: F1 {dynfeat.teacher.evaluate(folder, path)['ner']:.1f}", err=True)
    return folder
