"""Sentences of kinds that the text lacks, made from its clauses."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from dynfeat.recipes._phrases import NOMINALS, Phrase

Item = TypeVar("Item")

_PRESENT = {False: "VBZ", True: "VBP"}  # by whether the subject is plural
_DO = {"VBD": "did", "VBZ": "does", "VBP": "do"}
_ASKING = ("why", "when", "where", "how")
_MODALS = ("can", "will", "should", "could", "would")
_CONTRACTED = {"has": "'s", "is": "'s", "had": "'d", "would": "'d"}
_PERSONAL = ("i", "we", "you", "they", "he", "she", "me", "us", "them", "him", "her")


def _is_plural(subject: Phrase) -> bool:
    is_pronoun = subject.form.lower() in ("i", "we", "you", "they", "these", "those")
    return is_pronoun or subject.xpos in ("NNS", "NNPS") or bool(subject.find("conj"))


def _is_simple(clause: Phrase) -> bool:
    """A subject, and straight after it a verb with a tense."""
    return clause.xpos in _DO and len(clause.left) == 1


def _without_articles(phrase: Phrase) -> Phrase:
    left = (_without_articles(x) for x in phrase.left if x.lemma not in ("a", "the"))
    return phrase._replace(left=tuple(left), right=tuple(map(_without_articles, phrase.right)))


def _grouped(pairs: Iterable[tuple[str, Item]]) -> dict[str, list[Item]]:
    groups: dict[str, list[Item]] = defaultdict(list)
    for key, item in pairs:
        groups[key].append(item)
    return groups


class Constructions:
    """Each kind turns a clause into a sentence without its stop, or declines it."""

    def __init__(self, clauses: Sequence[Phrase], living: Collection[str]) -> None:
        self._rng = random.Random(0)
        self._clauses = clauses
        words = [word for clause in clauses for word in clause.words()]
        verbs = Counter((x.lemma, x.xpos, x.form) for x in words if x.upos == "VERB")
        self._forms = {key[:2]: key[2] for key, _ in reversed(verbs.most_common())}
        self._people = [
            x
            for clause in clauses
            if (x := clause.left[0]).upos == "NOUN" and x.lemma in living and len(x.words()) <= 3
        ]
        nouns = [x for x in words if x.upos == "NOUN"]
        self._nouns = {x.lemma for x in nouns} | {x.form for x in words if x.upos == "ADP"}
        self._compounds = _grouped((x.lemma, y) for x in nouns if (y := self._modifier(x)))
        self._by_subject = _grouped((x.left[0].form, x) for x in clauses if not x.left[0].right)
        objects = Counter(x.lemma for x in clauses if x.find("obj"))
        datives = Counter(x.lemma for x in clauses if x.find("iobj") and x.find("obj"))
        self._giving = {x for x, count in datives.items() if count > max(1, objects[x] / 50)}
        self.kinds: dict[str, Callable[[Phrase], Phrase | None]] = {
            "noun-like-verbs": self._noun_like_verb,
            "questions": self._question,
            "copula-questions": self._copula_question,
            "imperatives": self._imperative,
            "headlines": self._headline,
            "captions": self._caption,
            "double-objects": self._double_object,
            "fronted-phrases": self._fronted,
            "shared-heads": self._shared_head,
            "relatives": self._relative,
            "reduced-passives": self._reduced_passive,
            "run-ons": self._run_on,
            "contractions": self._contraction,
        }

    def _chance(self, share: float) -> bool:
        return self._rng.random() < share

    def _inflected(self, verb: Phrase, xpos: str) -> Phrase | None:
        form = verb.lemma if xpos in ("VB", "VBP") else self._forms.get((verb.lemma, xpos))
        return verb._replace(form=form, xpos=xpos) if form and form.isalpha() else None

    def _as_noun(self, phrase: Phrase) -> Phrase:
        """People or animals in the place of a pronoun. A plural may lose its article."""
        if phrase.form.lower() in _PERSONAL:
            phrase = self._rng.choice(self._people).as_a(phrase.relation)
        return _without_articles(phrase) if phrase.xpos == "NNS" and self._chance(0.5) else phrase

    def _with_noun_subject(self, clause: Phrase, present: bool) -> Phrase | None:
        subject = self._as_noun(clause.left[0])
        if not _is_simple(clause) or subject.upos not in ("NOUN", "PROPN"):
            return None
        xpos = _PRESENT[_is_plural(subject)] if present or clause.xpos != "VBD" else "VBD"
        right = [self._as_noun(x) if x.relation == "obj" else x for x in clause.right]
        return self._inflected(clause._replace(left=(subject,), right=tuple(right)), xpos)

    def _noun_like_verb(self, clause: Phrase) -> Phrase | None:
        return self._with_noun_subject(clause, True) if clause.lemma in self._nouns else None

    def _asked(self, clause: Phrase, verb: Phrase) -> Phrase:
        adverb = [Phrase(self._rng.choice(_ASKING), "ADV", "advmod")] * self._chance(0.4)
        return clause.after(*adverb, verb).before(Phrase("?", "PUNCT", "punct"))

    def _question(self, clause: Phrase) -> Phrase | None:
        plain = self._with_noun_subject(clause, False)
        if not plain or not (bare := self._inflected(plain, "VB")):
            return None
        if not bare.find("obj") and self._chance(0.7):
            bare = bare._replace(right=())
        form = self._rng.choice(_MODALS) if self._chance(0.3) else _DO[plain.xpos]
        return self._asked(bare, Phrase(form, "AUX", "aux"))

    def _copula_question(self, clause: Phrase) -> Phrase | None:
        subject, verb = clause.left[0], clause.find("cop")
        if not verb or verb.xpos not in _DO or subject.upos not in ("NOUN", "PROPN"):
            return None
        if self._chance(0.5):
            clause = clause._replace(right=()).swapped(subject, _without_articles(subject))
        return self._asked(clause.swapped(verb), verb)

    def _imperative(self, clause: Phrase) -> Phrase | None:
        is_done_by_people = clause.left[0].form.lower() in _PERSONAL or clause.find("aux")
        if (
            clause.upos != "VERB"
            or clause.xpos == "VBN"
            or not (is_done_by_people and clause.right)
        ):
            return None
        clause = clause._replace(left=())
        return self._inflected(_without_articles(clause) if self._chance(0.4) else clause, "VB")

    def _headline(self, clause: Phrase) -> Phrase | None:
        plain = self._with_noun_subject(clause, True) if clause.right else None
        return plain and _without_articles(plain)

    def _caption(self, clause: Phrase) -> Phrase | None:
        plain = self._with_noun_subject(clause, False) if clause.right else None
        if not plain or not (verb := self._inflected(plain._replace(left=()), "VBG")):
            return None
        return plain.left[0].as_a("root").before(verb.as_a("acl"))

    def _double_object(self, clause: Phrase) -> Phrase | None:
        thing = clause.find("obj")
        if clause.lemma not in self._giving or not thing or thing.upos != "NOUN":
            return None
        thing = _without_articles(thing) if self._chance(0.3) else thing
        taker = self._as_noun(clause.find("iobj") or self._rng.choice(self._people))
        if self._chance(0.25):
            to = Phrase("to", "ADP", "case")
            return clause._replace(right=(thing, taker.as_a("obl").after(to)))
        return clause._replace(right=(taker.as_a("iobj"), thing))

    def _fronted(self, clause: Phrase) -> Phrase | None:
        clause = self._with_noun_subject(clause, False) or clause
        last = clause.right[-1] if clause.right else None
        if not last or last.relation != "obl" or last.upos != "NOUN":
            return None
        case, subject = last.find("case"), clause.left[0]
        if not case or case.form in ("to", "of", "into", "about") or subject.upos not in NOMINALS:
            return None
        bare = _without_articles(subject) if self._chance(0.6) else subject
        return clause.swapped(last).swapped(subject, last, bare)

    @staticmethod
    def _modifier(noun: Phrase) -> Phrase | None:
        last = noun.left[-1] if noun.left else None
        is_bare = last and last.relation == "compound" and last.upos == "NOUN"
        return last if is_bare and last and len(last.words()) == 1 else None

    def _shared_head(self, clause: Phrase) -> Phrase | None:
        """As in "car and truck engines"."""
        for noun in (*clause.right, clause.left[0]):
            if noun.upos == "NOUN" and (first := self._modifier(noun)):
                second = self._rng.choice(self._compounds[noun.lemma])
                both = first.before(second.as_a("conj").after(Phrase("and", "CCONJ", "cc")))
                if second.lemma != first.lemma:
                    return clause.swapped(noun, noun.swapped(first, both))
        return None

    def _in_subject(self, noun: Phrase, relative: Phrase) -> Phrase | None:
        """Some clause about the same noun, which then has the relative clause."""
        if noun.upos != "NOUN" or noun.right or noun.form not in self._by_subject:
            return None
        main = self._rng.choice(self._by_subject[noun.form])
        subject = main.left[0].before(relative.as_a("acl"))
        return main.swapped(main.left[0], subject) if main.lemma != relative.lemma else None

    def _relative(self, clause: Phrase) -> Phrase | None:
        """As in "the bike she bought"."""
        if not (noun := clause.find("obj")) or len(clause.left[0].words()) > 2:
            return None
        that = [Phrase("that", "PRON", "obj")] * self._chance(0.25)
        kept = (x for x in clause.right if x.relation == "compound")
        return self._in_subject(noun, clause._replace(right=tuple(kept)).after(*that))

    def _reduced_passive(self, clause: Phrase) -> Phrase | None:
        """As in "the man arrested on Friday"."""
        is_passive = clause.xpos == "VBN" and clause.left[-1].lemma == "be" and clause.find("obl")
        return self._in_subject(clause.left[0], clause._replace(left=())) if is_passive else None

    def _run_on(self, clause: Phrase) -> Phrase | None:
        if clause.left[0].form.lower() not in _PERSONAL or not clause.right:
            return None
        second = self._rng.choice(self._clauses)
        if (verb := second.find("aux")) and second.left[0].upos == "PRON":
            second = second.swapped(verb).after(verb)
        return clause.before(second.as_a("parataxis"))

    def _contraction(self, clause: Phrase) -> Phrase | None:
        subject, *others = clause.left
        if not others or subject.right or others[0].form not in _CONTRACTED:
            return None
        if others[0].form in ("had", "would") and subject.upos != "PRON":
            return None
        return clause.swapped(others[0], others[0]._replace(form=_CONTRACTED[others[0].form]))
