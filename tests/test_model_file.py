"""Damaged files, and the promise that released files keep opening."""

import gzip
import random
import re
import struct
from pathlib import Path

import pytest
import reference
import toy
from conftest import RELEASED, ROOT, SAMPLES, TOY_MODEL, refusal

import dynfeat
from dynfeat import _core
from dynfeat._models.info import parts_of

GOOD = TOY_MODEL.read_bytes()
EVERY_SECTION = sorted(TOY_MODEL.parent.glob("format-*/*.dyn"))


@pytest.mark.parametrize("model", RELEASED, ids=lambda path: path.name)
def test_released_models_give_their_released_output(model, text):
    nlp = dynfeat.load(model)
    assert len(nlp.tasks) == 7
    assert nlp(text).to_conllu() == model.with_suffix(".conllu").read_text("utf-8")


@pytest.mark.parametrize("model", EVERY_SECTION, ids=lambda x: f"{x.parent.name}/{x.stem}")
def test_every_section_gives_its_released_output(model, text):
    own = model.with_name(model.stem.split("-")[0] + ".txt")
    text = own.read_text("utf-8") if own.exists() else text
    assert dynfeat.load(model)(text).to_conllu() == model.with_suffix(".conllu").read_text("utf-8")
    found = (
        dynfeat.load(model, speed=speed, confidence=True)(text).to_jsonl()
        for speed in ("full", "very-aggressive")
    )
    assert "".join(found) == gzip.decompress(model.with_suffix(".jsonl.gz").read_bytes()).decode()


def test_the_documented_sections_are_those_that_are_written_and_sampled(trained):
    page = (ROOT / "docs/development.md").read_text("utf-8")
    names = re.findall(r"^\| `([\w.]+)` \|", page.partition("## The model file")[2], re.M)
    documented = [re.sub(r"\b(P|A|NAME)\b", r"\\w+", name) for name in names]
    for name in (name for nlp in trained.values() for name in nlp.model.section_sizes()):
        assert any(re.fullmatch(x, name) for x in documented), name
    samples = TOY_MODEL.parent.glob("format-3/*.dyn")
    sampled = {name for path in samples for name in reference.sections(path.read_bytes())}
    assert [x for x in documented if not any(re.fullmatch(x, name) for name in sampled)] == []


def test_a_model_holds_no_training_word_as_text(tmp_path):
    (tmp_path / "a.conllu").write_text(toy.treebank(200).replace("garden", "zqxsecret"), "utf-8")
    (tmp_path / "t.txt").write_text("A zqxsecret. " * 99)
    nlp = dynfeat.train(tmp_path / "a.conllu", text=tmp_path / "t.txt", epochs=1)
    assert nlp("The zqxsecrets saw Ana.").words[1].lemma == "zqxsecret"
    assert b"zqx" not in nlp.model.to_bytes()


def test_released_template_files_still_train(treebank):
    files = {
        path.stem.removeprefix("templates-1-"): path
        for path in TOY_MODEL.parent.glob("templates-1-*.txt")
    }
    assert sorted(files) == ["feats", "parse", "tokenize"]
    nlp = dynfeat.train(treebank, templates=files, epochs=1)
    moves = [text for text, _ in parts_of(nlp.model)["moves"].templates]
    assert moves == files["parse"].read_text().split("\n\n")[0].split("\n")[1:]


def test_the_template_files_of_release_2_still_train(treebank):
    files = {x.stem.split("-")[2]: x for x in TOY_MODEL.parent.glob("templates-2-*.txt")}
    nlp = dynfeat.train(treebank, templates=files, text=SAMPLES / "text.txt", epochs=1)
    assert len(nlp.tasks) == len(files) == 7
    with pytest.raises(dynfeat.Error, match="which needs --text"):
        dynfeat.train(treebank, templates=files)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "the file is empty"),
        (b"# sent_id = 1\n", "not a dynfeat model"),
        (GOOD[:20], "truncated model"),
        (GOOD[:-1], f"truncated model: {len(GOOD) - 1} bytes of {len(GOOD)}"),
        (GOOD + b"\n", "corrupt model"),
        (GOOD[:8] + struct.pack("<I", 99) + GOOD[12:], "format version 99, newer"),
    ],
    ids=range(6),
)
def test_each_kind_of_damage_has_its_own_error(tmp_path, content, message):
    (tmp_path / "m.dyn").write_bytes(content)
    line = refusal("info", "-m", tmp_path / "m.dyn")
    assert "m.dyn: " in line
    assert message in line


def test_the_checksum_covers_every_byte():
    for at in [*range(100), *random.Random(0).sample(range(len(GOOD)), 400), len(GOOD) - 1]:
        with pytest.raises(dynfeat.Error):
            _core.Model.from_bytes(GOOD[:at] + bytes([GOOD[at] ^ 1]) + GOOD[at + 1 :])


@pytest.mark.parametrize("name", [*RELEASED, "rectified", "linear"], ids=str)
def test_a_valid_checksum_earns_no_trust(trained, name, text):
    stored = trained[name].model.to_bytes() if name in trained else name.read_bytes()
    rng, refused, good = random.Random(0), 0, reference.sections(stored)
    for name, (version, section) in list(good.items()) * 8:
        at = rng.randrange(min(len(section), 80) or 1)
        broken = rng.choice([section[:at], section[:at] + b"\xff\xff" + section[at + 2 :]])
        try:
            model = _core.Model.from_sections(good | {name: (version, broken)})
            doc = dynfeat.Pipeline(model)(text)
        except dynfeat.Error:
            refused += 1
        else:
            assert all(reference.is_tree([word.head for word in s]) for s in doc.sentences)
    assert refused > 100


def test_saving_over_a_loaded_model_does_it_no_harm(tmp_path, nlp, text):
    nlp.save(tmp_path / "m.dyn")
    mapped = dynfeat.load(tmp_path / "m.dyn")
    dynfeat.load(TOY_MODEL).save(tmp_path / "m.dyn")
    assert mapped(text).to_conllu() == nlp(text).to_conllu()
    assert (tmp_path / "m.dyn").read_bytes() == GOOD


@pytest.mark.parametrize(
    "model", [TOY_MODEL, Path(dynfeat.default_model_path())], ids=["small", "large"]
)
def test_a_loaded_model_needs_its_file_no_more(tmp_path, text, model):
    (tmp_path / "m.dyn").write_bytes(model.read_bytes())
    nlp = dynfeat.load(tmp_path / "m.dyn")
    for content in (bytes(model.stat().st_size), b""):
        (tmp_path / "m.dyn").write_bytes(content)
        assert nlp(text).to_conllu() == dynfeat.load(model)(text).to_conllu()


def test_the_bundled_model_is_small_and_credited(nlp):
    import zlib

    assert len(zlib.compress(nlp.model.to_bytes())) < 25_000_000
    assert "CC BY-SA 4.0" in nlp.info["licence"]
    assert any(source["model_labelled"] for source in nlp.info["tasks"]["ner"]["data"])


def test_a_newer_section_is_refused_by_name(trained):
    for nlp in trained.values():
        sections = reference.sections(nlp.model.to_bytes())
        for name in sections.keys() - {"info"}:
            with pytest.raises(dynfeat.Error, match=f"'{name}' has version 9, newer .* upgrade"):
                _core.Model.from_sections(sections | {name: (9, sections[name][1])})


def test_an_unknown_capability_is_refused_and_an_unknown_section_ignored():
    sections = reference.sections(GOOD) | {"later": (5, b"x")}
    assert (
        len(_core.Model.from_sections(sections | {"requires": (1, b"added-rows\n")}).parts()) == 9
    )
    with pytest.raises(dynfeat.Error, match="the model needs 'magic', which is newer"):
        _core.Model.from_sections(sections | {"requires": (1, b"added-rows\nmagic\n")})


def test_a_released_model_serves_as_a_base_unchanged(tmp_path, text):
    (tmp_path / "a.bio").write_text(toy.columns(200), "utf-8")
    old, new = (
        dynfeat.load(TOY_MODEL),
        dynfeat.train(tmp_path / "a.bio", base=TOY_MODEL, adapt=False),
    )
    assert (old.info["format_version"], new.info["format_version"]) == (1, 3)
    old, new = (nlp.with_options(tasks="lemma,parse")(text).to_conllu() for nlp in (old, new))
    assert new == old
