"""Trains a plan's tasks in rounds. Those of a round read only earlier rounds' tags, so they and
their jackknives run side by side, and the number of threads changes nothing."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from typing import Any

import dynfeat
from dynfeat._names import TASKS
from dynfeat._progress import Progress
from dynfeat._threads import available_cores
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset
from dynfeat._training.plan import TaskPlan, TrainingPlan
from dynfeat._training.sections import Sections, sources
from dynfeat._training.tagging import JACKKNIVES, predict_tags, train_jackknife
from dynfeat._training.task import train_task
from dynfeat._training.trainer import Advance

_MAX_THREADS = 6  # each holds a learner's weights
_RECORD = "record"

# A task's name, and the number of its jackknife; None for the task itself.
_JobName = tuple[str, int | None]
_Job = Callable[[Advance, Slot | None], Sections]


class Rounds:
    def __init__(
        self,
        plan: TrainingPlan,
        dataset: Dataset,
        model: Sections,
        progress: Progress,
        checkpoint: Slot | None = None,
    ) -> None:
        self.dataset, self.model = dataset, model
        self.records: dict[str, dict[str, Any]] = {}
        self._plan, self._progress, self._checkpoint = plan, progress, checkpoint
        self._fingerprints: dict[str, str] = {}
        self._shared = hashlib.sha256(
            f"{dynfeat.__version__} {dataset.digest} {plan.seed}".encode()
        )
        for name, (_, content) in sorted(model.items()):
            self._shared.update(name.encode() + content)

    def run(self, names: list[str] | None = None) -> None:
        """By default, every task of the plan."""
        plan = self._plan
        waiting = [t for t in TASKS if t in (*plan.tasks, *plan.taggers) and t in (names or TASKS)]
        while waiting:
            ready = [task for task in waiting if self._reads(task).isdisjoint(waiting)]
            self._run_round(ready)
            waiting = [task for task in waiting if task not in ready]

    def _task_plan(self, task: str) -> TaskPlan | None:
        return self._plan.tasks.get(task) or self._plan.taggers[task]

    def _reads(self, task: str) -> set[str]:
        found = self._task_plan(task)
        read = found.sources if found else set()
        if task not in self._plan.tasks:
            read |= sources(self.model, task)
        # A dictionary is looked up by UPOS, as features are.
        return (read | {"upos"} if task in ("feats", "lemma") else read).intersection(TASKS)

    def _run_round(self, tasks: list[str]) -> None:
        plan, dataset, model = self._plan, self.dataset, self.model
        jobs: dict[_JobName, _Job] = {}
        # The parser, and then any task itself, takes longest.
        for task in sorted(tasks, key=lambda task: task != "parse"):
            self._fingerprints[task] = self._fingerprint(task)
            if task in plan.tasks:
                jobs[task, None] = partial(_train, plan, task, dataset, model)
        for task in tasks:
            if (found := plan.taggers.get(task)) is not None:
                for number in range(JACKKNIVES):
                    jobs[task, number] = partial(
                        _jackknife, found, number, dataset, model, plan.seed
                    )
        results = self._run_jobs(jobs, ", ".join(tasks))
        for task in tasks:
            if task in plan.tasks:
                sections = dict(results[task, None])
                self.records[task] = json.loads(sections.pop(_RECORD)[1])
                self.model = {**self.model, **sections}
                self._report(task)
        for task in (task for task in tasks if task in plan.taggers):
            knives = [
                found
                for (name, number), found in results.items()
                if name == task and number is not None
            ]
            tags = predict_tags(task, self.dataset, self.model, knives)
            self.dataset = replace(self.dataset, tags={**self.dataset.tags, task: tags})

    def _fingerprint(self, task: str) -> str:
        """Of all that the task's result depends on."""
        digest, found = self._shared.copy(), self._task_plan(task)
        earlier = [self._fingerprints.get(tag) for tag in sorted(self._reads(task))]
        digest.update(repr((earlier, task in self._plan.tasks)).encode())
        if found is not None:
            layouts = [sorted(layout.sections().items()) for layout in found.layouts]
            base = found.base and found.base.checksum()
            entries = self._plan.dictionary if task == "lemma" else ()
            digest.update(repr((found.settings, layouts, base, entries)).encode())
        return digest.hexdigest()

    def _run_jobs(self, jobs: Mapping[_JobName, _Job], title: str) -> dict[_JobName, Sections]:
        stopped = threading.Event()

        def run(name: _JobName, report: Advance) -> Sections:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise InterruptedError
                report(share)

            task, number = name
            saved, key = self._checkpoint, task if number is None else f"{task} {number}"
            slot = saved and saved.inner(key, self._fingerprints[task])
            if slot and (finished := dict(slot.get())):
                if number is None:
                    self._progress.say(f"{task}: finished already")
                report(1)
                return finished
            sections = jobs[name](advance, slot)
            if slot:
                slot.put(sections.items())
            return sections

        with (
            self._progress.stage(title, len(jobs) or 1) as report,
            ThreadPoolExecutor(min(available_cores(), _MAX_THREADS), "dynfeat") as pool,
        ):
            futures = {name: pool.submit(run, name, report) for name in jobs}
            try:
                # Timed waits, since Windows notices Ctrl-C only between them.
                while wait(futures.values(), timeout=0.2).not_done:
                    for future in futures.values():
                        if future.done():
                            future.result()
                return {name: future.result() for name, future in futures.items()}
            finally:
                stopped.set()
                pool.shutdown(cancel_futures=True)

    def _report(self, task: str) -> None:
        record = self.records[task]
        data = "training data" if record.get("dev_is_training_data") else "dev"
        scores = (
            f"{speed} {s['score']:.2f} at {s['templates']:.1f}"
            for speed, s in record["dev"].items()
        )
        self._progress.say(
            f"{task}: epoch {record['epoch']}; {data} score at templates: {', '.join(scores)}"
        )
        if record.get("reached_max_megabytes"):
            self._progress.warn(
                f"{task}: its weights reached {record['settings']['max_megabytes']} MB, and later "
                f"features were left out; raise that with --set {task}.max_megabytes=N"
            )


def _train(
    plan: TrainingPlan,
    task: str,
    dataset: Dataset,
    model: Sections,
    advance: Advance,
    slot: Slot | None,
) -> Sections:
    sections, record = train_task(plan, task, dataset, model, advance, slot)
    return {**sections, _RECORD: (1, json.dumps(record).encode())}


def _jackknife(
    task: TaskPlan,
    number: int,
    dataset: Dataset,
    model: Sections,
    seed: int,
    advance: Advance,
    _: Slot | None,
) -> Sections:
    return train_jackknife(task, number, dataset, model, seed, advance)
