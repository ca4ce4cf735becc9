"""The bundled models, on the kinds of mistake that a reader sees at once."""

import pytest

import dynfeat


@pytest.mark.parametrize(
    "sentences",
    [
        ["Then Mrs. Harlow wrote to Capt. Reed and Prof. Adeyemi.", "Neither replied."],
        ["The letter was from Okonjima.", "Smith had read it."],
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


def test_a_lemma_is_the_commonest_and_gains_no_capital(nlp):
    doc = nlp("The seamen installed it. She wound the clock. It's been hard, and she'd gone.")
    found = {word.form: word.lemma for word in doc}
    forms = ["seamen", "installed", "wound", "'s", "'d"]
    assert [found[form] for form in forms] == ["seaman", "install", "wind", "have", "have"]


@pytest.mark.parametrize(
    ("text", "root", "arguments"),
    [
        ("Dogs bark.", "bark", {"nsubj": "Dogs"}),
        ("Kids like ice cream.", "like", {"nsubj": "Kids", "obj": "cream"}),
        ("Did the price change?", "change", {"nsubj": "price"}),
        ("Water the plants on Friday.", "Water", {"obj": "plants"}),
        ("Council backs new bridge", "backs", {"nsubj": "Council", "obj": "bridge"}),
        ("We sent the buyer a bill.", "sent", {"nsubj": "We", "iobj": "buyer", "obj": "bill"}),
        ("After the storm farmers lost hope.", "lost", {"nsubj": "farmers", "obj": "hope"}),
        ("The house they built collapsed.", "collapsed", {"nsubj": "house"}),
    ],
)
def test_constructions_that_the_text_lacks(nlp, text, root, arguments):
    (sentence,) = nlp(text).sentences
    below = (word for word in sentence if word.head == sentence.root.id)
    found = {word.deprel: word.form for word in below if word.deprel in ("nsubj", "iobj", "obj")}
    assert (sentence.root.form, found) == (root, arguments)


def test_a_heading_ends_with_its_line_and_wrapped_prose_does_not(nlp):
    doc = nlp("Opening hours\nThe museum is open on every day of the week but\nMonday.")
    assert [len(sentence) for sentence in doc.sentences] == [2, 13]


@pytest.mark.parametrize("amount", ["$400m", "£3.2bn", "€15 million", "£40"])
def test_an_amount_has_its_sign_and_its_multiplier(amount):
    doc = dynfeat.load("en-ontonotes")(f"They paid {amount} for it on 14/03/2021.")
    assert [(x.text, x.label) for x in doc.entities] == [(amount, "MONEY"), ("14/03/2021", "DATE")]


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
