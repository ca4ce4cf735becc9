"""All the raw English, model-labelled by the teacher."""

from __future__ import annotations

import gzip
import hashlib
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

import dynfeat

Rows = list[list[str]]
Tagged = list[tuple[str, str]]  # forms and their entity tags
Sentence = tuple[list[str], Rows]  # the comments that name its teacher, and its words
FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, RELATION, MISC = 1, 2, 3, 4, 5, 6, 7, 9
PARTS = 48
_PASSAGES_A_RUN = 10  # keeps some of a document together
_FORM_FIELD = re.compile(r"^\d+\t([^\t]*)", re.MULTILINE)


def sources(data: Path) -> list[Path]:
    """Not `sotu.txt`, which is for timing."""
    plain = [data / f"text/{name}.txt" for name in ("news", "wikipedia", "fiction")]
    return [*plain, *sorted((data / "text/web").glob("*.txt.gz"))]


def passages(path: Path) -> list[str]:
    """The pieces between blank lines."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return list(filter(None, map(str.strip, re.split(r"\n\s*\n", file.read()))))


def sentences(path: Path) -> Iterator[Sentence]:
    for block in passages(path):
        lines = block.split("\n")
        rows = [row for line in lines if (row := line.split("\t"))[0].isdigit()]
        yield [line for line in lines if line.startswith("# model")], rows


def entity_tag(row: list[str]) -> str:
    items = (x.removeprefix("NER=") for x in row[MISC].split("|") if x.startswith("NER="))
    return next(items, "O")


def entity_tags(rows: Rows) -> Tagged:
    return [(row[FORM], entity_tag(row)) for row in rows]


def two_columns(words: Iterable[tuple[str, str]]) -> str:
    """A sentence of a column file."""
    return "".join(f"{form}\t{tag}\n" for form, tag in words) + "\n"


def write_whole(path: Path, content: bytes) -> None:
    """So that a file that exists is a finished step."""
    unfinished = path.with_name(path.name + ".part")
    unfinished.write_bytes(content)
    unfinished.replace(path)


def write_sentences(path: Path, given: Iterable[Sentence]) -> None:
    blocks = ("\n".join([*comments, *map("\t".join, rows)]) + "\n\n" for comments, rows in given)
    write_whole(path, gzip.compress("".join(blocks).encode(), 3, mtime=0))


def mixed_parts(data: Path) -> list[list[str]]:
    """Each has its share of every source, so that any number of them is a fair mix."""
    parts: list[list[str]] = [[] for _ in range(PARTS)]
    for path in sources(data):
        for number, passage in enumerate(passages(path)):
            parts[number // _PASSAGES_A_RUN % PARTS].append(passage)
    return parts


def label(data: Path, teacher: Path, tokenizer: Path, labels: Path, parts: int) -> list[Path]:
    """All runs share one file of labels, so another tokeniser costs only what it changes."""
    made_by = tokenizer.read_bytes() + (teacher / "teacher.json").read_bytes()
    folder = labels.parent / hashlib.sha256(made_by).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"silver-{number:02}.conllu.gz" for number in range(parts)]
    for path, part in zip(paths, mixed_parts(data), strict=False):
        if path.exists():
            continue
        click.echo(f"labelling {path.name}, of {parts}", err=True)
        with tempfile.TemporaryDirectory() as temporary:
            text = Path(temporary, "text.txt")
            text.write_text("\n\n".join(part), "utf-8")
            dynfeat.teacher.label(
                teacher, text, path, model=tokenizer, labels=labels, input="text", progress=True
            )
    return paths


def letters_of(forms: Iterable[str]) -> str:
    """The same for a sentence in any case, however it is divided."""
    return "".join(forms).lower()


def test_sentences(data: Path) -> set[str]:
    """The test sets are read only to keep them out of the silver."""
    tests = (data / "en_ewt/test.conllu", data / "ner_en_ewt/test.iob2")
    return {
        letters_of(_FORM_FIELD.findall(sentence)) for path in tests for sentence in passages(path)
    }


def cleaned(paths: list[Path], data: Path, mend: Callable[[Rows], Rows]) -> list[Path]:
    """Copies without the test sentences, and with each other sentence mended."""
    tested = test_sentences(data)
    copies = [path.parent / "cleaned" / path.name for path in paths]
    for path, copy in zip(paths, copies, strict=True):
        if not copy.exists():
            copy.parent.mkdir(exist_ok=True)
            kept = (x for x in sentences(path) if letters_of(y[FORM] for y in x[1]) not in tested)
            write_sentences(copy, ((comments, mend(rows)) for comments, rows in kept))
    return copies
