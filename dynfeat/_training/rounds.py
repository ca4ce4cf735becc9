"""Trains a plan's tasks in rounds. Those of a round read only earlier rounds' tags, so they run
side by side, and the number of threads changes nothing."""

from __future__ import annotations

import hashlib
import json
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from dynfeat._base import __version__
from dynfeat._base.progress import Progress
from dynfeat._base.threads import available_cores
from dynfeat._training.checkpoint import Slot
from dynfeat._training.dataset import Dataset
from dynfeat._training.kinds import kind_of
from dynfeat._training.plan import TaskPlan, TrainingPlan
from dynfeat._training.sections import Sections, open_model, with_taggers_alone, without
from dynfeat._training.tagging import tagged
from dynfeat._training.task import RECORDS, train_task
from dynfeat._training.trainer import Advance

_MAX_THREADS = 4  # each holds a learner's weights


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
        self._shared = hashlib.sha256(f"{__version__} {dataset.digest} {plan.seed}".encode())
        for name, (_, content) in sorted(model.items()):
            self._shared.update(name.encode() + content)

    def run(self, tasks: Sequence[TaskPlan]) -> None:
        waiting = list(tasks)
        while waiting:
            to_come = {name for task in waiting for name in task.tasks}
            ready = [task for task in waiting if to_come.isdisjoint(task.tags)]
            for sections in self._train(ready):
                self.model = {**self.model, **without(sections, [RECORDS])}
                for name, record in json.loads(sections[RECORDS][1]).items():
                    self.records[name] = record
                    self._report(name)
            for task in ready:
                if any(name in other.tags for name in task.tasks for other in self._plan.tasks):
                    self._tag(task)
            waiting = [task for task in waiting if task not in ready]

    def _tag(self, task: TaskPlan) -> None:
        """A fold's words are looked up in tables that have not counted them, as new text is."""
        model = with_taggers_alone(self.model)
        tables, candidates = self.dataset.fold_tables, kind_of(task).candidates(task, self.dataset)
        self.dataset = tagged(
            self.dataset, task.tasks, lambda fold: open_model(model, tables[fold], candidates[fold])
        )

    def _fingerprint(self, task: TaskPlan) -> str:
        """Of all that the task's result depends on."""
        digest, earlier = self._shared.copy(), [self._fingerprints.get(x) for x in task.tags]
        base = task.base and task.base.checksum()
        digest.update(repr((earlier, task.layouts, base, task.dictionary)).encode())
        self._fingerprints |= dict.fromkeys(task.tasks, digest.hexdigest())
        return digest.hexdigest()

    def _train(self, tasks: Sequence[TaskPlan]) -> list[Sections]:
        stopped, saved = threading.Event(), self._checkpoint

        def train(task: TaskPlan, slot: Slot | None, report: Advance) -> Sections:
            def advance(share: float) -> None:
                if stopped.is_set():
                    raise InterruptedError
                report(share)

            if slot and (finished := dict(slot.get())):
                self._progress.say(f"{task.name}: finished already")
                report(1)
                return finished
            sections = train_task(task, self.dataset, self.model, self._plan.seed, advance, slot)
            if slot:
                slot.put(sections.items())
            return sections

        with (
            self._progress.track(", ".join(task.name for task in tasks), len(tasks)) as report,
            ThreadPoolExecutor(min(available_cores(), _MAX_THREADS), "dynfeat") as pool,
        ):
            # The parser takes longest, so it starts first.
            futures = {
                x.name: pool.submit(
                    train, x, saved and saved.inner(x.name, self._fingerprint(x)), report
                )
                for x in sorted(tasks, key=lambda task: task.name != "parse")
            }
            try:
                # Timed waits, since Windows notices Ctrl-C only between them.
                while wait(futures.values(), timeout=0.2).not_done:
                    for future in futures.values():
                        if future.done():
                            future.result()
                return [futures[task.name].result() for task in tasks]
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
        self._progress.say(f"{task}: {data} score at templates: {', '.join(scores)}")
        if record.get("reached_max_megabytes"):
            self._progress.warn(
                f"{task}: its weights reached {record['settings']['max_megabytes']} MB, and later "
                f"features were left out; raise that with --set {task}.max_megabytes=N"
            )
