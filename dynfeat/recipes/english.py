"""Rebuilds the bundled English model: python -m dynfeat.recipes.english DATA

docs/english.md lists what DATA must hold. Finished steps are kept in the work folder, and skipped.
"""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import click

import dynfeat
from dynfeat import _core
from dynfeat._corpus import Corpus
from dynfeat._io.chunks import Reading
from dynfeat._io.output import whole_file
from dynfeat._progress import Progress
from dynfeat._training.run import carry_out
from dynfeat._training.school import School
from dynfeat._training.settings import settings_by_task
from dynfeat._training.syllabus import Request, Syllabus
from dynfeat.recipes import _clusters, _silver, _teacher, _word_lists

TEMPLATES = Path(__file__).parent / "templates"
ENCODER = "google-bert/bert-base-uncased"
NOTES = {
    "licence": "CC BY-SA 4.0, with the notices in dynfeat/models/LICENSE.md",
    "credit": (
        "UD English-EWT 2.16 (Silveira, Dozat, de Marneffe, Bowman, Connor, Bauer and Manning, and "
        "later contributors); Universal NER English-EWT (Mayhew et al.); text model-labelled by "
        "dslim/bert-base-NER; WordNet 3.0 (Princeton University); GeoNames; and others listed there"
    ),
}
# Fewer rows than by default, for size; English needs less than the defaults give to morphology.
SETTINGS = {
    "prune": 3,
    "xpos.admission": 4,
    "feats.admission": 2,
    "feats.margin": 8,
    "feats.rate": 0.3,
    "feats.prefix_weight": 0.1,
    "tokenize.max_templates": 46,
    "tokenize.margin": 8,
    "tokenize.dropout": 0.15,
    "lemma.admission": 1,
    "tokenize.admission": 1,
    "ner.admission": 2,
    "upos.admission": 4,
    "ner.prune": 4,
    "xpos.epochs": 7,
    "feats.epochs": 8,
    "lemma.epochs": 6,
}
_LEXICON_WORDS = 26_000
_SILVER_SENTENCES = 70_000


def raw_sentences(data: Path, tokenizer: dynfeat.Pipeline) -> Iterator[list[str]]:
    texts = [
        (data / f"text/{name}.txt").read_text("utf-8") for name in ("news", "wikipedia", "fiction")
    ]
    treebank = (s.text for s in Corpus(data / "en_ewt/train.conllu", Reading()))
    for doc in tokenizer.pipe([*texts, "\n\n".join(treebank)]):
        forms = doc._core.forms()
        yield from (forms[first:end] for first, end in doc._core.sentences())


def word_tables(sentences: list[list[str]], wordnet: Path) -> dict[str, dict[str, str]]:
    neighbours = _clusters.context_vectors([_core.spellings(forms)[2] for forms in sentences])
    embeddings = _clusters.embedding_vectors(ENCODER)
    return _word_lists.wordnet(wordnet) | {
        "places": _word_lists.places(),
        "context": _clusters.k_means(*neighbours, 150),
        "cluster": _clusters.k_means(*embeddings, 600),
        "coarse": _clusters.k_means(*embeddings, 120),
    }


def agreed_trees(sentences: list[list[str]], parsers: list[dynfeat.Pipeline], data: Path) -> str:
    """As CoNLL-U. Short sentences would agree most, and teach least."""
    # The test set is read only to keep its sentences out.
    known = {
        tuple(s.forms)
        for s in Corpus([data / "en_ewt/train.conllu", data / "en_ewt/test.conllu"], Reading())
    }
    chosen = [forms for forms in sentences if len(forms) > 7 and tuple(forms) not in known][
        :_SILVER_SENTENCES
    ]
    docs = [
        nlp.with_options(tasks="parse", speed="full").from_tokens(chosen)._core for nlp in parsers
    ]
    first, second = (list(zip(doc.heads(), doc.labels("parse"), strict=True)) for doc in docs)
    lines = []
    for forms, (start, end) in zip(chosen, docs[0].sentences(), strict=True):
        if first[start:end] == second[start:end]:
            for number, (form, (head, relation)) in enumerate(
                zip(forms, first[start:end], strict=True), 1
            ):
                lines.append(f"{number}\t{form}\t_\t_\t_\t_\t{head}\t{relation}\t_\t_\n")
            lines.append("\n")
    return "".join(lines)


def _templates(*tasks: str) -> dict[str, Path]:
    return {task: path for task in tasks if (path := TEMPLATES / f"{task}.txt").exists()}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "-o", "--out", default=dynfeat.default_model_path(), help="By default, the bundled model."
)
@click.option("--work", type=Path, default="build/english", show_default=True)
@click.option("--wordnet", type=Path, default="/usr/share/wordnet", show_default=True)
def main(data: Path, out: str, work: Path, wordnet: Path) -> None:
    work.mkdir(parents=True, exist_ok=True)
    progress, settings = Progress(True), settings_by_task("dynamic", "logistic", SETTINGS)
    train, dev = data / "en_ewt/train.conllu", data / "en_ewt/dev.conllu"
    if not (work / "plain.dyn").exists():
        tasks = "tokenize,upos,parse"
        dynfeat.train(train, dev, tasks=tasks, progress=True, parse_epochs=8).save(
            work / "plain.dyn"
        )
    tokenizer = dynfeat.load(work / "plain.dyn", tasks=["tokenize"])
    sentences = list(raw_sentences(data, tokenizer))
    if not (work / "tables.json").exists():
        with whole_file(work / "tables.json") as file:
            file.write(json.dumps(word_tables(sentences, wordnet)).encode())
    tables = json.loads((work / "tables.json").read_text())

    if not (work / "treebank.dyn").exists():
        request = Request(train, settings, dev, tables=tables)
        request.templates = _templates("upos", "xpos", "feats", "lemma", "parse")
        syllabus = Syllabus(request, progress)
        school = School(syllabus, progress)
        for task in syllabus.stages:
            school.study(task)
        # The parser learns again, also from the trees on which it and another agree.
        parsers = [dynfeat.Pipeline(school.builder.open()), dynfeat.load(work / "plain.dyn")]
        (work / "agreed-trees.conllu").write_text(agreed_trees(sentences, parsers, data), "utf-8")
        syllabus.add_silver(work / "agreed-trees.conllu")
        settings["parse"] = replace(
            settings["parse"], epochs=16, dropout=0.1, prune=4, admission=5.0
        )
        school.study("parse")
        dynfeat.Pipeline(school.builder.finish()).save(work / "treebank.dyn")

    gold, held_out = data / "ner_en_ewt/train.iob2", data / "ner_en_ewt/dev.iob2"
    silver = _silver.label(data, _teacher.train(data, work), tokenizer, work / "silver")
    base = dynfeat.load(work / "treebank.dyn")
    more_tables = {name: table for name, table in tables.items() if name not in base.info["tables"]}
    request = Request(
        gold,
        settings,
        held_out,
        ["ner"],
        templates=_templates("ner"),
        base=base._model,
        silver=silver,
        tables=more_tables,
    )
    counts = Counter(form for forms in sentences for form in forms)
    common = [word for word, _ in counts.most_common(_LEXICON_WORDS)]
    carry_out(request, progress, NOTES, common_words=common).save(out)


if __name__ == "__main__":
    main()
