"""The English recipe's own steps, on a WordNet of a few words."""

import pytest

from dynfeat.recipes._amounts import Amounts
from dynfeat.recipes._constructions import Constructions
from dynfeat.recipes._lemmas import Lemmas
from dynfeat.recipes._phrases import clauses
from dynfeat.recipes._wordnet import WordNet


def rows(text):
    """From words such as dogs/dog/NOUN/NNS/2/nsubj."""
    words = (word.split("/") for word in text.split())
    return [[str(i), *x[:4], "_", *x[4:], "_", "_"] for i, x in enumerate(words, 1)]


@pytest.fixture
def lemmas(tmp_path):
    words = {
        "noun": "mouse mic tooth teeth seam seaman Dumpster",
        "verb": "star stare walk stag stage wind wound instal install dream",
        "adj": "close Peruvian",
        "adv": "",
    }
    irregular = {
        "noun": "mice mouse\nteeth tooth\n",
        "verb": "starred star\nwound wind\ninstalled instal install\n",
    }
    for part, listed in words.items():
        index = (f"{x.lower()} n 1 0 1 1 0\n" for x in listed.split())
        (tmp_path / f"index.{part}").write_text("".join(index))
        (tmp_path / f"data.{part}").write_text("".join(f"0 05 n 1 {x} 0\n" for x in listed.split()))
        (tmp_path / f"{part}.exc").write_text(irregular.get(part, ""))
    (tmp_path / "cntlist.rev").write_text("stage%2 1 5\ninstall%2 1 9\nstar%2 1 7\ntooth%1 1 3\n")
    return Lemmas(WordNet(tmp_path), [rows("dreamt/dream/VERB/VBD/0/root")])


@pytest.mark.parametrize(
    ("word", "mended"),
    [
        ("Mice/mic/NOUN/NNS", "mouse"),
        ("seamen/seam/NOUN/NNS", "seaman"),
        ("teeth/teeth/NOUN/NNS", "tooth"),
        ("dumpster/Dumpster/NOUN/NN", "dumpster"),
        ("stared/star/VERB/VBD", "stare"),
        ("staged/stag/VERB/VBD", "stage"),
        ("installed/instal/VERB/VBN", "install"),
        ("wound/Wound/VERB/VBD", "wind"),
        ("wound/wind/VERB/VB", "wound"),
        ("dreamt/dreamt/VERB/VBD", "dream"),
        ("vlogged/vlogge/VERB/VBD", "_"),
        ("closer/clos/ADV/RBR", "close"),
        ("Peruvian/peruvian/ADJ/JJ", "Peruvian"),
        ("McCoy/Mccoy/PROPN/NNP", "McCoy"),
        ("wind/Wind/PROPN/NNP", "wind"),
        ("was/be/AUX/VBD", "be"),
    ],
)
def test_a_teachers_lemma_is_kept_mended_or_left_unknown(lemmas, word, mended):
    assert lemmas.mended(rows(word + "/0/root"))[0][2] == mended


def test_the_dictionary_leaves_out_words_that_need_their_tags(lemmas):
    listed = {form: lemma for form, _, lemma in lemmas.dictionary()}
    assert (listed["installed"], listed["seamen"], listed["seam"]) == ("install", "seaman", "seam")
    assert listed.keys().isdisjoint(["wound", "teeth", "peruvian"])


@pytest.mark.parametrize(
    ("words", "lemma"),
    [
        ("'d/x/AUX/MD/3/aux never/never/ADV/RB/3/advmod left/leave/VERB/VBN/0/root", "have"),
        ("'d/x/AUX/MD/3/aux have/have/AUX/VB/3/aux left/leave/VERB/VBN/0/root", "would"),
        ("'s/x/AUX/VBZ/3/aux been/be/AUX/VBN/3/cop cold/cold/ADJ/JJ/0/root", "have"),
        ("'s/x/AUX/VBZ/2/aux:pass made/make/VERB/VBN/0/root", "be"),
    ],
)
def test_a_clitics_lemma_follows_from_its_verb(lemmas, words, lemma):
    assert lemmas.mended(rows(words))[0][2] == lemma


def test_a_clause_becomes_other_constructions():
    sentence = rows(
        "When/when/ADV/WRB/4/advmod the/the/DET/DT/3/det foxes/fox/NOUN/NNS/4/nsubj "
        "hunted/hunt/VERB/VBD/9/advcl at/at/ADP/IN/6/case night/night/NOUN/NN/4/obl "
        ",/,/PUNCT/,/4/punct it/it/PRON/PRP/9/nsubj rained/rain/VERB/VBD/0/root"
    )
    clause, other = clauses(sentence)
    maker = Constructions([clause, other], {"fox"})

    def made(kind):
        trees = (maker.kinds[kind](clause) for _ in range(200))
        return {" ".join(f"{x.form}/{head}" for x, head in tree.numbered()) for tree in trees}

    assert made("headlines") == {"foxes/2 hunt/0 at/4 night/2"}
    assert "did/4 the/3 foxes/4 hunt/0 ?/4" in made("questions")
    assert "at/2 night/4 foxes/4 hunted/0" in made("fronted-phrases")


@pytest.mark.parametrize(
    ("given", "mended"),
    [
        ("£/O 400/B-MONEY m/O", "B-MONEY I-MONEY I-MONEY"),
        ("about/B-MONEY $/I-MONEY 3/I-MONEY million/O", "B-MONEY I-MONEY I-MONEY I-MONEY"),
        ("9/B-CARDINAL Danish/B-NORP krones/O", "B-MONEY I-MONEY I-MONEY"),
        ("on/O 3.11.2020/B-CARDINAL", "O B-DATE"),
        ("3.11/B-CARDINAL pounds/O", "B-CARDINAL O"),
    ],
)
def test_amounts_and_dates_are_mended(given, mended):
    words = Amounts([["krone"]]).mended([tuple(word.split("/")) for word in given.split()])
    assert " ".join(tag for _, tag in words) == mended
