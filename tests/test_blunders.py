"""The kinds of mistake that a reader sees at once, in models that are trained here."""

import random
import textwrap
from collections import Counter
from itertools import permutations

import toy

import dynfeat


def test_no_head_gets_two_subjects_or_objects(tmp_path, treebank):
    rng = random.Random(0)
    words = [word["form"] for _ in range(50) for word in toy.sentence(rng)]
    jumbles = [rng.choices(words, k=14) for _ in range(200)]

    def doubled(trees):
        nlp = dynfeat.train(trees, trees, tasks="upos,parse", epochs=2)
        arcs = Counter(
            (number, word.head, word.deprel)
            for number, sentence in enumerate(nlp.from_tokens(jumbles).sentences)
            for word in sentence
        )
        return sum(count > 1 for arc, count in arcs.items() if arc[2] in ("nsubj", "obj"))

    (tmp_path / "two.conllu").write_text(treebank.read_text().replace("\tobl\t", "\tobj\t"))
    assert doubled(treebank) == 0 < doubled(tmp_path / "two.conllu")


def test_an_irregular_rule_invents_no_word(tmp_path):
    pairs = {"sold": "sell", "told": "tell", "walked": "walk", "talked": "talk", "asked": "ask"}
    rows = (f"1\t{form}\t{lemma}\tVERB\t_\t_\t0\troot\t_\t_\n\n" for form, lemma in pairs.items())
    (tmp_path / "verbs.conllu").write_text("".join(rows) * 20)
    nlp = dynfeat.train(tmp_path / "verbs.conllu", tasks="upos,lemma")
    forms = ["sold", "parked", "rode", "mold", "scold"]
    lemmas = [row[0] for row in nlp.tag([[form] for form in forms], "lemma")]
    assert lemmas == ["sell", "park", "rode", "mold", "scold"]


def test_a_common_word_keeps_a_lemma_that_it_seldom_has(tmp_path):
    def sentence(lemma, verb, upos):
        clitic = f"1\t's\t{lemma}\tAUX\t_\t_\t2\taux\t_\t_\n"
        return f"{clitic}2\t{verb}\t{verb}\t{upos}\t_\t_\t0\troot\t_\t_\n\n"

    nouns = ["".join(x) for x in permutations("abcdef", 4)]
    rows = [sentence("have", x + "en", "VERB") for x in nouns[:20]]
    rows += [sentence("be", x, "NOUN") for x in nouns]
    (tmp_path / "clitics.conllu").write_text("".join(random.Random(0).sample(rows, len(rows))))
    nlp = dynfeat.train(tmp_path / "clitics.conllu", tasks="upos,lemma")
    found = nlp.tag([["'s", "abcden"], ["'s", "abcd"]], "lemma")
    assert [lemmas[0] for lemmas in found] == ["have", "be"]


def test_raw_text_teaches_abbreviations(tmp_path, treebank):
    rng = random.Random(0)
    texts = [line[9:] for line in toy.treebank(3000, 5).splitlines() if line.startswith("# text")]
    texts = [x.replace(" Tom Lee", " Capt. Lee").replace(" Ana Ruiz", " Capt. Ruiz") for x in texts]
    paragraphs = (" ".join(rng.sample(texts, 3)) for _ in range(1500))
    (tmp_path / "raw.txt").write_text("\n\n".join(paragraphs), "utf-8")
    given = "Mia saw Capt. Lee in Oslo. The dog found Capt. Ruiz."
    plain, informed = (
        len(dynfeat.train(treebank, tasks="tokenize", text=text)(given).sentences)
        for text in (None, tmp_path / "raw.txt")
    )
    assert plain > informed == 2


def test_a_new_ending_is_cut_where_a_known_lemma_remains(tmp_path):
    rng = random.Random(0)
    stems = [
        "".join([*x, *rng.choices("gh", k=rng.randint(1, 3))]) for x in permutations("abcdef", 2)
    ]

    def inflected(count):
        chosen = rng.choices(stems, k=count)
        return [(x + "".join(rng.choices("rstuvwxyz", k=rng.randint(3, 5))), x) for x in chosen]

    rows = (f"1\t{form}\t{lemma}\tVERB\t_\t_\t0\troot\t_\t_\n\n" for form, lemma in inflected(600))
    (tmp_path / "verbs.conllu").write_text("".join(rows))
    nlp = dynfeat.train(tmp_path / "verbs.conllu", tasks="upos,lemma")
    forms, lemmas = zip(*inflected(200), strict=True)
    assert nlp.tag([forms], "lemma")[0] == list(lemmas)


def test_a_word_is_divided_by_a_rule_that_one_other_word_taught(tmp_path):
    rng = random.Random(0)
    pairs = [("".join(rng.choices("abcdefgh", k=5)), "".join(x)) for x in permutations("rstuv", 2)]
    rows = (f"1\t{a}{b}\t{a}+{b}\tNOUN\t_\t_\t0\troot\t_\t_\n\n" for a, b in pairs)
    (tmp_path / "nouns.conllu").write_text("".join(rows) * 5)
    nlp = dynfeat.train(*[tmp_path / "nouns.conllu"] * 2, tasks="upos,lemma")
    forms = [*(f"hhhhh{ending}" for _, ending in pairs), "hhhhhzz"]
    assert nlp.tag([forms], "lemma") == [[*(f"hhhhh+{x}" for _, x in pairs), "hhhhhzz"]]


def test_a_heading_ends_with_its_line_and_wrapped_prose_does_not(treebank):
    nlp = dynfeat.train(treebank, tasks="tokenize")
    texts = [line[9:] for line in toy.treebank(200, 5).splitlines() if line.startswith("# text")]
    prose = " ".join(texts)

    def sentences(text):
        return [" ".join(sentence.text.split()) for sentence in nlp(text).sentences]

    for width, end in ((30, "\n"), (45, "\r\n"), (72, "\r")):
        wrapped = end.join(textwrap.wrap(prose, width, break_on_hyphens=False))
        assert sentences(wrapped) == sentences(prose)
        assert sentences(f"The old dog{end}{wrapped}") == ["The old dog", *sentences(prose)]
    assert sentences("Oslo\n- a dog\n- a cat") == ["Oslo", "- a dog", "- a cat"]
    assert sentences("Mia saw the\ndog in\nOslo.") == ["Mia saw the dog in Oslo."]


def test_an_unknown_word_gets_no_capital_that_it_lacks(tmp_path):
    names = ["".join(x) for x in permutations("abcd")]
    rows = (f"1\t{x}\t{x.title()}\tPROPN\t_\t_\t0\troot\t_\t_\n\n" for x in names)
    (tmp_path / "names.conllu").write_text("".join(rows) * 3)
    nlp = dynfeat.train(*[tmp_path / "names.conllu"] * 2, tasks="upos,lemma")
    assert nlp.tag([["abcd", "wound", "WOUND"]], "lemma") == [["Abcd", "wound", "Wound"]]
