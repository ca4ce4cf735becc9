"""The bundled model's entity data: a little gold, and much text labelled by a teacher."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from dynfeat import Pipeline, _core
from dynfeat._corpus import Corpus
from dynfeat._distill.labels import Piece, align, as_columns, label_passages
from dynfeat._distill.run import open_teacher
from dynfeat._io.chunks import Reading
from dynfeat._progress import Progress

if TYPE_CHECKING:
    from dynfeat._distill.teacher import Teacher

TEACHER = "dslim/bert-base-NER"
_TYPES = ("PER", "ORG", "LOC")


def treebank_texts(data: Path) -> list[str]:
    return [sentence.text for sentence in Corpus(data / "en_ewt/train.conllu", Reading())]


def _passages(data: Path) -> Iterator[tuple[str, list[str]]]:
    def paragraphs(name: str) -> list[str]:
        text = (data / f"text/{name}.txt").read_text("utf-8")
        return list(filter(None, map(str.strip, text.split("\n\n"))))

    def sentences(name: str) -> list[str]:
        """These sets have other types and conventions, so only their text is used."""
        return [" ".join(sentence.forms) for sentence in Corpus(data / name, Reading())]

    yield "web", treebank_texts(data)
    yield "news", paragraphs("news")
    yield "wikipedia", paragraphs("wikipedia")
    yield "social", sentences("ner_wnut17/train.conll")
    yield "fiction", paragraphs("fiction")[::10]
    yield "docred", sentences("ner_docred/all.conll")


def _split_gold(data: Path, work: Path) -> tuple[Path, Path]:
    """The corpus has no training part here, so every fourth dev document stays dev."""
    documents = (data / "ner_en_ewt/dev.iob2").read_text("utf-8").split("# newdoc")[1:]
    paths = work / "ner_en_ewt-dev-three-quarters.iob2", work / "ner_en_ewt-dev-quarter.iob2"
    for path, held in zip(paths, (False, True), strict=True):
        kept = (text for number, text in enumerate(documents) if (number % 4 == 3) == held)
        path.write_text("".join("# newdoc" + text for text in kept), "utf-8")
    return paths


def prepare(
    data: Path, work: Path, tokenizer: Pipeline, progress: Progress
) -> tuple[Path, Path, list[Path]]:
    """The gold training file, the dev file and the model-labelled files."""
    gold, held_out = _split_gold(data, work)

    @functools.cache
    def teacher() -> Teacher:
        if not (work / "teacher/tokenizer_config.json").exists():
            from dynfeat.recipes._fine_tune import fine_tune

            progress.say("fine-tuning the teacher")
            pairs = [
                (s.forms, [x or "O" for x in s.column("ner")]) for s in Corpus(gold, Reading())
            ]
            fine_tune(TEACHER, pairs, work / "teacher")
        return open_teacher(str(work / "teacher"))

    def label(batch: Sequence[str]) -> list[list[Piece]]:
        return teacher().label(batch)

    # Read only to keep its sentences out.
    tested = {"".join(s.forms) for s in Corpus(data / "ner_en_ewt/test.iob2", Reading())}
    engine, doc, silver = tokenizer._engine(), _core.Document(), []
    for name, passages in _passages(data):
        silver.append(work / f"{name}.bio")
        with (
            progress.stage(f"labelling {name}", sum(map(len, passages))) as advance,
            silver[-1].open("w", encoding="utf-8") as out,
        ):
            saved = work / f"{name}.labels.jsonl"
            for text, pieces in label_passages(passages, saved, TEACHER, label, advance):
                engine.tokenize(text, doc)
                for forms, tags in align(doc, pieces, entities=True):
                    if "".join(forms) not in tested:
                        out.write(as_columns(forms, [t if t[2:] in _TYPES else "O" for t in tags]))
    return gold, held_out, silver
