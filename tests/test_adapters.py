"""Arrow, pandas, Polars, spaCy, NLTK and Spark."""

import importlib
import json
import os
import shutil
import socket
import sys

import pytest
from conftest import TOY_MODEL, need_module, need_program, output_of, run
from words import TEXTS, expected_words

import dynfeat


def test_arrow_pandas_and_polars(nlp):
    pa, pd, pl = map(need_module, ("pyarrow", "pandas", "polars"))
    from dynfeat.arrow import annotate

    expected = [expected_words(nlp, text) for text in TEXTS]
    array = pa.array(TEXTS)
    columns = [
        array,
        pa.array(["x", *TEXTS])[1:],
        pa.chunked_array([array[:1], array[1:]]),
        array.dictionary_encode(),
        pd.Series(TEXTS),
        pl.Series(TEXTS),
    ]
    for column in columns:
        words = annotate(nlp, column)
        words.validate(full=True)
        assert words.to_pylist() == expected
    assert pl.from_arrow(annotate(nlp, pl.Series(TEXTS))).to_list() == expected
    assert annotate(nlp, pa.array(TEXTS * 9000), threads=2)[-4:].to_pylist() == expected
    assert annotate(nlp, array[:0]).to_pylist() == []
    assert annotate(nlp, pa.nulls(1)).to_pylist() == [None]
    tagger = nlp.with_options(tasks="upos")
    assert annotate(tagger, array).to_pylist() == [expected_words(tagger, text) for text in TEXTS]
    with pytest.raises(TypeError, match="int64"):
        annotate(nlp, pa.array([1]))
    with pytest.raises(TypeError, match="row 1 is int"):
        annotate(nlp, ["a", 1])


@pytest.mark.parametrize("own_tokens", [True, False])
def test_spacy(tmp_path, own_tokens):
    spacy = need_module("spacy")
    import dynfeat.spacy

    nlp = dynfeat.spacy.load() if own_tokens else spacy.blank("en")
    if not own_tokens:
        nlp.add_pipe("dynfeat")
    text = " Ana Ruiz didn't see the old dogs in Oslo.\n\nThey  ran. "
    doc = nlp(text)
    assert doc.text == text
    assert [s.text.strip() for s in doc.sents] == [
        "Ana Ruiz didn't see the old dogs in Oslo.",
        "They  ran.",
    ]
    assert [chunk.text for chunk in doc.noun_chunks] == ["Ana Ruiz", "the old dogs", "Oslo", "They"]
    assert [(e.text, e.label_) for e in doc.ents] == [("Ana Ruiz", "PER"), ("Oslo", "LOC")]
    matcher = spacy.matcher.Matcher(nlp.vocab)
    matcher.add("m", [[{"POS": "ADJ"}, {"LEMMA": "dog", "MORPH": "Number=Plur", "DEP": "obj"}]])
    assert [span.text for span in matcher(doc, as_spans=True)] == ["old dogs"]
    assert "nsubj" in importlib.import_module("spacy.displacy").render(doc, jupyter=False)
    assert [d.text for d in nlp.pipe(["", " ", "a"])] == ["", " ", "a"]
    nlp.to_disk(tmp_path / "saved")
    assert spacy.load(tmp_path / "saved")(text).to_json() == doc.to_json()


def test_spacy_keeps_earlier_entities_and_its_own_copy_of_the_model(tmp_path):
    spacy = need_module("spacy")
    import dynfeat.spacy

    nlp = dynfeat.spacy.load(shutil.copy(TOY_MODEL, tmp_path / "m.dyn"))
    nlp.add_pipe("entity_ruler", first=True).add_patterns([{"label": "PET", "pattern": "dog"}])
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "m.dyn").unlink()
    doc = spacy.load(tmp_path / "saved")("Mia saw the dog.")
    assert [(e.text, e.label_) for e in doc.ents] == [("Mia", "PER"), ("dog", "PET")]


@pytest.fixture
def spacy():
    module = need_module("spacy")
    import dynfeat.spacy  # noqa: F401

    return module


STORY = "Ana Ruiz saw the old dogs in Oslo. They ran. It rained."


def test_spacy_takes_preset_sentence_starts_as_constraints(spacy):
    nlp = spacy.blank("en")
    component = nlp.add_pipe("dynfeat")
    doc = nlp.make_doc(STORY)
    doc[6].is_sent_start, doc[12].is_sent_start = True, False
    assert [s.text for s in component(doc).sents] == [
        "Ana Ruiz saw the old dogs",
        "in Oslo.",
        "They ran. It rained.",
    ]


def test_spacy_has_sentences_without_the_parser(spacy):
    nlp = spacy.blank("en")
    nlp.add_pipe("dynfeat", config={"tasks": ["upos"]})
    assert [len(s) for s in nlp(STORY).sents] == [9, 3, 3]


def test_spacy_noun_chunks_travel(spacy):
    source, nlp = dynfeat.spacy.load(), spacy.blank("en")
    nlp.add_pipe("dynfeat", source=source)
    expected = [chunk.text for chunk in source(STORY).noun_chunks]
    assert "Oslo" in expected
    assert [chunk.text for chunk in nlp(STORY).noun_chunks] == expected
    stored = spacy.tokens.DocBin().from_bytes(spacy.tokens.DocBin(docs=[nlp(STORY)]).to_bytes())
    (ours,), (other,) = (stored.get_docs(x.vocab) for x in (nlp, spacy.blank("en")))
    assert [chunk.text for chunk in ours.noun_chunks] == expected
    assert [chunk.text for chunk in other.spans["noun_chunks"]] == expected


def test_spacy_serialises_renames_and_describes_the_component(spacy, tmp_path):
    nlp = dynfeat.spacy.load(shutil.copy(TOY_MODEL, tmp_path / "m.dyn"))
    expected = nlp(STORY).to_json()
    nlp.rename_pipe("dynfeat", "ud")
    nlp.to_disk(tmp_path / "saved")
    (tmp_path / "m.dyn").unlink()
    again = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    for other in (nlp, again, spacy.load(tmp_path / "saved")):
        assert other(STORY).to_json() == expected
    assert {"PER", "nsubj", "ROOT", "NNP"} <= set(nlp.pipe_labels["ud"])
    assert "doc.ents" in nlp.analyze_pipes()["summary"]["ud"]["assigns"]


def test_spacy_leaves_blocked_spans_alone(spacy):
    nlp = spacy.blank("en")
    component, doc = nlp.add_pipe("dynfeat"), nlp.make_doc(STORY)
    doc.set_ents([], blocked=[doc[1:2]], default="unmodified")
    assert [entity.text for entity in component(doc).ents] == ["Oslo"]
    assert [token.ent_iob_ for token in doc[:3]] == ["O", "B", "O"]


def test_spacys_converter_reads_our_entities(spacy):
    from spacy.training.converters import conllu_to_docs

    written = output_of("annotate", "--entity-key", "NE", stdin=STORY)
    (doc,) = conllu_to_docs(written, no_print=True)
    assert [(e.text, e.label_) for e in doc.ents] == [("Ana Ruiz", "PER"), ("Oslo", "LOC")]


def test_nltk():
    nltk = need_module("nltk")
    from dynfeat.nltk import Tagger, pos_tag

    tokens = ["She", "went", "to", "Oslo", "(", "twice", ")", "."]
    assert [tag for _, tag in pos_tag(tokens)] == ["PRP", "VBD", "TO", "NNP", "(", "RB", ")", "."]
    assert [tag for _, tag in pos_tag(tokens, "universal")][:5] == [
        "PRON",
        "VERB",
        "PRT",
        "NOUN",
        ".",
    ]
    assert isinstance(Tagger(), nltk.tag.api.TaggerI)
    assert Tagger().accuracy([[("It", "PRP"), ("works", "NN")]]) == 0.5
    with pytest.raises(TypeError):
        pos_tag("a string")


def test_nltk_backs_off_to_ours_and_knows_penn_brackets():
    nltk = need_module("nltk")
    from dynfeat.nltk import Tagger, pos_tag

    tagger = nltk.UnigramTagger([[("It", "MINE"), ("works", "VBZ")]], backoff=Tagger())
    assert tagger.tag(["It", "works", "well"]) == [("It", "MINE"), ("works", "VBZ"), ("well", "RB")]
    tokens = ["It", "-LRB-", "works", "-RRB-"]
    assert Tagger().tag(tokens)[1::2] == [("-LRB-", "-LRB-"), ("-RRB-", "-RRB-")]
    assert pos_tag(tokens)[1::2] == [("-LRB-", "("), ("-RRB-", ")")]


def test_spark_with_separate_executors(tmp_path, monkeypatch):
    pyspark = need_module("pyspark")
    need_program("java")
    import dynfeat.spark

    for name, value in {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": os.path.dirname(pyspark.__file__),
        "SPARK_SCALA_VERSION": "2.12" if pyspark.__version__ < "4" else "2.13",
    }.items():
        monkeypatch.setenv(name, value)
    builder = pyspark.sql.SparkSession.builder.master("local-cluster[2,1,1024]")
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
    }
    with builder.config(map=settings).getOrCreate() as spark:
        frame = spark.createDataFrame(list(enumerate(TEXTS)), "id int, text string").repartition(2)
        lines = "".join(json.dumps({"id": i, "text": text}) + "\n" for i, text in enumerate(TEXTS))
        for model, flags in ((None, []), (TOY_MODEL, ["-m", TOY_MODEL])):
            spans = {name: name for name in ("entities", "noun_chunks")}
            rows = sorted(dynfeat.spark.annotate(frame, "text", model, **spans).collect())
            printed = output_of("annotate", "--input", "jsonl", *flags, stdin=lines)
            assert [row.asDict(recursive=True) for row in rows] == list(
                map(json.loads, printed.splitlines())
            )


def test_spark_connect_is_sent_the_model(tmp_path):
    if need_module("pyspark").__version__ < "4":
        pytest.skip("before Spark 4, the server for Connect is a separate download")
    need_module("grpc")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    code = f"""
import dynfeat.spark
from pyspark.sql import SparkSession
server = SparkSession.builder.master("local[1]").config(map={{
    "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin", "spark.ui.enabled": "false",
    "spark.connect.grpc.binding.address": "127.0.0.1", "spark.connect.grpc.binding.port": "{port}",
}}).getOrCreate()
from pyspark.sql.connect.session import SparkSession as Remote
spark = Remote("sc://127.0.0.1:{port}")
frame = spark.createDataFrame([("Mia saw the dog.",)], "text string")
for _ in range(2):
    row = dynfeat.spark.annotate(frame, "text", {str(TOY_MODEL)!r}).first()
    print(*(word.upos for word in row.words))
spark.stop(), server.stop()
"""
    settings = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    printed = run(sys.executable, "-c", code, env=os.environ | settings, cwd=tmp_path)
    assert printed == "PROPN VERB DET NOUN PUNCT\n" * 2
