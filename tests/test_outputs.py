"""Nothing that is not ours is overwritten, and each document keeps its identity."""

import os
import re
import shutil
import subprocess
import sys

import pytest
from conftest import TOY_MODEL, cli, command, output_of, refusal
from test_scores import validate


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder, text in {"c1": "First text.", "c2": "Other text."}.items():
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "a.txt").write_text(text)
    return tmp_path


def test_an_output_is_finished_only_for_the_input_that_made_it(here):
    output_of("annotate", "c1", "--out-dir", "o")
    assert "it is the output of " + str(here / "c1/a.txt") in refusal(
        "annotate", "c2", "--out-dir", "o"
    )
    assert "First" in (here / "o/a.conllu").read_text()
    (here / "c1/a.txt").write_text("Older text.")
    os.utime(here / "c1/a.txt", (0, 0))
    output_of("annotate", "c1", "--out-dir", "o")
    assert "Older" in (here / "o/a.conllu").read_text()
    for folder in ("c1", "o"):
        shutil.copytree(here / folder, here / "moved" / folder, copy_function=shutil.copy)
    assert "1 of 1 files" in cli("annotate", "c1", "--out-dir", "o", cwd=here / "moved").stderr


@pytest.mark.parametrize("has_run", [False, True])
def test_a_strangers_file_is_refused(here, has_run):
    if has_run:
        output_of("annotate", "c1", "--out-dir", "o")
    (here / "o").mkdir(exist_ok=True)
    (here / "o/a.conllu").write_text("mine")
    for _ in range(2):
        assert "a.conllu: it exists and is not as dynfeat wrote it" in refusal(
            "annotate", "c1", "--out-dir", "o"
        )
    assert (here / "o/a.conllu").read_text() == "mine"


@pytest.mark.posix
def test_a_folder_takes_one_job_at_a_time(here):
    os.mkfifo(here / "slow.txt")
    with subprocess.Popen(command("annotate", "slow.txt", "--out-dir", "o")) as first:
        with open(here / "slow.txt", "w") as pipe:  # opens once the job reads it
            assert "o: another job is writing there" in refusal("annotate", "c1", "--out-dir", "o")
            pipe.write("At last.")
        assert first.wait() == 0
    output_of("annotate", "c1", "--out-dir", "o")


@pytest.mark.posix
@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1", "link"])
def test_standard_output_by_name_is_appended_to(here, name):
    (here / "log").write_text("earlier\n")
    (here / "link").symlink_to("/dev/stdout")
    with open(here / "log", "a") as log:
        subprocess.run(command("annotate", "c1/a.txt", "-o", name), stdout=log, check=True)
    assert (here / "log").read_text() == "earlier\n" + output_of("annotate", "c1/a.txt")


def test_the_output_is_no_input(here):
    expected = output_of("annotate", "c1")
    for _ in range(2):
        output_of("annotate", "c1", "-o", "c1/all.conllu")
        assert (here / "c1/all.conllu").read_text() == expected
    with open(here / "c1/all.conllu", "w") as out:
        subprocess.run(command("annotate", "-q", "c1"), stdout=out, check=True)
        refused = subprocess.run(
            command("annotate", "c1/all.conllu"), stdout=out, stderr=subprocess.PIPE
        )
    assert (here / "c1/all.conllu").read_text() == expected
    assert b"it is read too" in refused.stderr


@pytest.mark.posix
def test_links_to_folders_are_followed(here):
    (here / "c1/more").symlink_to("../c2")
    (here / "c2/back").symlink_to("../c1")
    assert re.findall("newdoc id = (.*)", output_of("annotate", "c1")) == ["a.txt", "more/a.txt"]


@pytest.mark.parametrize("threads", [1, 3])
def test_each_file_is_a_document_with_valid_ids(here, long_text, threads):
    names = [
        "a b.txt",
        "a_b.txt",
        "a%20b.txt",
        "a\u00a0b.txt",
        "e\u0301.txt",
        *(["a\nb.txt", "\udcff.txt"] if sys.platform == "linux" else []),
    ]
    for name in names:
        (here / "c1" / name).write_text("It works. It does.")
    (here / "c2/a.txt").write_text(long_text[:300_000], "utf-8", newline="")
    arguments = ["annotate", "c1", "c2", "c1/a.txt", "--threads", threads]
    (here / "all.conllu").write_text(written := output_of(*arguments), "utf-8", newline="")
    validate(here / "all.conllu")
    assert written.count("# newdoc id = ") == len(names) + 3
    vertical = output_of(*arguments, "--output", "vrt")
    documents = list(parse_xml(vertical))
    assert [d.tag for d in documents] == ["doc"] * (len(names) + 3)
    assert len(documents[-2].findall("p/s")) == written.count("sent_id = c2")
    sentences = output_of(*arguments, "--output", "jsonl").splitlines()
    assert '"document":"c2/a.txt"' in sentences[-2]


def parse_xml(text):
    from xml.etree import ElementTree

    return ElementTree.fromstring(f"<all>{text}</all>")


def test_a_column_files_documents_reach_the_output():
    given = "# newdoc id = x\n1\tAna\tB-PER\n\n1\tIt\tO\n\n-DOCSTART- O\n\n1\tOslo\tB-LOC\n"
    arguments = ("annotate", "--input", "bio", "-m", TOY_MODEL)
    assert re.findall("# newdoc.*", output_of(*arguments, stdin=given)) == [
        "# newdoc id = x",
        "# newdoc",
    ]
    found = parse_xml(output_of(*arguments, "--output", "vrt", stdin=given))
    assert [(d.get("id"), len(d)) for d in found] == [("x", 2), (None, 1)]


def test_docs_can_share_a_file(nlp, tmp_path):
    texts = {"a": "It works.", "b/c": "It does."}
    written = "".join(nlp(text).to_conllu(id=id) for id, text in texts.items())
    (tmp_path / "a.conllu").write_bytes(written.encode())
    validate(tmp_path / "a.conllu")


def test_column_output_marks_each_document(here):
    (here / "two.bio").write_text("-DOCSTART- O\n\nAna B-PER\n\n-DOCSTART- O\n\nLee B-PER\n")
    for inputs in (["two.bio"], ["c1", "c2"]):
        written = output_of("annotate", "-m", TOY_MODEL, *inputs, "--output", "bio")
        assert written.startswith("-DOCSTART-\tO\n\n")
        assert written.count("-DOCSTART-") == 2


def test_sentence_ids_that_two_files_share_are_made_unique(here):
    for name in ("a", "b"):
        output_of("annotate", "c1/a.txt", "-o", f"{name}.conllu")
    output_of("annotate", "a.conllu", "b.conllu", "-o", "all.conllu")
    assert re.findall("sent_id = (.*)", (here / "all.conllu").read_text()) == ["1", "b.conllu-1"]
    validate(here / "all.conllu")
