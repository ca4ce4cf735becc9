"""Learns the order of a task's templates."""

from __future__ import annotations

import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from dynfeat._corpus import Data
from dynfeat._errors import Error, check_choice
from dynfeat._io.chunks import Reading
from dynfeat._io.output import check_writable, whole_file
from dynfeat._names import TASKS, StrPath
from dynfeat._progress import Progress
from dynfeat._threads import available_cores
from dynfeat._training import templates as template_files
from dynfeat._training.batches import Batches
from dynfeat._training.dataset import Dataset, Shard
from dynfeat._training.encoding import Sources
from dynfeat._training.layouts import Layout
from dynfeat._training.order_methods import METHODS, Examples, Search, conjunctions
from dynfeat._training.planning import Request
from dynfeat._training.rounds import Rounds
from dynfeat._training.run import files_in, prepare
from dynfeat._training.sections import Sections, table_names
from dynfeat._training.settings import Choices
from dynfeat._training.user_tables import read_user_tables

SAMPLE = 200_000


def order(
    data: Data,
    dev: Data | None = None,
    *,
    task: str,
    method: str = "wrapper",
    output: StrPath | None = None,
    templates: StrPath | None = None,
    sample: int = SAMPLE,
    seed: int = 0,
    silver: Data | None = None,
    text: StrPath | Iterable[StrPath] | None = None,
    gazetteers: Mapping[str, StrPath] | None = None,
    clusters: Mapping[str, StrPath] | None = None,
    encoding: str | None = None,
    token_column: int | None = None,
    label_column: int | None = None,
    progress: bool = False,
) -> str:
    """Returns a template file, the preset's or `templates`, reordered; and saves it as `output`.

    The method is "wrapper", "gomp" or "group-lasso"; or "conjunctions", which also joins the
    templates' attributes in new ways. It searches on `sample` decisions at most.
    """
    check_choice("method", method, [*METHODS, "conjunctions"])
    if sample < 1:
        raise Error(f"the sample must be at least 1, not {sample}")
    if output is not None:
        check_writable(output)
    request = Request(
        Choices.read("dynamic", "logistic", {"fold": False}),
        [check_choice("task", task, TASKS)],
        seed,
        {task: templates} if templates else {},
        tables=read_user_tables(gazetteers or {}, clusters or {}, encoding),
        text=files_in(text),
        with_tags=True,
    )
    reading = Reading(encoding, False, token_column, label_column)
    shown = Progress(progress)
    result = f"# Templates for {task}, in the order that the {method} method found.\n"
    with prepare(request, Sources(data, dev, silver, reading, encodes_dev=True), shown) as prepared:
        plan, model = prepared.plan, prepared.model
        rounds = Rounds(plan, prepared.dataset, model, shown)
        rounds.run([name for name in TASKS if name != task])
        for given in plan.tasks[task].groups:
            layouts = (
                [_as_attributes(x, model) for x in given] if method == "conjunctions" else given
            )
            dataset = rounds.dataset
            train = _examples(layouts, dataset, dataset.shards, model, sample, seed)
            held_out = _examples(layouts, dataset, dataset.dev_shards, model, sample // 3 + 1, seed)
            for old, layout, *examples in zip(given, layouts, train, held_out, strict=True):
                with shown.stage(f"ordering {layout.part}") as advance:
                    settings, threads = plan.tasks[task].settings, min(available_cores(), 8)
                    search = Search(examples[0], examples[1], settings, seed, threads, advance)
                    lines = _search(method, search, old, [x.text for x in layout.templates])
                result += f"\n[{layout.part}]\n" + "".join(line + "\n" for line in lines)
    if output is not None:
        with whole_file(output) as file:
            file.write(result.encode())
    return result


def _search(method: str, search: Search, given: Layout, columns: list[str]) -> list[str]:
    if method in METHODS:
        return [columns[column] for column in METHODS[method](search)]
    starts = [frozenset(map(columns.index, template.atoms)) for template in given.templates]
    found = conjunctions(search, starts)
    return [" ".join(columns[column] for column in sorted(joined)) or "bias" for joined in found]


def _as_attributes(layout: Layout, model: Sections) -> Layout:
    """With a template for each single attribute that its templates read."""
    atoms = list(dict.fromkeys(atom for template in layout.templates for atom in template.atoms))
    if len(atoms) > template_files.MAX_TEMPLATES:
        raise Error(
            f"the templates of {layout.part} read {len(atoms)} different attributes, and the "
            f"search takes {template_files.MAX_TEMPLATES} at most"
        )
    text = "\n".join([f"[{layout.part}]", *(atoms or ["bias"])])
    return replace(layout, templates=template_files.parse(text, layout.part, table_names(model)))


def _examples(
    layouts: Sequence[Layout],
    dataset: Dataset,
    shards: Sequence[Shard],
    model: Sections,
    most: int,
    seed: int,
) -> list[Examples]:
    """For each part, in a random order."""
    batches = Batches(layouts, dataset, model, 1.0)
    shards = [shard for shard in shards if layouts[0].part in shard.sizes]
    logs, count = [], 0
    for shard in random.Random(seed).sample(shards, len(shards)):
        logs.append(batches.examples.log(batches.read([shard]), seed))
        if (count := count + len(logs[-1][-1][0])) >= most:
            break
    found: list[Any] = []
    for number, layout in enumerate(layouts):
        if not any(len(log[number][0]) for log in logs):
            raise Error(f"the data leaves {layout.part} no decision to make")
        keys, legal, gold = (np.concatenate([log[number][i] for log in logs]) for i in range(3))
        rows = np.random.default_rng(seed).permutation(len(keys))[:most]
        found.append((keys[rows], legal[rows], gold[rows]))
    return found
