"""Files as people bring them, and outputs that are whole or absent."""

import bz2
import gzip
import json
import lzma
import os
import re
import signal
import subprocess
import time

import pytest
import zstandard
from conftest import SAMPLES, TOY_MODEL, cli, command, output_of, refusal

from dynfeat import _core
from dynfeat._files import compression, source
from dynfeat._files.chunks import ChunkReader, Reading

CONLLU = (SAMPLES / "treebank.conllu").read_text(encoding="utf-8")
BIO = (SAMPLES / "entities.bio").read_text(encoding="utf-8")
OLD = "1\told" + "\t_" * 8 + "\n\n"
SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "unended": lambda text: text.rstrip().encode(),
    "gz": lambda text: gzip.compress(text.encode()),
    "bz2": lambda text: bz2.compress(text.encode()),
    "xz": lambda text: lzma.compress(text.encode()),
    "zst": lambda text: b"".join(map(zstandard.compress, (text.encode()[:9], text.encode()[9:]))),
}


def annotate(*arguments, **options):
    return output_of("annotate", "-m", TOY_MODEL, *arguments, **options)


def read_back(path, format, **reading):
    reader, doc = ChunkReader(source.Source(path), format, Reading(**reading)), _core.Document()
    written, options = [], _core.WriteOptions()
    for chunk in reader.chunks():
        reader.read(chunk, doc)
        written.append(_core.write(_core.DocumentStream([doc], options), format))
        options.move_past(doc)
    return b"".join(written).decode()


@pytest.mark.parametrize("sample", ["text.txt", "treebank.conllu", "entities.bio"])
def test_any_way_of_saving_reads_as_the_clean_file(tmp_path, sample):
    expected = annotate(SAMPLES / sample)
    for name, save in SAVED_AS.items():
        path = tmp_path / f"é {name}.{sample}"
        path.write_bytes(save((SAMPLES / sample).read_text(encoding="utf-8")))
        assert annotate(path) == annotate(stdin=path.read_bytes()) == expected, name


@pytest.mark.parametrize("name", ["gz", "bz2", "xz", "zst"])
def test_a_truncated_archive_is_refused(name):
    assert "<stdin>: the compressed file" in refusal("annotate", stdin=SAVED_AS[name](CONLLU)[:-9])


def test_another_encoding_must_be_named():
    assert "<stdin>:3: the line is not UTF-8" in refusal("annotate", stdin=CONLLU.encode("cp1252"))
    assert "--encoding" in refusal("annotate", stdin=b"one\n\ncaf\xe9")
    assert annotate("--encoding", "cp1252", stdin=CONLLU.encode("cp1252")) == annotate(stdin=CONLLU)


@pytest.mark.parametrize("format", ["text", "lines", "tokens", "conllu", "bio", "jsonl"])
def test_empty_input_gives_empty_output(format):
    assert (
        annotate("--input", format, stdin="") == annotate("--input", format, stdin=" \n\t\n") == ""
    )


@pytest.mark.parametrize("block", [1, 7, 1 << 18])
@pytest.mark.parametrize(
    "change",
    [str, lambda t: "\n\n" + t.replace("\n\n", "\n \n\n"), lambda t: t.replace("\n", " \t\r\n")],
)
def test_conllu_comes_back_byte_for_byte(tmp_path, monkeypatch, change, block):
    monkeypatch.setattr(compression, "BLOCK_BYTES", block)
    (tmp_path / "a").write_bytes(change(CONLLU).encode())
    assert read_back(tmp_path / "a", "conllu") == CONLLU


def test_every_corpus_comes_back(data):
    paths = sorted(data.glob("*/*.conllu"))
    assert paths
    for path in paths:
        assert read_back(path, "conllu") == path.read_bytes().decode(), path
    for path in sorted(data.glob("ner_*/*.[ci]*")):
        numbered = path.suffix == ".iob2"
        rows = [
            line.split("\t" if "\t" in line else None)
            for line in path.read_text("utf-8").split("\n")
            if line.strip()
        ]
        expected = [
            (row[numbered].strip(), row[numbered + 1][2:])
            for row in rows
            if row[0] != "-DOCSTART-" and not (numbered and row[0][0] == "#")
        ]
        found = [line.split("\t") for line in read_back(path, "bio").split("\n") if line]
        assert [(form, tag[2:]) for form, tag in found if form != "-DOCSTART-"] == expected, path


def test_annotating_conllu_changes_only_its_columns():
    def without(column, text):
        return [
            line.split("\t")[:column] + line.split("\t")[column + 1 :] for line in text.split("\n")
        ]

    assert without(3, annotate("--tasks", "upos", stdin=CONLLU)) == without(3, CONLLU)
    assert annotate("--tasks", "upos,parse", "--keep", "upos,parse", stdin=CONLLU) == CONLLU
    parsed = [line.split("\t") for line in annotate("--tasks", "parse", stdin=CONLLU).split("\n")]
    kept = [line.split("\t") for line in CONLLU.split("\n") if not line.startswith("4.1")]
    assert [row[:6] + row[9:] for row in parsed] == [row[:6] + row[9:] for row in kept]
    assert {row[8] for row in parsed if len(row) == 10} == {"_"}


def test_spaces_serve_as_tabs_where_there_are_ten_columns():
    narrow = CONLLU.replace("20 000", "20000")
    assert annotate(stdin=narrow.replace("\t", "  ")) == annotate(stdin=narrow)
    assert ":10: expected 10 tab-separated columns, found no tab and 12" in refusal(
        "annotate", stdin=CONLLU.replace("\t", " ")
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\t4:aux", "", ":6: expected 10 tab-separated columns, found 9"),
        ("\t4\taux", "\tx\taux", ":6: expected a number or _ as HEAD, found 'x'"),
        ("\tMD", "\t", ":6: column 5 (XPOS) is empty"),
        ("\n3\tn't", "\n9\tn't", ":7: expected ID 3, found '9'"),
        ("2-3", "2-30", ":5: the multiword token ends at word 30"),
        ("\t4\taux", "\t40\taux", ":6: sentence 'a-1' has HEAD 40 out of range"),
        ("\t4\taux", "\t0\taux", ":8: sentence 'a-1' has several roots"),
        ("\t4\tobj", "\t5\tobj", ":10: sentence 'a-1' has a cycle"),
    ],
)
def test_bad_conllu_is_placed(tmp_path, old, new, message):
    (tmp_path / "bad.conllu").write_text(CONLLU.replace(old, new), "utf-8")
    assert "bad.conllu" + message in refusal("train", "bad.conllu", "-o", "m", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["bad.conllu"]


def test_a_bad_record_can_be_skipped():
    bad = CONLLU.replace("\t4:aux", "").encode() + b"1\tcaf\xe9" + b"\t_" * 8 + b"\n\n"
    done = cli("annotate", "-m", TOY_MODEL, "--on-error", "skip", stdin=bad + CONLLU.encode())
    assert done.stdout == annotate(stdin=CONLLU.split("\n\n")[1] + "\n\n" + CONLLU)
    assert "skipped 2" in done.stderr


ROWS = [line.split("\t") for line in BIO.split("\n")]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        (BIO.replace("\t", " "), {}),
        (BIO.replace("B-PER", "I-PER").replace("New\tB", "New\tI"), {}),
        (BIO.replace("I-", "E-").replace("Lima\tB", "Lima\tS"), {}),
        (BIO.replace("I-", "L-").replace("Mía\tB", "Mía\tU"), {}),
        ("-DOCSTART- -X- -X- O\n\n" + BIO.replace("\t", " NN I-NP "), {}),
        (
            "# text = a b\n"
            + "".join(f"{i}\t{r[0]}\t{r[1]}\t-\t-\n" if r[0] else "\n" for i, r in enumerate(ROWS)),
            {},
        ),
        ("".join("\t".join(r[::-1]) + "\n" for r in ROWS), {"token_column": 2, "label_column": 1}),
    ],
    ids=["spaces", "IOB1", "BIOES", "BILOU", "CoNLL-2003", "numbered", "named"],
)
def test_entity_files_give_the_same_spans(tmp_path, text, reading):
    (tmp_path / "a").write_text(text, "utf-8")
    assert read_back(tmp_path / "a", "bio", **reading).removeprefix("-DOCSTART-\tO\n\n") == BIO


def test_entities_reach_every_output():
    text = "Ana Ruiz saw the dog in Oslo."
    assert annotate("--output", "bio", stdin=text).startswith("Ana\tB-PER\nRuiz\tI-PER\nsaw\tO\n")
    assert "\tNER=B-LOC|SpaceAfter=No\n" in annotate(stdin=text)
    record = json.loads(annotate("--output", "jsonl", "--confidence", stdin=text))
    assert record["entities"][1] == {"label": "LOC", "text": "Oslo", "start": 24, "end": 28}
    assert record["words"][0]["confidence"]["upos"]["lead"] > 1


def test_a_failure_leaves_the_old_output(tmp_path):
    (tmp_path / "in.conllu").write_text(CONLLU * 2000 + "oops\n", "utf-8")
    (tmp_path / "out").write_text(OLD)
    assert "in.conllu:38001:" in refusal(
        "annotate", "in.conllu", "-o", "out", "--threads", 2, cwd=tmp_path
    )
    assert "missing.txt: No such file" in refusal(
        "annotate", "missing.txt", "-o", "out", cwd=tmp_path
    )
    assert (tmp_path / "out").read_text() == OLD
    assert sorted(os.listdir(tmp_path)) == ["in.conllu", "out"]


@pytest.mark.posix
def test_a_full_disk_leaves_the_old_output(tmp_path, long_text):
    resource = pytest.importorskip("resource")
    (tmp_path / "out").write_text(OLD)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    assert "out: File too large" in refusal(
        "annotate", "-o", "out", stdin=long_text, cwd=tmp_path, preexec_fn=limit
    )
    assert [path.read_text() for path in tmp_path.iterdir()] == [OLD]


@pytest.mark.posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_old_output(tmp_path, long_text, stop):
    (tmp_path / "out").write_text(OLD)
    pipes = {
        "stdin": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    }
    with subprocess.Popen(command("annotate", "-o", tmp_path / "out"), **pipes) as process:
        process.stdin.write(long_text.encode())  # returns once most of it has been annotated
        process.stdin.flush()
        process.send_signal(signal.Signals[stop])
        assert process.wait() != 0
        assert process.stderr.read() == b""
    assert (tmp_path / "out").read_text() == OLD


def test_a_file_can_be_annotated_onto_itself(tmp_path):
    (tmp_path / "x").write_text(CONLLU * 1000, "utf-8")
    annotate(tmp_path / "x", "--in-place")
    assert (tmp_path / "x").read_text("utf-8") == annotate(stdin=CONLLU) * 1000


def test_a_closed_pipe_ends_quietly(tmp_path, long_text):
    (tmp_path / "in.txt").write_text(long_text, "utf-8")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command("annotate", tmp_path / "in.txt"), **pipes) as process:
        assert process.stdout.readline() == b"# newpar\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_a_folder_resumes(tmp_path, text):
    (tmp_path / "in/sub").mkdir(parents=True)
    (tmp_path / "in/a.txt").write_text(text, "utf-8")
    (tmp_path / "in/sub/b.txt").write_bytes(b"caf\xe9")
    arguments = ("annotate", "in", "--out-dir", "out", "--compress", "gz")
    assert "b.txt:1:" in refusal(*arguments, cwd=tmp_path)
    first = tmp_path / "out/a.conllu.gz"
    assert [path for path in (tmp_path / "out").rglob("[!.]*") if path.is_file()] == [first]
    written = first.stat().st_mtime_ns
    time.sleep(0.02)
    (tmp_path / "in/sub/b.txt").write_text("Mended.")
    assert "1 of 2 files" in cli(*arguments, cwd=tmp_path).stderr
    assert first.stat().st_mtime_ns == written
    assert gzip.decompress((tmp_path / "out/sub/b.conllu.gz").read_bytes()).startswith(
        b"# newdoc id = sub/b.txt\n# newpar\n# sent_id = sub%2Fb.txt-1\n"
    )
    assert "other options" in refusal(*arguments, "--tasks", "upos", cwd=tmp_path)
    (tmp_path / "in/a.md").write_text("Another.")
    assert "would both be written" in refusal(*arguments, cwd=tmp_path)


def test_output_is_compressed_by_its_name(tmp_path, text):
    annotate("-o", tmp_path / "a.jsonl.zst", stdin=text)
    with zstandard.open(tmp_path / "a.jsonl.zst", "rt", encoding="utf-8") as file:
        assert file.read() == annotate("--output", "jsonl", stdin=text)


def test_mistaken_files_are_named_for_what_they_are(tmp_path):
    model = tmp_path / "m.dyn"
    model.write_bytes(TOY_MODEL.read_bytes())
    assert "it is read too" in refusal("annotate", "-m", model, "-o", model, stdin="Hi.")
    assert model.read_bytes() == TOY_MODEL.read_bytes()
    assert "this is a model" in refusal("annotate", model)
    assert ".jsonl" in refusal("annotate", "-o", tmp_path / "a.json", stdin="Hi.")
    assert ".csv" in refusal("annotate", "-o", tmp_path / "a.xlsx", stdin="Hi.")
    assert "none of its labels" in refusal(
        "evaluate", SAMPLES / "entities.bio", "-m", model, "--tasks", "upos"
    )


@pytest.mark.parametrize("flags", [("--encoding", "cp1252"), ("--on-error", "skip")])
def test_a_stopped_job_resumes_with_the_flag_that_mends_it(tmp_path, flags):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("One.")
    (tmp_path / "in/b.txt").write_bytes(b"Caf\xe9.")
    arguments = ("annotate", "in", "--out-dir", "out")
    assert "--encoding" in refusal(*arguments, cwd=tmp_path)
    assert "1 of 2 files" in cli(*arguments, *flags, cwd=tmp_path).stderr
    assert "other options" in refusal(*arguments, cwd=tmp_path)


def test_texts_joined_by_cat_lose_their_byte_order_marks(text):
    assert annotate(stdin=f"\ufeff{text}\n" * 3) == annotate(stdin=f"{text}\n" * 3)


@pytest.mark.parametrize("pack", [bz2.compress, lzma.compress])
def test_every_stream_of_an_archive_is_read(pack):
    first, second = pack(b"One.\n\n"), pack(b"Two.\n")
    assert annotate(stdin=first + b"\0" * 8 + second) == annotate(stdin="One.\n\nTwo.\n")
    assert "damaged" in refusal("annotate", "-m", TOY_MODEL, stdin=first + b"?" + second[1:])


def test_text_may_start_as_bzip2_does():
    assert "# text = BZh9 is a signature" in annotate(stdin="BZh9 is a signature")


def test_an_archive_that_is_cut_short_can_be_skipped(tmp_path, long_text):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt.gz").write_bytes(gzip.compress(long_text.encode())[:-100])
    (tmp_path / "in/b.txt").write_text("Last")
    for output in (["-o", "all.conllu"], ["--out-dir", "out"]):
        done = cli("annotate", "-m", TOY_MODEL, "in", "--on-error", "skip", *output, cwd=tmp_path)
        assert done.returncode == 0
        assert "a.txt.gz" in done.stderr
    assert "# text = Last" in (tmp_path / "all.conllu").read_text("utf-8")
    assert [path.name for path in (tmp_path / "out").glob("[!.]*")] == ["b.conllu"]


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_offsets_count_in_the_file_as_it_is(long_text, end):
    text = long_text[:300_000].replace("\n", end)
    for line in annotate("--output", "jsonl", stdin=text).splitlines():
        sentence = json.loads(line)
        assert text[sentence["start"] : sentence["end"]] == sentence["text"]
    written = annotate("--misc", "spaces,ranges", stdin=f"a{end}b")
    assert "SpacesAfter=" + end.encode("unicode_escape").decode() + "|" in written
    assert f"TokenRange={len(end) + 1}:" in written


@pytest.mark.parametrize("format", ["lines", "tokens"])
def test_a_sentence_can_be_traced_to_its_line(format):
    text = "one\n\n\n" + "dog " * 1200 + "\r\n" + "\n" * 300_000 + "last\n"
    ids = re.findall("sent_id = (.*)", annotate("--input", format, stdin=text))
    assert ids == ["1", "4", "4.2", "300005"]
    lines = annotate("--input", format, "--output", "jsonl", stdin=text).splitlines()
    assert [json.loads(line)["line"] for line in lines] == [1, 4, 4, 300005]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xml", "<a>Some text.</a>", "this is XML"),
        ("a.txt", '<?xml version="1.0"?>\n<a>Some text.</a>', "this is XML"),
        ("a.json", '[\n {"text": "Some text."}\n]', "this is JSON"),
        ("a.csv", "Some text.\n", "a.csv:1"),
        ("a.tsv", "Some text.\n", "a.tsv:1"),
    ],
)
def test_a_file_that_is_not_what_it_seems_names_the_flag(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    message = refusal("annotate", "-m", TOY_MODEL, tmp_path / name)
    assert cause in message
    assert "--input text" in message
    assert "Some" in annotate(tmp_path / name, "--input", "text")


def test_tables_are_shown_in_any_encoding(tmp_path):
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert "upos" in output_of("info", "-m", TOY_MODEL, env=env)
    assert "Zo" in output_of("explain", "-m", TOY_MODEL, "Zoë saw 中.", env=env)
