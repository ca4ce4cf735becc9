"""JSON Lines and Parquet."""

import datetime
import decimal
import gzip
import json
import re

import pytest
from conftest import cli, need_module, output_of, refusal
from words import TEXTS, expected_words

import dynfeat

pa = need_module("pyarrow")
import pyarrow.parquet as parquet  # noqa: E402

SPANS = ("entities", "noun_chunks")


def without(records, *keys):
    return [{key: value for key, value in x.items() if key not in keys} for x in records]


def records_of(*arguments, **options):
    return list(map(json.loads, output_of("annotate", *arguments, **options).splitlines()))


def test_records_keep_their_other_fields(tmp_path, nlp):
    records = [{"id": i, "body": text, "tags": ["a"] * i} for i, text in enumerate(TEXTS)]
    expected = [record | {"words": expected_words(nlp, record["body"])} for record in records]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    parquet.write_table(pa.Table.from_pylist(records), tmp_path / "a.parquet")
    for name in ("a.jsonl", "a.parquet"):
        lines = output_of("annotate", tmp_path / name, "--field", "body").splitlines()
        assert without(map(json.loads, lines), *SPANS) == expected
        output_of("annotate", tmp_path / name, "--field", "body", "-o", tmp_path / "out.parquet")
        assert parquet.read_table(tmp_path / "out.parquet").to_pylist() == [*map(json.loads, lines)]
        assert "no field 'text'" in refusal("annotate", tmp_path / name)
    assert "<stdin>:2: not JSON" in refusal(
        "annotate", "--input", "jsonl", stdin='{"text": ""}\n{oops\n'
    )


def test_odd_records_stay_valid(tmp_path):
    parquet.write_table(
        pa.table({"text": [""], "x": [float("nan")], "y": [b"\xff"]}), tmp_path / "a"
    )
    (tmp_path / "a.parquet.gz").write_bytes(gzip.compress((tmp_path / "a").read_bytes()))
    assert output_of("annotate", tmp_path / "a.parquet.gz").startswith(
        '{"text":"","x":null,"y":"/w=="'
    )
    assert output_of("annotate", tmp_path / "a").startswith('{"text":"","x":null')
    for name, value in {"a": "null", "b": "1.5", "c": "true"}.items():
        (tmp_path / f"{name}.jsonl").write_text(f'{{"text": "", "x": {value}}}')
    output_of("annotate", "a.jsonl", "b.jsonl", "-o", "out.parquet", cwd=tmp_path)
    assert parquet.read_table(tmp_path / "out.parquet")["x"].to_pylist() == [None, 1.5]
    assert "'x' mixes" in refusal(
        "annotate", "b.jsonl", "c.jsonl", "-o", "out.parquet", cwd=tmp_path
    )


def test_the_words_of_parquet_have_the_public_type(tmp_path, nlp):
    from dynfeat.arrow import WORD_TYPE

    zoned = pa.array([0, 1], pa.timestamp("ms", "Europe/Oslo"))
    table = pa.table({"text": ["It works.", None], "at": zoned}, metadata={"mine": "kept"})
    parquet.write_table(table, tmp_path / "a.parquet")
    for tasks in ("upos", "lemma,parse,ner"):
        output_of("annotate", "a.parquet", "--tasks", tasks, "-o", "b.parquet", cwd=tmp_path)
        found = parquet.read_table(tmp_path / "b.parquet")
        assert found.schema.field("words").type == pa.list_(WORD_TYPE)
        assert found.select(["text", "at"]).equals(table, check_metadata=False)
        assert found.schema.metadata == {b"mine": b"kept"}
        expected = expected_words(nlp.with_options(tasks=tasks), "It works.")
        assert found["words"].to_pylist() == [expected, None]


def test_int96_timestamps_keep_their_instants(tmp_path):
    times = [datetime.datetime(9999, 12, 31, 1, 2, 3, 4), datetime.datetime(1, 1, 3)]
    table = pa.table({"text": ["a", "b"], "at": pa.array(times, pa.timestamp("us"))})
    parquet.write_table(
        table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False
    )
    assert [record["at"] for record in records_of(tmp_path / "a.parquet")] == list(map(str, times))
    output_of("annotate", "a.parquet", "-o", "b.parquet", cwd=tmp_path)
    assert parquet.read_table(tmp_path / "b.parquet")["at"].to_pylist() == times


def test_nanoseconds_reach_json_without_pandas(tmp_path):
    exact, whole = (pa.array([value], pa.timestamp("ns")) for value in (123456789, 10**9))
    nested = pa.ListArray.from_arrays([0, 1], pa.StructArray.from_arrays([exact], ["at"]))
    table = pa.table({"text": [""], "exact": exact, "whole": whole, "nested": nested})
    parquet.write_table(table, tmp_path / "a.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    (record,) = records_of("a.parquet", cwd=tmp_path)
    assert record["exact"] == record["nested"][0]["at"] == "1970-01-01 00:00:00.123456789"
    assert record["whole"] == "1970-01-01 00:00:01"
    late = pa.table({"text": [""], "due": pa.array([10**18], pa.timestamp("us"))})
    parquet.write_table(late, tmp_path / "a.parquet")
    assert "a.parquet: the field 'due'" in refusal("annotate", "a.parquet", cwd=tmp_path)


def test_a_partitioned_folder_is_one_data_set(tmp_path):
    rows = [
        {"text": "It works.", "lang": "en/gb", "year": 2020},
        {"text": "Hei.", "lang": None, "year": 2021},
    ]
    parquet.write_to_dataset(pa.Table.from_pylist(rows), tmp_path / "set", ["lang", "year"])
    (tmp_path / "set/_SUCCESS").touch()
    (tmp_path / "set/lang=fr/year=1").mkdir(parents=True)
    # As Hive writes it, with no extension; and with a column that the others lack.
    parquet.write_table(pa.table({"text": ["Oui."], "n": [1]}), tmp_path / "set/lang=fr/year=1/0_0")
    rows = [rows[1], rows[0], {"text": "Oui.", "n": 1, "lang": "fr", "year": 1}]
    assert without(records_of(tmp_path / "set"), "words", *SPANS) == rows
    output_of("annotate", "set", "-o", "all.parquet", cwd=tmp_path)
    found = parquet.read_table(tmp_path / "all.parquet").drop_columns(["words", *SPANS]).to_pylist()
    assert found == [{"n": None} | row for row in rows]
    output_of("annotate", "set", "--out-dir", "out", "--output", "parquet", cwd=tmp_path)
    again = parquet.read_table(
        tmp_path / "out", partitioning=pa.dataset.partitioning(flavor="hive")
    )
    assert again["lang"].to_pylist() == [None, "en/gb", "fr"]
    (tmp_path / "set/_delta_log").mkdir()
    assert "Delta table" in refusal("annotate", tmp_path / "set")


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ('{"a": true}', '{"a": 2.5}', "'m.a' mixes numbers with true or false"),
        ("[[0.5]]", "[[false]]", "'m[][]' mixes"),
        ('"1"', "1", "'m' mixes numbers with text"),
        ("{}", "null", "'m' holds only empty objects"),
        ("9007199254740993", "0.5", "'m' has a value"),
        ('{"a": 18446744073709551616}', "null", "'m' has a value"),
    ],
)
def test_json_that_parquet_would_change_is_refused(tmp_path, first, second, message):
    lines = [f'{{"text": "", "m": {value}}}\n' for value in (first, second)]
    # Far enough apart to be in different batches.
    (tmp_path / "a.jsonl").write_text(lines[0] + '{"text": ""}\n' * 30_000 + lines[1])
    assert f"a.jsonl: the field {message}" in refusal(
        "annotate", "a.jsonl", "-o", "a.parquet", cwd=tmp_path
    )
    assert not (tmp_path / "a.parquet").exists()


def test_row_groups_are_large(tmp_path):
    (tmp_path / "a.jsonl").write_text("".join(f'{{"text": "Dog {i}."}}\n' for i in range(50_000)))
    output_of("annotate", "a.jsonl", "-o", "a.parquet", "--threads", 2, cwd=tmp_path)
    file = parquet.ParquetFile(tmp_path / "a.parquet")
    assert (file.metadata.num_rows, file.num_row_groups) == (50_000, 1)
    assert file.read()["words"][49_999][1]["form"].as_py() == "49999"


def test_each_record_is_a_document(tmp_path):
    lines = '{"id": 7, "u": "x", "text": "A b. C d."}\n\n{"u": "y z", "text": "E."}\n'
    options = {"stdin": lines}
    conllu = output_of("annotate", "--output", "conllu", **options)
    assert re.findall("# newdoc id = (.*)", conllu) == ["7", "3"]
    ids = re.findall("# sent_id = (.*)", conllu)
    assert len(set(ids)) == len(ids) > 1
    vertical = output_of("annotate", "--output", "vrt", "--id-field", "u", **options)
    assert re.findall("</?doc.*", vertical) == [
        '<doc id="x">',
        "</doc>",
        '<doc id="y z">',
        "</doc>",
    ]
    assert "<stdin>:1: there is no field 'v'" in refusal("annotate", "--id-field", "v", **options)


def test_ids_that_pandas_stores_as_a_range_are_kept(tmp_path):
    pandas = need_module("pandas")
    for name, first in (("a", 1), ("b", 100)):
        index = pandas.RangeIndex(first, first + 2, name="id")
        pandas.DataFrame({"text": ["x", "y"]}, index).to_parquet(tmp_path / f"{name}.parquet")
    assert [x["id"] for x in records_of("a.parquet", "b.parquet", cwd=tmp_path)] == [1, 2, 100, 101]
    output_of("annotate", "a.parquet", "b.parquet", "-o", "both.parquet", cwd=tmp_path)
    assert list(pandas.read_parquet(tmp_path / "both.parquet").index) == [1, 2, 100, 101]


def test_decimals_are_not_rounded_to_fit_another_file(tmp_path):
    for name, price in (("a", decimal.Decimal("12345678901234567.89")), ("b", 0.5)):
        parquet.write_table(
            pa.table({"text": ["x"], "price": [price]}), tmp_path / f"{name}.parquet"
        )
    assert "'price'" in refusal(
        "annotate", "a.parquet", "b.parquet", "-o", "c.parquet", cwd=tmp_path
    )


def test_records_that_lose_their_fields_to_a_readme_are_named(tmp_path):
    (tmp_path / "README.md").write_text("About.")
    (tmp_path / "data.jsonl").write_text('{"text": "One.", "year": 1}\n')
    assert "data.jsonl: it is written as conllu" in cli("annotate", tmp_path).stderr
    assert cli("annotate", tmp_path, "--output", "conllu").stderr == ""


def test_piped_json_is_not_taken_for_prose():
    record = '{ "text": "It works." }\n'
    assert len(records_of(stdin=record)[0]["words"]) == 3
    assert "<stdin>:3: not JSON" in refusal("annotate", stdin=record * 2 + '{"text": "cut')


def test_a_model_from_columns_alone_gives_records_their_words(tmp_path):
    pairs = [(["Ann", "sleeps"], ["B-PER", "O"])] * 30
    dynfeat.train(pairs, tasks="ner", epochs=2).save(tmp_path / "names.dyn")
    (tmp_path / "in.jsonl").write_text('{"text": "Ann sleeps"}\n')
    record = json.loads(output_of("annotate", tmp_path / "in.jsonl", "-m", tmp_path / "names.dyn"))
    assert [word["form"] for word in record["words"]] == ["Ann", "sleeps"]
