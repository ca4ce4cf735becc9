"""The bundled models, on the kinds of mistake that a reader sees at once."""

import pytest

import dynfeat


@pytest.mark.parametrize(
    "sentences",
    [
        ["Then Mrs. Harlow wrote to Capt. Reed and Prof. Adeyemi.", "Neither replied."],
        ["The essay by W. H. Auden is shorter.", "Read it first."],
        ["Growth slowed (see Fig. 4), as Moreau et al. had predicted."],
        ['"Where are you going?" asked the old man.', "Nobody answered."],
    ],
)
def test_sentences(nlp, sentences):
    assert [sentence.text for sentence in nlp(" ".join(sentences)).sentences] == sentences


@pytest.mark.parametrize("token", ["setup", "Andrews", "2024-03-09", "report.pdf", "#weekend"])
def test_a_token_stays_whole(nlp, token):
    assert token in [word.form for word in nlp(f"We talked about the {token} for an hour.")]


def test_lemmas(nlp):
    doc = nlp("She rode home while the moon shone, and the geese crept off. He governed and swam.")
    found = {word.form: word.lemma for word in doc}
    forms = ["rode", "shone", "geese", "crept", "governed", "swam"]
    assert [found[form] for form in forms] == ["ride", "shine", "goose", "creep", "govern", "swim"]


@pytest.mark.parametrize("change", [str, str.lower, str.upper])
def test_entities_in_any_case(nlp, change):
    doc = nlp(change("Maria Lopez left Microsoft and moved to Chicago."))
    expected = [("Maria Lopez", "PER"), ("Microsoft", "ORG"), ("Chicago", "LOC")]
    assert [(x.text, x.label) for x in doc.entities] == [(change(x), y) for x, y in expected]


def test_ontonotes_adds_its_types_and_changes_nothing_else(nlp):
    text = "Apple paid $3 million for it on Tuesday, which is 40% more."
    theirs, ours = dynfeat.load("en-ontonotes")(text), nlp(text)
    assert [x.label for x in theirs.entities] == ["ORG", "MONEY", "DATE", "PERCENT"]
    assert [(w.upos, w.lemma, w.head) for w in theirs] == [(w.upos, w.lemma, w.head) for w in ours]
