import random

import numpy as np
import pytest
import reference

import dynfeat
from dynfeat import _core


def test_lifting_makes_any_tree_projective():
    rng = random.Random(1)
    for size in list(range(1, 14)) * 40:
        heads = reference.random_tree(rng, size)
        lifted, labels = _core.lift_arcs(heads, ["dep"] * size)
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


@pytest.mark.parametrize("seed", range(8))
def test_random_weights_still_give_one_tree_with_marks_as_leaves(trained, seed, text):
    model, rng = trained["rectified"].model, np.random.default_rng(seed)
    sections = reference.sections(model.to_bytes())
    seen = _core.Pipeline(model).observe(trained["rectified"](text)._core, "moves", True)["inputs"]
    weights = reference.Rectified(sections["moves.rectified"][1], list(map(len, seen[0][0])))
    for array, largest in ((weights.rows[1:], 127 >> seed % 4), (weights.readouts, 63)):
        array[:] = rng.integers(-largest, largest + 1, array.shape)
    nlp = dynfeat.Pipeline(
        _core.Model.from_sections(sections | {"moves.rectified": (1, bytes(weights.bytes))})
    )
    words = ["the", "old", "dogs", "saw", "Ana", "in", "Oslo", ".", "did", "n't", ".", "."]
    words += text.split()[:5]
    doc = nlp.from_tokens(
        list(map(str, rng.choice(words, size))) for size in rng.integers(1, 40, 200)
    )
    for sentence in doc.sentences:
        assert reference.is_tree([word.head for word in sentence])
        assert all((word.head == 0) == (word.deprel == "root") for word in sentence)
        marks = {word.id for word in sentence if word.upos == "PUNCT"}
        if len(marks) < len(sentence):
            assert not any(
                word.head in marks or (word.id in marks and word.head == 0) for word in sentence
            )


def test_lifted_arcs_keep_their_labels_among_many_relations(tmp_path):
    crossing = [(2, "r0"), (3, "r1"), (0, "root"), (5, "r2"), (2, "r3")]
    trees = [crossing] * 40 + [[(0, "root"), (1, f"r{i}")] for i in range(62)]
    lines = [
        "".join(f"{i}\tw{i}\t_\tX\t_\t_\t{h}\t{r}\t_\t_\n" for i, (h, r) in enumerate(tree, 1))
        for tree in trees
    ]
    (tmp_path / "a.conllu").write_text("\n".join(lines))
    nlp = dynfeat.train(tmp_path / "a.conllu", tasks=["parse"])
    assert [
        (w.head, w.deprel) for w in nlp.from_tokens([["w1", "w2", "w3", "w4", "w5"]])
    ] == crossing
