"""The right format and the right columns, or an error that says what to name."""

import io
import json
import re
import subprocess
import tarfile
import zipfile

import pytest
from conftest import cli, command, output_of, refusal
from test_files import BIO, CONLLU, annotate, read_back

from dynfeat._files.formats import choose_format
from dynfeat._files.source import Source

ROWS = [line.split("\t") for line in BIO.split("\n")]


def laid_out(pattern):
    """BIO's rows, with each one's token, tag, sentence and number."""
    lines, sentence, number = [], 1, 0
    for row in ROWS[:-1]:
        sentence, number = (sentence, number + 1) if row[0] else (sentence + 1, 0)
        lines.append(pattern.format(*row, s=sentence, n=number) if row[0] else "")
    return "\n".join(lines) + "\n"


def forms(conllu):
    return re.findall(r"^\d+\t([^\t]*)", conllu, re.MULTILINE)


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("12 men were lost and 4 came back with the tide", "text"),
        ("1 Our side lost by 2 1 in the rain", "text"),
        ("7 Fill in each _ with 1 word of yours", "text"),
        ("Write an E-mail now\nAvoid the I-90 today", "text"),
        ("Plan B-52\nVitamin B-12", "text"),
        ("Blood type O\nVitamin group O", "text"),
        ("1\ta\tb\tc\td\te\t7\tf\tg\th\n2\ta\tb\tc\td\te\t9\tf\tg\th\n", "text"),
        ("Ana\tPROPN\nleft\tVERB\n", "text"),
        ('{"a" is a letter}', "text"),
        (CONLLU, "conllu"),
        (CONLLU.replace("20 000", "20000").replace("\t", " "), "conllu"),
        ("# global.columns = FORM\nIt\n", "conllu"),
        (BIO, "bio"),
        (BIO.lower(), "bio"),
        (laid_out("{1} {0}"), "bio"),
        ("Ana B-PER\nRuiz I-PER", "bio"),
        ("It\tO\nworks\tO", "bio"),
        ("token\tlabel\nAna\tB-PER\nleft\tO\n", "bio"),
        ('{"text": "a"}\n{"text": "b"}', "jsonl"),
    ],
)
def test_only_content_beyond_doubt_is_more_than_text(tmp_path, text, format):
    (tmp_path / "a.txt").write_text(text, "utf-8")
    assert choose_format(Source(tmp_path / "a.txt")) == format


@pytest.mark.parametrize(
    "text",
    [
        laid_out("{1}\t{0}"),
        laid_out("{s}\t{n}\t{0}\t{1}"),
        laid_out("doc-{s}\t{0}\t{1}"),
        laid_out("{0}\t{1}\tO"),
        laid_out("{0}\t{1}\tO").replace("York\tI-LOC\tO", "York\tI-LOC\tB-MISC"),
        laid_out("{0} NN I-NP {1}"),
        "token\tlabel\n" + BIO,
        "Id\tPOS\tWord\tNE-COARSE\n" + laid_out("{n}\tx{n}\t{0}\t{1}"),
        re.sub(r"\t.*", lambda tag: tag[0].lower(), BIO),
        BIO.replace("\n\n", "\n\n\ufeff", 1),
    ],
)
def test_the_columns_are_found(tmp_path, text):
    (tmp_path / "a.bio").write_text(text, "utf-8")
    assert read_back(tmp_path / "a.bio", "bio") == BIO


@pytest.mark.parametrize(
    "text",
    [
        "Ana left Lima .\nIt rains here .\n",
        "Ana left Lima .\n\nIt rains here .\n",
        "".join(f"{'NV'[i % 2]}\tword{i}\n" + "\n" * (i % 5 == 0) for i in range(60)),
    ],
)
def test_doubtful_columns_must_be_named(tmp_path, text):
    (tmp_path / "a.conll").write_text(text)
    for arguments in (["annotate"], ["train", "-o", "m"]):
        assert re.search(
            "a.conll:1: .*--token-column", refusal(*arguments, "a.conll", cwd=tmp_path)
        )
    assert forms(annotate(tmp_path / "a.conll", "--token-column", 2))[0] == text.split()[1]


def test_train_says_which_columns_it_took(tmp_path):
    (tmp_path / "a.bio").write_text(laid_out("{s}\t{n}\t{0}\t{1}"), "utf-8")
    said = cli("train", "a.bio", "-o", "m", "--set", "epochs=1", cwd=tmp_path).stderr
    assert "a.bio: tokens from column 3, and ner labels from column 4" in said


def test_a_flag_implies_its_format_or_is_refused(tmp_path):
    files = {
        "a.tsv": "Ana\tPROPN\nleft\tVERB\n",
        "a.json": '{"body": "Ana left"}\n',
        "a.vrt": "<s>\n1\tAna\n2\tleft\n</s>\n",
        "a.conllu": CONLLU,
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    for given in ("a.tsv --token-column 1", "a.json --field body", "a.vrt --token-column 2"):
        assert forms(annotate(*given.split(), "--output", "conllu", cwd=tmp_path)) == [
            "Ana",
            "left",
        ]
    assert json.loads(annotate("a.json", "--field", "body", cwd=tmp_path))["body"] == "Ana left"
    for given in (
        "annotate a.conllu --token-column 2",
        "annotate a.vrt --label-column 2",
        "annotate a.json --input text --field body",
        "train a.conllu -o m --label-column 5",
        "evaluate a.conllu --label-column 5",
    ):
        assert f"{given.split()[-2]} is for" in refusal(*given.split(), cwd=tmp_path)
    assert "a.tsv:1: there is no field 'x'" in refusal(
        "annotate", "a.tsv", "--field", "x", cwd=tmp_path
    )


PLUS = """# global.columns = ID FORM MINE:A UPOS MISC MINE:B
# sent_id = 1
1\tMia\t1:x\t_\t_\t*
2-3\tdidn't\t_\t_\t_\t_
2\tdid\t1\t_\tK=V\ta b
3\tn't\t*\t_\t_\t*

"""


def test_conllu_plus_keeps_its_header_and_its_columns(tmp_path):
    body = PLUS.partition("\n")[2]
    (tmp_path / "a.cupt").write_text(PLUS + body * 5000)
    assert read_back(tmp_path / "a.cupt", "conllu") == PLUS + body * 5000
    lines = annotate("--tasks", "upos", stdin=PLUS).split("\n")
    assert [lines[0], lines[4]] == [PLUS.split("\n")[0], "2\tdid\t1\tAUX\tK=V\ta b"]
    lines = annotate(
        "a.cupt", "a.cupt", "--tasks", "lemma,ner", "--threads", 2, cwd=tmp_path
    ).split("\n")
    names = lines[0].split()[3:]
    assert (names[:6], lines[1]) == (PLUS.split()[3:9], "# newdoc id = a.cupt")
    rows = [dict(zip(names, x.split("\t"), strict=True)) for x in lines if x[:1].isdigit()]
    assert (rows[-4]["MISC"], rows[-2]["LEMMA"], rows[-2]["MINE:B"]) == ("NER=B-PER", "do", "a b")
    assert sum("global" in line for line in lines) == 1
    (tmp_path / "b.conllu").write_text(CONLLU, "utf-8")
    assert "b.conllu: its columns" in refusal("annotate", "a.cupt", "b.conllu", cwd=tmp_path)
    assert ":8: `global.columns` names other" in refusal(
        "annotate", stdin=PLUS + PLUS.replace(":A", ":C")
    )
    assert "must name FORM" in refusal("annotate", stdin=PLUS.replace("FORM", "WORD"))


def sentence(*misc, parsed=False):
    trees = ["2\tnsubj\t2:nsubj", "0\troot\t0:root"] if parsed else ["_\t_\t_"] * 2
    rows = zip((1, 2), ("Zed", "left"), trees, misc or "__", strict=True)
    return "".join(f"{i}\t{form}\t_\t_\t_\t_\t{tree}\t{x}\n" for i, form, tree, x in rows) + "\n"


@pytest.mark.parametrize("tag", ["NER=B-X", "ner=S-X", "name=B-X", "NE=U-X"])
def test_entities_in_misc_are_read_and_their_gaps_are_outside(tag):
    given = sentence(f"A=1|{tag}", "name=Zed")
    assert annotate("--keep", "ner", "--output", "bio", stdin=given) == "Zed\tB-X\nleft\tO\n\n"
    words = json.loads(annotate("--tasks", "upos", "--output", "jsonl", stdin=given))["words"]
    assert [word["ner"] for word in words] == ["B-X", "O"]
    assert re.findall(r"\t(\S+)\n", annotate("--keep", "ner", stdin=given)) == [
        "NER=B-X|A=1",
        "name=Zed",
    ]
    assert tag in annotate("--tasks", "upos", stdin=given)


@pytest.mark.parametrize("gap", [1, 10_000])
def test_deps_are_in_every_sentence_or_in_none(tmp_path, gap):
    (tmp_path / "a.conllu").write_text(sentence() * gap + sentence(parsed=True) + sentence())
    rows = [
        x.split("\t") for x in annotate(tmp_path / "a.conllu", "--keep", "parse").split("\n") if x
    ]
    assert all(row[8] == f"{row[6]}:{row[7]}" for row in rows)
    plain = (sentence() + sentence(parsed=True)).replace("2:nsubj", "_").replace("0:root", "_")
    assert ":root" not in annotate("--keep", "parse", stdin=plain)


def test_a_file_that_is_not_text_is_named_and_can_be_skipped(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.docx", "w") as file:
        file.writestr("word/document.xml", "<w/>")
    with tarfile.open(tmp_path / "b.tar.gz", "w:gz") as file:
        file.addfile(tarfile.TarInfo("some name.txt"), io.BytesIO())
    (tmp_path / "c.conllu").write_bytes(b"%PDF-1.7\n")
    (tmp_path / "d.txt").write_text("Text.")
    for name, kind in {"a.docx": "Word", "b.tar.gz": "tar archive", "c.conllu": "PDF"}.items():
        assert re.search(f"{name}: this is .*{kind}", refusal("annotate", tmp_path / name))
        assert kind in refusal("train", tmp_path / name, "-o", tmp_path / "m")
    done = cli("annotate", tmp_path, "--on-error", "skip")
    assert (forms(done.stdout), done.stderr.count("skipped")) == (["Text", "."], 3)
    output_of("annotate", tmp_path, "--on-error", "skip", "--out-dir", tmp_path / "o")
    assert [path.name for path in (tmp_path / "o").glob("[!.]*")] == ["d.conllu"]


@pytest.mark.parametrize(
    ("format", "piece", "limit"),
    [("bio", b"word\tO\n", 4), ("text", b" ", 256), ("jsonl", b"x", 256)],
)
def test_the_stated_limits_are_real(format, piece, limit):
    """The input never ends, so only a refusal ends the test."""
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command("annotate", "--input", format), **pipes) as process:
        with pytest.raises(BrokenPipeError):  # noqa: PT012
            for _ in range(limit + 8):
                process.stdin.write(piece * (2**20 // len(piece)))
        assert f"{limit} MiB" in process.stderr.read().decode()
