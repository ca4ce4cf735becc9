"""The English recipe's own steps, on a WordNet of a few words."""

import pytest

from dynfeat.recipes._lemmas import LemmaMender


@pytest.fixture
def mender(tmp_path):
    nouns, verbs = ["mouse", "mic", "tooth", "teeth"], ["star", "stare", "walk", "stag", "stage"]
    words = {"noun": nouns, "verb": verbs, "adj": ["close"], "adv": []}
    irregular = {"noun": "mice mouse\nteeth tooth\n", "verb": "starred star\n"}
    for part, listed in words.items():
        rows = (f"{x} n 1 0 1 {int(x != 'stag')} 0\n" for x in listed)
        (tmp_path / f"index.{part}").write_text("".join(rows))
        (tmp_path / f"data.{part}").write_text("0 05 n 01 thing 0\n")
        (tmp_path / f"{part}.exc").write_text(irregular.get(part, ""))
    return LemmaMender(tmp_path)


@pytest.mark.parametrize(
    ("form", "tags", "given", "mended"),
    [
        ("Mice", "NOUN\tNNS", "mic", "mouse"),
        ("stared", "VERB\tVBD", "star", "stare"),
        ("walked", "VERB\tVBD", "walk", "walk"),
        ("walked", "VERB\tVBD", "walke", "_"),
        ("walked", "VERB\tVBD", "walked", "_"),
        ("staged", "VERB\tVBD", "stag", "stage"),
        ("teeth", "NOUN\tNNS", "teeth", "_"),
        ("closer", "ADV\tRBR", "clos", "_"),
        ("McCoy", "PROPN\tNNP", "Mccoy", "McCoy"),
        ("Blog", "NOUN\tNN", "blog", "blog"),
        ("was", "AUX\tVBD", "be", "be"),
    ],
)
def test_a_teachers_lemma_is_kept_mended_or_left_unknown(mender, form, tags, given, mended):
    before, after = (f"1\t{form}\t{x}\t{tags}\t_\t0\troot\t_\t_" for x in (given, mended))
    assert mender.mend(before) == after
