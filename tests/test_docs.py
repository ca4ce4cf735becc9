"""Runs the docs' examples. `console` blocks, which install or take many minutes, are not run."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest
import toy
from conftest import ROOT, run

import dynfeat

PAGES = sorted(
    page for pattern in ("*.md", "docs/*.md", "bench/*.md") for page in ROOT.glob(pattern)
)
EXAMPLE = re.compile(r"^```(sh|python|cpp)\n(.*?)^```", re.MULTILINE | re.DOTALL)

RELEASED = (ROOT / "tests/released/examples-2.0.md").read_text("utf-8")


def examples():
    """By page: today's, and those of the last release that are not among them."""
    today = {
        page.relative_to(ROOT).as_posix(): EXAMPLE.findall(page.read_text("utf-8"))
        for page in PAGES
    }
    pages = (page.partition("\n") for page in RELEASED.split("\n## ")[1:])
    released = {name: EXAMPLE.findall(text) for name, _, text in pages}
    kept = {block for blocks in today.values() for block in blocks}
    changed = {f"2.0-{name}": x for name, x in released.items() if not kept.issuperset(x)}
    return [pytest.param(x, id=name) for name, x in (today | changed).items() if x]


@pytest.mark.toolchain
@pytest.mark.parametrize("blocks", examples())
def test_examples_run(tmp_path, blocks):
    book = "\n\n".join(re.findall("# text = (.*)", toy.treebank(60, 3)))
    (tmp_path / "corpus").mkdir()
    files = {
        f"{name}.conllu": toy.treebank(60, i) for i, name in enumerate(["train", "dev", "test"])
    }
    for name, text in (
        files | {"entities.bio": toy.columns(60), "book.txt": book, "corpus/a.txt": book}
    ).items():
        (tmp_path / name).write_text(text, "utf-8")
    shutil.copy(dynfeat.default_model_path(), tmp_path / "en.dyn")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = {"cwd": tmp_path, "env": os.environ | {"PATH": path, "SPARK_LOCAL_IP": "127.0.0.1"}}
    for language, code in blocks:
        if language == "cpp":
            run("g++", "-std=c++20", f"-I{ROOT}/cpp/include", "-xc++", "-", input=code, **options)
            assert "Oslo PROPN" in run(tmp_path / "a.out", **options)
        else:
            run(
                *(["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]),
                "-c",
                code,
                **options,
            )


def test_links_lead_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text("utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub("[+',]", "", h.lower()).replace(" ", "-") for h in headings
                ], f"{page.name}: {anchor}"


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(
        r"^python3 .*pytest$", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    assert command in (ROOT / ".ci/run").read_text().splitlines()
