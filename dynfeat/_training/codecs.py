"""Label codecs: how each task's annotation becomes the labeller's labels."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dynfeat import _core
from dynfeat._corpus import Column, Sentence, entity_spans
from dynfeat._errors import Error
from dynfeat._training.label_tree import Answers, LabelTree
from dynfeat._training.lemma_scripts import guards, lemma_script, lower

MAX_LABELS = {
    "upos": 1000,
    "xpos": 10_000,
    "feats": 20_000,
    "lemma": 60_000,
    "parse": 1000,
    "ner": 1001,
}

_MAX_FLAT = 126  # a row of two cache lines
_NARROW, _WIDE = 14, 30  # the lanes of rows of 16 and 32 bytes


def encode(task: str, sentence: Sentence) -> Column:
    """The labeller's label for each word; None where it is unknown."""
    labels = sentence.column(task)
    if task == "ner" and task in sentence.labels:
        labels = ["O"] * len(labels)
        for first, end, kind in entity_spans(sentence.column(task)):
            marks = "U" if end - first == 1 else "B" + "I" * (end - first - 2) + "L"
            labels[first:end] = [f"{mark}-{kind}" for mark in marks]
    elif task == "feats":
        labels = [x and "|".join(sorted(x.split("|"), key=str.lower)) for x in labels]
    elif task == "lemma" and task in sentence.labels:
        forms = _core.spellings(sentence.forms)[0]
        lemmas = _core.spellings([lemma or "" for lemma in labels])[0]
        labels = [
            lemma_script(form, lemma) if form and lemma else None
            for form, lemma in zip(forms, lemmas, strict=True)
        ]
    return labels


def lemma_guards(scripts: Sequence[str], sentences: Iterable[Sentence]) -> list[str]:
    forms: dict[str | None, set[str]] = defaultdict(set)
    for sentence in sentences:
        spelled = _core.spellings(sentence.forms)[0]
        for form, script in zip(spelled, encode("lemma", sentence), strict=True):
            if script and script.split("\t")[2::2] != ["", ""]:
                forms[script].add(lower(form))
    return [guards(script, forms[script]) for script in scripts]


def check_count(task: str, labels: int) -> None:
    if labels > MAX_LABELS[task]:
        raise Error(
            f"the task {task} has {labels} different labels, and its limit is {MAX_LABELS[task]}; "
            "is it reading the right column?"
        )


@dataclass
class LabelCounts:
    """Of one task: each label, with the UPOS of its words where that decides what is legal."""

    task: str
    pairs: Counter[tuple[str | None, str]]

    def add(self, sentences: Sequence[Sentence]) -> None:
        for sentence in sentences:
            upos = sentence.column("upos" if self.task == "feats" else "")
            pairs = zip(upos, encode(self.task, sentence), strict=True)
            self.pairs.update((tag, label) for tag, label in pairs if label)
        check_count(self.task, len({label for _, label in self.pairs}))

    def labels(self, upos: str | None = None) -> Counter[str]:
        counts: Counter[str] = Counter()
        for (seen, label), count in self.pairs.items():
            if upos is None or upos == seen:
                counts[label] += count
        return counts


def build_tree(counts: LabelCounts, upos_labels: Sequence[str]) -> LabelTree:
    labels = counts.labels()
    if counts.task == "ner":
        return _entity_tree(sorted({label[2:] for label in labels if label != "O"}))
    if counts.task == "feats":
        contexts = [counts.labels(upos) or labels for upos in upos_labels]
        return _factored(labels, _features, [*contexts, labels], _NARROW)
    if counts.task == "lemma":
        return rare_labels_last(labels)
    if len(labels) <= _MAX_FLAT:
        return LabelTree.flat(sorted(labels))
    # Large tag sets are positional, so their characters mean something.
    return _factored(labels, lambda tag: dict(enumerate(tag)), [labels], _WIDE)


def _factored(
    labels: Counter[str],
    answers: Callable[[str], Answers],
    contexts: Sequence[Counter[str]],
    lanes: int,
) -> LabelTree:
    return LabelTree.factored({label: answers(label) for label in sorted(labels)}, contexts, lanes)


def _features(label: str) -> Answers:
    answers: dict[object, str] = {}
    for item in label.split("|") if label != "_" else ():
        name = item.partition("=")[0]
        answers[name if name not in answers else (name, len(answers))] = item
    return answers


def rare_labels_last(labels: Counter[str]) -> LabelTree:
    """A common label takes one decision, and a rare one takes more."""
    if len(labels) <= _WIDE:
        return LabelTree.flat([label for label, _ in labels.most_common()])
    return _factored(labels, lambda label: {"label": label}, [labels], _WIDE)


def _entity_tree(kinds: Sequence[str]) -> LabelTree:
    """BILOU. A context is twice the open entity's type (0 for none), plus 1 at the last word."""
    labels = ["O", *(f"{mark}-{kind}" for kind in kinds for mark in "BILU")]
    check_count("ner", len(labels))

    def legal(marks: str, kind: str | None = None) -> list[int]:
        return [i for i, x in enumerate(labels) if x[0] in marks and kind in (None, x[2:])]

    contexts = [legal("OBU"), legal("OU")]
    for kind in kinds:
        contexts += [legal("IL", kind), legal("L", kind)]
    tree = LabelTree.flat(labels, contexts)
    tree.follows = [kinds.index(label[2:]) + 1 if label[0] in "BI" else 0 for label in labels]
    return tree
