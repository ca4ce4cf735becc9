"""Processes, threads and signals; NumPy and datasets."""

import copy
import json
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import sysconfig
import weakref
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import TOY_MODEL, cli, need_module, output_of, refusal, run
from words import TEXTS, expected_words

import dynfeat


@pytest.mark.parametrize("method", [pytest.param("fork", marks=pytest.mark.posix), "spawn"])
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_pipelines_travel_to_other_processes(nlp, method):
    batches = [[["Ana", "saw", "dogs"]], [["It", "works"]]]
    with multiprocessing.get_context(method).Pool(2) as pool:
        for model in (nlp, dynfeat.load(TOY_MODEL, speed="full")):
            assert pool.map(model.tag, batches) == list(map(model.tag, batches))
    loaded = pickle.loads(pickle.dumps(nlp.with_options(tasks="upos", margin=2)))
    assert repr(loaded) == "Pipeline(tasks=['upos'], margin=2)"


def test_threads_share_a_pipeline(nlp, long_text):
    texts = [long_text[i : i + 20_000] for i in range(0, 200_000, 10_000)]
    with ThreadPoolExecutor(4) as pool:
        assert [d.to_conllu() for d in pool.map(nlp, texts)] == [nlp(t).to_conllu() for t in texts]
        fresh, batches = nlp.with_options(), [[text.split()[:500]] for text in texts]
        assert list(pool.map(fresh.tag, batches)) == list(map(nlp.tag, batches))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python has a GIL")
def test_a_free_threaded_python_stays_so(tmp_path):
    code = "import dynfeat, sys; dynfeat.load()('It works.'); print(sys._is_gil_enabled())"
    assert run(sys.executable, "-c", code, cwd=tmp_path) == "False\n"


@pytest.mark.posix
@pytest.mark.parametrize(
    "call",
    [
        "nlp(text)",
        "nlp.tag([text.split()[:20]] * 10**7)",
        "nlp.from_tokens([text.split()[:20]] * 10**6)",
    ],
)
def test_a_signal_stops_a_long_call(nlp, text, call):
    """A call that ignored signals would run the handler only once it was over, and so just once."""
    text, calls = text * 30_000, []

    def interrupt(*_):
        calls.append(1)
        if len(calls) == 5:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    code = compile(call.replace("text.split()", "text[:200].split()"), "call", "eval")
    previous = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            eval(code, {"nlp": nlp, "text": text})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert nlp.tag([["It"]]) == [["PRON"]]


def test_annotating_imports_nothing_heavy():
    code = "import sys, dynfeat; dynfeat.load()('Hi.').to_conllu(); print(*sys.modules)"
    assert not {"numpy", "click", "rich"} & set(run(sys.executable, "-c", code).split())


def test_numpy_columns(nlp):
    columns = nlp(TEXTS[0]).to_numpy()
    rows = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    assert rows == expected_words(nlp, TEXTS[0])
    assert all(column.dtype != object for column in columns.values())


def test_datasets_map(nlp):
    dataset = need_module("datasets").Dataset.from_dict(
        {"tokens": [["It", "works"], ["Dogs", "bark"]] * 4}
    )
    tagged = dataset.map(lambda batch: {"upos": nlp.tag(batch["tokens"])}, batched=True, num_proc=2)
    assert list(tagged["upos"]) == nlp.tag(dataset["tokens"])


def test_a_doc_pickles_and_copies(nlp, text):
    doc = nlp.with_options(confidence=True)(text)
    assert doc.entities[0].words[0].end > 0  # fills its caches
    for other in (pickle.loads(pickle.dumps(doc)), copy.deepcopy(doc)):
        assert (other.to_conllu(), other.to_jsonl()) == (doc.to_conllu(), doc.to_jsonl())
    assert pickle.loads(pickle.dumps(doc.words))[3].parent.form == doc.words[3].parent.form
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert [d.to_jsonl() for d in pool.map(nlp, [text, ""])] == [nlp(text).to_jsonl(), ""]


def test_words_are_listed_once(nlp, text):
    doc = nlp(text)
    assert doc.words is doc.words
    assert doc.entities is doc.entities
    assert doc.noun_chunks is doc.noun_chunks
    gone = weakref.ref(doc)
    del doc
    assert gone() is None  # with no wait for the collector


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("last", [RuntimeError, None, "\ud800"])
def test_pipe_delivers_what_came_before_a_fault(nlp, threads, last):
    def texts():
        yield from map(str, range(2500))
        if last is RuntimeError:
            raise RuntimeError
        yield last

    found = []
    with pytest.raises((RuntimeError, TypeError, ValueError)):
        found.extend(doc.text for doc in nlp.pipe(texts(), threads))
    assert found == list(map(str, range(2500)))


@pytest.mark.parametrize("call", ["nlp('It works. ' * 99)", "nlp('It works. ' * 10**6).to_jsonl()"])
def test_python_exits_while_a_daemon_thread_annotates(call):
    code = f"""
import threading, time, dynfeat
nlp = dynfeat.load()
def work():
    while True: {call}
class Slow:  # keeps the exit going until the thread wants the GIL again
    def __del__(self, lock=threading.Lock()): lock.acquire(), lock.acquire(timeout=0.3)
threading.slow = Slow()
threading.Thread(target=work, daemon=True).start()
time.sleep(0.1)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.posix
def test_a_closed_standard_output_is_a_plain_error(tmp_path):
    closed = {"preexec_fn": lambda: os.close(1), "stdin": "It works."}
    assert "<stdout>: Bad file descriptor" in refusal("annotate", **closed)
    assert "<stdout>: Bad file descriptor" in refusal("info", **closed)
    assert cli("annotate", "-o", tmp_path / "out", **closed).returncode == 0
    assert "works" in (tmp_path / "out").read_text()


@pytest.mark.parametrize(
    "module", ["click", "dynfeat._core", "dynfeat._documents.doc", "dynfeat._files.source"]
)
def test_ctrl_c_while_starting_leaves_no_traceback(module):
    code = f"""
import runpy, sys
def interrupt(event, arguments):
    if event == "import" and arguments[0] == {module!r}: raise KeyboardInterrupt
sys.addaudithook(interrupt)
runpy.run_module("dynfeat", run_name="__main__")
"""
    done = subprocess.run([sys.executable, "-c", code, "annotate"], input=b"", capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_moving_about_a_document(nlp):
    doc = nlp("It rained. The mayor of New York sold Anne's red cars.")
    words = {word.form: word for word in doc}
    sentence, york = doc.sentences[1], words["York"]
    assert (york.sentence, sentence.root) == (sentence, words["sold"])
    assert york.entity == doc.entities[0]
    assert (york.entity.root, words["of"].entity, words["sold"].entity) == (york, None, None)
    assert (words["cars"].morph, words["of"].morph) == ({"Number": "Plur"}, {})
    phrase = words["mayor"].phrase
    assert phrase.text == doc.text[phrase.start : phrase.end] == "The mayor of New York"
    assert doc.noun_chunks is doc.noun_chunks
    assert doc.id is None


@pytest.mark.parametrize("as_records", [False, True])
def test_read_takes_a_folder_and_our_own_json_lines(tmp_path, nlp, text, as_records):
    texts = {"a.txt": text.strip(), "b.txt": "Zoë didn't see Oslo.  We did."}
    for name, own in texts.items():
        (tmp_path / name).write_text(own, "utf-8", newline="\n")  # offsets count a CR
    (tmp_path / "out").mkdir()
    (tmp_path / "out/README.md").write_text("# A corpus")
    records = "".join(json.dumps({"id": id, "text": own}) + "\n" for id, own in texts.items())
    files = ["-"] if as_records else texts
    output_of("annotate", *files, "-o", "out/a.jsonl", stdin=records, cwd=tmp_path)
    with pytest.warns(UserWarning, match="left out: README.md"):
        docs = list(dynfeat.read(tmp_path / "out"))
    assert [doc.id for doc in docs] == list(texts)
    for doc, expected in zip(docs, nlp.pipe(texts.values()), strict=True):
        assert [json.loads(line) | {"document": None} for line in doc.to_jsonl().splitlines()] == [
            json.loads(line) | {"document": None} for line in expected.to_jsonl().splitlines()
        ]
    (tmp_path / "bad.jsonl").write_text('{"text": "a", "words": [{"form": "a"}]}')
    with pytest.raises(dynfeat.Error, match=r"bad.jsonl:1: .*not as dynfeat writes"):
        list(dynfeat.read(tmp_path / "bad.jsonl"))
