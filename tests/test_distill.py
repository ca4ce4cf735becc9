import json
import re

import toy
from conftest import TOY_MODEL, need_module, output_of

import dynfeat

TEACHER = "dslim/bert-base-NER"


def test_bare_and_odd_labels_are_entities():
    need_module("transformers")
    from dynfeat._teachers.classifier import as_iob2, choose_task

    given = ["PER", "PER", "O", "B_LOC", "I_LOC", "B_LOC", "I-ORG"]
    assert as_iob2(given) == ["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "B-LOC", "B-ORG"]
    assert choose_task(None, "t", ["O", "PER", "LOC"]) == "ner"
    assert choose_task(None, "t", ["O", "N", "V"]) == "xpos"


def test_a_real_teacher(tmp_path):
    need_module("transformers")
    sentences = re.findall("# text = (.*)", toy.treebank(260))
    # The first sentence is longer than the teacher can read at once.
    passages = ["We met " + "the dog and " * 150 + "Angela Merkel.", *sentences]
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
    assert (tmp_path / "m.labels").exists()
    student = dynfeat.load(tmp_path / "m")
    assert [(e.text, e.label) for e in student("Tom Lee saw the dog in Oslo.").entities] == [
        ("Tom Lee", "PER"),
        ("Oslo", "LOC"),
    ]
    assert f"model-labelled by {TEACHER}" in output_of("info", "-m", tmp_path / "m")
