"""Copies of model-labelled sentences in other cases. They keep the originals' labels."""

from __future__ import annotations

import random
from collections.abc import Callable
from pathlib import Path

from dynfeat.recipes import _silver
from dynfeat.recipes._silver import FORM, HEAD, LEMMA, UPOS, Rows, entity_tag

_SMALL_IN_TITLES = ("ADP", "DET", "CCONJ", "PART")
_LONGEST_HEADLINE = 14
# The shares of sentences that get a copy: with every label, and with entities alone.
_WHOLE, _HEADLINES, _WITH_ENTITIES, _WITHOUT = 0.03, 0.15, 0.5, 0.06


def _recased(rows: Rows, change: Callable[[str], str]) -> Rows:
    """A lemma's capital is unknown where its word has lost it."""
    made = [[row[0], change(row[FORM]), *row[FORM + 1 :]] for row in rows]
    for row in made:
        if row[FORM].islower() and not row[LEMMA].islower():
            row[LEMMA] = "_"
    return made


def _headline(rows: Rows) -> Rows:
    """With a capital on each word that matters, and no full stop."""
    if rows[-1][FORM] == "." and all(row[HEAD] != rows[-1][0] for row in rows):
        rows = rows[:-1]
    titled = _recased(rows, lambda form: form[0].upper() + form[1:])
    return [
        old if old[UPOS] in _SMALL_IN_TITLES and len(old[FORM]) < 5 else new
        for old, new in zip(rows, titled, strict=True)
    ]


def copies(path: Path) -> list[Path]:
    """Two files beside it: one with every column, and a larger one with entities alone."""
    whole, entities = (path.with_name(f"recased-{path.name}"), path.with_suffix(".recased.bio"))
    if entities.exists():
        return [whole, entities]
    rng = random.Random(path.name)
    trees: list[_silver.Sentence] = []
    tagged: list[str] = []
    for comments, rows in _silver.sentences(path):
        if len(rows) < 3:
            continue
        has_entities = any(entity_tag(row) != "O" for row in rows)
        made = [_recased(rows, change) for change in (str.lower, str.upper)]
        kept = [copy for copy in made if rng.random() < _WHOLE]
        if len(rows) <= _LONGEST_HEADLINE and rng.random() < _HEADLINES:
            kept.append(_headline(rows))
        trees += ((comments, copy) for copy in kept)
        for copy in made:
            if rng.random() < (_WITH_ENTITIES if has_entities else _WITHOUT):
                tagged.append(_silver.two_columns(_silver.entity_tags(copy)))
    _silver.write_sentences(whole, trees)
    _silver.write_whole(entities, "".join(tagged).encode())
    return [whole, entities]
