"""What training takes from unlabelled text, from a dictionary and from silver data."""

import itertools
import math
import os
import random
import warnings
from collections import Counter

import pytest
import toy
from conftest import output_of

import dynfeat
from dynfeat import _core
from dynfeat._training.user_tables import read_user_tables

RNG = random.Random(0)
WORDS = ["".join(RNG.choices("abcdefgh", k=7)) for _ in range(400)]
KINDS = {word: RNG.choice("xy") for word in WORDS}


def write(folder, name, text):
    (folder / name).write_text(text, "utf-8")
    return folder / name


def score_on_new_words(**options):
    """Nothing in a word's spelling tells its label."""
    pairs = [([word], [KINDS[word]]) for word in WORDS]
    return dynfeat.evaluate(dynfeat.train(pairs[:300], **options), pairs[300:])["upos"]["score"]


@pytest.mark.parametrize(
    ("table", "as_x", "as_y"),
    [
        ("cluster", "the {} runs", "we {} it"),
        ("context", "the {} runs", "we {} it"),
        ("abbreviation", "see {}. here", "see {} here"),
        ("casing", "see {0} and {1} and {1}", "see {0} here"),
        ("frequency", "{}", ""),
    ],
)
def test_each_table_tells_of_words_that_no_label_does(tmp_path, table, as_x, as_y):
    lines = [(as_x if KINDS[word] == "x" else as_y).format(word, word.title()) for word in WORDS]
    text = write(tmp_path, "raw.txt", "\n\n".join(lines * 6))
    templates = {"upos": write(tmp_path, "t.txt", f"{table}@0\n")}
    assert score_on_new_words(text=text, templates=templates) > 90


def test_the_presets_read_the_text_with_no_further_flag(tmp_path):
    lines = [("the {} runs" if KINDS[word] == "x" else "we {} it").format(word) for word in WORDS]
    assert score_on_new_words(text=write(tmp_path, "raw.txt", "\n\n".join(lines * 6))) > 85
    assert score_on_new_words() < 70


def test_no_single_move_betters_the_clusters():
    rng = random.Random(1)
    words = [a + b for a in "abcdef" for b in "abcd"]
    text = rng.choices(words, range(1, 25), k=1500)
    counts = _core.TextCounts(_core.Vocabularies())
    counts.add(" ".join(text).encode())
    clusters = _core.WordClusters(counts, 3)
    while clusters.improve(100):
        pass

    def likelihood(classes):
        numbers = [0, *(classes[word] for word in text), 0]
        pairs, singles = Counter(itertools.pairwise(numbers)), Counter(numbers[1:])
        return sum(n * math.log(n) for n in pairs.values()) - 2 * sum(
            n * math.log(n) for n in singles.values()
        )

    found = {word: clusters.class_of(word) for word in words}
    assert set(found.values()) - {0} == {1, 2, 3}
    for word, other in itertools.product(filter(found.get, words), (1, 2, 3)):
        assert likelihood(found | {word: other}) < likelihood(found) + 0.1


def test_text_that_is_no_text_is_refused(tmp_path, treebank):
    with pytest.raises(dynfeat.Error, match="takes unlabelled text, and this is conllu"):
        dynfeat.train(treebank, text=treebank)
    with pytest.raises(dynfeat.Error, match="empty: there is no text"):
        dynfeat.train(treebank, text=write(tmp_path, "empty", " \n"))


def test_a_dictionary_gives_the_lemmas_that_the_treebank_lacks(tmp_path, treebank):
    entries = "FORM\tUPOS\tLEMMA\nrode\tVERB\tride\nsaw\tVERB\tsaw\n"
    entries += "mêlées\tNOUN\tfight\n1st\tNOUN\tfirst\n"
    dictionary = write(tmp_path, "lemmas.tsv", entries)
    output_of(
        "train", treebank, "--tasks", "lemma", "--dictionary", dictionary, "-o", tmp_path / "m"
    )
    nlp = dynfeat.load(tmp_path / "m")
    adapted = dynfeat.train([(["dog"], ["dog"])], tasks="lemma", base=nlp, adapt=True)
    words = ["Rode", "saw", "me\u0302le\u0301es", "1st", "2st", "rode"]
    for model in (nlp, adapted):
        doc = model.from_tokens([words], upos=[["VERB", "VERB", *["NOUN"] * 4]])
        assert [word.lemma for word in doc][:4] == ["ride", "see", "fight", "first"]
        assert {"first", "ride"}.isdisjoint(word.lemma for word in doc.words[4:])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("rode\tVERB\tride\nrode ride\n", ":2: expected FORM, UPOS and LEMMA"),
        ("rode\tride\tVERB\n", ":1: 'ride' is not among the model's UPOS"),
        ("a\tNOUN\ta\nb\tNOUN\tb\nrode\tverb\tride\n", ":3: 'verb' is not among"),
        ("a\tNOUN\ta\nb\tNOUN\tb\nmice\tNN\tmouse\n", ":3: 'NN' is not among"),
        ("ride\tVERB\trode\nsee\tVERB\tsaw\n", ":2: by the treebank, the lemma comes first"),
    ],
)
def test_a_dictionarys_mistakes_are_placed(tmp_path, treebank, content, cause):
    with pytest.raises(dynfeat.Error, match="d.tsv" + cause):
        dynfeat.train(treebank, dictionary=write(tmp_path, "d.tsv", content))


@pytest.mark.parametrize(
    "content", ['"rode"\t"VERB"\t"ride"', "lemma\tform\tupos\nride\trode\tVERB"]
)
def test_a_dictionary_may_be_quoted_or_name_its_columns(tmp_path, treebank, content):
    dictionary = write(tmp_path, "d.tsv", content)
    nlp = dynfeat.train(treebank, tasks="lemma", dictionary=dictionary, epochs=1)
    assert nlp.from_tokens([["rode"]], upos=[["VERB"]]).words[0].lemma == "ride"


def test_gold_and_a_dictionary_outweigh_silver(tmp_path, treebank):
    wrong = (
        toy.treebank(2000, 3).replace("saw\tsee", "saw\tlike").replace("found\tfind", "rode\trod")
    )
    dictionary = write(tmp_path, "d.tsv", "rode\tVERB\tride\n")
    options = {"silver": write(tmp_path, "s.conllu", wrong), "tasks": "upos,lemma", "epochs": 2}
    for given, expected in [(None, ["see", "rod"]), (dictionary, ["see", "ride"])]:
        nlp = dynfeat.train(treebank, dictionary=given, **options)
        found = nlp.tag([["Mia", verb, "Ana"] for verb in ("saw", "rode")], "lemma")
        assert [lemmas[1] for lemmas in found] == expected


def test_word_tables_count_silver_too(tmp_path):
    silver = [([word], [KINDS[word]]) for word in WORDS] * 30
    templates = {"upos": write(tmp_path, "t.txt", "class@0\n")}
    assert score_on_new_words(silver=silver, templates=templates) > 95


def test_a_teachers_doubt_lowers_a_labels_weight(tmp_path, treebank):
    def sentences(tag, confidence, count):
        return f"1\tnovel\t_\t{tag}\t_\t_\t_\t_\t_\tConfidence=upos:{confidence}\n\n" * count

    templates = {"upos": write(tmp_path, "t.txt", "word@0\n")}
    for confidence, expected in [(100, "NOUN"), (10, "VERB")]:
        silver = write(
            tmp_path, "s.conllu", sentences("NOUN", confidence, 90) + sentences("VERB", 100, 30)
        )
        nlp = dynfeat.train(treebank, silver=silver, tasks="upos", templates=templates)
        assert nlp.tag([["novel"]]) == [[expected]]


@pytest.mark.posix
def test_the_number_of_cores_changes_no_byte(tmp_path, treebank):
    if not hasattr(os, "sched_setaffinity"):
        pytest.skip("this system cannot confine a process to one core")
    silver = write(tmp_path, "s.conllu", toy.treebank(600, 4))
    text = write(tmp_path, "raw.txt", toy.columns(200, 5).replace("\t", " ").replace("\n", " "))
    arguments = ("train", treebank, "--silver", silver, "--text", text, "--set", "epochs=2", "-o")
    output_of(*arguments, tmp_path / "a")
    one_core = {min(os.sched_getaffinity(0))}
    output_of(*arguments, tmp_path / "b", preexec_fn=lambda: os.sched_setaffinity(0, one_core))
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize(
    ("kind", "before", "after", "left_out"),
    [
        ("gazetteers", "name\tclass\n", "", True),
        ("gazetteers", "Places of 2020\n\nName\tType\n", "Total\t3\n", True),
        ("gazetteers", "Places of 2020\n", "", False),
        ("clusters", "Clusters of 2020\n", "Total\t3\n", True),
        ("clusters", "word\tcluster\n", "", True),
    ],
)
def test_titles_and_totals_are_named(tmp_path, kind, before, after, left_out):
    def table(text):
        (tmp_path / "a").write_text(text)
        return read_user_tables(
            *({"t": tmp_path / "a"} if kind == k else {} for k in ("gazetteers", "clusters")), None
        )

    body = "Oslo\tcity\nLima\tcity\nPeru\tland\n" if kind == "gazetteers" else "a\t1\nb\t1\nc\t2\n"
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        clean = table(body)
    with pytest.warns(UserWarning, match=r"a:\d: .* looks like a t") as said:
        assert (table(before + body + after) == clean) == left_out
    assert len(said) == len(list(filter(None, (before + after).split("\n"))))


def unspaced(path, words, count, seed):
    """A treebank in a script without spaces, where no one character tells where a word ends."""
    rng, lines = random.Random(seed), []
    for _ in range(count):
        for at, word in enumerate([*rng.choices(words, k=8), "。"], 1):
            lines.append(f"{at}\t{word}\t_\tX\t_\t_\t_\t_\t_\tSpaceAfter=No\n")
        lines.append("\n")
    path.write_text("".join(lines), "utf-8")
    return path


def test_known_tokens_divide_text_without_spaces(tmp_path):
    rng = random.Random(0)
    words = ["".join(rng.choices("一二三四五六七八", k=rng.randint(4, 7))) for _ in range(120)]
    train, test = unspaced(tmp_path / "a", words, 300, 1), unspaced(tmp_path / "b", words, 250, 2)

    def words_found(template):
        templates = {"tokenize": write(tmp_path, "t.txt", f"[boundaries]\n{template}\nword@0\n")}
        nlp = dynfeat.train(train, tasks="tokenize", templates=templates)
        return dynfeat.evaluate(nlp, test, raw=True)["tokenize"]["score"]

    assert words_found("word@0 word@+1") < 50
    assert words_found("segments.lead@0") > 98
    assert words_found("segments.before@0 segments.after@0 segments.across@0") > 90


def test_roles_are_the_relations_that_a_word_was_seen_with(tmp_path):
    relations = {"x": "nsubj", "y": "obj"}
    sentences = [
        f"1\tgo\t_\tX\t_\t_\t0\troot\t_\t_\n2\t{word}\t_\tX\t_\t_\t1\t{relations[KINDS[word]]}\t_\t_\n\n"
        for word in WORDS[:30] * 20
    ]
    treebank = write(tmp_path, "a.conllu", "".join(sentences))
    templates = {"parse": write(tmp_path, "t.txt", "[relations]\nroles@d\n")}
    nlp = dynfeat.train(treebank, treebank, tasks="parse", templates=templates)
    assert dynfeat.evaluate(nlp, treebank)["parse"]["score"] == 100


@pytest.mark.parametrize("name", ["roles", "segments"])
def test_a_users_table_may_have_a_name_that_release_1_allowed(tmp_path, treebank, name):
    clusters = {name: write(tmp_path, "c.txt", "".join(f"{w}\t{KINDS[w]}\n" for w in WORDS))}
    assert score_on_new_words(clusters=clusters) > 90
    nlp = dynfeat.train(treebank, clusters=clusters, epochs=2)
    assert [word.form for word in nlp("Ana didn't see Oslo.")][1:3] == ["did", "n't"]
