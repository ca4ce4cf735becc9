"""Processes, threads and signals; NumPy, Arrow, pandas, Polars, datasets, spaCy, NLTK and Spark."""

import gzip
import json
import multiprocessing
import os
import pickle
import shutil
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import TOY_MODEL, need_module, need_program, output_of, refusal, run

import dynfeat

TEXTS = ["Zoë didn't fly to Oslo. It rained.", None, "", "Ana Ruiz saw the old dogs."]
FIELDS = ("form", "lemma", "upos", "xpos", "feats", "deprel", "ner", "id", "head", "start", "end")


def expected_words(nlp, text):
    if text is None:
        return None
    return [
        {"sentence": number} | {name: getattr(word, name) for name in FIELDS}
        for number, sentence in enumerate(nlp(text).sentences)
        for word in sentence
    ]


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_pipelines_travel_to_other_processes(nlp, method):
    batches = [[["Ana", "saw", "dogs"]], [["It", "works"]]]
    with multiprocessing.get_context(method).Pool(2) as pool:
        for model in (nlp, dynfeat.load(TOY_MODEL, speed="full")):
            assert pool.map(model.tag, batches) == list(map(model.tag, batches))
    copy = pickle.loads(pickle.dumps(nlp.with_options(tasks="upos", margin=2)))
    assert repr(copy) == "Pipeline(tasks=['upos'], margin=2)"


def test_threads_share_a_pipeline(nlp, long_text):
    texts = [long_text[i : i + 20_000] for i in range(0, 200_000, 10_000)]
    with ThreadPoolExecutor(4) as pool:
        assert [d.to_conllu() for d in pool.map(nlp, texts)] == [nlp(t).to_conllu() for t in texts]


@pytest.mark.parametrize(
    "call",
    [
        "nlp(text)",
        "nlp.tag([text.split()[:20]] * 10**7)",
        "nlp.from_tokens([text.split()[:20]] * 10**6)",
    ],
)
def test_a_signal_stops_a_long_call(nlp, text, call):
    """A call that ignored signals would run the handler only once it was over, and so just once."""
    text, calls = text * 30_000, []

    def interrupt(*_):
        calls.append(1)
        if len(calls) == 5:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    code = compile(call.replace("text.split()", "text[:200].split()"), "call", "eval")
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            eval(code, {"nlp": nlp, "text": text})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert nlp.tag([["It"]]) == [["PRON"]]


def test_annotating_imports_nothing_heavy():
    code = "import sys, dynfeat; dynfeat.load()('Hi.').to_conllu(); print(*sys.modules)"
    assert not {"numpy", "click", "rich"} & set(run(sys.executable, "-c", code).split())


def test_numpy_columns(nlp):
    columns = nlp(TEXTS[0]).to_numpy()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert rows == expected_words(nlp, TEXTS[0])
    assert all(column.dtype != object for column in columns.values())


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


def test_records_keep_their_other_fields(tmp_path, nlp):
    need_module("pyarrow")
    import pyarrow.parquet as parquet

    records = [{"id": i, "body": text, "tags": ["a"] * i} for i, text in enumerate(TEXTS)]
    expected = [record | {"words": expected_words(nlp, record["body"])} for record in records]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    parquet.write_table(need_module("pyarrow").Table.from_pylist(records), tmp_path / "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        lines = output_of("annotate", tmp_path / name, "--field", "body").splitlines()
        assert list(map(json.loads, lines)) == expected
        output_of("annotate", tmp_path / name, "--field", "body", "-o", tmp_path / "out.parquet")
        assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == expected
        assert "no field 'text'" in refusal("annotate", tmp_path / name)
    assert "<stdin>:2: not JSON" in refusal(
        "annotate", "--input", "jsonl", stdin='{"text": ""}\n{oops\n'
    )


def test_odd_records_stay_valid(tmp_path):
    pa = need_module("pyarrow")
    import pyarrow.parquet as parquet

    parquet.write_table(
        pa.table({"text": [""], "x": [float("nan")], "y": [b"\xff"]}), tmp_path / "a"
    )
    (tmp_path / "a.parquet.gz").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    assert output_of("annotate", tmp_path / "a.parquet.gz").startswith(
        '{"text":"","x":null,"y":"/w=="'
    )
    assert "--input parquet" in refusal("annotate", tmp_path / "a")
    for name, value in {"a": "null", "b": "1.5", "c": "true"}.items():
        (tmp_path / f"{name}.jsonl").write_text(f'{{"text": "", "x": {value}}}')
    output_of("annotate", "a.jsonl", "b.jsonl", "-o", "out.parquet", cwd=tmp_path)
    assert parquet.read_table(tmp_path / "out.parquet")["x"].to_pylist() == [None, 1.5]
    assert "'x' mixes" in refusal(
        "annotate", "b.jsonl", "c.jsonl", "-o", "out.parquet", cwd=tmp_path
    )


def test_datasets_map(nlp):
    dataset = need_module("datasets").Dataset.from_dict(
        {"tokens": [["It", "works"], ["Dogs", "bark"]] * 4}
    )
    tagged = dataset.map(lambda batch: {"upos": nlp.tag(batch["tokens"])}, batched=True, num_proc=2)
    assert list(tagged["upos"]) == nlp.tag(dataset["tokens"])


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
    assert "nsubj" in spacy.displacy.render(doc, jupyter=False)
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


def test_spark_with_separate_executors(tmp_path, monkeypatch):
    pyspark = need_module("pyspark")
    need_program("java")
    import dynfeat.spark

    for name, value in {
        "PYSPARK_PYTHON": sys.executable,
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": os.path.dirname(pyspark.__file__),
        "SPARK_SCALA_VERSION": "2.13",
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
            rows = sorted(dynfeat.spark.annotate(frame, "text", model).collect())
            printed = output_of("annotate", "--input", "jsonl", *flags, stdin=lines)
            assert [row.asDict(recursive=True) for row in rows] == list(
                map(json.loads, printed.splitlines())
            )
