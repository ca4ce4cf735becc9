import random
from pathlib import Path

import numpy as np
import pytest
import reference
from conftest import TOY_MODEL

import dynfeat
from dynfeat import _core
from dynfeat._corpus import Corpus, Sentence
from dynfeat._io.chunks import Reading
from dynfeat._training.model_builder import decoder_section
from dynfeat._training.trees import projective


def random_tree(rng, size):
    order = rng.sample(range(1, size + 1), size)
    heads = {word: rng.choice(order[:i]) if i else 0 for i, word in enumerate(order)}
    return [heads[word] for word in range(1, size + 1)]


def words_attached_by_the_oracle(trees, repairs):
    teacher = _core.ParserTeacher("word@s0", "word@d", {}, ["dep"], repairs)
    examples = teacher.examples()
    answers = np.array([(head, 0) for heads in trees for head in heads])
    examples.add(_core.Document(["w"] * len(heads) for heads in trees), {}, answers)
    return teacher.lessons(examples, np.arange(len(trees)))[2]


@pytest.mark.parametrize("repairs", [False, True])
def test_the_oracle_rebuilds_random_projective_trees(repairs):
    rng = random.Random(0)
    trees = [random_tree(rng, rng.randrange(1, 9)) for _ in range(3000)]
    flat = list(filter(reference.is_projective, trees))
    assert words_attached_by_the_oracle(flat, repairs) == sum(map(len, flat)) > 2000
    assert words_attached_by_the_oracle(trees, repairs) < sum(map(len, trees))


@pytest.mark.parametrize("name", ["en_ewt", "tr_imst"])
def test_the_oracle_rebuilds_every_projective_gold_tree(data, name):
    trees = [s.heads for s in Corpus(data / name / "train.conllu", Reading())]
    flat = list(filter(reference.is_projective, trees))
    assert words_attached_by_the_oracle(flat, True) == sum(map(len, flat))


def test_lifting_makes_any_tree_projective():
    rng = random.Random(1)
    for size in list(range(1, 14)) * 40:
        heads = random_tree(rng, size)
        lifted, labels = projective(Sentence(["w"] * size, heads=heads))
        assert reference.is_tree(lifted)
        assert reference.is_projective(lifted)
        assert (lifted == heads) == reference.is_projective(heads)
        assert ["^" in label for label in labels] == [
            a != b for a, b in zip(heads, lifted, strict=True)
        ]


def test_a_crossing_arc_is_learned(tmp_path):
    rows = [
        ("A", 2, "det"),
        ("talk", 3, "nsubj"),
        ("starts", 0, "root"),
        ("on", 5, "case"),
        ("cats", 2, "nmod"),
    ]
    lines = "".join(
        f"{i}\t{form}\t_\tX\t_\t_\t{head}\t{rel}\t_\t_\n"
        for i, (form, head, rel) in enumerate(rows, 1)
    )
    (tmp_path / "a.conllu").write_text((lines + "\n") * 40)
    nlp = dynfeat.train(tmp_path / "a.conllu", tasks=["parse"])
    assert [(w.form, w.head, w.deprel) for w in nlp.from_tokens([[row[0] for row in rows]])] == rows


@pytest.mark.parametrize("seed", range(6))
def test_random_weights_still_give_one_tree(seed, text):
    sections, rng = reference.sections(Path(TOY_MODEL).read_bytes()), np.random.default_rng(seed)
    for part in ("moves", "relations"):
        weights = reference.Weights(sections[f"{part}.weights"])
        for _, rows in weights.blocks:
            rows[:, :-2] = rng.integers(-128, 128, rows[:, :-2].shape)
        sections[f"{part}.weights"] = bytes(weights.bytes)
    sections["moves.decoder"] = decoder_section(
        ["shift", "left", "right", "reduce"], repairs=seed % 2
    )
    nlp = dynfeat.Pipeline(_core.Model.from_bytes(_core.write_model(sections)))
    words = ["the", "old", "dogs", "saw", "Ana", "in", "Oslo", ".", "did", "n't"]
    words += text.split()[:5]
    doc = nlp.from_tokens(
        list(map(str, rng.choice(words, size))) for size in rng.integers(1, 40, 200)
    )
    for sentence in doc.sentences:
        assert reference.is_tree([word.head for word in sentence])
        assert all((word.head == 0) == (word.deprel == "root") for word in sentence)
