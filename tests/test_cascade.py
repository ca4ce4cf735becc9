"""The engine against the NumPy reference, and its fast paths against its plain one."""

import math

import numpy as np
import pytest
import reference
from conftest import RELEASED, TOY_MODEL, cli, refusal

import dynfeat
from dynfeat import _core
from dynfeat._corpus import Corpus
from dynfeat._io.chunks import Reading
from dynfeat._pipeline import runtime_of

PARTS = {
    "upos": "upos",
    "xpos": "xpos",
    "feats": "feats",
    "lemma": "lemma",
    "moves": "parse",
    "relations": "parse",
    "ner": "ner",
}


@pytest.fixture(scope="module", params=["bundled", *(path.name for path in RELEASED)])
def nlp(request):
    """Format 1 has only exact tables; the others have both sources of rows."""
    return dynfeat.load(None if request.param == "bundled" else TOY_MODEL.with_name(request.param))


@pytest.fixture(scope="module")
def stored(nlp):
    return reference.sections(runtime_of(nlp).model.to_bytes())


def annotated(nlp, text, **options):
    doc = _core.Document()
    _core.Pipeline(runtime_of(nlp).model, **options).annotate_utf8(text.encode(), doc, False)
    return _core.write([doc], "conllu")


@pytest.mark.parametrize("isa", _core.supported_isas())
@pytest.mark.parametrize("part", PARTS)
@pytest.mark.parametrize("pace", [0, 1.5, 5, math.inf, "calibrated"])
def test_decisions_equal_the_reference(nlp, stored, text, isa, part, pace):
    weights = reference.Weights(stored[f"{part}.weights"], stored.get(f"{part}.added"))
    count = len(weights.blocks) + len(weights.direct)
    if pace == "calibrated":
        margins, options = (
            np.frombuffer(stored[f"{part}.margins"][1], "<i2")[:count].astype(float),
            {},
        )
    else:
        temperatures = np.array(runtime_of(nlp).model.part(part).temperatures)
        margins, options = pace * temperatures / weights.scale, {"margin": pace}
    margins[[not weights.tests_after(i + 1) for i in range(count)]] = math.inf
    margins[: max(runtime_of(nlp).model.part(part).folded_templates - 1, 0)] = math.inf
    engine = _core.Pipeline(runtime_of(nlp).model, [PARTS[part]], isa=isa, **options)
    seen = engine.observe(nlp(text)._core, part, True)
    # In the small format-2 model, most tags allow only one set of features.
    assert len(seen["steps"]) > (10 if part == "feats" else 30)
    for (_, _, lane, read), keys, legal in zip(
        seen["steps"], seen["keys"], seen["legal"], strict=True
    ):
        rows = weights.rows(keys)
        assert (lane, read) == reference.cascade(rows, legal, margins)
        if pace == math.inf:
            assert lane == np.where(legal, rows.sum(0), -np.inf).argmax()


@pytest.mark.parametrize("speed", range(4))
def test_every_route_gives_the_same_output(nlp, long_text, speed):
    """Confidence takes the left-to-right route that the reference checks, without folding."""
    text = long_text[:30_000]
    expected = annotated(nlp, text, speed=speed, confidence=True, isa="scalar")
    for isa in _core.supported_isas():
        for words in (1, 50, 2048, 1_000_000):
            assert annotated(nlp, text, speed=speed, isa=isa, batch_words=words) == expected


def test_the_lexicon_changes_no_answer(nlp, stored, data):
    text = (data / "text/news.txt").read_text(encoding="utf-8")[:200_000]
    without = {n: s for n, s in stored.items() if n != "lexicon" and not n.endswith(".folded")}
    slow = dynfeat.Pipeline(_core.Model.from_bytes(_core.write_model(without)))
    assert annotated(slow, text, confidence=True) == annotated(nlp, text)


def test_lower_margins_read_fewer_templates(nlp, text, request):
    def read(margin):
        doc = nlp.with_options(margin=margin, confidence=True)(text)
        return sum(word.confidence["upos"].templates for word in doc)

    total = len(nlp.info["tasks"]["upos"]["parts"]["upos"]["templates"]) * len(nlp(text))
    # No lead of the small format-2 model reaches 12.
    high = 6 if "format-2" in request.node.name else 12
    assert read(0) <= read(4) < read(high) < read(math.inf) == total


def test_reported_templates_are_those_read(nlp, held_out):
    sentences = Corpus(held_out, Reading()).load()
    doc = nlp.with_options(confidence=True).from_tokens(s.forms for s in sentences)
    scores = dynfeat.evaluate(nlp, held_out)["upos"]
    assert scores["templates"] == pytest.approx(
        np.mean([w.confidence["upos"].templates for w in doc])
    )
    assert scores["rows"] < scores["templates"]


def test_the_instruction_set_can_be_named(monkeypatch):
    monkeypatch.setenv("DYNFEAT_ISA", "scalar")
    assert "scalar" in cli("info").stdout
    lacked = next(isa for isa in ("neon", "avx2") if isa not in _core.supported_isas())
    monkeypatch.setenv("DYNFEAT_ISA", lacked)
    assert f"DYNFEAT_ISA is {lacked}, which this processor lacks" in refusal("info")
