"""What the tokeniser reads of the wider passage: stops, brackets, quotes and verbs."""

import random

import pytest

import dynfeat

NOUNS, VERBS = ["cat", "dog", "tree", "lamp"], ["sees", "takes"]


def nouns(rng, least=3, most=12):
    return rng.choices(NOUNS, k=rng.randint(least, most))


def enclosed(opener, closer):
    """A stop ends a sentence, unless it stands between these two. "_" stands for no space."""
    return lambda rng: [*nouns(rng), opener, *nouns(rng), ".", *nouns(rng), closer, "cat", "."]


SENTENCES = {
    "brackets": ("in_brackets", enclosed("(_", ")")),
    "straight quotes": ("in_quotes", enclosed('"_', 'dog_ "')),
    "German quotes": ("in_quotes", enclosed("»_", "dog_ «")),
    "French quotes": ("in_quotes", enclosed("«", "»")),
    "a verb before": (
        "class.verbs_before",
        lambda rng: [*nouns(rng), ".", rng.choice(VERBS), *nouns(rng), "."],
    ),
    "a verb after": (
        "class.verbs_after",
        lambda rng: [*nouns(rng), ".", *nouns(rng), rng.choice(VERBS), "."],
    ),
    "far from the last stop": (
        "since_stop",
        lambda rng: [*nouns(rng), ".", *nouns(rng, 16, 25), "."],
    ),
    "far from the next stop": (
        "until_stop",
        lambda rng: [*nouns(rng), ".", *nouns(rng, 16, 25), "."],
    ),
}


def treebank_of(path, sentences):
    lines = []
    for sentence in sentences:
        for at, word in enumerate(" ".join(sentence).replace(" .", "_ .").split(), 1):
            form, misc = word.rstrip("_"), "SpaceAfter=No" if word.endswith("_") else "_"
            upos = "VERB" if form in VERBS else "X"
            lines.append(f"{at}\t{form}\t_\t{upos}\t_\t_\t_\t_\t_\t{misc}\n")
        lines.append("\n")
    path.write_text("".join(lines), "utf-8")
    return path


def tokeniser(folder, treebank, templates):
    (folder / "t.txt").write_text(f"[boundaries]\n{templates}\n")
    return dynfeat.train(treebank, tasks="tokenize", templates={"tokenize": folder / "t.txt"})


@pytest.mark.parametrize(("cue", "make"), SENTENCES.values(), ids=SENTENCES)
def test_a_cue_tells_which_stops_end_a_sentence(tmp_path, cue, make):
    rng = random.Random(0)
    train, test = (treebank_of(tmp_path / x, [make(rng) for _ in range(300)]) for x in "ab")

    def found(templates):
        nlp = tokeniser(tmp_path, train, templates)
        return dynfeat.evaluate(nlp, test, raw=True)["tokenize"]["sentences"]

    assert found("word@0") < 50
    assert found(f"{cue}@0 word@0") > 97


@pytest.mark.parametrize("local", ["", "word@0 word@+1\nword@-1 word@+2\n"])
def test_a_long_paragraph_is_divided_alike_wherever_it_starts(tmp_path, local):
    """The tokeniser takes about a thousand units at a time, and earlier text moves the edges."""
    rng = random.Random(0)
    words, weights = [*NOUNS, *VERBS, *'()"!', '"_'], [60] * 4 + [2] * 7
    # Random sentences, so that a change in any cue is likely to change the answer.
    sentences = [[*rng.choices(words, weights, k=rng.randint(0, 2)), "cat"] for _ in range(4000)]
    cues = dict.fromkeys(cue for cue, _ in SENTENCES.values())
    templates = "\n".join(f"{cue}@0 {cue}@-2 word@0 word@+1 word@+2 word@-1" for cue in cues)
    nlp = tokeniser(tmp_path, treebank_of(tmp_path / "a", sentences), local + templates)
    if local:  # they go first for all gaps at once, and at this margin settle only some
        nlp = nlp.with_options(margin=2)
    text = " ".join(rng.choices(words, weights, k=8000)).replace("_ ", "")

    def after(before):
        sentences = [
            [word.form for word in x] for x in nlp(f"{'cat ' * before}end\n\n{text}").sentences
        ]
        return sentences[1 + next(i for i, x in enumerate(sentences) if x[-1] == "end") :]

    first = after(0)
    assert 1000 < len(first) < 7000
    for before in (1, 37, 300):
        assert after(before) == first
    unhurried, full = (nlp.with_options(margin=x, speed="full")(text) for x in (1e4, None))
    assert [x.text for x in unhurried.sentences] == [x.text for x in full.sentences]


@pytest.mark.parametrize(
    ("templates", "message"),
    [
        ("[boundaries]\nin_bracket@0", "did you mean .in_brackets"),
        ("[boundaries]\nverbs_before@0", "did you mean .class.verbs_before"),
        ("[boundaries]\nclass.verbs_before@0\nentry.verbs_after@0", "verbs in two tables"),
        ("[splits]\nin_quotes@0", "unknown attribute"),
    ],
)
def test_a_misplaced_cue_is_named(tmp_path, treebank, templates, message):
    with pytest.raises(dynfeat.Error, match=message):
        tokeniser(tmp_path, treebank, templates)
