"""Rebuilds the bundled English models: python -m dynfeat.recipes.english DATA

bench/README.md lists what DATA must hold. Finished steps are kept in the work folder, and skipped.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import click

import dynfeat
from dynfeat.recipes import _made, _ontonotes, _recased, _silver, _teacher, _word_lists
from dynfeat.recipes._amounts import Amounts
from dynfeat.recipes._lemmas import Lemmas
from dynfeat.recipes._wordnet import WordNet

TEMPLATES = Path(__file__).parent / "templates"
LICENCE = "CC BY-SA 4.0, with the notices in dynfeat/models/LICENSE.md"
CREDIT = (
    "UD English-EWT 2.16 (Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning, and "
    "later contributors); Universal NER English-EWT (Mayhew et al.); text model-labelled by a "
    "teacher made from roberta-base; WordNet 3.0 (Princeton University); GeoNames; "
    "word vectors by Explosion; and others"
)
ONTONOTES_CREDIT = "text model-labelled by spaCy's en_core_web_lg (Explosion)"
# Dev data has too few of the "'s" that mean "has" to show what stopping early would lose.
SETTINGS: dict[str, Any] = {"lemma_budget": 0}
ONTONOTES_SETTINGS: dict[str, Any] = {"epochs": 3}
_MADE_PARTS = 16  # their clauses are held in memory, and are enough for every kind
_ONTONOTES_PARTS = 14  # the last two are dev and test


def _write_rows(path: Path, rows: Callable[[], Iterable[tuple[str, ...]]]) -> Path:
    if not path.exists():
        _silver.write_whole(path, "".join("\t".join(row) + "\n" for row in rows()).encode())
    return path


def word_lists(work: Path, wordnet: WordNet, lemmas: Lemmas) -> dict[str, Any]:
    """As keywords of `train`."""
    return {
        "clusters": {
            "wordnet": _write_rows(work / "wordnet.tsv", lambda: _word_lists.readings(wordnet)),
            "sense": _write_rows(work / "sense.tsv", lambda: _word_lists.senses(wordnet)),
        },
        "gazetteers": {"places": _write_rows(work / "places.tsv", _word_lists.places)},
        "dictionary": _write_rows(work / "lemmas.tsv", lemmas.dictionary),
    }


def vector_tables(work: Path, spacy: str, silver: list[Path]) -> dict[str, Path]:
    from dynfeat.recipes._vectors import Vectors

    vectors = functools.cache(lambda: Vectors(spacy))
    kinds = silver[0].with_name(f"kinds-of-{len(silver)}.tsv")
    return {
        "topic": _write_rows(work / "topics.tsv", lambda: vectors().topics()),
        "kind": _write_rows(kinds, lambda: vectors().kinds(silver)),
    }


def train_tokenizer(data: Path, work: Path) -> Path:
    """It divides the text for the teachers."""
    path = work / "tokenizer.dyn"
    if not path.exists():
        gold, dev = (data / f"en_ewt/{name}.conllu" for name in ("train", "dev"))
        text = _silver.sources(data)
        dynfeat.train(gold, dev, tasks="tokenize", text=text, progress=True).save(path)
    return path


def train_english(
    data: Path, work: Path, silver: list[Path], made: list[Path], wordnet: WordNet, spacy: str
) -> dynfeat.Pipeline:
    treebank = data / "en_ewt/train.conllu"
    lemmas = Lemmas(wordnet, (rows for _, rows in _silver.sentences(treebank)))
    gold = work / "en_ewt-train.conllu"
    gold.write_text(lemmas.without_typos(treebank.read_text("utf-8")), "utf-8")
    silver, made = (_silver.cleaned(paths, data, lemmas.mended) for paths in (silver, made))
    lists = word_lists(work, wordnet, lemmas)
    lists["clusters"] |= vector_tables(work, spacy, silver)
    silver += made
    return dynfeat.train(
        [gold, data / "ner_en_ewt/train.iob2"],
        [data / "en_ewt/dev.conllu", data / "ner_en_ewt/dev.iob2"],
        silver=[*silver, *(copy for path in silver for copy in _recased.copies(path))],
        text=_silver.sources(data),
        templates={path.stem: path for path in sorted(TEMPLATES.glob("*.txt"))},
        licence=LICENCE,
        credit=CREDIT,
        checkpoint=work / "checkpoint",
        progress=True,
        **lists,
        **SETTINGS,
    )


def train_ontonotes(files: list[Path], english: Path, wordnet: WordNet) -> dynfeat.Pipeline:
    amounts = Amounts(wordnet.currencies())
    *training, dev, test = (_ontonotes.mended(x, amounts, x in files[:-2]) for x in files)
    nlp = dynfeat.train(
        training,
        dev,
        base=english,
        adapt=False,
        model_labelled=True,
        templates={"ner": TEMPLATES / "ontonotes/ner.txt"},
        credit=ONTONOTES_CREDIT,
        progress=True,
        **ONTONOTES_SETTINGS,
    )
    agreement = dynfeat.evaluate(nlp, test)["ner"]["score"]
    click.echo(f"en-ontonotes against its teacher, on held-out text: F1 {agreement:.1f}", err=True)
    return nlp


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o",
    "--out",
    type=Path,
    default=dynfeat.default_model_path(),
    help="By default, the bundled model. en-ontonotes.dyn goes beside it.",
)
@click.option("--work", type=Path, default="build/english", show_default=True)
@click.option("--wordnet", type=Path, default="/usr/share/wordnet", show_default=True)
@click.option("--spacy", default="en_core_web_lg", show_default=True, help="Its name or folder.")
@click.option(
    "--parts",
    type=click.IntRange(1, _silver.PARTS),
    default=_silver.PARTS,
    help="Label and learn from only so many parts of the text.",
)
@click.option("--label-only", is_flag=True, help="Stop once the teacher has labelled the text.")
def main(
    data: Path,
    out: Path,
    work: Path,
    wordnet: Path,
    spacy: str,
    parts: int,
    label_only: bool,
) -> None:
    work.mkdir(parents=True, exist_ok=True)
    teacher, tokenizer = _teacher.train(data, work), train_tokenizer(data, work)
    labels, words = work / "silver/teacher.labels", WordNet(wordnet)
    silver = _silver.label(data, teacher, tokenizer, labels, parts)
    if label_only:
        return
    made = _made.label(silver[:_MADE_PARTS], words.living(), teacher, labels)
    train_english(data, work, silver, made, words, spacy).save(out)
    texts, tested = _silver.mixed_parts(data)[-_ONTONOTES_PARTS:], _silver.test_sentences(data)
    files = _ontonotes.label(texts, spacy, tokenizer, work / "ontonotes", tested)
    train_ontonotes(files, out, words).save(out.with_name("en-ontonotes.dyn"), base=out)


if __name__ == "__main__":
    main()
