"""Numbers the values of the attributes that some tasks read, for their featurizer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from dynfeat import _core
from dynfeat._base.names import TAGS
from dynfeat._training.dataset import Dataset
from dynfeat._training.plan import TaskPlan
from dynfeat._training.sections import Section, Sections
from dynfeat._training.templates import names_in

# Weights are 8 for a gold word and 2 for a model-labelled one. The linear readout learns even a
# value that is seen once. The rectified leaves rare ones unknown, and so learns what that means.
_LEAST_WEIGHT = {"linear": 1, "rectified": 16}
# How many values are kept: of attributes that hold words, of others, and for the linear readout.
_MOST = {"word": 16_000, "form": 16_000, "entry": 16_000, "common": 6000}
_MOST_OF_OTHERS, _MOST_FOR_SPLITS, _MOST_VALUES = 4000, 16_000, 65_534


def write_attributes(tasks: Sequence[TaskPlan], dataset: Dataset, tables: Sections) -> Section:
    """The tasks share a featurizer. If they go on from a base's, its values keep their numbers."""
    templates = [x for task in tasks for layout in task.layouts for x in layout.templates]
    atoms = [("word", "spelling"), *(atom for template in templates for atom in template.atoms)]
    # The tokeniser's cues count verbs by a table.
    atoms += [(name.partition(".")[0], "spelling") for name, _ in atoms if ".verbs_" in name]
    tags = [x for x in TAGS if any(x in (*task.tasks, *task.tags) for task in tasks)]
    old: dict[str, list[int]] = {}
    for task in (task for task in tasks if task.base is not None):
        assert task.base is not None
        old = {name: values for name, _, values in task.base.attributes(task.layouts[0].part)[1]}
    spelled, tagged = (
        list(dict.fromkeys(name for name, source in atoms if source == wanted))
        for wanted in ("spelling", "tags")
    )
    counts = _count_spellings(spelled, tasks, dataset, tables)
    counts |= _count_tags(tagged, [x for task in tasks for x in task.taught], dataset)
    linear = {
        name: _MOST_FOR_SPLITS if layout.part == "splits" else _MOST_VALUES
        for task in tasks
        for layout in reversed(task.layouts)
        for template in layout.templates
        if layout.settings.readout == "linear"
        for name, _ in template.atoms
    }

    def values(name: str) -> list[int]:
        least = _LEAST_WEIGHT["linear" if old or name in linear else "rectified"]
        most = linear.get(name) or max(_MOST.get(x, _MOST_OF_OTHERS) for x in names_in([name]))
        weights = counts[name].items()
        ranked = sorted((-n, x) for x, n in weights if n >= (least if name in spelled else 1))
        found = [value for _, value in ranked[:most]]
        return list(dict.fromkeys([*old.get(name, ()), *found]))[:_MOST_VALUES]

    return _core.write_attributes(tags, [(x, x in spelled, values(x)) for x in spelled + tagged])


def _count_spellings(
    names: Sequence[str], tasks: Sequence[TaskPlan], dataset: Dataset, tables: Sections
) -> dict[str, Counter[int]]:
    columns = [x for task in tasks for layout in task.layouts for x in layout.columns]
    forms = dataset.count("form", among=dataset.with_labels(*columns))
    folds = [{**tables, **fold} for fold in dataset.fold_tables]
    counted = _core.count_values(forms, dataset.vocabularies, folds, names)
    return dict(zip(names, map(Counter, counted), strict=True))


def _count_tags(
    names: Sequence[str], taught: Sequence[str], dataset: Dataset
) -> dict[str, Counter[int]]:
    """Of the gold tags, and of those that a base has given."""
    counts: dict[str, Counter[int]] = {name: Counter() for name in names}
    texts = [dataset.vocabularies.texts(tag) for tag in TAGS]
    in_gold: set[tuple[str, int]] = set()
    given = [f"predicted {tag}" for tag in TAGS]
    mixed = [tag if tag in taught else other for tag, other in zip(TAGS, given, strict=True)]
    for columns in dict.fromkeys(map(tuple, (mixed, given, TAGS))) if names else ():
        for ids, gold, silver in dataset.count(*columns).items():
            tags = ["" if x[i] == "_" else x[i] for x, i in zip(texts, ids, strict=True)]
            for name in names if any(ids) else ():
                value = _core.tag_value(name, tags)
                counts[name][value] += 4 * gold + silver
                in_gold |= {(name, value)} if gold or "+" not in name else set()
    # As in kinds/tags.py, only the gold data shows which tags go together.
    return {
        name: Counter({x: weight for x, weight in found.items() if (name, x) in in_gold})
        for name, found in counts.items()
    }
