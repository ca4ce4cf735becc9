"""CSV and TSV as input."""

import csv
import io
import json

import pytest
from conftest import cli, output_of, refusal

ROWS = [
    ["id", "body", "note"],
    ["007", 'She said "no", twice;\nthen left.', "a\tb"],
    ["8", "Zoë met Ana.", ""],
    ["", "", ""],
    ["9", "", "no\rtext\r\n"],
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
    csv.writer(out, delimiter=separator).writerows(ROWS)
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


def test_a_header_that_names_the_text_wins_over_a_column_of_o(tmp_path):
    (tmp_path / "t.tsv").write_text("id\ttext\tgroup\n1\tAna left.\tO\n2\tLee came.\tO\n")
    written = output_of("annotate", tmp_path / "t.tsv", "--output", "horizontal")
    assert written == "Ana left .\nLee came .\n"


@pytest.mark.parametrize(
    "content", ['body\n"Go, she said\nNo.\nHe is 6 foot 2"\n', 'id\tbody\n\t"Go\n2\tNo.\n3\t2"\n']
)
def test_stray_quotation_marks_merge_no_rows(tmp_path, content):
    (tmp_path / "t.tsv").write_text(content)
    done = cli("annotate", tmp_path / "t.tsv", "--field", "body", "--output", "jsonl")
    assert len(done.stdout.splitlines()) == 3 or "t.tsv:2: this may be one quoted" in done.stderr


@pytest.mark.parametrize("first", ["sep=;", '"sep=;"', '"sep=;";'])
def test_excels_line_names_the_separator(tmp_path, first):
    (tmp_path / "t.csv").write_text(f"{first}\nid;body\n1;a, b\n")
    assert [x["body"] for x in records(tmp_path / "t.csv")] == ["a, b"]


def test_a_text_past_the_limit_is_refused(tmp_path):
    (tmp_path / "t.csv").write_text("text\n" + "dog " * 5_000_000)
    assert "t.csv:2" in (message := refusal("annotate", tmp_path / "t.csv"))
    assert "4 MiB" in message
