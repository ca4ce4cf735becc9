"""Each part's labels, and the decisions that lead to them, from the data and any base."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from dynfeat import _core
from dynfeat._errors import Error
from dynfeat._names import TASK_TABLE
from dynfeat._training.dataset import Dataset
from dynfeat._training.label_tree import Answers, LabelTree
from dynfeat._training.sections import Section
from dynfeat._training.settings import Settings
from dynfeat._training.templates import Template, folded_first, stopping_prefixes

UNKNOWN = 0xFFFFFFFF

_MOVES = ("shift", "left", "right", "reduce")
_WHOLE_REPAIRS = 2  # as in tasks/arc_eager.hpp
_MAX_FLAT = 126  # a row of two cache lines
_NARROW, _WIDE = 14, 30  # the lanes of rows of 16 and 32 bytes
_WORTH_A_LABEL = 4  # a rarer lift is never predicted
_LIFTS_WORTH_A_LINE = 8
# As in text/units.hpp.
_KINDS, _TERMINAL, _CLOSER, _SEALED = 8, 3, 4, 7
_JOIN, _TOKEN, _SENTENCE = range(3)
# A rarer outcome than this in its context is beyond the model, so it is not worth asking.
_WORTH_ASKING = 0.001


@dataclass(frozen=True)
class Layout:
    """All that is settled about a part before it learns."""

    part: str
    labels: Sequence[str]
    tree: LabelTree | None = None  # the parser's parts have none
    # The label that serves for each of the data's that is not itself among them.
    stand_ins: Mapping[str, str] = field(default_factory=dict)
    contexts: Sequence[str] = ()  # the UPOS labels, where those decide what is legal
    templates: Sequence[Template] = ()
    temperatures: Sequence[float] = ()
    folded: int = 0
    exact: int = 0  # the first templates have exact tables, and the others are grouped
    repairs: int = 0

    @property
    def lanes(self) -> int:
        return self.tree.lanes if self.tree else len(self.labels)

    @property
    def stops(self) -> list[int]:
        return stopping_prefixes(len(self.templates), self.folded, self.exact)

    def numbers(self, given: Sequence[str]) -> list[int]:
        number = {label: i for i, label in enumerate(self.labels)}
        return [number.get(x, number.get(self.stand_ins.get(x, ""), UNKNOWN)) for x in given]

    def sections(self, active: int | None = None) -> dict[str, Section]:
        made = {
            "templates": _core.write_templates([found.text for found in self.templates[:active]]),
            "temperatures": _core.write_temperatures(self.temperatures[:active]),
            "decoder": _core.write_decoder(
                self.labels, self.repairs, self.folded, len(self.templates[: self.exact][:active])
            ),
        } | ({"tree": self.tree.section()} if self.tree else {})
        return {f"{self.part}.{kind}": section for kind, section in made.items()}

    def reading(self, templates: Sequence[Template], settings: Settings) -> Layout:
        chosen, folded = list(templates[: settings.max_templates]), 0
        if settings.fold and self.tree is not None and self.part != "boundaries":
            chosen, folded = folded_first(chosen, self.tree.is_deep)
        temperatures = settings.temperatures(len(chosen))
        # What a word itself says is worth knowing exactly, and the lexicon seldom needs it twice.
        exact = folded if settings.fold and settings.group else len(chosen)
        return replace(
            self, templates=chosen, temperatures=temperatures, folded=folded, exact=exact
        )

    def adapting(self, templates: Sequence[Template], base: _core.Part) -> Layout:
        return replace(
            self,
            templates=templates,
            temperatures=base.temperatures,
            folded=base.folded_templates,
            exact=base.exact_templates,
        )


@dataclass(frozen=True)
class Labelling:
    """What a task's layouts are made from."""

    task: str
    dataset: Dataset
    settings: Settings
    upos: Sequence[str]  # the labels that the model will have
    base: _core.Model | None  # whose labels it goes on from

    def counts(
        self, part: str, context: str | None = None, least: int = 2
    ) -> dict[int, Counter[str]]:
        """By the context's number. A label that only silver has, and seldom, is left out."""
        labels = self.dataset.vocabularies.texts(part)
        found: dict[int, Counter[str]] = defaultdict(Counter)
        columns = (part, context) if context else (part,)
        for label, other, _, gold, silver in self.dataset.count(*columns).items():
            if gold or silver >= least:
                found[other][labels[label]] = gold + silver
        check_count(self.task, len({label for counts in found.values() for label in counts}))
        return found

    def base_tree(self, part: str) -> LabelTree | None:
        has_part = self.base is not None and part in self.base.parts()
        return LabelTree.of(self.base, part) if self.base is not None and has_part else None

    def layout(self, part: str, tree: LabelTree, wanted: Sequence[Counter[str]]) -> Layout:
        if old := self.base_tree(part):
            tree = old.extended(wanted)
        return Layout(part, tree.labels, tree)


def check_count(task: str, labels: int) -> None:
    if labels > (limit := TASK_TABLE[task].max_labels):
        raise Error(
            f"the task {task} has {labels} different labels, and its limit is {limit}; "
            "is it reading the right column?"
        )


def _factored(
    labels: Counter[str],
    answers: Callable[[str], Answers],
    contexts: Sequence[Counter[str]],
    lanes: int,
    at_once: int = 0,
) -> LabelTree:
    answered = {label: answers(label) for label in sorted(labels)}
    return LabelTree.factored(answered, contexts, lanes, at_once)


def _rare_labels_last(labels: Counter[str]) -> LabelTree:
    """A common label takes one decision, and a rare one takes more."""
    if len(labels) <= _WIDE:
        return LabelTree.flat([label for label, _ in labels.most_common()])
    return _factored(labels, lambda label: {"label": label}, [labels], _WIDE)


def _tags(given: Labelling) -> list[Layout]:
    labels = given.counts(given.task)[0]
    if len(labels) <= _MAX_FLAT:
        tree = LabelTree.flat(sorted(labels))
    else:  # large tag sets are positional, so their characters mean something
        tree = _factored(labels, lambda tag: dict(enumerate(tag)), [labels], _WIDE)
    return [given.layout(given.task, tree, [labels])]


def _features(given: Labelling) -> list[Layout]:
    def answers(label: str) -> Answers:
        found: dict[object, str] = {}
        for item in label.split("|") if label != "_" else ():
            name = item.partition("=")[0]
            found[name if name not in found else (name, len(found))] = item
        return found

    names = given.dataset.vocabularies.texts("upos")
    by_upos = {names[tag]: counts for tag, counts in given.counts(given.task, "upos").items()}
    labels: Counter[str] = sum(by_upos.values(), Counter())
    # The last context serves for any other UPOS.
    untagged = by_upos.get("", Counter())
    seen = [*(by_upos.get(tag, Counter()) + untagged for tag in given.upos), labels]
    tree = _factored(labels, answers, [counts or labels for counts in seen], _NARROW, _WIDE)
    return [replace(given.layout(given.task, tree, seen), contexts=given.upos)]


def _lemmas(given: Labelling) -> list[Layout]:
    scripts = given.counts(given.task)[0]
    return [given.layout(given.task, _rare_labels_last(scripts), [scripts])]


def _entities(given: Labelling) -> list[Layout]:
    """BILOU. A context is twice the open entity's type (0 for none), plus 1 at the last word."""
    old = given.base.part(given.task).labels if given.base else []
    found = [*old, *sorted(given.counts(given.task)[0], key=lambda label: label[2:])]
    kinds = list(dict.fromkeys(label[2:] for label in found if label != "O"))
    labels = ["O", *(f"{mark}-{kind}" for kind in kinds for mark in "BILU")]
    check_count(given.task, len(labels))

    def legal(marks: str, kind: str | None = None) -> list[int]:
        return [i for i, x in enumerate(labels) if x[0] in marks and kind in (None, x[2:])]

    contexts = [legal("OBU"), legal("OU")]
    for kind in kinds:
        contexts += [legal("IL", kind), legal("L", kind)]
    tree = LabelTree.flat(labels, contexts)
    tree.follows = [kinds.index(label[2:]) + 1 if label[0] in "BI" else 0 for label in labels]
    return [Layout(given.task, labels, tree)]


def _trees(given: Labelling) -> list[Layout]:
    """The relations come commonest first. A lifted arc's is `own^that of its true head`."""
    counts = given.counts("relations")[0]
    plain = {x: x.partition("^")[0] for x in given.dataset.vocabularies.texts("relations")}
    lifts = [x for x, n in counts.most_common() if "^" in x and n >= _WORTH_A_LABEL]
    # Lifts fill the rest of a row's last cache line. Only the commonest are worth a line more.
    least = min(len(lifts), _LIFTS_WORTH_A_LINE)
    room = least + -(len({plain[label] for label in counts}) + least + 2) % 64
    kept = lifts[:room] if given.settings.lift and not given.base else []
    merged: Counter[str] = Counter()
    for label, count in counts.items():
        merged[label if label in kept else plain[label]] += count
    old = given.base.part("relations").labels if given.base else []
    labels = list(dict.fromkeys([*old, *(label for label, _ in merged.most_common())])) or ["dep"]
    repairs = _WHOLE_REPAIRS * given.settings.repairs
    return [
        Layout(
            "moves", _MOVES, repairs=given.base.part("moves").repairs if given.base else repairs
        ),
        Layout("relations", labels, stand_ins=plain),
    ]


def _segments(given: Labelling) -> list[Layout]:
    boundaries = given.base_tree("boundaries") or _boundary_tree(given)
    layouts = [Layout("boundaries", boundaries.labels, boundaries)]
    # The data's label for a token lists the rules that would give its words, one a line.
    by_token = given.counts("splits", "form", 1).values()
    tokens = Counter(rule for counts in by_token for rules in counts for rule in rules.split("\n"))
    chosen = {x: max(x.split("\n"), key=tokens.__getitem__) for counts in by_token for x in counts}
    rules: Counter[str] = Counter()
    for counts in by_token:
        for candidates, count in counts.items():
            rules[chosen[candidates]] += count
    # A rule that one token needs is more likely that token's typing mistake.
    kept = Counter({x: n for x, n in rules.items() if n > 1 or x.startswith(("words", "replace"))})
    kept["keep"] += 1
    if len(kept) > 1 or given.base_tree("splits"):
        splits = given.layout("splits", _rare_labels_last(kept), [kept])
        layouts.append(replace(splits, stand_ins=chosen))
    return layouts


def _boundary_tree(given: Labelling) -> LabelTree:
    """Leaves the model only the boundaries that are in doubt."""
    seen, legal = given.counts("boundaries", "context"), []
    for context in range(2 * _KINDS * _KINDS):
        counts = seen[context]
        spaced, before, after = context // _KINDS**2, context // _KINDS % _KINDS, context % _KINDS
        common = (x for x, n in counts.items() if n >= _WORTH_ASKING * counts.total())
        labels = set(map(_core.BOUNDARIES.index, common))
        if counts.total() < 100:
            labels |= {_TOKEN, _SENTENCE} if spaced and before in (_TERMINAL, _CLOSER) else {_TOKEN}
        if _SEALED in (before, after):
            labels = (labels | {_TOKEN}) - {_JOIN}
        legal.append(sorted(labels))
    return LabelTree.flat(_core.BOUNDARIES, legal)


_BY_CODEC: dict[str, Callable[[Labelling], list[Layout]]] = {
    "segments": _segments,
    "tags": _tags,
    "features": _features,
    "lemmas": _lemmas,
    "trees": _trees,
    "entities": _entities,
}


def make_layouts(given: Labelling) -> list[Layout]:
    """One for each of the task's parts that the data calls for. They have no templates yet."""
    return _BY_CODEC[TASK_TABLE[given.task].codec](given)
