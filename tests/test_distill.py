import json
import re

import pytest
import toy
from conftest import TOY_MODEL, need_module, output_of

import dynfeat
from dynfeat._distill.labels import align, join_subwords, label_passages
from dynfeat._distill.run import _choose_task

TEACHER = "dslim/bert-base-NER"


def test_pieces_align_to_our_words(nlp):
    pieces = [(0, 3, "B-PER"), (4, 8, "I-PER"), (8, 9, "O"), (9, 10, "O")]
    pieces += [(11, 15, "I-LOC"), (16, 20, "B-LOC")]
    ((forms, labels),) = align(nlp("Ana Ruiz's Oslo Lima")._core, pieces, True)
    assert forms == ["Ana", "Ruiz", "'s", "Oslo", "Lima"]
    assert labels == ["B-PER", "I-PER", "O", "B-LOC", "B-LOC"]


def test_odd_pieces_and_bare_labels_align(nlp):
    pieces = [
        (0, 3, "PER"),
        (3, 4, "O"),
        (4, 4, "O"),
        (4, 8, "PER"),
        (9, 13, "O"),
        (14, 18, "B_LOC"),
    ]
    ((_, labels),) = align(nlp("Ana\nRuiz left Oslo")._core, pieces, True)
    assert labels == ["B-PER", "I-PER", "O", "B-LOC"]
    pieces = [(0, 1, "PRON"), (2, 6, "AUX"), (6, 7, "PUNCT"), (7, 8, "PART")]
    assert next(align(nlp("I didn't")._core, pieces, False))[1] == ["PRON", "AUX", "PART"]
    assert _choose_task(None, "t", ["O", "PER", "LOC"]) == "ner"
    assert _choose_task(None, "t", ["O", "N", "V"]) == "xpos"


def test_punctuation_parts_a_teachers_words():
    subwords = [((0, 2, 0), "B-LOC"), ((2, 4, 0), "I-LOC"), ((4, 5, 0), "O"), ((5, 10, 1), "O")]
    assert join_subwords("Oslo, then", subwords) == [(0, 4, "B-LOC"), (4, 5, "O"), (6, 10, "O")]


def test_another_file_is_not_taken_for_saved_labels(tmp_path):
    (tmp_path / "mine").write_text('{"precious": 1}')
    with pytest.raises(dynfeat.Error, match="mine:1: this is not a file of a teacher's labels"):
        list(label_passages(["a"], tmp_path / "mine", "t", None, None))
    assert (tmp_path / "mine").read_text() == '{"precious": 1}'


def test_saved_labels_are_not_asked_for_again(tmp_path):
    asked, path = [], tmp_path / "labels"

    def labelled(passages):
        def teacher(batch):
            asked.extend(batch)
            return [[(0, len(text), "O")] for text in batch]

        return list(label_passages(passages, path, "t", teacher, lambda _: None))

    first = labelled(["a", "bb"])
    path.write_bytes(path.read_bytes()[:-5])  # as after a crash
    assert labelled(["a", "bb", "c"])[:2] == first
    assert asked == ["a", "bb", "bb", "c"]
    with pytest.raises(dynfeat.Error, match="labels:1: these labels are of another text"):
        labelled(["other"])


def test_a_real_teacher(tmp_path):
    need_module("transformers")
    sentences = re.findall("# text = (.*)", toy.treebank(260))
    # The first paragraph is longer than the teacher can read at once.
    passages = [" ".join(sentences[:70]) + " They met Angela Merkel.", *sentences[70:]]
    (tmp_path / "raw.txt").write_text("\n\n".join(passages), "utf-8")
    agreement = json.loads(
        output_of(
            "distill",
            TEACHER,
            tmp_path / "raw.txt",
            "-o",
            tmp_path / "m",
            "--base",
            TOY_MODEL,
            "--json",
        )
    )
    assert agreement["score"] > 80
    assert agreement["support"] > 5
    first = json.loads((tmp_path / "m.labels.jsonl").read_text("utf-8").split("\n")[0])
    assert [first["text"][a:b] for a, b, _ in first["labels"]] == re.findall(r"\w+|\S", passages[0])
    assert [label for *_, label in first["labels"][-3:]] == ["B-PER", "I-PER", "O"]
    student = dynfeat.load(tmp_path / "m")
    assert [(e.text, e.label) for e in student("Tom Lee saw the dog in Oslo.").entities] == [
        ("Tom Lee", "PER"),
        ("Oslo", "LOC"),
    ]
    assert f"model-labelled by {TEACHER}" in output_of("info", "-m", tmp_path / "m")
