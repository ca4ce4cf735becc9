"""Lemmas, as scripts that edit the form (tasks/lemmatizer.hpp)."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import replace

from dynfeat import _core
from dynfeat._training.dataset import FOLDS_AND_WHOLE, Dataset
from dynfeat._training.dictionary import Entry, gold_entries
from dynfeat._training.plan import Layout, TaskPlan, label_counts
from dynfeat._training.sections import Sections

_UNCHANGED = "k\t0\t\t0\t"


def _listed(task: TaskPlan, dataset: Dataset) -> list[Entry]:
    """The dictionary's entries that the gold data does not contradict, each with its script."""
    given: dict[tuple[str, str], set[str]] = defaultdict(set)
    for form, upos, lemma in gold_entries(dataset) if task.dictionary else ():
        given[form, upos].add(lemma)
    kept = [(x.lower(), y, z) for x, y, z in task.dictionary if given[x.lower(), y] <= {z}]
    scripts = _core.encode_labels("lemma", [x[0] for x in kept], [x[2] for x in kept])
    return [(form, upos, x) for (form, upos, _), x in zip(kept, scripts, strict=True) if x]


def _dotless(dataset: Dataset) -> dict[str, str]:
    """Where the treebank lowers I as Turkish does, so does every script that lowers."""
    scripts, forms = map(dataset.vocabularies.texts, ("lemma", "form"))
    pairs = dataset.count("lemma", "form").items()
    casings = Counter(scripts[x][:1] for (x, form, _), _, _ in pairs if "I" in forms[form][:1])
    is_dotless = casings["d"] > casings["l"]
    return {x: "d" + x[1:] for x in scripts if is_dotless and x.startswith("l")}


def layouts(task: TaskPlan, dataset: Dataset) -> list[Layout]:
    stand_ins = _dotless(dataset)
    seen = [stand_ins.get(x, x) for x, _ in label_counts(dataset, "lemma").most_common()]
    listed = [script for _, _, script in _listed(task, dataset)]
    scripts = task.with_base_labels("lemma", [*seen, _UNCHANGED, *listed])
    # A script has a second score, for where it gives a known lemma.
    summands = [
        [f"{known} {script}", script[1:], f"known {known}", f"casing {script[0]}"]
        for script in scripts
        for known in (False, True)
    ]
    return [replace(Layout.of_column("lemma", scripts, dataset, stand_ins), summands=summands)]


def candidates(task: TaskPlan, dataset: Dataset) -> list[Sections]:
    layout = task.layouts[0]
    number = {script: i for i, script in enumerate(layout.labels)}
    # Under its right tags a word has its right lemma, which is what the table is to say.
    tags = [x if x in dataset.gold.words else f"predicted {x}" for x in ("upos", "xpos", "feats")]
    words = _core.LemmaCandidates(
        dataset.count("lemma", "form", *tags),
        dataset.vocabularies,
        layout.right_labels(),
        layout.labels,
        task.tags,
        [(form, upos, number[script]) for form, upos, script in _listed(task, dataset)],
    )
    return [{"lemma.candidates": words.write(fold, task.base)} for fold in FOLDS_AND_WHOLE]
