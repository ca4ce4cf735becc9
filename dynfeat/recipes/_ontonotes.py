"""Text with OntoNotes' entity types, model-labelled by one of spaCy's English models."""

from __future__ import annotations

import bisect
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

import click

import dynfeat
from dynfeat.recipes._amounts import Amounts
from dynfeat.recipes._silver import letters_of, passages, two_columns, write_whole


def _columns(doc: dynfeat.Doc, theirs: Any, left_out: Collection[str]) -> Iterator[str]:
    """An entity takes the words that start inside it, as far as its sentence goes."""
    words = list(doc.words)
    starts, tags = [word.start for word in words], ["O"] * len(words)
    for entity in theirs.ents:
        first, end = (bisect.bisect_left(starts, x) for x in (entity.start_char, entity.end_char))
        # The words of "Anne's" share their token's place.
        while end > first and words[end - 1].form not in entity.text:
            end -= 1
        for at in range(first, end):
            tags[at] = f"{'B' if at == first or words[at].id == 1 else 'I'}-{entity.label_}"
    found = iter(tags)
    for sentence in doc.sentences:
        tagged = [(word.form, next(found)) for word in sentence]
        if letters_of(word.form for word in sentence) not in left_out:
            yield two_columns(tagged)


def label(
    parts: Iterable[list[str]], teacher: str, tokenizer: Path, work: Path, left_out: Collection[str]
) -> list[Path]:
    """A column file for each part of the text."""
    import spacy

    work.mkdir(parents=True, exist_ok=True)
    ours, theirs, paths = dynfeat.load(tokenizer, tasks="tokenize"), None, []
    for number, part in enumerate(parts):
        paths.append(work / f"ontonotes-{number:02}.bio")
        if paths[-1].exists():
            continue
        click.echo(f"labelling {paths[-1].name}", err=True)
        theirs = theirs or spacy.load(
            teacher, exclude=["tagger", "parser", "lemmatizer", "tok2vec"]
        )
        texts = [" ".join(passage.split()) for passage in part]
        docs = zip(ours.pipe(texts), theirs.pipe(texts, disable=["attribute_ruler"]), strict=True)
        write_whole(
            paths[-1], "".join(x for pair in docs for x in _columns(*pair, left_out)).encode()
        )
    return paths


def mended(path: Path, amounts: Amounts, with_copies: bool) -> Path:
    lines: list[str] = []
    for block in passages(path):
        words = amounts.mended([(x, tag) for x, tag in (x.split("\t") for x in block.split("\n"))])
        for sentence in (words, *(amounts.copies(words) if with_copies else ())):
            lines.append(two_columns(sentence))
    write_whole(copy := path.with_name(f"mended-{path.name}"), "".join(lines).encode())
    return copy
