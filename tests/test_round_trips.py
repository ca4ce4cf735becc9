"""Through any reader and any writer, each character of the words comes out, in order."""

import csv
import html
import io
import json
import re

import pytest
from conftest import TOY_MODEL, need_module
from hypothesis import given, settings
from hypothesis import strategies as st

import dynfeat
from dynfeat._annotate import run
from dynfeat._annotate.job import INPUTS, OUTPUTS, Job
from dynfeat._files.formats import RECORDS
from dynfeat._files.inputs import Input

NLP = dynfeat.load(TOY_MODEL)
PIECES = [
    *"#_<>&\"'\\/|=.,-1Oé中\u0301👍\x7f",
    "B-X",
    "didn't",
    "<s>",
    "&amp;",
    "token",
    "the",
    "{}",
]
words = st.lists(st.sampled_from(PIECES), min_size=1, max_size=3).map("".join)
documents = st.lists(st.lists(words, min_size=1, max_size=5), min_size=1, max_size=4)


def spoken(text):
    """A dash that starts a line would mark a new speaker."""
    return "Oh " + html.escape(text)


def saved(sentences, format):
    def rows(row, before="", after="\n"):
        return "".join(
            before + "".join(row(i, x) + "\n" for i, x in enumerate(s, 1)) + after
            for s in sentences
        )

    texts = list(map(" ".join, sentences))
    if format == "parquet":
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.table({"text": texts}), out := io.BytesIO())
        return out.getvalue()
    if format in ("csv", "tsv"):
        dialect = "excel" if format == "csv" else "excel-tab"
        csv.writer(table := io.StringIO(), dialect).writerows([x] for x in ["text", *texts])
        return table.getvalue().encode()
    return {
        "html": "".join(f"<p>{html.escape(text)}" for text in texts),
        "markdown": "\n\n".join(re.sub(r"([!-/:-@[-`{-~])", r"\\\1", text) for text in texts),
        "subtitles": "".join(f"1\n0:00:01,0 --> 0:00:02,0\n{spoken(x)}\n\n" for x in texts),
        "conllu": rows(lambda i, x: f"{i}\t{x}" + "\t_" * 8),
        "bio": rows(lambda i, x: f"{x}\t{'B-X' if i == 1 else 'O'}"),
        "vrt": rows(lambda _, x: html.escape(x, False), "<s>\n", "</s>\n"),
        "jsonl": "\n".join(json.dumps({"text": text}) for text in texts),
    }.get(format, "\n\n".join(texts)).encode()


def forms_in(data, format):
    if format == "parquet":
        import pyarrow.parquet

        records = pyarrow.parquet.read_table(io.BytesIO(data)).to_pylist()
    lines = [] if format == "parquet" else data.decode().splitlines()
    if format in RECORDS:
        records = map(json.loads, lines) if format == "jsonl" else records
        return [word["form"] for record in records for word in record["words"]]
    if format == "table":
        forms = (row["form"] for row in csv.DictReader(io.StringIO(data.decode(), "")))
        return [re.sub("^'(?=[-=+@＝＋－＠])", "", form) for form in forms]
    if format in ("horizontal", "vertical", "plaintext"):
        return data.decode().split()
    rows = [line.split("\t") for line in lines if "\t" in line and line != "-DOCSTART-\tO"]
    if format == "conllu":
        return [row[1] for row in rows if row[0].isdigit()]
    return [html.unescape(row[0]) if format == "vrt" else row[0] for row in rows]


@pytest.mark.parametrize(
    ("reader", "writer"),
    [(r, w) for r in (*INPUTS, None) for w in OUTPUTS if w != "parquet" or r in RECORDS],
)
@settings(max_examples=40)
@given(sentences=documents)
def test_no_character_is_lost(tmp_path_factory, reader, writer, sentences):
    if "parquet" in (reader, writer):
        need_module("pyarrow")
    path = tmp_path_factory.getbasetemp() / "round-trip"
    path.write_bytes(saved(sentences, reader))
    if reader == "subtitles":
        sentences = [["Oh", *words] for words in sentences]
    job, out = Job(NLP, reader), io.BytesIO()
    (opened,) = run.open_each(job, [Input(str(path), "")])
    if opened.format != (reader or "text"):  # it is a column file by chance
        assert opened.format == "bio"
        assert re.search(r"(?m)(^| )(O|[BO1]?-?B-\S+)( |$)", path.read_text("utf-8"))
        return
    run.to_stream(job, iter([opened]), writer, out)
    assert "".join(forms_in(out.getvalue(), writer)).replace(" ", "") == "".join(
        map("".join, sentences)
    )
