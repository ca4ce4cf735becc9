"""The engine against the NumPy reference, and its fast paths against its plain one."""

import math

import numpy as np
import pytest
import reference
from conftest import RELEASED, cli, refusal

import dynfeat
from dynfeat import _core
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Corpus
from dynfeat._models.info import parts_of

PARTS = [
    ("rectified", "upos", "upos"),
    ("rectified", "lemma", "lemma"),
    ("rectified", "moves", "parse"),
    ("rectified", "ner", "ner"),
    ("linear", "upos", "upos"),
    ("linear", "feats", "feats"),
    ("linear", "moves", "parse"),
    ("linear", "relations", "parse"),
    ("linear", "ner", "ner"),
]


@pytest.fixture(scope="module", params=["bundled", "rectified", "linear", *RELEASED], ids=str)
def any_model(request, trained):
    name = request.param
    return trained.get(name) or dynfeat.load(None if name == "bundled" else name)


def annotated(nlp, text, **options):
    doc = _core.Document()
    _core.Pipeline(nlp.model, **options).annotate_utf8(text.encode(), doc, False)
    return _core.write([doc], "conllu")


@pytest.mark.parametrize("isa", _core.supported_isas())
@pytest.mark.parametrize(("readout", "name", "task"), PARTS)
@pytest.mark.parametrize("pace", [0, 1.5, 5, math.inf, "calibrated"])
def test_decisions_equal_the_reference(trained, text, isa, readout, name, task, pace):
    model = trained[readout].model
    part = parts_of(model)[name]
    options = {} if pace == "calibrated" else {"margin": pace}
    margins = [pace * unit for unit in part.units] if options else part.margins[0]
    engine = _core.Pipeline(model, tasks=[task], isa=isa, **options)
    text += "".join(f" Mia saw the wug{x}s." for x in "abcdefghijk")  # lemmas in doubt
    seen = engine.observe(trained[readout](text)._core, name, True)["inputs"]
    assert len(seen) > 10
    if readout == "linear":
        weights = reference.Linear(_core.linear_rows(model, name), len(part.labels))
    else:
        probes = [len(cells) for cells in seen[0][0]]
        weights = reference.Rectified(model.section(f"{name}.rectified")[1], probes)
    for cells, (candidates, *sequels), (label, sequel, stage) in seen:
        expected = reference.cascade(weights.scores(cells), candidates, sequels, margins)
        assert (label, sequel if sequels and label in (1, 2) else None, stage) == expected


@pytest.mark.parametrize("speed", range(4))
def test_every_instruction_set_and_batch_gives_the_same_output(any_model, long_text, speed):
    text = long_text[:30_000]
    expected = annotated(any_model, text, speed=speed, confidence=True, isa="scalar")
    for isa in _core.supported_isas():
        for words in (1, 50, 2048, 1_000_000):
            assert annotated(any_model, text, speed=speed, isa=isa, batch_words=words) == expected


@pytest.mark.parametrize("readout", ["rectified", "linear"])
def test_the_lexicon_changes_no_answer(trained, text, held_out, readout):
    stored = reference.sections(trained[readout].model.to_bytes())
    without = {name: x for name, x in stored.items() if not name.endswith(".lexicon")}
    assert len(without) == len(stored) - 2
    slow, text = dynfeat.Pipeline(_core.Model.from_sections(without)), text + held_out.read_text()
    assert annotated(slow, text) == annotated(trained[readout], text)


def test_lower_margins_read_fewer_templates(any_model, text):
    def read(margin):
        doc = any_model.with_options(margin=margin, confidence=True)(text)
        return [word.confidence["upos"].templates for word in doc]

    assert sum(read(0)) < sum(read(6)) < sum(read(math.inf))
    # A word with one candidate reads none.
    whole = len(any_model.info["tasks"]["upos"]["parts"]["upos"]["templates"])
    assert set(read(math.inf)) - {0} == {whole}


def test_reported_templates_are_those_read(any_model, held_out):
    sentences = Corpus(held_out, Reading()).load()
    doc = any_model.with_options(confidence=True).from_tokens(s.forms for s in sentences)
    assert dynfeat.evaluate(any_model, held_out)["upos"]["templates"] == pytest.approx(
        np.mean([w.confidence["upos"].templates for w in doc])
    )


def test_given_tags_narrow_the_others(trained):
    words = [["The", "dogs", "book", "Ana", "."]]
    for upos, xpos, feats in [("NOUN", "NN", "Number=Sing"), ("VERB", "VB", "VerbForm=Inf")]:
        word = (
            trained["rectified"].from_tokens(words, upos=[[None, None, upos, None, None]]).words[2]
        )
        assert (word.upos, word.xpos, word.feats) == (upos, xpos, feats)
    # A tag that the word never had, and one that the model does not know.
    doc = trained["rectified"].from_tokens(words, upos=[["ADJ", "MINE", None, None, None]])
    assert [(w.upos, w.xpos) for w in doc.words[:2]] == [("ADJ", "JJ"), ("MINE", "NNS")]


def test_the_instruction_set_can_be_named(monkeypatch):
    monkeypatch.setenv("DYNFEAT_ISA", "scalar")
    assert "scalar" in cli("info").stdout
    lacked = next(isa for isa in ("neon", "avx2") if isa not in _core.supported_isas())
    monkeypatch.setenv("DYNFEAT_ISA", lacked)
    assert f"DYNFEAT_ISA is {lacked}, which this processor lacks" in refusal("info")
