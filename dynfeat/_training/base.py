"""The model that training starts from: what it keeps of that, and what it may change."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from dynfeat._base.errors import Error
from dynfeat._base.names import TAGS
from dynfeat._models.info import parts_for, parts_of, stored_info
from dynfeat._training import sections
from dynfeat._training.dataset import Dataset
from dynfeat._training.plan import label_counts
from dynfeat._training.request import Request

NO_ADAPT = "train with --no-adapt, to learn from nothing"


class Base:
    """Where the request names none, it is a model of no tasks."""

    def __init__(self, request: Request) -> None:
        self._request, model = request, request.base
        self.sections = sections.of_model(model) if model else {}
        self.records = stored_info(model)["tasks"] if model else {}
        self.tasks = model.tasks() if model else []
        self._parts = parts_of(model) if model else {}

    def together_with(self, task: str) -> list[str]:
        """All the tasks of its tagger, or the task alone."""
        return parts_for(task, self._parts)[0].tasks

    def is_adapted(self, task: str) -> bool:
        adapt, has_templates = self._request.adapt, task in self._request.templates
        if task not in self.tasks or adapt is False or (adapt is None and has_templates):
            return False
        if not parts_for(task, self._parts)[0].readout:
            raise Error(
                f"the base's {task} is from a release before 3.0, whose weights cannot be trained "
                f"further; train that model again with this release, and adapt it; or {NO_ADAPT}"
            )
        if has_templates:
            raise Error(f"templates are given for {task}, but --adapt keeps the base's")
        return True

    def readers(self, tasks: Iterable[str], trained: Collection[str]) -> list[str]:
        """Its tasks that are not trained, and read one of these."""
        model, changed, found = self._request.base, set(tasks), list[str]()
        for task in (task for task in self.tasks if task not in trained):
            if model and changed & {*model.prerequisites(task), *self.together_with(task)}:
                found.append(task)
                changed.add(task)
        return found

    def check_training(self, trained: Collection[str], dataset: Dataset) -> None:
        """Refuses tags that would spoil the tasks that are kept."""
        if (model := self._request.base) is None:
            return
        replaced = [task for task in trained if task in self.tasks and not self.is_adapted(task)]
        if readers := self.readers(replaced, trained):
            raise Error(
                f"the base model's {', '.join(readers)} learned from its own "
                f"{', '.join(task for task in replaced if task in TAGS)}, and would be spoilt by "
                "new tags; train those tasks too, or adapt the base's tags"
            )
        for task in (x for x in ("upos", "xpos") if x in trained and self.is_adapted(x)):
            counts, known = label_counts(dataset, task), model.labels(task)
            if 2 * sum(counts[x] for x in known) < counts.total() and self.readers([task], trained):
                raise Error(
                    f"{dataset.name}: its {task} labels, such as "
                    f"{max(counts.keys() - known, key=counts.__getitem__)!r}, are of another tag "
                    "set than the base's; name their task with --tasks, or train with no base"
                )
