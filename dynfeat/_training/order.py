"""Learns the order of a task's templates."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import TASKS, StrPath, one_or_many
from dynfeat._base.progress import Progress
from dynfeat._base.threads import available_cores
from dynfeat._files.chunks import Reading
from dynfeat._files.corpus import Data
from dynfeat._files.guard import Guard
from dynfeat._files.kinds import TEMPLATES
from dynfeat._files.output import whole_file
from dynfeat._training import conjunctions
from dynfeat._training.attributes import write_attributes
from dynfeat._training.conjunctions import Decisions
from dynfeat._training.dataset import Dataset, Shard
from dynfeat._training.encoding import Sources
from dynfeat._training.kinds import kind_of
from dynfeat._training.order_methods import METHODS, Examples, Search
from dynfeat._training.plan import Layout, TaskPlan
from dynfeat._training.request import Request
from dynfeat._training.rounds import Rounds
from dynfeat._training.run import Prepared, files_in, prepare
from dynfeat._training.sections import Sections, table_names
from dynfeat._training.settings import Choices, Settings
from dynfeat._training.templates import MAX_TEMPLATES, Chooser
from dynfeat._training.trainer import Advance, core_trainer, fold_models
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
    also: Iterable[Data] = (),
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
    templates' attributes in new ways, and may judge them on the treebanks in `also` too. It
    searches on `sample` decisions of each at most.
    """
    check_choice("method", method, [*METHODS, "conjunctions"])
    if sample < 1:
        raise Error(f"the sample must be at least 1, not {sample}")
    also = one_or_many(also)
    if also and method != "conjunctions":
        raise Error("only the method conjunctions searches on several treebanks")
    if output is not None:
        Guard(data, dev, *also, silver, text, templates, gazetteers, clusters).check(
            output, TEMPLATES
        )
    request = Request(
        Choices.read({}, readout="linear"),
        [check_choice("task", task, TASKS)],
        seed,
        {task: templates} if templates else {},
        tables=read_user_tables(gazetteers or {}, clusters or {}, encoding),
        text=files_in(text, output),
        with_tags=True,
    )
    reading = Reading(encoding, False, token_column, label_column)
    sources = [Sources(data, dev, silver, reading, encodes_dev=True)]
    sources += [Sources(other, None, None, reading) for other in also]
    shown, threads = Progress(progress), min(available_cores(), 8)
    result = f"# Templates for {task}, in the order that the {method} method found.\n"
    with contextlib.ExitStack() as stack:
        first, *others = (
            _Treebank.tagged(stack.enter_context(prepare(request, x, shown)), shown)
            for x in sources
        )
        for layout in first.task.learning:
            with shown.track(f"ordering {layout.part}") as advance:
                if method == "conjunctions":
                    lines = _conjunctions([first, *others], layout, sample, seed, threads, advance)
                else:
                    train = first.shuffled(layout.part, first.dataset.shards, sample, seed)
                    held = first.shuffled(
                        layout.part, first.dataset.dev_shards, sample // 3 + 1, seed
                    )
                    search = Search(train, held, _settings_for(task), seed, threads, advance)
                    lines = [layout.templates[i].text for i in METHODS[method](search)]
            result += f"\n[{layout.part}]\n" + "".join(line + "\n" for line in lines)
    if output is not None:
        with whole_file(output) as file:
            file.write(result.encode())
    return result


def _settings_for(task: str) -> Settings:
    """The search uses the linear readout, which a lemmatiser does not otherwise have."""
    return Choices.read({}).for_task("upos" if task == "lemma" else task, "linear", 0)


class _Treebank(NamedTuple):
    task: TaskPlan
    dataset: Dataset  # with the earlier tasks' tags
    model: Sections

    @classmethod
    def tagged(cls, prepared: Prepared, progress: Progress) -> _Treebank:
        rounds = Rounds(prepared.plan, prepared.dataset, prepared.model, progress)
        rounds.run(prepared.plan.tasks[:-1])
        return cls(prepared.plan.tasks[-1], rounds.dataset, prepared.model)

    def examples(
        self, part: str, shards: Sequence[Shard], most: int, seed: int, lines: Sequence[str] = ()
    ) -> Examples:
        """Whole shards, up to `most` or just past it. `lines` replace the part's templates."""
        task, dataset, model = self
        if lines:
            templates = self._chooser().of_lines(part, lines)
            layouts = [
                replace(x, templates=templates) if x.part == part else x for x in task.layouts
            ]
            task = replace(task, layouts=layouts)
            model = {**model, f"{task.attributes}.values": write_attributes([task], dataset, model)}
        models = fold_models(task, dataset, model, kind_of(task).candidates(task, dataset))
        logs = {layout.part: _core.ExampleLog(models[-1], layout.part) for layout in task.learning}
        trainer = core_trainer(task, dataset, models, logs)
        shards = [shard for shard in shards if part in shard.sizes]
        for shard in random.Random(seed).sample(shards, len(shards)):
            if len(logs[part]) < most:
                trainer.learn(dataset.spool.read(shard.place), shard.fold, 1, 0, 0, seed)
        if not len(logs[part]):
            raise Error(f"{dataset.name} leaves {part} no decision to make")
        return logs[part].arrays()

    def _chooser(self) -> Chooser:
        tables = {name: name for name in table_names(self.model)}
        return Chooser(self.task.tasks, "linear", tables, (), self.task.tags)

    def shuffled(self, part: str, shards: Sequence[Shard], most: int, seed: int) -> Examples:
        keys, legal, gold = self.examples(part, shards, most, seed)
        rows = np.random.default_rng(seed).permutation(len(keys))[:most]
        return keys[rows], legal[rows], gold[rows]

    def decisions(self, part: str, atoms: Sequence[str], most: int, seed: int) -> Decisions:
        lines = [self._chooser().fit(atom) or "bias" for atom in atoms]
        values = []
        for first in range(0, len(lines), MAX_TEMPLATES):
            some = lines[first : first + MAX_TEMPLATES]
            keys, legal, gold = self.examples(part, self.dataset.shards, most, seed, some)
            values.append(keys[:most].astype(np.uint16).T)
        return Decisions(np.ascontiguousarray(np.concatenate(values)), legal[:most], gold[:most])


def _conjunctions(
    treebanks: Sequence[_Treebank],
    layout: Layout,
    sample: int,
    seed: int,
    threads: int,
    advance: Advance,
) -> list[str]:
    atoms = list(dict.fromkeys(atom for template in layout.templates for atom in template.pieces))
    starts = [frozenset(map(atoms.index, template.pieces)) for template in layout.templates]
    decisions = [
        treebank.decisions(layout.part, atoms or ["bias"], sample, seed)
        for treebank in treebanks
        if any(other.part == layout.part for other in treebank.task.layouts)
    ]
    found = conjunctions.search(decisions, starts, len(starts), threads, advance)
    return [" ".join(atoms[number] for number in sorted(joined)) or "bias" for joined in found]
