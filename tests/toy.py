"""A seeded toy treebank, so that training is tested without any corpus."""

import random

NOUNS = ["dog", "cat", "bird", "farmer", "teacher", "book", "river", "song", "garden", "lamp"]
VERBS = [
    ("see", "saw"),
    ("find", "found"),
    ("like", "liked"),
    ("paint", "painted"),
    ("book", "booked"),
]
ADJECTIVES = ["old", "small", "green", "quiet"]
PEOPLE = [["Ana"], ["Ana", "Ruiz"], ["Zoë"], ["Tom", "Lee"], ["Mia"]]
PLACES = [["Oslo"], ["Lima"], ["New", "York"]]


def _word(form, upos, xpos, head, relation, lemma=None, feats="_", ner="O"):
    return {
        "form": form,
        "lemma": lemma or form,
        "upos": upos,
        "xpos": xpos,
        "feats": feats,
        "head": head,
        "deprel": relation,
        "ner": ner,
    }


def _name(words, kind, head, relation):
    first = _word(words[0], "PROPN", "NNP", head, relation, feats="Number=Sing", ner=f"B-{kind}")
    rest = (
        _word(w, "PROPN", "NNP", first, "flat", feats="Number=Sing", ner=f"I-{kind}")
        for w in words[1:]
    )
    return [first, *rest]


def _noun_phrase(rng, head, relation):
    if rng.random() < 0.3:
        return _name(rng.choice(PEOPLE), "PER", head, relation)
    lemma, plural = rng.choice(NOUNS), rng.random() < 0.4
    noun = _word(
        lemma + "s" * plural,
        "NOUN",
        "NNS" if plural else "NN",
        head,
        relation,
        lemma,
        "Number=Plur" if plural else "Number=Sing",
    )
    adjectives = [
        _word(a, "ADJ", "JJ", noun, "amod", feats="Degree=Pos")
        for a in rng.sample(ADJECTIVES, rng.randrange(3))
    ]
    return [
        _word("the", "DET", "DT", noun, "det", feats="Definite=Def|PronType=Art"),
        *adjectives,
        noun,
    ]


def sentence(rng):
    (lemma, past), negated = rng.choice(VERBS), rng.random() < 0.3
    feats = "VerbForm=Inf" if negated else "Tense=Past|VerbForm=Fin"
    verb = _word(
        lemma if negated else past, "VERB", "VB" if negated else "VBD", None, "root", lemma, feats
    )
    words = _noun_phrase(rng, verb, "nsubj")
    if negated:
        words.append(_word("did", "AUX", "VBD", verb, "aux", "do", "Tense=Past|VerbForm=Fin"))
        words.append(_word("n't", "PART", "RB", verb, "advmod", "not", "Polarity=Neg"))
    words += [verb, *_noun_phrase(rng, verb, "obj")]
    if rng.random() < 0.5:
        place = _name(rng.choice(PLACES), "LOC", verb, "obl")
        words += [_word("in", "ADP", "IN", place[0], "case"), *place]
    words[0]["form"] = words[0]["form"].capitalize()
    return [*words, _word(".", "PUNCT", ".", verb, "punct")]


def treebank(count, seed=0):
    rng, lines = random.Random(seed), []
    for number in range(1, count + 1):
        words = sentence(rng)
        ids = {id(word): at for at, word in enumerate(words, 1)}
        text = " ".join(w["form"] for w in words).replace(" n't", "n't").replace(" .", ".")
        lines += [f"# sent_id = {number}", f"# text = {text}"]
        for at, w in enumerate(words, 1):
            if w["form"] == "did":
                lines.append(f"{at}-{at + 1}\tdidn't" + "\t_" * 8)
            misc = [f"NER={w['ner']}"] * (w["ner"] != "O") + ["SpaceAfter=No"] * (
                at == len(words) - 1
            )
            columns = [
                at,
                *(w[k] for k in ("form", "lemma", "upos", "xpos", "feats")),
                ids.get(id(w["head"]), 0),
                w["deprel"],
                "_",
                "|".join(misc) or "_",
            ]
            lines.append("\t".join(map(str, columns)))
        lines.append("")
    return "\n".join(lines) + "\n"


def columns(count, seed=0, label="ner"):
    rng = random.Random(seed)
    return "".join(
        "".join(f"{w['form']}\t{w[label]}\n" for w in sentence(rng)) + "\n" for _ in range(count)
    )
