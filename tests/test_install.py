"""From a clone to an sdist to a wheel, installed in a fresh environment outside the checkout.

The wheel is built with the sanitizers, so the bindings and training run under them too.
"""

import os
import platform
import shutil
import sys

import pytest
from conftest import ROOT, SAMPLES, SANITIZED, need_module, need_program, run

pytestmark = pytest.mark.toolchain


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs one of the environment's programs."""
    need_module("build")
    folder = tmp_path_factory.mktemp("dist")
    env = {name: x for name, x in os.environ.items() if name != "PYTHONPATH"}
    building = env | {
        "CXX": need_program("clang++"),
        "CXXFLAGS": " ".join([*SANITIZED, "-shared-libsan"]),
        "SKBUILD_CMAKE_BUILD_TYPE": "None",
        # CMake's own trial program could not start without the sanitizers' library.
        "SKBUILD_CMAKE_DEFINE": "CMAKE_CXX_COMPILER_WORKS=ON",
    }
    run("git", "clone", "--depth=1", f"file://{ROOT}", folder / "clone")
    run(sys.executable, "-m", "build", "--outdir", folder, "clone", cwd=folder, env=building)
    run(sys.executable, "-m", "venv", folder / "env", env=env)
    run(folder / "env/bin/pip", "install", "--no-compile", *folder.glob("*.whl"), env=env)
    libraries = (f"libclang_rt.asan-{platform.machine()}.so", "libstdc++.so")
    env["LD_PRELOAD"] = " ".join(run("clang++", f"-print-file-name={x}").strip() for x in libraries)
    env["ASAN_OPTIONS"] = "detect_leaks=0"
    return lambda name, *given, **options: run(
        folder / "env/bin" / name, *given, env=env, **options
    )


def test_the_main_job_runs(tmp_path, installed):
    output = installed("dynfeat", "annotate", input="It works.", cwd=tmp_path)
    assert "\tworks\twork\tVERB\t" in output
    installed("dynfeat", "train", SAMPLES / "entities.bio", "-o", "m.dyn", cwd=tmp_path)
    missing = "try:\n import dynfeat.arrow\nexcept ImportError as error:\n print(error)"
    assert 'pip install ".[arrow]"' in installed("python", "-c", missing, cwd=tmp_path)
    # In the checkout, the source folder shadows the installed package.
    shadowed = "import dynfeat; print(dynfeat.__file__, dynfeat.load().tag([['It']]))"
    assert (
        installed("python", "-c", shadowed, cwd=ROOT) == f"{ROOT}/dynfeat/__init__.py [['PRON']]\n"
    )


def test_training_and_the_bindings_under_the_sanitizers(tmp_path, installed, treebank):
    script = """
import dynfeat._core
assert b"__asan_report" in open(dynfeat._core.__file__, "rb").read()
for readout in ("rectified", "linear"):
    nlp = dynfeat.train("a.conllu", text="a.txt", readout=readout, epochs=1)
    nlp = dynfeat.train("a.conllu", base=nlp, epochs=1)
    print(len([*dynfeat.search("R -[root]-> V", "a.txt", model=nlp, limit=2)]))
    [*dynfeat.triples("a.conllu", model=nlp)]
"""
    (tmp_path / "a.conllu").write_text("\n\n".join(treebank.read_text().split("\n\n")[:30]))
    shutil.copy(SAMPLES / "text.txt", tmp_path / "a.txt")
    assert installed("python", "-c", script, cwd=tmp_path) == "2\n2\n"
