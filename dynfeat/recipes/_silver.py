"""All the raw English, model-labelled by the teacher."""

from __future__ import annotations

import tempfile
from pathlib import Path

import dynfeat
from dynfeat._distill.labels import read_passages
from dynfeat._progress import Progress

PARTS = 48
_PASSAGES_A_RUN = 10  # keeps some of a document together


def sources(data: Path) -> list[Path]:
    """Not `sotu.txt`, which is for timing."""
    plain = [data / f"text/{name}.txt" for name in ("news", "wikipedia", "fiction")]
    return [*plain, *sorted((data / "text/web").glob("*.txt.gz"))]


def _mixed_parts(data: Path) -> list[list[str]]:
    """Each has its share of every source, so that any number of them is a fair mix."""
    parts: list[list[str]] = [[] for _ in range(PARTS)]
    for path in sources(data):
        for number, passage in enumerate(read_passages([path])):
            parts[number // _PASSAGES_A_RUN % PARTS].append(passage)
    return parts


def label(
    data: Path, teacher: Path, tokenizer: dynfeat.Pipeline, folder: Path, threads: int | None = None
) -> list[Path]:
    """Folders side by side share their labels, so another tokeniser costs only what it changes."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"silver-{number:02}.conllu.gz" for number in range(PARTS)]
    for path, passages in zip(paths, _mixed_parts(data), strict=True):
        if path.exists():
            continue
        Progress(True).say(f"labelling {path.name}, of {PARTS}")
        with tempfile.TemporaryDirectory() as temporary:
            text = Path(temporary, "text.txt")
            text.write_text("\n\n".join(passages), "utf-8")
            dynfeat.teacher.label(
                teacher,
                text,
                path,
                model=tokenizer,
                labels=folder.parent / "teacher.labels",
                threads=threads,
                input="text",
                progress=True,
            )
    return paths
