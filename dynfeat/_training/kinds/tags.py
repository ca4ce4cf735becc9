"""UPOS, XPOS and features. A label has a field for each of the tagger's tasks."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.kinds.words import word_candidates
from dynfeat._training.plan import Layout, TaskPlan, check_count
from dynfeat._training.sections import Sections

_Fields = tuple[str, ...]  # an empty one is unknown


def go_together(dataset: Dataset, tasks: Sequence[str]) -> bool:
    """Whether most gold words that have one of them have all, in few enough combinations."""
    counts = [(ids[: len(tasks)], n) for ids, n, _ in dataset.count(*tasks).items() if n]
    whole, some = (sum(n for ids, n in counts if test(ids)) for test in (all, any))
    return 2 * whole > some and len(counts) <= 10_000


def layouts(task: TaskPlan, dataset: Dataset) -> list[Layout]:
    part, texts = task.tasks[0], [dataset.vocabularies.texts(name) for name in task.taught]
    seen: dict[tuple[int, ...], _Fields] = {}
    counts: Counter[_Fields] = Counter()
    in_gold: set[_Fields] = set()
    for ids, gold, silver in dataset.count(*task.taught).items():
        given = {name: x[i] for name, x, i in zip(task.taught, texts, ids, strict=False)}
        if any(ids):
            fields = seen[ids] = tuple(given.get(name, "") for name in task.tasks)
            counts[fields] = gold + silver if gold or silver > 2 else 0
            in_gold |= {fields} if gold else set()
    for name, found in zip(task.tasks, zip(*+counts, strict=True), strict=False):
        check_count(name, len(set(found)))
    # A teacher's tags for one word may contradict each other, so a combination that the gold data
    # lacks is no label, unless it brings a new tag.
    known = {tag for fields in in_gold for tag in zip(task.tasks[:2], fields, strict=False)}
    wanted = [
        fields
        for fields, _ in (+counts).most_common()
        if fields in in_gold or not known.issuperset(zip(task.tasks[:2], fields, strict=False))
    ]
    whole = ["\t".join(fields) for fields in wanted if all(fields)]
    labels = [tuple(label.split("\t")) for label in task.with_base_labels(part, whole)]
    labels += _completed([fields for fields in wanted if not all(fields)], labels)
    agreeing = _Agreeing(labels)
    return [
        Layout(
            part,
            ["\t".join(label) for label in labels],
            task.taught,
            {ids: agreeing.nearest(fields) for ids, fields in seen.items()},
            [_summands(task.tasks, label) for label in labels],
        )
    ]


class _Agreeing(dict[_Fields, list[int]]):
    """From fields, some of which may be unknown, to the numbers of the labels that have them."""

    def __init__(self, labels: Sequence[_Fields]) -> None:
        found: Mapping[_Fields, list[int]] = defaultdict(list)
        for number, label in enumerate(labels):
            for known in range(1 << len(label)):
                found[tuple(x * (known >> i & 1) for i, x in enumerate(label))].append(number)
        super().__init__(found)

    def __missing__(self, fields: _Fields) -> list[int]:
        return []

    def nearest(self, fields: _Fields) -> list[int]:
        """Those that agree on as many of the first fields as any does."""
        fewer = (fields[:n] + ("",) * (len(fields) - n) for n in range(len(fields), 0, -1))
        return next((self[some] for some in fewer if any(some) and self[some]), [])


def _completed(partial: Sequence[_Fields], labels: Sequence[_Fields]) -> list[_Fields]:
    """A tag that no whole label has takes the other fields of the commonest one that is like it."""
    agreeing = _Agreeing(labels)
    made: dict[_Fields, None] = {}
    for fields in (fields for fields in partial if not agreeing[fields]):
        first = next(i for i, field in enumerate(fields) if field)
        like = agreeing[tuple(x * (i == first) for i, x in enumerate(fields))] or [0]
        made[tuple(x or other for x, other in zip(fields, labels[like[0]], strict=True))] = None
    return list(made)


def _summands(tasks: Sequence[str], label: _Fields) -> list[str]:
    names = ["\t".join(label)]
    for task, field in zip(tasks, label, strict=True):
        # Korean's XPOS lists a word's morphemes, and a long one without marks is positional.
        pieces = field.split("|" if task == "feats" else "+")
        if task == "xpos" and len(pieces) == 1 and len(field) > 4:
            pieces += [f"{i} {letter}" for i, letter in enumerate(field) if letter != "-"]
        names += [f"{task} {piece}" for piece in pieces]
    return list(dict.fromkeys(names)) if len(names) > 2 else names[:1]


def candidates(task: TaskPlan, dataset: Dataset) -> list[Sections]:
    """In the paper's model, any word may have any label."""
    if task.settings.readout == "linear":
        return [{} for _ in FOLDS_AND_WHOLE]
    plenty = task.settings.plenty
    return word_candidates(
        task,
        task.layouts[0],
        dataset,
        rare=round(60 - 20 * plenty),
        enough=round(400 - 300 * plenty),
        most_open=round(60 - 48 * plenty),
        open_share=0.004 * plenty,
    )
