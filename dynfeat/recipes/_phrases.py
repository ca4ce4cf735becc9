"""Labelled sentences as trees whose phrases can be moved."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from dynfeat.recipes._silver import FORM, HEAD, LEMMA, RELATION, UPOS, XPOS, Rows

NOMINALS = ("NOUN", "PROPN", "PRON")
_COMPLEMENTS = ("obj", "iobj", "obl", "xcomp", "advmod", "compound", "nmod")
_OUTSIDE_A_CLAUSE = ("punct", "conj", "advcl", "parataxis")
_LONGEST_PHRASE, _LONGEST_CLAUSE = 6, 12


class Phrase(NamedTuple):
    """A word and all that depends on it. The relation has no subtype."""

    form: str
    upos: str
    relation: str
    lemma: str = ""
    xpos: str = ""
    left: tuple[Phrase, ...] = ()
    right: tuple[Phrase, ...] = ()

    def words(self) -> list[Phrase]:
        before, after = ([x for p in side for x in p.words()] for side in (self.left, self.right))
        return [*before, self, *after]

    def numbered(self, first: int = 1, head: int = 0) -> Iterator[tuple[Phrase, int]]:
        """Each word, with its head's number."""
        own = first + sum(len(x.words()) for x in self.left)
        for phrase in (*self.left, None, *self.right):
            yield from phrase.numbered(first, own) if phrase else [(self, head)]
            first += len(phrase.words()) if phrase else 1

    def find(self, relation: str) -> Phrase | None:
        return next((x for x in (*self.left, *self.right) if x.relation == relation), None)

    def swapped(self, old: Phrase | None, *new: Phrase) -> Phrase:
        """With others, or nothing, in the place of one of its dependents."""
        left, right = (
            tuple(y for x in side for y in (new if x is old else [x]))
            for side in (self.left, self.right)
        )
        return self._replace(left=left, right=right)

    def after(self, *phrases: Phrase) -> Phrase:
        return self._replace(left=(*phrases, *self.left))

    def before(self, *phrases: Phrase) -> Phrase:
        return self._replace(right=(*self.right, *phrases))

    def as_a(self, relation: str) -> Phrase:
        return self._replace(relation=relation)


def clauses(rows: Rows) -> Iterator[Phrase]:
    """Those that can be short, plain sentences, from their subjects to their complements."""
    dependents: dict[str, Rows] = defaultdict(list)
    for row in rows:
        dependents[row[HEAD]].append(row)

    def phrase(row: list[str]) -> Phrase:
        sides: tuple[list[Phrase], list[Phrase]] = [], []
        for x in dependents[row[0]]:
            sides[int(x[0]) > int(row[0])].append(phrase(x))
        form = row[FORM].lower() if row[LEMMA].islower() else row[FORM]
        relation = row[RELATION].partition(":")[0]
        return Phrase(form, row[UPOS], relation, row[LEMMA], row[XPOS], *map(tuple, sides))

    for root in dependents["0"]:
        # A relative clause has a gap.
        heads = (x for x in phrase(root).words() if x.relation != "acl" and x.find("nsubj"))
        yield from filter(None, map(_trimmed, heads))


def _trimmed(head: Phrase) -> Phrase | None:
    relations = [x.relation for x in head.left]
    if "nsubj" not in relations or {"obj", "expl", "aux", "cop"} & {
        *relations[: relations.index("nsubj")]
    }:
        return None
    right: list[Phrase] = []
    for dependent in head.right:
        if dependent.relation in _OUTSIDE_A_CLAUSE:
            break
        right.append(_without_clauses(dependent))
    left = [_without_clauses(x) for x in head.left[relations.index("nsubj") :]]
    clause = head._replace(relation="root", left=tuple(left), right=tuple(right))
    is_plain = (
        (head.upos == "VERB" or "cop" in relations)
        and not head.find("ccomp")
        and all(x.relation in _COMPLEMENTS for x in right)
        and all(len(x.words()) <= _LONGEST_PHRASE for x in (*left, *right))
        and len(words := clause.words()) <= _LONGEST_CLAUSE
        and all(x.xpos == "POS" or (x.form.isalnum() and x.xpos[:1] != "W") for x in words)
    )
    return clause if is_plain else None


def _without_clauses(phrase: Phrase) -> Phrase:
    kept = (x for x in phrase.right if x.relation not in ("acl", "appos", "punct"))
    return phrase._replace(right=tuple(map(_without_clauses, kept)))
