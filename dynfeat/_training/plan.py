"""What will be trained, and how. `planning` makes it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from dynfeat import _core
from dynfeat._names import TAGS
from dynfeat._training.layouts import Layout
from dynfeat._training.lemmas import Entry
from dynfeat._training.sections import Sections
from dynfeat._training.settings import Settings


@dataclass(frozen=True)
class TaskPlan:
    name: str
    settings: Settings
    layouts: Sequence[Layout]
    base: _core.Model | None = None  # whose weights it goes on from

    @property
    def sources(self) -> set[str]:
        """The tables and the earlier tasks that it reads."""
        found = {
            x for layout in self.layouts for template in layout.templates for x in template.sources
        }
        return found | ({"upos"} if any(layout.contexts for layout in self.layouts) else set())

    @property
    def tags(self) -> list[str]:
        return [tag for tag in TAGS if tag in self.sources]

    @property
    def groups(self) -> list[Sequence[Layout]]:
        """The parts that learn together: the parser's two, or else one at a time."""
        return [[layout] for layout in self.layouts] if self.layouts[0].tree else [self.layouts]

    def base_part(self, part: str) -> _core.Part | None:
        return self.base.part(part) if self.base is not None and part in self.base.parts() else None


@dataclass(frozen=True)
class TrainingPlan:
    seed: int
    tasks: Mapping[str, TaskPlan]  # those that the model gains, in running order
    # The tasks whose labels those read. Each has a plan for its jackknives, or else None: the
    # base's own model then tags the training data.
    taggers: Mapping[str, TaskPlan | None]
    kept: Sections  # of the base
    counted_tables: Sequence[str]
    text_tables: Sequence[str]
    dictionary: Sequence[Entry]
    stale: Sequence[str]  # the base's tasks whose recorded scores no longer hold
