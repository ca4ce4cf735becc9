"""Builds and runs the C++ side: sanitizers, other instruction sets, CMake and the examples."""

import bz2
import json
import os
import platform
import re
import subprocess
import urllib.error
import urllib.request
from pathlib import Path

import pytest
from conftest import RELEASED, ROOT, SAMPLES, SANITIZED, lacking, need_program, run

import dynfeat

INCLUDE = ROOT / "cpp" / "include"
HEADERS = sorted(INCLUDE.rglob("*.hpp"))
LAYERS = [
    "base",
    "simd",
    "text",
    "cascade",
    "features",
    "tasks",
    "legacy",
    "io",
    "query",
    "engine",
    "pipeline.hpp",
    "search.hpp",
    "stream.hpp",
    "dynfeat.hpp",
    "train",
]
STRICT = ["-std=c++20", "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror", f"-I{INCLUDE}"]
# The second unit shows that nothing is defined twice.
LIBRARY_TEST = [ROOT / "tests/cpp/library_test.cpp", "-xc++", "-"]
MODEL = dynfeat.default_model_path()

toolchain = pytest.mark.toolchain


def need_file(path):
    return Path(path) if Path(path).exists() else lacking(path)


def test_includes_point_one_way():
    for header in HEADERS:
        layer = header.relative_to(INCLUDE / "dynfeat").parts[0]
        text = header.read_text("utf-8")
        used = set(re.findall(r'#include "dynfeat/([^/"]+)', text))
        assert all(LAYERS.index(name) <= LAYERS.index(layer) for name in used), header
        assert layer != "cascade" or "text" not in used, f"{header} knows of language"
        assert "pybind11" not in text


@toolchain
def test_each_header_compiles_alone(tmp_path):
    """As a module of Clang's, a header sees only what it includes, and all compile in one run."""
    standard = re.compile(r"#include <\w+>\n")
    texts = {x.relative_to(INCLUDE).as_posix(): x.read_text("utf-8") for x in HEADERS}
    every = "".join(sorted({line for text in texts.values() for line in standard.findall(text)}))
    texts = {name: standard.sub('#include "std.hpp"\n', x) for name, x in texts.items()}
    for name, text in (texts := {"std.hpp": "#pragma once\n" + every} | texts).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    modules = (f'module m{i} {{ header "{name}" export * }}' for i, name in enumerate(texts))
    (tmp_path / "all.modulemap").write_text(f"module all {{ {' '.join(modules)} }}")
    flags = ["-fmodules", "-fno-implicit-module-maps", "-fmodule-name=all", "-I.", "-xc++", "-c"]
    flags += ["-Xclang", "-emit-module", "-Xclang", "-fmodules-local-submodule-visibility"]
    run(need_program("clang++"), *STRICT[:-1], *flags, "all.modulemap", cwd=tmp_path)


@toolchain
@pytest.mark.parametrize(
    ("compiler", "flags", "runner", "isas"),
    [
        ("g++", ["-O2"], [], ["scalar"]),
        ("clang++", SANITIZED, [], ["scalar"]),
        ("g++", ["-O0", "-fsanitize=thread"], ["setarch", platform.machine(), "-R"], ["scalar"]),
        (
            "g++",
            ["-O0", "-DDYNFEAT_EMULATED_X86", "-DSIMDE_NO_NATIVE", "-Wno-psabi"],
            [],
            ["avx2", "avx512", "vnni"],
        ),
        ("aarch64-linux-gnu-g++", ["-O1", "-static"], ["qemu-aarch64"], ["neon"]),
    ],
    ids=["gcc", "asan-ubsan", "tsan", "simde", "aarch64"],
)
def test_the_library_agrees_with_python(tmp_path, nlp, long_text, compiler, flags, runner, isas):
    emulated = "-DDYNFEAT_EMULATED_X86" in flags
    if emulated:
        need_file("/usr/include/simde")
    run(
        need_program(compiler),
        *STRICT,
        *flags,
        "-pthread",
        *LIBRARY_TEST[: 3 if compiler == "clang++" else 1],
        "-o",
        tmp_path / "test",
        input="#include <dynfeat/dynfeat.hpp>",
    )
    (tmp_path / "in.txt").write_text(long_text[:6000], "utf-8")
    done = subprocess.run(
        [*runner, tmp_path / "test", MODEL, tmp_path / "in.txt"], capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()[:4000]
    assert done.stdout.decode() == nlp(long_text[:6000]).to_conllu()
    assert set(isas) <= set(done.stderr.decode().split())


@toolchain
def test_the_rectified_learner_follows_the_gradient_of_its_loss(tmp_path):
    run(need_program("g++"), *STRICT, ROOT / "tests/cpp/learner_test.cpp", "-o", tmp_path / "test")
    moved, wrong = map(int, run(tmp_path / "test").split())
    assert moved > 500
    assert wrong == 0


@toolchain
def test_unicode_conformance(tmp_path):
    ucd = need_file("/usr/share/unicode")
    run(
        need_program("g++"),
        *STRICT,
        "-O1",
        ROOT / "tests/cpp/unicode_test.cpp",
        "-o",
        tmp_path / "test",
    )

    def results(lines, field):
        output = run(tmp_path / "test", input="\n".join(lines) + "\n")
        return [list(map(int, line.split(";")[field].split())) for line in output.splitlines()]

    lines = bz2.decompress((ucd / "NormalizationTest.txt.bz2").read_bytes()).decode().splitlines()
    rows = [line.split(";")[:3] for line in lines if line[0] not in "#@"]
    assert results([form for row in rows for form in row], 0) == [
        [int(x, 16) for x in row[1].split()] for row in rows for _ in row
    ]

    lines = (ucd / "auxiliary/GraphemeBreakTest.txt").read_text("utf-8").splitlines()
    # White space always parts tokens, so CR LF and a prefix before a space are not clusters here.
    cases = [
        line.split("#")[0]
        for line in lines
        if line[0] == "÷" and not re.search("000D × 000A|× 0020", line)
    ]
    expected = [[part.count("×") + 1 for part in case.split("÷")[1:-1]] for case in cases]
    assert results([re.sub("[÷×]", "", case) for case in cases], 1) == expected


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    need_file("/usr/include/httplib.h")
    need_file("/usr/include/benchmark")
    folder = tmp_path_factory.mktemp("cmake")
    run(
        need_program("cmake"),
        "-S",
        ROOT,
        "-B",
        folder,
        "-DDYNFEAT_EXAMPLES=ON",
        "-DDYNFEAT_BENCH=ON",
        "-DCMAKE_BUILD_TYPE=None",
    )
    run("cmake", "--build", folder, "-j2")
    run("cmake", "--install", folder, "--prefix", folder / "prefix")
    return folder


@toolchain
@pytest.mark.parametrize("route", ["find_package", "add_subdirectory", "FetchContent", "pip"])
def test_cmake_projects_find_the_library(tmp_path, built, route):
    lines = {
        "add_subdirectory": f"add_subdirectory({ROOT} dynfeat)",
        "FetchContent": f"include(FetchContent)\nFetchContent_Declare(dynfeat GIT_REPOSITORY file://{ROOT} GIT_TAG {run('git', '-C', ROOT, 'rev-parse', 'HEAD').strip()})\nFetchContent_MakeAvailable(dynfeat)",  # noqa: E501
    }
    (tmp_path / "CMakeLists.txt").write_text(
        "cmake_minimum_required(VERSION 3.21)\nproject(mine CXX)\n"
        f"{lines.get(route, 'find_package(dynfeat 1.0 REQUIRED)')}\n"
        f"add_executable(mine {ROOT}/cpp/examples/annotate.cpp)\n"
        "target_link_libraries(mine PRIVATE dynfeat::dynfeat)\n"
    )
    where = (
        f"-Ddynfeat_DIR={dynfeat.get_cmake_dir()}"
        if route == "pip"
        else f"-DCMAKE_PREFIX_PATH={built}/prefix"
    )
    run(
        "cmake",
        "-S",
        tmp_path,
        "-B",
        tmp_path / "b",
        where,
        "-DCMAKE_DISABLE_FIND_PACKAGE_Python=ON",
    )
    run("cmake", "--build", tmp_path / "b")
    assert (
        run(tmp_path / "b/mine", built / "prefix/share/dynfeat/en.dyn", "It works")
        == "It PRON\nworks VERB\n"
    )
    assert Path(dynfeat.get_include(), "dynfeat/dynfeat.hpp").exists()


@toolchain
def test_the_benchmark_binary_reports_each_task_and_speed(built):
    report = run(
        built / "bench/dynfeat_bench", MODEL, SAMPLES / "text.txt", "--benchmark_format=json"
    )
    rows = {row["name"].split("/iter")[0]: row for row in json.loads(report)["benchmarks"]}
    for task in dynfeat.load().tasks:
        assert (
            rows[f"{task}/full/scalar"]["templates"]
            > rows[f"{task}/aggressive/scalar"]["templates"]
        )
    assert all(row["words/s"] > 0 for row in rows.values())


@toolchain
def test_the_service(built, nlp, text):
    def post(url, body):
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                url, body
            ) as response:
                return response.status, response.read().decode()
        except urllib.error.HTTPError as error:
            return error.code, error.read().decode()

    with subprocess.Popen(
        [built / "cpp/examples/service", MODEL, "0"], stdout=subprocess.PIPE, text=True
    ) as service:
        try:
            url = service.stdout.readline().strip()
            assert url.startswith("http://127.0.0.1:")
            assert post(url + "?format=conllu", text.encode() * 30) == (
                200,
                nlp(text * 30).to_conllu(),
            )
            expected = [json.loads(line) for line in nlp(text).to_jsonl().splitlines()]
            assert json.loads(post(url, text.encode())[1]) == {"sentences": expected}
            assert post(url, b"caf\xe9")[0] == 400
            assert post(url, b"a" * ((1 << 20) + 1))[0] == 413
            for header in ("Host", "Origin"):
                assert post(urllib.request.Request(url, headers={header: "a.test"}), b"a")[0] == 403
            assert post(url, b"") == (200, '{"sentences":[]}\n')
        finally:
            service.terminate()


@toolchain
def test_the_fuzzers_run(tmp_path, trained):
    need_program("clang++")
    for readout, nlp in trained.items():
        nlp.save(tmp_path / f"{readout}.dyn")
    done = subprocess.run(
        [ROOT / "tests/fuzz/run", "2"],
        capture_output=True,
        text=True,
        errors="replace",
        env=os.environ | {"DYNFEAT_FUZZ_MODELS": " ".join(map(str, tmp_path.iterdir()))},
    )
    assert done.returncode == 0, done.stderr[-4000:]
    runs = re.findall(r"^Done \d+ runs", done.stderr, re.MULTILINE)
    assert len(runs) == 5 + len(RELEASED) + len(trained)
