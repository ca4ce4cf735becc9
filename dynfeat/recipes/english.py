"""Rebuilds the bundled English model: python -m dynfeat.recipes.english DATA

docs/english.md lists what DATA must hold. Finished steps are kept in the work folder, and skipped.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click

import dynfeat
from dynfeat.recipes import _clusters, _silver, _teacher, _word_lists

TEMPLATES = Path(__file__).parent / "templates"
ENCODER = "google-bert/bert-base-uncased"
LICENCE = "CC BY-SA 4.0, with the notices in dynfeat/models/LICENSE.md"
CREDIT = (
    "UD English-EWT 2.16 (Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning, and "
    "later contributors); Universal NER English-EWT (Mayhew et al.); text model-labelled by a "
    "teacher made from distilroberta-base; WordNet 3.0 (Princeton University); GeoNames; and others"
)
# Fewer rows than by default, for size; English needs less than the defaults give to morphology.
SETTINGS: dict[str, Any] = {
    "prune": 3,
    "admission": 4,
    "tokenize.admission": 1,
    "feats.margin": 8,
    "feats.rate": 0.3,
    "parse.dropout": 0.1,
    "silver_weight": 0.8,
    "epochs": 8,
}


def _write_rows(path: Path, rows: Callable[[], Iterable[tuple[str, ...]]]) -> Path:
    if not path.exists():
        _silver.write_whole(path, "".join("\t".join(row) + "\n" for row in rows()).encode())
    return path


def word_lists(work: Path, wordnet: Path) -> dict[str, Any]:
    """As keywords of `train`."""
    tables: Mapping[str, Callable[[], Mapping[str, str]]] = {
        "wordnet": lambda: _word_lists.wordnet(wordnet)["wordnet"],
        "sense": lambda: _word_lists.wordnet(wordnet)["sense"],
        "coarse": lambda: _clusters.k_means(*_clusters.embedding_vectors(ENCODER), 120),
    }
    return {
        "clusters": {
            name: _write_rows(work / f"{name}.tsv", lambda: make().items())  # noqa: B023
            for name, make in tables.items()
        },
        "gazetteers": {"places": _write_rows(work / "places.tsv", _word_lists.places)},
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o", "--out", default=dynfeat.default_model_path(), help="By default, the bundled model."
)
@click.option("--work", type=Path, default="build/english", show_default=True)
@click.option("--wordnet", type=Path, default="/usr/share/wordnet", show_default=True)
@click.option(
    "--tokenizer",
    type=Path,
    default=dynfeat.default_model_path(),
    help="Tokenises the text for the teacher. By default, the bundled model.",
)
@click.option(
    "--parts",
    type=click.IntRange(1, _silver.PARTS),
    default=_silver.PARTS,
    help="Label and learn from only so many parts of the text.",
)
@click.option("--label-only", is_flag=True, help="Stop once the teacher has labelled the text.")
def main(
    data: Path, out: str, work: Path, wordnet: Path, tokenizer: Path, parts: int, label_only: bool
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    silver = _silver.label(data, _teacher.train(data, work), tokenizer, work / "silver", parts)
    if label_only:
        return
    dynfeat.train(
        [data / "en_ewt/train.conllu", data / "ner_en_ewt/train.iob2"],
        [data / "en_ewt/dev.conllu", data / "ner_en_ewt/dev.iob2"],
        silver=_silver.without_test_sentences(silver, data),
        text=_silver.sources(data),
        templates={path.stem: path for path in sorted(TEMPLATES.glob("*.txt"))},
        licence=LICENCE,
        credit=CREDIT,
        checkpoint=work / "checkpoint",
        progress=True,
        **word_lists(work, wordnet),
        **SETTINGS,
    ).save(out)


if __name__ == "__main__":
    main()
