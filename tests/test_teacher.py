"""A small real encoder, trained for a few steps on the toy treebank."""

import gzip
import json
import re
import shutil
import sqlite3

import pytest
import reference
import toy
from conftest import SAMPLES, TOY_MODEL, need_module, output_of, refusal

import dynfeat

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

transformers = need_module("transformers")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A treebank without entities, and an entity file of other sentences."""
    folder = tmp_path_factory.mktemp("data")
    texts = {
        "train.conllu": re.sub(r"NER=[^|\n]+", "_", toy.treebank(150)).replace("_|", ""),
        "train.bio": toy.columns(100, seed=2),
        "dev.conllu": toy.treebank(30, seed=1),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8")
    return [folder / name for name in texts]


@pytest.fixture(scope="module")
def teacher(tmp_path_factory, files):
    folder = tmp_path_factory.mktemp("teacher")
    options = ("--encoder", ENCODER, "--epochs", 6, "--device", "cpu")
    output_of("teacher", "train", *files[:2], "--dev", files[2], "-o", folder, *options)
    return folder


@pytest.fixture
def tiny_encoder(tmp_path):
    """Random weights, and a window of 22 subwords."""
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.BertConfig(**sizes, intermediate_size=16, max_position_embeddings=24)
    transformers.BertModel(config).save_pretrained(tmp_path / "encoder")
    transformers.AutoTokenizer.from_pretrained(ENCODER).save_pretrained(tmp_path / "encoder")
    return tmp_path / "encoder"


def words_of(conllu):
    sentences = [re.findall(r"^\d+\t.*", block, re.MULTILINE) for block in conllu.split("\n\n")]
    return [[line.split("\t") for line in lines] for lines in sentences if lines]


def labelled(teacher, tmp_path, name, text, **options):
    (tmp_path / name).write_text(text, "utf-8")
    dynfeat.teacher.label(teacher, tmp_path / name, tmp_path / "out.conllu", **options)
    return (tmp_path / "out.conllu").read_text("utf-8")


@pytest.mark.parametrize("precision", ["float", "int8"])
def test_it_learns_every_task_from_files_with_different_columns(teacher, held_out, precision):
    scores = dynfeat.teacher.evaluate(teacher, held_out, precision=precision)
    assert list(scores) == ["upos", "xpos", "feats", "lemma", "parse", "ner"]
    assert min(scores.values()) > 80, scores
    assert {path.suffix for path in teacher.iterdir()} <= {".json", ".safetensors", ".txt"}


def test_a_student_learns_from_its_labels(teacher, tmp_path, treebank):
    text = " ".join(re.findall("# text = (.*)", toy.treebank(40, seed=5)))
    output_of("teacher", "label", teacher, "-m", TOY_MODEL, "-o", tmp_path / "s.gz", stdin=text)
    silver = gzip.decompress((tmp_path / "s.gz").read_bytes()).decode()
    assert len(re.findall(f"# model_labelled_by = .*{ENCODER}", silver)) == 40
    assert "\tdidn't\t" in silver
    for sentence in words_of(silver):
        assert reference.is_tree([int(row[6]) for row in sentence])
        assert all((row[6] == "0") == (row[7] == "root") for row in sentence)
        assert all(re.search(r"Confidence=upos:\d+,.*parse:\d+", row[9]) for row in sentence)
    student = dynfeat.train(treebank, silver=tmp_path / "s.gz", tasks="ner", epochs=1)
    assert student.info["tasks"]["ner"]["data"][1]["words"] == sum(map(len, words_of(silver)))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.bio", "New York\tO\n<s>\tO\n\u200b\tO\n#\tO\n"),
        ("a.vrt", "<s>\nNew York\n&lt;s&gt;\n\u200b\n#\n</s>\n"),
    ],
)
def test_given_tokens_are_kept(teacher, tmp_path, name, text):
    (sentence,) = words_of(labelled(teacher, tmp_path, name, text))
    assert [row[1] for row in sentence] == ["New York", "<s>", "\u200b", "#"]


def test_conllu_keeps_its_comments_and_is_labelled_once(teacher, tmp_path):
    given = (SAMPLES / "treebank.conllu").read_text("utf-8")
    once = labelled(teacher, tmp_path, "a.conllu", given)
    assert set(re.findall("(?m)^#.*", given)) < set(re.findall("(?m)^#.*", once))
    assert labelled(teacher, tmp_path, "b.conllu", once) == once


def test_a_sentence_longer_than_the_window_is_covered(teacher, tmp_path):
    tokens = "the old dog saw Ana in Oslo and " * 90
    (sentence,) = words_of(labelled(teacher, tmp_path, "a.txt", tokens, input="tokens"))
    assert reference.is_tree([int(row[6]) for row in sentence])
    assert [row[3] for row in sentence if row[1] == "the"] == ["DET"] * 90


def test_only_new_sentences_are_labelled_again(teacher, tmp_path, monkeypatch):
    from dynfeat._teachers.model import Teacher

    label, asked = Teacher.label, []

    def one_batch_then_a_kill(self, sentences, threads):
        asked.append(len(sentences))
        for batch in label(self, sentences, 1):
            yield batch
            if len(asked) == 1:
                asked.append(len(batch))
                raise KeyboardInterrupt

    monkeypatch.setattr(Teacher, "label", one_batch_then_a_kill)
    text = "".join(f"Ana saw {i} dogs .\n" for i in range(300))
    with pytest.raises(KeyboardInterrupt):
        labelled(teacher, tmp_path, "a.txt", text, input="tokens")
    assert not (tmp_path / "out.conllu").exists()
    assert len(words_of(labelled(teacher, tmp_path, "a.txt", text, input="tokens"))) == 300
    labelled(teacher, tmp_path, "a.txt", "Tom saw Ana .\n" + text, input="tokens")
    assert asked == [300, asked[1], 300 - asked[1], 1]


def test_a_resumed_run_gives_the_same_teacher(tmp_path, files, tiny_encoder, monkeypatch):
    from dynfeat._teachers import training

    def train(name, **options):
        dynfeat.teacher.train(files[0], files[2], tmp_path / name, encoder=tiny_encoder, **options)
        return (tmp_path / name / "model.safetensors").read_bytes()

    step, steps = training.Trainer._step, []

    def counted(*arguments):
        steps.append(None)
        if len(steps) == 6:
            raise KeyboardInterrupt
        step(*arguments)

    expected = train("whole", epochs=3)
    monkeypatch.setattr(training, "_SECONDS_A_CHECKPOINT", 0)
    monkeypatch.setattr(training.Trainer, "_step", counted)
    with pytest.raises(KeyboardInterrupt):
        train("killed", epochs=3)
    with pytest.raises(dynfeat.Error, match="other data or settings"):
        train("killed", epochs=2)
    damaged = shutil.copytree(tmp_path / "killed", tmp_path / "damaged") / "checkpoint.safetensors"
    damaged.write_bytes(damaged.read_bytes()[:-9] + b"?" * 9)
    assert train("killed", epochs=3) == expected
    resumed = len(steps)
    train("again", epochs=3)
    assert resumed == len(steps) - resumed + 1  # only the step that was cut short came twice
    assert train("damaged", epochs=3) == expected


def test_bad_input_gets_one_line(teacher, files, tmp_path):
    (tmp_path / "mine").write_text("precious")
    train = ("teacher", "train", files[0], "--dev", files[2], "-o")
    assert "has no teacher.json" in refusal("teacher", "label", tmp_path, files[0], "-o", "-")
    assert "holds no teacher" in refusal(*train, tmp_path)
    missing = refusal(*train, tmp_path / "t", "--encoder", tmp_path / "absent")
    assert "absent: cannot load it as an encoder" in missing
    assert not (tmp_path / "t").exists()


def test_bad_teachers_and_devices_are_named(teacher, files, tmp_path, tiny_encoder):
    with pytest.raises(dynfeat.Error, match="the device 'cuda:7' cannot be used"):
        dynfeat.teacher.label(teacher, files[0], tmp_path / "o", device="cuda:7")
    copy = shutil.copytree(teacher, tmp_path / "copy")
    (copy / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(dynfeat.Error, match=r"model\.safetensors: it is missing, damaged"):
        dynfeat.teacher.label(copy, files[0], tmp_path / "o")
    (tiny_encoder / "tokenizer.json").unlink()
    settings = json.dumps({"tokenizer_class": "CanineTokenizer"})
    (tiny_encoder / "tokenizer_config.json").write_text(settings)
    with pytest.raises(dynfeat.Error, match="has no fast tokeniser"):
        dynfeat.teacher.train(files[0], files[2], tmp_path / "t", encoder=tiny_encoder)


def test_no_other_file_is_taken_for_saved_labels(teacher, files, tmp_path):
    (tmp_path / "text").write_text("precious" * 100)
    sqlite3.connect(tmp_path / "base").execute("CREATE TABLE mine (a)").connection.close()
    for path in (tmp_path / "text", tmp_path / "base"):
        before = path.read_bytes()
        with pytest.raises(dynfeat.Error, match=r"no file of a teacher.s labels.*--labels"):
            dynfeat.teacher.label(teacher, files[0], tmp_path / "o", labels=path)
        assert path.read_bytes() == before
