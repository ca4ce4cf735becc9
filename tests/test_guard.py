"""No output replaces a file that the command reads, or one that could not be its earlier output."""

import os
import shutil

import pytest
import toy
from conftest import SAMPLES, TOY_MODEL, need_module, output_of, refusal

import dynfeat

TRAIN = "train g.conllu -q --tasks upos --set epochs=1"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(TOY_MODEL, "m.dyn")
    shutil.copy(SAMPLES / "entities.bio", "e.bio")
    for folder in ("tx", "raw"):
        (tmp_path / folder).mkdir()
    for name in ("a.txt", "b.txt", "tx/book.txt", "raw/book.txt"):
        (tmp_path / name).write_text("Ana saw the dog.\nIt ran away.\n")
    for name in ("g.conllu", "h.conllu", "tx/gold.conllu"):
        (tmp_path / name).write_text(toy.treebank(20), "utf-8")
    (tmp_path / "r.tsv").write_text("token\tc++\n")
    if os.name == "posix":
        (tmp_path / "link.bio").symlink_to("e.bio")
    os.link("g.conllu", "hard.conllu")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "words",
    [
        "annotate e.bio -o e.bio",
        pytest.param("annotate e.bio -o link.bio", marks=pytest.mark.posix),
        "annotate g.conllu -o hard.conllu",
        "annotate tx -o tx/book.txt",
        "annotate tx -o tx/gold.conllu",
        "annotate g.conllu --out-dir .",
        "annotate a.txt --rules r.tsv -o r.tsv --output bio",
        "annotate -o a.txt b.txt",
        "annotate -o a.txt b.txt --output horizontal",
        "annotate -o a.txt b.txt --output vertical",
        "annotate -o m.dyn b.txt",
        "evaluate g.conllu --html g.conllu",
        "evaluate --html g.conllu h.conllu",
        "curve --plot g.conllu h.conllu",
        "explain Hi -m m.dyn --html m.dyn",
        "order -o g.conllu h.conllu --task upos",
        f"{TRAIN} --text tx -o tx/book.txt",
        f"{TRAIN} --base m.dyn -o m.dyn",
        f"{TRAIN} -o h.conllu",
    ],
)
def test_nothing_is_lost(here, words):
    before = contents(here)
    assert "would be lost" in refusal(*words.split())
    assert {path: path.read_bytes() for path in before} == before


@pytest.mark.parametrize(
    "words",
    [
        *(
            f"annotate -m m.dyn a.txt -o out --output {format}"
            for format in ("conllu", "jsonl", "bio", "vrt", "horizontal", "vertical", "plaintext")
        ),
        "annotate -m m.dyn a.txt -o out.conllu.xz",
        "annotate -m m.dyn tx -o tx/out.conllu",
        "evaluate -m m.dyn g.conllu --html out",
        "explain -m m.dyn Hi --html out",
        f"{TRAIN} -o out",
        f"{TRAIN} --text raw -o raw/out",
    ],
)
def test_an_earlier_output_is_replaced(here, words):
    (here / "out").touch()
    output_of(*words.split())
    first = contents(here)
    output_of(*words.split())
    assert contents(here) == first


def test_an_earlier_plot_is_replaced():
    need_module("matplotlib")
    for name in ("p.png", "p.svg", "p.pdf") * 2:
        output_of("curve", "-m", "m.dyn", "g.conllu", "--tasks", "upos", "--plot", name)


def test_in_place_keeps_each_files_format(here):
    assert "this is text" in refusal("annotate", "a.txt", "--in-place")
    expected = [
        output_of("annotate", "-m", "m.dyn", name, "--output", name.split(".")[1])
        for name in ("e.bio", "h.conllu")
    ]
    first = "link.bio" if os.name == "posix" else "e.bio"
    output_of("annotate", "-m", "m.dyn", first, "h.conllu", "--in-place")
    assert [(here / name).read_text("utf-8") for name in ("e.bio", "h.conllu")] == expected


def test_save_is_guarded_too(here):
    shutil.copy(TOY_MODEL.with_name("format-2.dyn"), "m.dyn")
    before = contents(here)
    nlp = dynfeat.train("e.bio", base="m.dyn", adapt=False, epochs=1)
    for path, base in [("m.dyn", "m.dyn"), ("m.dyn", None), ("g.conllu", None)]:
        with pytest.raises(dynfeat.Error, match="would be lost"):
            nlp.save(path, base=base)
    assert contents(here) == before
    nlp.save("top.dyn", base="m.dyn")
    assert "would be lost" in refusal(*TRAIN.split(), "--base", "top.dyn", "-o", "m.dyn")
