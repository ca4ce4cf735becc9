"""What will be trained, and how. `planning` makes it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import TASK_TABLE
from dynfeat._models.info import Part, parts_of
from dynfeat._training.dataset import Dataset
from dynfeat._training.dictionary import Entry
from dynfeat._training.sections import Section, Sections
from dynfeat._training.settings import Settings
from dynfeat._training.templates import Template

# The names of each score's summands, with its own first (train/rectified_rows.hpp).
Summands = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Layout:
    """All that is settled about a part before it learns."""

    part: str
    labels: Sequence[str]
    # The data's columns that hold its labels, and from their numbers to the labels that agree.
    columns: Sequence[str]
    rights: Mapping[tuple[int, ...], Sequence[int]]
    summands: Summands = ()  # by default, each label is its own
    templates: Sequence[Template] = ()
    settings: Settings = field(default_factory=Settings)

    @classmethod
    def of_column(
        cls, part: str, labels: Sequence[str], dataset: Dataset, stand_ins: Mapping[str, str]
    ) -> Layout:
        """`stand_ins` serve for the data's labels that are not among the part's."""
        number = {label: i for i, label in enumerate(labels)}
        texts = (x if x in number else stand_ins.get(x) for x in dataset.vocabularies.texts(part))
        rights: dict[tuple[int, ...], Sequence[int]]
        rights = {(i,): [number[x]] for i, x in enumerate(texts) if i and x in number}
        return cls(part, labels, [part], rights)

    def right_labels(self) -> _core.RightLabels:
        return _core.RightLabels(self.columns, self.rights)


@dataclass(frozen=True)
class TaskPlan:
    """Of one task, or of the tags that one tagger gives together."""

    tasks: Sequence[str]
    taught: Sequence[str]  # a base's tagger may go on from data that has only some of them
    base: _core.Model | None = None  # whose weights it goes on from
    dictionary: Sequence[Entry] = ()
    layouts: Sequence[Layout] = ()
    attributes: str = ""  # the name of its featurizer
    tags: Sequence[str] = ()  # the earlier tasks that it reads

    @property
    def name(self) -> str:
        return ", ".join(self.taught)

    @property
    def settings(self) -> Settings:
        """Its first part's, whose epochs and data all its parts share."""
        return self.layouts[0].settings

    @property
    def learning(self) -> list[Layout]:
        """The relations have no weights where the moves' prefix gives them."""
        return [layout for layout in self.layouts if layout.templates]

    @cached_property
    def _base_parts(self) -> dict[str, Part]:
        return parts_of(self.base) if self.base is not None else {}

    def base_part(self, part: str) -> Part | None:
        return self._base_parts.get(part)

    def has_new_labels(self, layouts: Sequence[Layout]) -> bool:
        """Whether any of these parts has more than its base's."""
        pairs = ((x, self.base_part(x.part)) for x in layouts)
        return any(old and len(own.labels) > len(old.labels) for own, old in pairs)

    def with_base_labels(self, part: str, labels: Sequence[str]) -> list[str]:
        """The base's keep their numbers."""
        old = self.base_part(part)
        found = list(dict.fromkeys([*(old.labels if old else ()), *labels]))
        check_count(self.tasks[-1], len(found))
        return found

    def sections(self) -> dict[str, Section]:
        made = {}
        for x in self.layouts:
            made[f"{x.part}.layout"] = _core.write_layout(self.attributes, self.tasks, x.labels)
            made[f"{x.part}.templates"] = (1, "".join(t.text + "\n" for t in x.templates).encode())
        return made


@dataclass(frozen=True)
class TrainingPlan:
    seed: int
    tasks: Sequence[TaskPlan]  # in running order
    kept: Sections  # of the base
    borrowed: Sequence[str]  # the base's tags that the tasks read
    # From the name in the new model to the name that users know; a base's table keeps its own.
    counted_tables: Mapping[str, str]
    text_tables: Mapping[str, str]
    user_tables: Mapping[str, str]
    stale: Sequence[str]  # the base's tasks whose recorded scores no longer hold


def label_counts(dataset: Dataset, part: str) -> Counter[str]:
    """A label that only silver has, and seldom, is left out."""
    labels = dataset.vocabularies.texts(part)
    counts = dataset.count(part).items()
    return Counter({labels[x]: n + more for (x, _, _), n, more in counts if x and (n or more > 1)})


def check_count(task: str, labels: int) -> None:
    if labels > (limit := TASK_TABLE[task].max_labels):
        raise Error(
            f"the task {task} has {labels} different labels, and its limit is {limit}; "
            "is it reading the right column?"
        )
