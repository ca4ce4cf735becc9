import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy
from hypothesis import settings

import dynfeat

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=150, database=None
)
settings.load_profile("seeded")

ROOT = Path(__file__).parent.parent
SAMPLES = ROOT / "tests" / "samples"
TOY_MODEL = ROOT / "tests" / "released" / "format-1.dyn"
RELEASED = sorted(TOY_MODEL.parent.glob("*.dyn"))
SANITIZED = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-D_GLIBCXX_ASSERTIONS"]


def lacking(what):
    """CI installs everything, so there a missing tool is a fault and not a reason to skip."""
    if os.environ.get("DYNFEAT_TEST_ALL"):
        pytest.fail(f"{what} is not installed")
    pytest.skip(f"{what} is not installed", allow_module_level=True)


def pytest_runtest_setup(item):
    if item.get_closest_marker("posix") and os.name != "posix":
        pytest.skip("it needs a POSIX system")
    if item.get_closest_marker("toolchain") and not os.environ.get("DYNFEAT_TEST_ALL"):
        pytest.skip(
            "DYNFEAT_TEST_ALL is unset; this takes minutes, and tools that .ci/run installs"
        )


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that share a slow fixture go to one worker, so that it is made once."""
    for item in items:
        for name in {"built", "teacher", "installed", "url", "french"} & {*item.fixturenames}:
            item.add_marker(pytest.mark.xdist_group(name))


def need_module(name):
    try:
        return __import__(name)
    except ImportError:
        lacking(name)


def need_program(name):
    return shutil.which(name) or lacking(name)


def run(*command, **options):
    """Returns standard output; on failure, shows all that the command printed."""
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, (done.stdout + done.stderr)[-4000:]
    return done.stdout


def command(*arguments):
    return [sys.executable, "-m", "dynfeat", *map(str, arguments)]


def cli(*arguments, stdin=b"", **options):
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run(command(*arguments), input=data, capture_output=True, **options)
    return subprocess.CompletedProcess(
        done.args,
        done.returncode,
        done.stdout.decode(),
        done.stderr.decode().replace(os.linesep, "\n"),
    )


def output_of(*arguments, **options):
    done = cli(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def refusal(*arguments, **options):
    """The one line of a command that must fail."""
    done = cli(*arguments, **options)
    assert done.returncode != 0
    assert done.stderr.count("\n") == 1, done.stderr
    return done.stderr


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("DYNFEAT_DATA"):
        pytest.skip("DYNFEAT_DATA does not name a folder of corpora (see docs/development.md)")
    return Path(os.environ["DYNFEAT_DATA"]).resolve()


@pytest.fixture(scope="session")
def nlp():
    return dynfeat.load()


@pytest.fixture(scope="session")
def text():
    return (SAMPLES / "text.txt").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def long_text(text):
    """Several chunks' worth, with no two paragraphs alike."""
    return "".join(f"Part {i} of w{i:x}z. {text}\n" for i in range(2500))


@pytest.fixture(scope="session")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.conllu"
    path.write_text(toy.treebank(200), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def trained(treebank):
    """By readout: a model of every task."""
    return {x: dynfeat.train(treebank, readout=x, epochs=6) for x in ("rectified", "linear")}


@pytest.fixture(scope="session")
def held_out(treebank):
    path = treebank.with_name("held-out.conllu")
    path.write_text(toy.treebank(60, seed=1), encoding="utf-8")
    return path
