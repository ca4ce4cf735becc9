"""Our scores against udeval and seqeval, and the bundled model against its published figures."""

import io
import json
import random
import re
import sys

import pytest
import toy
from conftest import TOY_MODEL, output_of, run
from seqeval.metrics import classification_report
from udtools import udeval

import dynfeat
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus, Sentence
from dynfeat._scoring.metrics import score_task
from dynfeat._scoring.segments import raw_text

NAMES = {"upos": "UPOS", "xpos": "XPOS", "feats": "UFeats", "lemma": "Lemmas", "parse": "LAS"}


@pytest.fixture(params=["toy", "en_ewt"])
def gold(request, held_out):
    return (
        held_out
        if request.param == "toy"
        else request.getfixturevalue("data") / "en_ewt/dev.conllu"
    )


def official(gold, predicted):
    files = (
        udeval.load_conllu(io.StringIO(t), "-", {}) for t in (gold.read_text("utf-8"), predicted)
    )
    return {name: 100 * score.f1 for name, score in udeval.evaluate(*files).items()}


def test_scores_equal_udeval(gold):
    ours = json.loads(output_of("evaluate", gold, "--json"))
    theirs = official(gold, output_of("annotate", gold))
    for task, name in NAMES.items():
        assert ours[task]["score"] == pytest.approx(theirs[name])
    assert ours["parse"]["uas"] == pytest.approx(theirs["UAS"])
    assert theirs["LAS"] < 100


def test_raw_scores_equal_udeval(nlp, gold):
    ours = dynfeat.evaluate(nlp, gold, raw=True)
    theirs = official(gold, nlp(raw_text(Corpus(gold, Reading()).load())).to_conllu())
    for task, name in NAMES.items():
        assert ours[task]["score"] == pytest.approx(theirs[name], abs=0.005)
    for name in ("Words", "Tokens", "Sentences"):
        assert ours["tokenize"][name.lower()] == pytest.approx(theirs[name], abs=0.005)


@pytest.mark.parametrize("marks", ["BI", "BIES"])
def test_entity_scores_equal_seqeval_on_ill_formed_tags(tmp_path, marks):
    rng, tags = random.Random(0), ["O", "O", *(f"{m}-{t}" for m in marks for t in ("PER", "a-b"))]
    truth = [rng.choices(tags, k=rng.randrange(1, 8)) for _ in range(500)]
    guess = [[rng.choice(tags) if rng.random() < 0.2 else tag for tag in row] for row in truth]
    (tmp_path / "gold.bio").write_text(
        "".join("".join(f"w\t{t}\n" for t in row) + "\n" for row in truth)
    )
    predicted = [Sentence(["w"] * len(row), {"ner": row}) for row in guess]
    ours = score_task("ner", Corpus(tmp_path / "gold.bio", Reading()).load(), predicted)
    theirs = classification_report(truth, guess, output_dict=True)
    for name, scores in [("micro avg", ours), *ours["types"].items()]:
        expected = [100 * theirs[name][key] for key in ("f1-score", "precision", "recall")]
        assert [scores["score"], scores["precision"], scores["recall"]] == pytest.approx(expected)


def test_kept_columns_reach_later_tasks(nlp, data):
    plain = dynfeat.evaluate(nlp, data / "en_ewt/dev.conllu")
    kept = dynfeat.evaluate(nlp, data / "en_ewt/dev.conllu", keep="upos,xpos")
    assert "upos" not in kept
    assert kept["parse"]["score"] > plain["parse"]["score"] + 1


def test_the_bundled_model_keeps_its_scores(nlp, data):
    floors = {"upos": 96.7, "xpos": 96.0, "feats": 96.9, "lemma": 97.3, "parse": 87.2}
    scores = dynfeat.evaluate(nlp, data / "en_ewt/test.conllu")
    assert all(scores[task]["score"] >= floor for task, floor in floors.items()), scores
    floors = {"tokenize": 99.15, "upos": 95.9, "feats": 96.2, "lemma": 96.5, "parse": 85.6}
    scores = dynfeat.evaluate(nlp, data / "en_ewt/test.conllu", raw=True)
    assert all(scores[task]["score"] >= floor for task, floor in floors.items()), scores
    assert scores["tokenize"]["sentences"] >= 89.5
    assert dynfeat.evaluate(nlp, data / "ner_en_ewt/test.iob2")["ner"]["score"] >= 77


def validate(path, language="en"):
    program = "import sys, udtools.cli; sys.exit(udtools.cli.main())"
    run(sys.executable, "-c", program, "--lang", language, "--level", "2", path)


def test_output_is_valid_ud(nlp, text, tmp_path):
    (tmp_path / "out.conllu").write_text(
        nlp(text + "a\u00a0b\tc ( _ ) #x").to_conllu(), "utf-8", newline=""
    )
    validate(tmp_path / "out.conllu")


def test_output_on_news_is_valid_ud(data, tmp_path):
    (tmp_path / "in.txt").write_text((data / "text/news.txt").read_text("utf-8")[:100_000], "utf-8")
    output_of("annotate", tmp_path / "in.txt", "-o", tmp_path / "out.conllu")
    validate(tmp_path / "out.conllu")


@pytest.mark.parametrize(
    ("name", "words"), [("fr_sequoia", 97), ("tr_imst", 95), ("vi_vtb", 80), ("zh_gsdsimp", 75)]
)
def test_other_languages_train_with_no_flags(data, tmp_path, name, words):
    sentences = (data / name / "dev.conllu").read_text("utf-8").split("\n\n")[:450]
    (tmp_path / "train.conllu").write_text("\n\n".join(sentences[:380]) + "\n\n", "utf-8")
    (tmp_path / "check.conllu").write_text("\n\n".join(sentences[380:]) + "\n\n", "utf-8")
    nlp = dynfeat.train(tmp_path / "train.conllu", epochs=4)
    assert dynfeat.evaluate(nlp, tmp_path / "check.conllu", raw=True)["tokenize"]["words"] > words
    text = raw_text(Corpus(tmp_path / "check.conllu", Reading()).load())
    (tmp_path / "out.conllu").write_text(nlp(text).to_conllu(), "utf-8", newline="")
    validate(tmp_path / "out.conllu", name[:2])


def test_each_task_is_scored_on_the_sentences_that_have_its_labels(tmp_path):
    (tmp_path / "a.conllu").write_text(re.sub(r"NER=\S+", "_", toy.treebank(40, 1)), "utf-8")
    (tmp_path / "b.iob2").write_text(toy.columns(40, 2), "utf-8")
    nlp, files = dynfeat.load(TOY_MODEL), [tmp_path / "a.conllu", tmp_path / "b.iob2"]
    apart = dynfeat.evaluate(nlp, files[0]) | dynfeat.evaluate(nlp, files[1])
    for task, scores in dynfeat.evaluate(nlp, files).items():
        assert scores["score"] == apart[task]["score"], task
