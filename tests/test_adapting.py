"""Training on top of a base model."""

import re

import pytest
import toy
from conftest import TOY_MODEL, refusal

import dynfeat


def write(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def with_new_labels(text):
    """Lamps are of a new word class, and Lima of a new entity type."""
    old = r"^(\d+)\tlamps\tlamp\tNOUN\tNNS\tNumber=Plur\t(\d+)\t\w+"
    new = r"\1\tlamps\tlight\tTHING\tTH\tShines=Yes\t\2\tlit"
    return re.sub(r"(\tLima\t.*)LOC", r"\1CITY", re.sub(old, new, text, flags=re.MULTILINE))


@pytest.fixture(scope="module", params=["rectified", "linear"])
def adapted(request, tmp_path_factory, trained):
    path = write(tmp_path_factory.mktemp("new"), "a.conllu", with_new_labels(toy.treebank(300, 7)))
    return dynfeat.train(path, base=trained[request.param])


def test_adapting_learns_new_labels_for_every_task(adapted):
    doc = adapted("Mia saw the old lamps in Lima.")
    lamps = doc.words[4]
    found = lamps.upos, lamps.xpos, lamps.feats, lamps.lemma, lamps.deprel
    assert found == ("THING", "TH", "Shines=Yes", "light", "lit")
    assert [(e.text, e.label) for e in doc.entities] == [("Mia", "PER"), ("Lima", "CITY")]
    assert [len(task["data"]) for task in adapted.info["tasks"].values()] == [2] * 7


def test_adapting_again_keeps_what_was_added(adapted, tmp_path):
    plain = [x for x in toy.treebank(60, 8).split("\n\n") if "lamp" not in x and "Lima" not in x]
    again = dynfeat.train(write(tmp_path, "a.conllu", "\n\n".join(plain)), base=adapted, adapt=True)
    text = "Mia saw the old lamps in Lima."
    assert again(text).to_conllu() == adapted(text).to_conllu()


def test_a_tagger_of_several_tasks_takes_new_labels_for_one(nlp):
    pairs = [([f"zork{x}"], [f"Zork={x}"]) for x in "abcdefghijklmnopq"] * 30
    adapted = dynfeat.train(pairs, tasks="feats", base=nlp, adapt=True, epochs=20)
    assert adapted.tag([words for words, _ in pairs[:17]], "feats") == [x for _, x in pairs[:17]]
    sentence = [["She", "has", "seen", "these", "dogs"]]
    assert adapted.tag(sentence, "feats") == nlp.tag(sentence, "feats")


def test_weights_of_an_older_format_are_not_adapted(treebank):
    with pytest.raises(dynfeat.Error, match=r"from a release before 3\.0.*train that model again"):
        dynfeat.train(treebank, base=TOY_MODEL)


@pytest.mark.parametrize("first", [0, 1100])  # the second fifty have "and" as a typo for "any"
def test_fifty_sentences_do_the_bundled_model_no_harm(nlp, data, tmp_path, first):
    sentences = (data / "en_ewt/dev.conllu").read_text("utf-8").split("\n\n")
    fifty = write(tmp_path, "fifty.conllu", "\n\n".join(sentences[first : first + 50]))
    rest = write(tmp_path, "rest.conllu", "\n\n".join(sentences[:first] + sentences[first + 50 :]))
    before, after = (dynfeat.evaluate(x, rest) for x in (nlp, dynfeat.train(fifty, base=nlp)))
    for task, scores in before.items():
        assert after[task]["score"] > scores["score"] - 0.2, task


def test_a_slip_in_the_data_does_not_spread(nlp, tmp_path):
    things = ["tea", "rain", "music", "bread", "snow", "chess"]
    text = " ".join(f"We want to talk about {a} and {b}." for a in things for b in things)
    slipped = nlp(text).to_conllu().replace("\tto\tPART\tTO\t", "\tto\tADV\tRB\t", 1)
    assert "\tRB\t" in slipped
    adapted = dynfeat.train(write(tmp_path, "a.conllu", slipped), base=nlp, tasks="upos,xpos,feats")
    other = "She came and went. Try to sit and rest. He drove to Oslo and I had to walk to work."
    assert [x.xpos for x in adapted(other)] == [x.xpos for x in nlp(other)]


def test_a_new_entity_type_takes_nothing_from_the_old_ones(nlp, data):
    """The sentences leave their person unlabelled, as a user who wants only minerals would."""
    names = ["feldspar", "gypsum", "mica", "olivine", "pyrite", "quartz", "talc", "zircon"]
    frames = ["Anna found X there .", "X is soft .", "They mine X .", "The rock holds X and water"]
    pairs = [
        (
            frame.replace("X", name).split(),
            ["B-MINERAL" if x == "X" else "O" for x in frame.split()],
        )
        for name in names
        for frame in frames
    ]
    adapted, dev = dynfeat.train(pairs, base=nlp), data / "ner_en_ewt/dev.iob2"
    before, after = (dynfeat.evaluate(x, dev)["ner"]["score"] for x in (nlp, adapted))
    assert after > before - 1
    doc = adapted(" ".join(f"Maria sold some {name} to a museum." for name in names))
    found = [(x.text, x.label) for x in doc.entities]
    assert found.count(("Maria", "PER")) == len(names)
    assert sum((name, "MINERAL") in found for name in names) >= 6


def test_tags_that_kept_tasks_read_are_not_replaced(tmp_path, treebank, trained, held_out):
    flags = ["--base", TOY_MODEL, "--no-adapt", "--tasks", "upos", "-o", tmp_path / "m"]
    assert re.search("xpos, .*parse.* would be spoilt", refusal("train", treebank, *flags))
    tasks = "upos,xpos,feats,lemma,parse,ner"
    anew = dynfeat.train(treebank, tasks=tasks, base=trained["linear"], adapt=False, epochs=3)
    assert dynfeat.evaluate(anew, held_out, raw=True)["parse"]["score"] > 90


def test_adapting_needs_a_base_and_keeps_its_templates(tmp_path, treebank, trained):
    assert "--base" in refusal("train", treebank, "--adapt", "-o", tmp_path / "m")
    with pytest.raises(dynfeat.Error, match="--adapt keeps the base's"):
        dynfeat.train(
            treebank,
            base=trained["linear"],
            adapt=True,
            templates={"upos": write(tmp_path, "t", "bias")},
        )


def test_what_adapting_would_ignore_is_refused(tmp_path, treebank, trained):
    places = {"towns": write(tmp_path, "towns.txt", "Oslo\tcity\n")}
    given = {"tasks": "ner", "base": trained["rectified"], "epochs": 1}
    for change, cause in [
        ({"gazetteers": places}, "none reads towns"),
        ({"readout": "linear"}, "base's readout"),
        ({"loss": "hinge"}, "base's loss"),
        ({"training": "static"}, "base's training"),
        ({"max_templates": 3}, "base's templates"),
    ]:
        with pytest.raises(dynfeat.Error, match=f"{cause}; train with --no-adapt"):
            dynfeat.train(treebank, **given, **change)
        assert (
            "adapted"
            not in dynfeat.train(treebank, adapt=False, **given, **change).info["tasks"]["ner"]
        )
    assert dynfeat.train(treebank, readout="rectified", **given).info["tasks"]["ner"]["adapted"]


def test_presets_read_the_bases_tables(nlp, tmp_path):
    entities = write(tmp_path, "a.bio", toy.columns(30))
    trained = dynfeat.train(entities, base=nlp, adapt=False, epochs=1)
    read = " ".join(trained.info["tasks"]["ner"]["parts"]["ner"]["templates"])
    assert all(f"{table}@" in read for table in ("wordnet", "places", "cluster", "context"))


def test_a_licence_that_is_part_of_the_bases_is_recorded_too(tmp_path):
    entities = write(tmp_path, "a.bio", toy.columns(40))
    base = dynfeat.train(entities, licence="LGPL-LR", epochs=1)
    for licence, recorded in [("GPL", "GPL; the base model's: LGPL-LR"), ("LGPL-LR", "LGPL-LR")]:
        assert (
            dynfeat.train(entities, base=base, adapt=True, licence=licence).info["licence"]
            == recorded
        )
