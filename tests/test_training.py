import json
import os
import random
import re

import numpy as np
import pytest
import toy
from conftest import SAMPLES, TOY_MODEL, cli, output_of, refusal

import dynfeat
from dynfeat._base.names import READOUTS
from dynfeat._training import rounds, trainer


def as_bytes(nlp):
    return nlp.model.to_bytes()


def write(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


@pytest.mark.parametrize("readout", READOUTS)
def test_the_command_trains_every_task(tmp_path, treebank, held_out, readout):
    done = cli(
        "train",
        treebank,
        "-o",
        tmp_path / "m.dyn",
        "--set",
        "epochs=5",
        "--set",
        "parse.epochs=6",
        "--readout",
        readout,
        "--licence",
        "[b]MIT",
    )
    assert done.stdout == ""
    assert "parse: dev score" in done.stderr
    assert os.listdir(tmp_path) == ["m.dyn"]
    scores = json.loads(output_of("evaluate", held_out, "-m", tmp_path / "m.dyn", "--json"))
    assert list(scores) == ["upos", "xpos", "feats", "lemma", "parse", "ner"]
    assert all(task["score"] > 97 for task in scores.values()), scores
    assert (
        dynfeat.evaluate(dynfeat.load(tmp_path / "m.dyn"), held_out, raw=True)["tokenize"]["score"]
        > 99
    )
    tasks = dynfeat.load(tmp_path / "m.dyn").info["tasks"]
    assert (tasks["upos"]["settings"]["epochs"], tasks["parse"]["settings"]["epochs"]) == (5, 6)
    assert "[b]MIT" in output_of("info", "-m", tmp_path / "m.dyn")


@pytest.mark.parametrize("readout", READOUTS)
def test_the_same_seed_gives_the_same_bytes(tmp_path, treebank, readout):
    for name, seed, isa in (("a", 1, ""), ("b", 1, "scalar"), ("c", 2, "")):
        environment = os.environ | {"DYNFEAT_ISA": isa, "PYTHONHASHSEED": str(ord(name))}
        output_of(
            "train",
            treebank,
            "-o",
            tmp_path / name,
            "--seed",
            seed,
            "--set",
            "epochs=2",
            "--readout",
            readout,
            env=environment,
        )
    assert (
        (tmp_path / "a").read_bytes()
        == (tmp_path / "b").read_bytes()
        != (tmp_path / "c").read_bytes()
    )


@pytest.mark.parametrize("training", ["dynamic", "static", "stagewise"])
@pytest.mark.parametrize("loss", ["logistic", "hinge"])
@pytest.mark.parametrize("readout", READOUTS)
def test_every_way_of_training_learns(treebank, held_out, training, loss, readout):
    nlp = dynfeat.train(
        treebank,
        tasks="upos,parse",
        training=training,
        loss=loss,
        max_templates=12,
        readout=readout,
    )
    scores = dynfeat.evaluate(nlp, held_out)
    assert min(scores["upos"]["score"], scores["parse"]["score"]) > 90
    whole = dynfeat.evaluate(nlp.with_options(speed="full"), held_out)
    assert (scores["parse"]["templates"] == whole["parse"]["templates"]) == (training == "static")


def test_training_resumes_after_its_last_finished_task(tmp_path, treebank, monkeypatch):
    train_task, trained = rounds.train_task, []

    def train_until_the_parser(task, *others):
        trained.append(task.name)
        if task.name == "parse" and trained.count("parse") == 1:
            raise KeyboardInterrupt
        return train_task(task, *others)

    def train(**settings):
        settings = {"checkpoint": tmp_path / "c", "readout": "rectified"} | settings
        return as_bytes(dynfeat.train(treebank, tasks="upos,xpos,parse", **settings))

    expected = train(epochs=2, checkpoint=None)
    monkeypatch.setattr(rounds, "train_task", train_until_the_parser)
    with pytest.raises(KeyboardInterrupt):
        train(epochs=2)
    assert train(epochs=2) == expected
    train(epochs=2, parse_epochs=1)
    assert trained == ["upos, xpos", "parse", "parse", "parse"]
    train(epochs=2, parse_epochs=1, upos_epochs=1)  # what reads a changed task is out of date too
    assert trained[4:] == ["upos, xpos", "parse"]


@pytest.mark.parametrize("readout", READOUTS)
def test_a_long_task_resumes_after_its_last_epoch(
    tmp_path, treebank, held_out, monkeypatch, readout
):
    run_epoch, epochs = trainer.Epochs._epoch, []

    def run_until_a_kill(self, number, *others):
        epochs.append(number)
        if epochs == [0, 1, 2, 3]:
            raise KeyboardInterrupt
        run_epoch(self, number, *others)

    def train(**options):
        return as_bytes(
            dynfeat.train(
                treebank, silver=held_out, tasks="upos", epochs=5, readout=readout, **options
            )
        )

    expected = train()
    monkeypatch.setattr(trainer, "_SECONDS_A_CHECKPOINT", 0)
    monkeypatch.setattr(trainer.Epochs, "_epoch", run_until_a_kill)
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "c")
    assert train(checkpoint=tmp_path / "c") == expected
    assert epochs == [0, 1, 2, 3, 3, 4]


def test_a_base_keeps_its_other_tasks(tmp_path, text):
    def but_entities(nlp):
        return re.sub(r"\t[^\t]*$", "", nlp(text).to_conllu(), flags=re.MULTILINE)

    entities = write(tmp_path, "a.bio", toy.columns(100).replace("PER", "WHO"))
    nlp = dynfeat.train(entities, base=TOY_MODEL, adapt=False)
    assert nlp("Ana saw the dog.").entities[0].label == "WHO"
    assert but_entities(nlp) == but_entities(dynfeat.load(TOY_MODEL))


def test_a_base_keeps_its_licence(tmp_path):
    entities = write(tmp_path, "a.bio", toy.columns(40))
    base = dynfeat.train(entities, licence="CC BY-SA 4.0", epochs=1)
    licence = dynfeat.train(entities, base=base, licence="MIT", epochs=1).info["licence"]
    assert licence == "MIT; the base model's: CC BY-SA 4.0"


def test_another_tag_set_does_not_pass_unnoticed(tmp_path, treebank):
    penn = write(tmp_path, "penn.tsv", "The\tDT\ndog\tNN\n\n" * 30)
    for flags in ([], ["--no-adapt"]):
        assert "upos" in refusal("train", penn, "--base", "en", *flags, "-o", tmp_path / "m")
    with pytest.raises(dynfeat.Error, match="upos labels, such as 'DT', are of another tag set"):
        dynfeat.train(treebank, silver=penn, tasks="upos")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("Oslo,city\nLima,city\n", "looks like CSV"), ("Oslo\tcity\t1\n", "more fields")],
)
def test_a_gazetteer_in_another_layout_is_refused(tmp_path, treebank, content, cause):
    with pytest.raises(dynfeat.Error, match=f"list:1: .*{cause}"):
        dynfeat.train(treebank, gazetteers={"place": write(tmp_path, "list", content)})


def test_a_rare_task_is_held_out_too(tmp_path):
    plain = write(tmp_path, "a.conllu", re.sub(r"NER=\S+", "_", toy.treebank(200)))
    entities = write(tmp_path, "a.bio", toy.columns(10))
    assert dynfeat.train([plain, entities], tasks="upos,ner", epochs=1).tasks == ["upos", "ner"]


def test_a_damaged_checkpoint_gives_the_same_model(tmp_path, treebank):
    def train():
        return as_bytes(dynfeat.train(treebank, tasks="upos,xpos", epochs=2, checkpoint=path))

    path = tmp_path / "c"
    expected, saved = train(), path.read_bytes()
    used = [at for at in range(100, len(saved)) if saved[at]]
    for at in used[:: len(used) // 12]:
        path.write_bytes(saved[:at] + bytes([saved[at] ^ 0x55]) + saved[at + 1 :])
        assert train() == expected


def test_a_checkpoint_overwrites_no_other_file(tmp_path, treebank):
    mine = write(tmp_path, "mine", "precious")
    with pytest.raises(dynfeat.Error, match="mine: it is no checkpoint"):
        dynfeat.train(treebank, tasks="upos,xpos", checkpoint=mine)
    assert mine.read_text() == "precious"


def test_any_label_set_trains_from_lists_or_columns(tmp_path):
    pairs = [
        (["hei", "there", "verden"], ["no", "en", "no"]),
        (["there", "hei"], ["en", "no"]),
    ] * 20
    assert dynfeat.train(pairs).tag([["hei", "there"]]) == [["no", "en"]]
    slots = [(["to", "New", "York"], ["O", "B-city", "I-city"])] * 20
    assert dynfeat.train(slots).from_tokens([["to", "New", "York"]]).entities[0].text == "New York"
    output_of(
        "train", write(tmp_path, "a.tsv", toy.columns(60, label="xpos")), "-o", tmp_path / "m"
    )
    assert (
        output_of(
            "annotate",
            "-m",
            tmp_path / "m",
            "--input",
            "tokens",
            "--output",
            "bio",
            stdin="the dogs",
        )
        == "the\tDT\ndogs\tNNS\n\n"
    )
    assert "\tdogs\t_\tNNS\t" in output_of("annotate", "-m", tmp_path / "m", stdin="the dogs.")
    assert "no task 'parse'; it has upos" in refusal(
        "annotate", "-m", tmp_path / "m", "--tasks", "parse"
    )


@pytest.mark.parametrize("readout", READOUTS)
def test_a_large_tag_set_trains(readout):
    tags = [a + b + c for a in "abcdefg" for b in "abcdefg" for c in "abcdefg"]
    pairs = [([tag], [tag.upper()]) for tag in tags] * 12
    nlp = dynfeat.train(pairs, [(["abc"], ["ABC"])], tasks=["xpos"], readout=readout)
    tagged = nlp.with_options(speed="full").tag([[tag] for tag in tags], "xpos")
    assert tagged == [[tag.upper()] for tag in tags]


def test_the_wrong_column_is_refused_with_its_count():
    with pytest.raises(dynfeat.Error, match=r"upos has 2\d\d\d different labels"):
        dynfeat.train([([f"w{i}"], [f"w{i}"]) for i in range(3000)])


def test_empty_and_partial_columns_are_reported(tmp_path):
    text = re.sub(r"^(\d+(?:\t[^\t]*){3})\t[^\t]*", r"\1\t_", toy.treebank(18), flags=re.MULTILINE)
    path = write(
        tmp_path, "a.conllu", text.replace("\tADJ\t", "\t_\t", 2).replace("\t0\troot", "\t_\t_", 1)
    )
    messages = cli("train", path, "-o", tmp_path / "m", "--set", "epochs=1").stderr
    for expected in (
        "skipping xpos",
        "upos: 2 words with no label",
        "1 sentences with an unknown HEAD",
    ):
        assert expected in messages
    assert dynfeat.evaluate(dynfeat.load(tmp_path / "m"), path)["upos"]["unlabelled_words"] == 2
    assert "no xpos column" in refusal("train", path, "-o", tmp_path / "n", "--tasks", "xpos")
    assert "no sentences" in refusal(
        "train", write(tmp_path, "b.conllu", " \n"), "-o", tmp_path / "n"
    )


def test_partly_labelled_words_teach_the_tags_that_they_have(tmp_path, treebank):
    coarse = write(tmp_path, "a.tsv", "The\tDET\nwugs\tNOUN\nblicked\tVERB\nAna\tPROPN\n\n" * 9)
    nlp = dynfeat.train([treebank, coarse], treebank, tasks="upos,xpos,feats", readout="rectified")
    assert nlp.info["tasks"]["xpos"]["parts"]["xpos"]["tasks"] == ["upos", "xpos", "feats"]
    doc = nlp.from_tokens([["The", "wugs", "blicked", "Ana"]])
    assert [(word.upos, word.xpos[:2]) for word in doc.words[1:3]] == [
        ("NOUN", "NN"),
        ("VERB", "VB"),
    ]


def test_two_sentences_are_enough():
    assert len(dynfeat.train(SAMPLES / "treebank.conllu")("Mía can't pay.")) >= 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("epoch=3", "did you mean 'epochs'"),
        ("epochs=x", "whole number"),
        ("dropout=2", "below 1"),
        ("fold=false", "--readout linear"),
        ("seed=1", "unknown setting"),
        ("rate", "NAME=VALUE"),
    ],
)
def test_bad_settings_are_refused(tmp_path, treebank, change, message):
    assert message in refusal("train", treebank, "-o", tmp_path / "m", "--set", change)


@pytest.mark.parametrize(
    ("task", "line", "message"),
    [
        ("upos", "word@0  sufix3@1", ":2:9: unknown attribute 'sufix3'; did you mean 'suffix3'?"),
        ("upos", "class|shap@0", ":2:7: unknown attribute 'shap'; did you mean 'shape'?"),
        ("upos", "word", ":2:1: 'word' needs a position"),
        ("upos", "word@x", ":2:6: expected an offset"),
        ("upos", "tag@+1", ":2:1: 'tag@+1' is not decided yet"),
        ("upos", "xpos@0", ":2:1: 'xpos@0' is not decided yet"),
        ("parse", "word@s0l3", ":2:6: unknown position 's0l3'; did you mean 's0l'?"),
        ("parse", "[relation]", ":2:1: unknown section '[relation]'; did you mean '[relations]'?"),
    ],
)
def test_template_mistakes_are_placed(tmp_path, treebank, task, line, message):
    with pytest.raises(dynfeat.Error, match=re.escape("t.txt" + message)):
        dynfeat.train(treebank, templates={task: write(tmp_path, "t.txt", f"# mine\n{line}\n")})


def test_word_lists_label_words_that_training_never_saw(tmp_path):
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=9)) for _ in range(400)]
    kinds = {word: rng.choice(["x", "y"]) for word in words}
    listed = write(tmp_path, "g.txt", "".join(f"{w}\n" for w in words if kinds[w] == "x"))
    brown = write(
        tmp_path, "c.txt", "".join(f"{int(k == 'x')}1\t{w}\t5\n" for w, k in kinds.items())
    )
    pairs = [([word], [kinds[word]]) for word in words]
    own = {"upos": write(tmp_path, "t.txt", "bias\nmine@0\n")}
    for options in (
        {"gazetteers": {"mine": listed}, "templates": own},
        {"clusters": {"mine": brown}},
    ):
        assert (
            dynfeat.evaluate(dynfeat.train(pairs[:300], **options), pairs[300:])["upos"]["score"]
            > 95
        )


def test_silver_data_teaches_but_yields_to_gold(tmp_path):
    gold = write(tmp_path, "gold.tsv", "a\tX\nb\tY\n\n" * 300)
    first = write(tmp_path, "s1.tsv", "a\tY\nb\tY\n.\tY\n\n" * 300)
    second = write(tmp_path, "s2.tsv", "new\tZ\n\n" * 300)
    output_of(
        "train",
        gold,
        "--silver",
        first,
        second,
        "-o",
        tmp_path / "m",
        "--templates",
        f"upos={write(tmp_path, 't', 'word@0')}",
    )
    assert dynfeat.load(tmp_path / "m").tag([["a", "new"]]) == [["X", "Z"]]
    assert "s1.tsv, s2.tsv: 1,200 words, model-labelled" in output_of("info", "-m", tmp_path / "m")


@pytest.mark.parametrize("method", ["wrapper", "gomp", "group-lasso"])
def test_ordering_puts_the_useful_template_first(tmp_path, treebank, method):
    listed = write(tmp_path, "in.txt", "length@+3\nsuffix1@-4\nword@0\n")
    output_of(
        "order",
        treebank,
        "--task",
        "upos",
        "--method",
        method,
        "--templates",
        listed,
        "-o",
        tmp_path / "out.txt",
    )
    nlp = dynfeat.train(
        treebank, tasks="upos", templates={"upos": tmp_path / "out.txt"}, readout="linear"
    )
    assert nlp.info["tasks"]["upos"]["parts"]["upos"]["templates"][0] == "word@0"
    listed = write(
        tmp_path,
        "in.txt",
        "[moves]\nlength@s2\nupos@s0 upos@b0\n[relations]\nlength@b3\nupos@d upos@h\n",
    )
    ordered = dynfeat.order(treebank, task="parse", method=method, templates=listed)
    assert ordered.endswith(
        "[moves]\nupos@s0 upos@b0\nlength@s2\n\n[relations]\nupos@d upos@h\nlength@b3\n"
    )


def conjunctions_found(tmp_path, offset, *other_offsets):
    """Each treebank's labels say whether a word equals the one so far after it."""

    def pairs(offset):
        rng = random.Random(offset)
        return [
            (s, [str(s[i : i + 1] == s[i + offset : i + offset + 1]) for i in range(8)])
            for s in (rng.choices("ab", k=8) for _ in range(400))
        ]

    listed = write(tmp_path, "in.txt", "word@0\nword@+1\nword@+2\nlength@-2\n")
    also = list(map(pairs, other_offsets))
    found = dynfeat.order(
        pairs(offset), task="upos", method="conjunctions", templates=listed, also=also
    )
    return [set(line.split()) for line in found.split("[upos]\n")[1].splitlines()]


def test_the_search_finds_a_conjunction_that_it_was_not_given(tmp_path):
    assert conjunctions_found(tmp_path, 1)[0] == {"word@0", "word@+1"}


def test_the_search_serves_all_the_treebanks_that_it_is_given(tmp_path):
    assert conjunctions_found(tmp_path, 1, 2)[0] == {"word@0", "word@+1", "word@+2"}
    with pytest.raises(dynfeat.Error, match="only the method conjunctions"):
        dynfeat.order(tmp_path, task="upos", also=[tmp_path])


def test_duplicates_stay_on_one_side():
    rng = random.Random(0)
    pairs = [(["".join(rng.choices("abcdefgh", k=9))], [rng.choice("xy")]) for _ in range(400)]
    assert dynfeat.train(pairs * 5).info["tasks"]["upos"]["dev"]["full"]["score"] < 75


def test_a_score_on_training_data_says_so(tmp_path):
    done = cli("train", write(tmp_path, "a.bio", toy.columns(10)), "-o", tmp_path / "m")
    assert "training data score" in done.stderr
    assert "(on training data)" in output_of("info", tmp_path / "m")


def test_a_tokeniser_needs_to_see_spacing(tmp_path):
    spaced = re.sub(r"# text.*\n|\d+-\d+\t.*\n", "", toy.treebank(30)).replace("SpaceAfter=No", "_")
    with pytest.raises(dynfeat.Error, match="spacing is not given, so tokenize cannot be learned"):
        dynfeat.train(write(tmp_path, "a.conllu", spaced), tasks="tokenize")


def test_silver_without_blank_lines_is_refused(tmp_path, treebank):
    with pytest.raises(dynfeat.Error, match=r"s\.tsv:1: the sentence has 6000 words"):
        dynfeat.train(treebank, silver=write(tmp_path, "s.tsv", "dog\tNOUN\n" * 6000))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="there is no /dev/full")
def test_a_full_disk_under_the_spool_is_named(treebank, monkeypatch):
    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: open("/dev/full", "r+b", 0))  # noqa: SIM115
    with pytest.raises(dynfeat.Error, match=r"cannot spool .* No space left .* TMPDIR"):
        dynfeat.train(treebank)


def test_numpy_arrays_serve_as_pairs():
    pairs = np.array([[["hei", "there"], ["no", "en"]]] * 10)
    for given in (pairs, [tuple(pair) for pair in pairs]):
        assert dynfeat.train(given).tag([["hei", "there"]]) == [["no", "en"]]


def test_the_limit_on_weights_is_said_and_settable():
    rng = random.Random(0)
    pairs = [
        ([f"{rng.random()}".translate(str.maketrans("0123456789", "abcdefghij"))], [str(i % 100)])
        for i in range(500)
    ]
    with pytest.warns(UserWarning, match="reached 1 MB.*--set upos.max_megabytes"):
        small = dynfeat.train(pairs, max_megabytes=1, epochs=3, readout="linear")
    assert small.info["bytes"] < dynfeat.train(pairs, epochs=3, readout="linear").info["bytes"]


@pytest.fixture(scope="module")
def french(data):
    folder = data / "fr_sequoia"
    return dynfeat.train(
        folder / "train.conllu",
        folder / "dev.conllu",
        tasks="upos,feats,lemma,parse",
        readout="rectified",
    )


def test_a_real_treebank_reaches_its_floors_and_each_speed_keeps_its_budget(data, french):
    scores = {
        speed: dynfeat.evaluate(french.with_options(speed=speed), data / "fr_sequoia/test.conllu")
        for speed in ("full", "conservative", "aggressive", "very-aggressive")
    }
    full = scores.pop("full")
    for task, floor in {"upos": 97.8, "feats": 96.7, "lemma": 97.9, "parse": 86.9}.items():
        assert full[task]["score"] > floor, task
        # The test set has 10,000 words, so chance adds to each budget.
        budgets, chance = ((0.1, 1.2, 3.0), 0.3) if task == "parse" else ((0.05, 0.2, 1.0), 0.15)
        for budget, found in zip(budgets, scores.values(), strict=True):
            share = (
                2.25 if task == "feats" else 1.25
            )  # a tagger's later tags may lose twice as much
            assert full[task]["score"] - found[task]["score"] < share * budget + chance, task
            assert found[task]["templates"] < 0.6 * full[task]["templates"], task
