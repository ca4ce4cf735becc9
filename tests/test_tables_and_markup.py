"""CSV, TSV, HTML and Markdown as input."""

import csv
import io
import json

import pytest
from conftest import cli, output_of, refusal

ROWS = [
    ["id", "body", "note"],
    ["007", 'She said "no", twice;\nthen left.', "a\tb"],
    ["8", "Zoë met Ana.", ""],
    ["9", "", "no text"],
]


def records(path, *flags):
    lines = output_of("annotate", path, "--field", "body", "--output", "jsonl", *flags)
    return [json.loads(line) for line in lines.splitlines()]


@pytest.mark.parametrize(
    ("name", "separator", "encoding"),
    [
        ("t.csv", ",", "utf-8"),
        ("t.csv", ";", "utf-8-sig"),
        ("t.tsv", "\t", "utf-8"),
        ("t.txt", "\t", "utf-16"),
    ],
)
def test_a_spreadsheets_rows_are_records(tmp_path, nlp, name, separator, encoding):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([*ROWS, ["", "", ""]])
    (tmp_path / name).write_bytes(out.getvalue().encode(encoding))
    found = records(tmp_path / name)
    assert [[record[key] for key in ROWS[0]] for record in found] == ROWS[1:]
    for record in found:
        assert [w["form"] for w in record["words"]] == [w.form for w in nlp(record["body"])]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Go," she said.', "He went."],
        ['"I came', "It rained.", 'and slept"'],
        ['"Hi', *["ok"] * 3000],
        [*["a" * 100] * 1000, '"Go," she said.'],
    ],
)
def test_tsv_with_no_quoting_keeps_its_quotation_marks(tmp_path, texts):
    (tmp_path / "t.tsv").write_text("id\tbody\n" + "".join(f"1\t{text}\n" for text in texts))
    assert [x["body"] for x in records(tmp_path / "t.tsv")] == texts


def test_a_repeated_header_is_no_record(tmp_path):
    (tmp_path / "t.csv").write_text("id,body\n1,a\nid,body\n2,b\n")
    assert [x["body"] for x in records(tmp_path / "t.csv")] == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,body\n1,a\n2,b,c\n", "t.csv:3: expected 2 fields, found 3"),
        ('id,body\n1,a\n2,"b\n3,c\n', "t.csv:3: its quotation marks"),
        ("id,text\n1,a\n", "t.csv:1: "),
        ("body\nDear John,\n", "t.csv:2: expected 1 fields, found 2"),
        ("body,body\na,b\n", "two columns are named 'body'"),
    ],
)
def test_a_bad_row_names_its_line(tmp_path, content, cause):
    (tmp_path / "t.csv").write_text(content)
    assert cause in refusal("annotate", tmp_path / "t.csv", "--field", "body")


def test_bad_rows_can_be_skipped(tmp_path):
    (tmp_path / "t.csv").write_bytes(b'id,text\n1,one,two\n2,"open\n3,caf\xe9\n4,Kept.\n')
    done = cli("annotate", tmp_path / "t.csv", "--on-error", "skip", "--output", "horizontal")
    assert (done.returncode, done.stdout) == (0, "Kept .\n")
    assert "3 bad records in" in done.stderr


SENTENCES = ["A heading", "It is unbelievable & true .", "one", "two", "left", "right"]
MARKUP = {
    "html": """<!doctype html><style>p { color: red }</style><h1>A heading</h1>
        <p>It is un<b>believ</b>able
        &amp; <a href="x">true</a>.<script>var hidden = "<p>";</script><!-- hidden -->
        <ul><li>one<li>two</ul><pre>hidden()</pre><table><tr><td>left<td>right</table>""",
    "markdown": """---\ntitle: hidden\n---\n# A heading\nIt is un**believ**able\n&amp; [true](x).
\n- one\n- two\n\n```\nhidden()\n```\n\n| left | right |\n|---|---|\n""",
}


@pytest.mark.parametrize(("markup", "name"), [("html", "a.html"), ("markdown", "a.md")])
def test_only_the_prose_is_read_and_a_block_ends_a_sentence(tmp_path, nlp, markup, name):
    (tmp_path / name).write_text(MARKUP[markup], newline="\r\n")
    assert (
        output_of("annotate", tmp_path / name, "--output", "horizontal").splitlines() == SENTENCES
    )
    assert nlp(MARKUP[markup], input=markup).to_horizontal().splitlines() == SENTENCES


@pytest.mark.parametrize(
    ("markup", "text", "prose"),
    [
        ("markdown", "Use the <select> tag.\n\nMore.", "Use the <select> tag.\n\nMore."),
        ("markdown", "A <svg><text>x</text></svg> b", "A b"),
        ("markdown", "--- \n# ours\ntitle: x\n...\nOne.\n\n---\n\nTwo.", "One.\n\nTwo."),
        ("markdown", "Head\nbody", "Head\nbody"),
        ("html", "<p>a <![foo]> b <![ c ]> d", "a b d"),
        ("html", "<ruby>a<rt>x</ruby>b<svg><svg></svg>x</svg>c", "abc"),
    ],
)
def test_odd_markup_loses_no_prose(nlp, markup, text, prose):
    assert nlp(text, input=markup).text == prose


@pytest.mark.parametrize("text", ["<div><svg><path></div><p>Two", "<p>Two<select>x"])
def test_an_element_that_is_left_out_and_never_closed_is_named(nlp, text):
    with pytest.warns(UserWarning, match="is never closed"):
        assert nlp(text, input="html").text == "Two"
