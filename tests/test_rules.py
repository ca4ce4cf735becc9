"""A user's rules, and the other options that change labels with no training."""

import pickle
import random

import pytest
from conftest import TOY_MODEL, output_of, refusal

import dynfeat

RULES = """# Ours
token\tc++
token\ta/b
abbreviation\tZzq.
entity\tAcme Widgets\tORG
entity\tAcme Widgets Pro\tPRODUCT
entity\tOslo\tCITY
lemma\tdata\tNOUN\tdatum
lemma\tworks\tADP\twrong
"""
TEXT = "The data on c++ and a/b came from Zzq. They say Acme Widgets Pro works in Oslo."


def with_rules(tmp_path, rules, model=None, **options):
    (tmp_path / "r.tsv").write_bytes(rules if isinstance(rules, bytes) else rules.encode())
    return dynfeat.load(model, rules=tmp_path / "r.tsv", **options)


def test_each_kind_of_rule(tmp_path, nlp):
    doc = with_rules(tmp_path, RULES)(TEXT)
    lemmas = {word.form: word.lemma for word in doc}
    assert {"c++", "a/b", "Zzq."} <= set(lemmas)
    assert (len(doc.sentences), len(nlp(TEXT).sentences)) == (1, 2)
    assert (lemmas["data"], lemmas["works"]) == ("datum", "work")
    found = [(entity.text, entity.label) for entity in doc.entities]
    assert found[-2:] == [("Acme Widgets Pro", "PRODUCT"), ("Oslo", "CITY")]


def test_rules_hold_everywhere(tmp_path):
    nlp = with_rules(tmp_path, RULES)
    expected = nlp(TEXT).to_conllu()
    assert output_of("annotate", "--rules", tmp_path / "r.tsv", stdin=TEXT) == expected
    assert nlp.tag([["Acme", "Widgets", "won"]], "ner") == [["B-ORG", "I-ORG", "O"]]
    (tmp_path / "r.tsv").unlink()
    assert pickle.loads(pickle.dumps(nlp))(TEXT).to_conllu() == expected
    assert "CITY" not in nlp.with_options(rules=None)(TEXT).to_conllu()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_a_spreadsheet_reads_the_same(tmp_path, encoding):
    expected = with_rules(tmp_path, RULES)(TEXT).to_conllu()
    saved = RULES.replace("\n", "\t\t\r\n").encode(encoding)
    assert with_rules(tmp_path, saved)(TEXT).to_conllu() == expected


def test_phrases_agree_with_a_search_for_the_longest(tmp_path, treebank):
    dynfeat.train(treebank, tasks="upos", epochs=1).save(tmp_path / "tagger.dyn")
    rng = random.Random(0)
    phrases = {tuple(rng.choices("abcd", k=rng.randint(2, 5))) for _ in range(25)}
    rules = "".join(f"entity\t{' '.join(phrase)}\tX\n" for phrase in phrases)
    nlp = with_rules(tmp_path, rules, tmp_path / "tagger.dyn")
    for _ in range(200):
        words = rng.choices("abcd", k=12)
        expected = ["O"] * 12
        for size in range(5, 1, -1):
            for at in range(13 - size):
                if tuple(words[at : at + size]) in phrases and {*expected[at : at + size]} == {"O"}:
                    expected[at : at + size] = ["B-X"] + ["I-X"] * (size - 1)
        assert nlp.tag([words], "ner") == [expected], words


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("entiy\tAcme\tORG", "did you mean 'entity'"),
        ("entity Acme ORG", "tabs between them"),
        ("entity\tAcme", "found 2 fields"),
        ("token\ttwo words", "no space"),
        ("lemma\tdata\tNOUNS\tdatum", "NOUNS"),
    ],
)
def test_a_mistake_gets_its_line(tmp_path, line, cause):
    (tmp_path / "r.tsv").write_text(f"# ours\n\n{line}\n")
    message = refusal("annotate", "-m", TOY_MODEL, "--rules", tmp_path / "r.tsv", stdin="x")
    assert "r.tsv:3: " in message
    assert cause in message


def test_a_line_break_can_end_a_sentence(nlp):
    text = "Things to buy\nmilk and\nbread"
    broken = nlp.with_options(newline="break")
    assert [s.text for s in broken(text).sentences] == text.split("\n")
    assert len(nlp(text).sentences) == 1
    assert len(broken("It works. So it does.").sentences) == 2
    assert output_of("annotate", "--newline", "break", stdin=text) == broken(text).to_conllu()


def test_the_entity_bias_trades_precision_for_recall(nlp, data):
    low, high = (
        dynfeat.evaluate(nlp.with_options(entity_bias=x), data / "ner_en_ewt/dev.iob2")["ner"]
        for x in (-1.5, 1.5)
    )
    assert low["precision"] > high["precision"] + 2
    assert low["recall"] < high["recall"] - 2


def test_a_phrase_may_be_quoted_or_lack_its_last_full_stop(tmp_path):
    rules = 'entity\t"Acme, Inc"\tFIRM\nentity\t"the ""Zed"" Co"\tA\nentity\tq\tB\nentity\tq.\tC\n'
    words = [["Acme", ",", "Inc.", "is"], ["the", '"', "Zed", '"', "Co"], ["q."]]
    firm, quoted, letter = with_rules(tmp_path, rules).tag(words, "ner")
    assert (firm, quoted, letter) == (
        ["B-FIRM", "I-FIRM", "I-FIRM", "O"],
        ["B-A"] + ["I-A"] * 4,
        ["B-C"],
    )


def test_a_lemma_for_one_tag_wins_over_one_for_any(tmp_path):
    nlp = with_rules(tmp_path, "lemma\tdata\t*\tany\nlemma\tdata\tNOUN\tdatum\n")
    doc = nlp.from_tokens([["data", "data"]], upos=[["NOUN", "X"]])
    assert [word.lemma for word in doc] == ["datum", "any"]


def test_a_type_may_be_written_as_a_tag(tmp_path):
    doc = with_rules(tmp_path, "entity\taspirin\tB-DRUG\n")("Take aspirin.")
    assert [(x.text, x.label) for x in doc.entities] == [("aspirin", "DRUG")]


def test_no_sentence_ends_inside_a_phrase(tmp_path):
    doc = with_rules(tmp_path, "entity\tWho? Records\tORG\n")("She signed with Who? Records today.")
    assert [(x.text, x.label) for x in doc.entities] == [("Who? Records", "ORG")]


def test_the_encoding_flag_serves_the_rules_too(tmp_path):
    (tmp_path / "r.tsv").write_bytes(b"entity\tcaf\xe9\tPLACE\n")
    arguments = ("annotate", "--rules", tmp_path / "r.tsv", "--output", "bio")
    assert "--encoding" in refusal(*arguments)
    assert "café\tB-PLACE" in output_of(*arguments, "--encoding", "cp1252", stdin=b"A caf\xe9.")
