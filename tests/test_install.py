"""From a clone to an sdist to a wheel, installed in a fresh environment outside the checkout."""

import os
import sys

import pytest
from conftest import ROOT, SAMPLES, need_module, run

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    need_module("build")
    folder = tmp_path_factory.mktemp("dist")
    run("git", "clone", "--depth=1", f"file://{ROOT}", folder / "clone")
    run(sys.executable, "-m", "build", "--outdir", folder, "clone", cwd=folder, env=environment())
    return next(folder.glob("*.whl"))


def environment():
    # What is tested here is the packaging, so the compiler need not take its time.
    return {k: v for k, v in os.environ.items() if k != "PYTHONPATH"} | {
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        "SKBUILD_CMAKE_DEFINE": "CMAKE_UNITY_BUILD_BATCH_SIZE=0",
    }


def test_the_main_job_runs(tmp_path, wheel):
    options = {"cwd": tmp_path, "env": environment()}
    run(sys.executable, "-m", "venv", tmp_path / "env", **options)
    scripts = tmp_path / "env" / "bin"
    run(scripts / "pip", "install", "--no-compile", wheel, **options)
    assert "\tworks\twork\tVERB\t" in run(
        scripts / "dynfeat", "annotate", input="It works.", **options
    )
    run(scripts / "dynfeat", "train", SAMPLES / "entities.bio", "-o", "m.dyn", **options)
    missing = "try:\n import dynfeat.arrow\nexcept ImportError as error:\n print(error)"
    assert 'pip install ".[arrow]"' in run(scripts / "python", "-c", missing, **options)
    # In the checkout, the source folder shadows the installed package.
    shadowed = "import dynfeat; print(dynfeat.__file__, dynfeat.load().tag([['It']]))"
    assert (
        run(scripts / "python", "-c", shadowed, cwd=ROOT, env=environment())
        == f"{ROOT}/dynfeat/__init__.py [['PRON']]\n"
    )
