"""Has the teacher label the sentences that are made, and keeps those on which it agrees."""

from __future__ import annotations

import random
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import click

import dynfeat
from dynfeat.recipes import _silver
from dynfeat.recipes._constructions import Constructions
from dynfeat.recipes._names import Names
from dynfeat.recipes._phrases import Phrase, clauses
from dynfeat.recipes._silver import HEAD, RELATION, UPOS, Rows, entity_tag

_WORDS_A_KIND = 100_000
# Common verbs would crowd out the rare ones, which are those that are taken for nouns.
_MOST_OF_A_VERB = 40
_LAPS = 4  # of the clauses, for a kind that few of them suit
_LONGEST_WITH_A_NAME = 16
_UNPUNCTUATED = {"headlines": 1.0, "run-ons": 1.0, "imperatives": 0.3, "captions": 0.3}


class Made(NamedTuple):
    forms: list[str]
    agrees: Callable[[Rows], bool]


def _from_tree(tree: Phrase, kind: str, rng: random.Random) -> Made:
    is_bare = rng.random() < _UNPUNCTUATED.get(kind, 0.1)
    if tree.right and tree.right[-1].upos == "PUNCT":
        tree = tree._replace(right=tree.right[:-1]) if is_bare else tree
    elif not is_bare:
        tree = tree.before(Phrase(".", "PUNCT", "punct"))
    first, *others = forms = [word.form for word in tree.words()]
    if kind == "run-ons" or rng.random() < 0.08:
        forms = [form.lower() for form in forms]
    else:
        forms = [first[0].upper() + first[1:], *others]
    wanted = [(str(head), x.relation, x.upos == "VERB") for x, head in tree.numbered()]

    def agrees(rows: Rows) -> bool:
        return wanted == [(x[HEAD], x[RELATION].split(":")[0], x[UPOS] == "VERB") for x in rows]

    return Made(forms, agrees)


def _constructed(kind: str, maker: Constructions, found: Sequence[Phrase]) -> Iterator[Made]:
    rng, taken = random.Random(kind), Counter[str]()
    for lap in range(1, _LAPS + 1):
        for clause in rng.sample(found, len(found)):
            if taken[clause.lemma] < _MOST_OF_A_VERB * lap**2 and (x := maker.kinds[kind](clause)):
                taken[clause.lemma] += 1
                yield _from_tree(x, kind, rng)


def _renamed(kind: str, maker: Names, found: Sequence[Rows]) -> Iterator[Made]:
    def made(forms: Iterable[str], tags: Sequence[str]) -> Made:
        return Made([*forms], lambda rows: [*tags] == [*map(entity_tag, rows)])

    for _ in range(_LAPS):
        for rows in random.Random(kind).sample(found, len(found)):
            if tagged := maker.kinds[kind](rows):
                yield made(*zip(*tagged, strict=True))


def _keep_agreed(sentences: Iterable[Made], teacher: Path, labels: Path, path: Path) -> None:
    chosen: dict[str, Made] = {}
    words = 0
    for made in sentences:
        lines = (f"{i}\t{form}" + "\t_" * 8 + "\n" for i, form in enumerate(made.forms, 1))
        if chosen.setdefault("".join(lines), made) is made:
            words += len(made.forms)
        if words >= _WORDS_A_KIND:
            break
    with tempfile.TemporaryDirectory() as temporary:
        asked, answered = Path(temporary, "asked.conllu"), Path(temporary, "answered.conllu")
        asked.write_text("\n".join(chosen), "utf-8")
        dynfeat.teacher.label(teacher, asked, answered, labels=labels)
        pairs = zip(chosen.values(), _silver.sentences(answered), strict=True)
        kept = [labelled for made, labelled in pairs if made.agrees(labelled[1])]
    click.echo(f"{path.name}: the teacher agrees on {len(kept)} of {len(chosen)}", err=True)
    _silver.write_sentences(path, kept)


def label(
    silver: Sequence[Path], living: Collection[str], teacher: Path, labels: Path
) -> list[Path]:
    """A file for each kind, in a folder beside the silver."""
    folder = silver[0].with_name(f"made-from-{len(silver)}")
    if not (folder / "finished").exists():
        folder.mkdir(exist_ok=True)
        found: list[Phrase] = []
        short: list[Rows] = []
        for number, path in enumerate(silver):
            for _, rows in _silver.sentences(path):
                found += clauses(rows)
                # Few sentences have a name, and any of them has a noun.
                is_useful = number == 0 or any(entity_tag(row) != "O" for row in rows)
                short += [rows] * (is_useful and 3 < len(rows) <= _LONGEST_WITH_A_NAME)
        trees, names = Constructions(found, living), Names(short)
        kinds = {kind: _constructed(kind, trees, found) for kind in trees.kinds}
        kinds |= {kind: _renamed(kind, names, short) for kind in names.kinds}
        for kind, sentences in kinds.items():
            _keep_agreed(sentences, teacher, labels, folder / f"{kind}.conllu.gz")
        (folder / "finished").touch()
    return sorted(folder.glob("*.conllu.gz"))
