"""Settles what will be trained, from what, and how. Every mistake in a request surfaces here."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._corpus import column
from dynfeat._errors import Error, check_choice
from dynfeat._info import stored_info
from dynfeat._names import PARTS, TAGS, TASK_TABLE, TASKS, StrPath
from dynfeat._training import sections, templates
from dynfeat._training.counted_tables import countable
from dynfeat._training.dataset import Dataset
from dynfeat._training.label_tree import LabelTree
from dynfeat._training.layouts import Labelling, Layout, make_layouts
from dynfeat._training.lemmas import Entry, read_dictionary
from dynfeat._training.plan import TaskPlan, TrainingPlan
from dynfeat._training.settings import Choices, Settings
from dynfeat._training.templates import FROM_TEXT, Template

# Of a base that does not record its own.
_USUAL_WORDS = 40_000


@dataclass(frozen=True)
class Request:
    settings: Choices
    tasks: Sequence[str] = ()  # by default, all that the data has
    seed: int = 0
    templates: Mapping[str, StrPath] = field(default_factory=dict)
    base: _core.Model | None = None
    adapt: bool = False
    tables: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    text: Sequence[str] = ()
    dictionary: StrPath | None = None
    encoding: str | None = None
    # Also train the tags that the presets could read, as training every task would.
    with_tags: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.seed, int) or not 0 <= self.seed < 1 << 63:
            raise Error(f"the seed must be a whole number from 0, not {self.seed!r}")
        if self.adapt and self.base is None:
            raise Error("--adapt goes on from a model's weights; name that model with --base")


def make_plan(request: Request, dataset: Dataset) -> tuple[TrainingPlan, list[str], list[str]]:
    """Also returns notes and warnings. They are held back, so that a refusal stands alone."""
    planner = _Planner(request, dataset)
    return planner.plan(), planner.notes, planner.warnings


class _Planner:
    def __init__(self, request: Request, dataset: Dataset) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._request, self._dataset = request, dataset
        self._available = list(dataset.gold.words)
        self._base = sections.of_model(request.base) if request.base else {}
        self._records = stored_info(request.base)["tasks"] if request.base else {}
        self._in_base = sections.tasks_in(self._base)
        self._tasks = self._choose_tasks()

    def plan(self) -> TrainingPlan:
        request = self._request
        counted = [name for name in countable(self._dataset) if name not in request.tables]
        from_text = [name for name in FROM_TEXT if request.text and name not in request.tables]
        if request.adapt:  # the base's weights are for the base's tables
            old = sections.table_names(self._base)
            counted, from_text = (
                [x for x in names if x not in old] for names in (counted, from_text)
            )
        self._base = sections.set_aside(self._base, [*counted, *from_text, *request.tables])
        tables = [*counted, *from_text, *request.tables, *sections.table_names(self._base)]
        plans = self._plan_tasks(self._choose_templates(list(dict.fromkeys(tables))))
        used = {source for plan in plans.values() for source in plan.sources}
        self._check_replacements(plans)
        if request.text and used.isdisjoint(from_text):
            self.warnings.append("no template reads what --text gives, so it changes no label")
        return TrainingPlan(
            request.seed,
            {task: plan for task, plan in plans.items() if task in self._tasks},
            {tag: plans.get(tag) for tag in TAGS if tag in used},
            self._follow_upos(sections.without(self._base, self._tasks), plans),
            [name for name in counted if name in used],
            [name for name in from_text if name in used],
            self._dictionary(plans),
            self._readers(self._tasks),
        )

    def _choose_tasks(self) -> list[str]:
        name, asked, available = self._dataset.name, self._request.tasks, self._available
        for task in asked:
            if task not in available:
                lack = (
                    "the text's spacing is not given"
                    if task == "tokenize"
                    else f"there is no {task} column"
                )
                raise Error(
                    f"{name}: {lack}, so {task} cannot be learned; "
                    f"it has {', '.join(available) or 'no labels'}"
                )
        if not asked and any(sentence.tokens for sentence in self._dataset.dev):  # a treebank
            for task in TASKS:
                if task not in available and TASK_TABLE[task].codec != "entities":
                    cause = (
                        "the text's spacing is not given"
                        if task == "tokenize"
                        else "its column is empty"
                    )
                    self.notes.append(f"skipping {task}: {cause}")
        if not available:
            raise Error(f"{name}: there are no labels to learn from")
        self._tasks = list(asked or available)
        if {"upos", "xpos"}.isdisjoint([*self._tasks, *self._in_base]):
            self._add_prerequisites(["upos"] * ("feats" in self._tasks))
            self._add_prerequisites(["upos", "xpos"] * ("parse" in self._tasks))
        self._add_prerequisites(["upos"] * (self._request.dictionary is not None))
        return self._tasks

    def _add_prerequisites(self, wanted: Iterable[str]) -> None:
        for task in wanted:
            if task in self._available and task not in (*self._tasks, *self._in_base):
                self.notes.append(f"also training {task}, which a later task reads")
                self._tasks = sorted([*self._tasks, task], key=TASKS.index)

    def _adapts(self, task: str) -> bool:
        return self._request.adapt and task in self._in_base

    def _choose_templates(self, tables: list[str]) -> dict[str, dict[str, list[Template]]]:
        """For the tasks to train, and for those of the base that need jackknives."""
        files = self._request.templates
        for task in files:
            if check_choice("task", task, TASKS) not in self._tasks:
                raise Error(f"templates are given for {task}, which is not being trained")
            if self._adapts(task):
                raise Error(f"templates are given for {task}, but --adapt keeps the base's")
        listed = [*self._request.tables, *templates.lists_among(sections.table_names(self._base))]
        chosen: dict[str, dict[str, list[Template]]] = {}
        read: set[str] = set()
        # Last task first, since each may call for earlier ones.
        for task in reversed(TASKS):
            # The base may well have seen these very sentences, unless it is being adapted to them.
            borrowed = task in read and task in self._available and not self._request.adapt
            if task not in self._tasks and not borrowed:
                continue
            more = self._available if task in files or self._request.with_tags else ()
            have = [tag for tag in TAGS if tag in (*self._tasks, *self._in_base, *more)]
            earlier = [tag for tag in have if TASKS.index(tag) < TASKS.index(task)]
            chosen[task] = templates.choose(task, files.get(task), tables, listed, earlier)
            for part in PARTS[task] if self._adapts(task) else ():
                if f"{part}.templates" in self._base:
                    chosen[task][part] = sections.templates_of(self._base, part)
            read.update(*(found.sources for part in chosen[task].values() for found in part))
            self._add_prerequisites(tag for tag in TAGS if tag in read)
        return {task: chosen[task] for task in TASKS if task in chosen}

    def _upos(self, plans: Mapping[str, TaskPlan]) -> Sequence[str]:
        """The labels that the finished model will have."""
        if "upos" in self._tasks:
            return plans["upos"].layouts[0].labels if "upos" in plans else ()
        base = self._request.base
        return base.part("upos").labels if base is not None and "upos" in self._in_base else ()

    def _follow_upos(
        self, kept: sections.Sections, plans: Mapping[str, TaskPlan]
    ) -> sections.Sections:
        """The base's features find what is legal by the number of the UPOS label."""
        base = self._request.base
        if (
            base is None
            or "feats.tree" not in kept
            or "upos" not in plans
            or "upos" not in self._tasks
        ):
            return kept
        old = base.part("upos").labels if "upos" in self._in_base else []
        contexts = [old.index(label) if label in old else -1 for label in self._upos(plans)]
        return {**kept, "feats.tree": LabelTree.of(base, "feats").reordered(contexts).section()}

    def _plan_tasks(
        self, chosen: Mapping[str, Mapping[str, list[Template]]]
    ) -> dict[str, TaskPlan]:
        plans: dict[str, TaskPlan] = {}
        for task, by_part in chosen.items():
            base = None
            if self._adapts(task):
                base = sections.open_model(self._follow_upos(self._base, plans))
            settings = self._request.settings.for_task(task)
            bare = make_layouts(Labelling(task, self._dataset, settings, self._upos(plans), base))
            old = {part: base.part(part) for part in base.parts()} if base else {}
            if base:
                settings = self._adapting_settings(task, bare, old)
            layouts = [
                x.adapting(by_part[x.part], old[x.part])
                if x.part in old
                else x.reading(by_part[x.part], settings)
                for x in bare
            ]
            plans[task] = TaskPlan(task, settings, layouts, base)
            if task in self._tasks:
                self._check_labels(task)
        return plans

    def _adapting_settings(
        self, task: str, layouts: Sequence[Layout], old: Mapping[str, _core.Part]
    ) -> Settings:
        recorded = self._records.get(task, {}).get("settings", {})
        origins = filter(None, (self._dataset.gold, self._dataset.silver))
        words = sum(origin.words[task] for origin in origins)
        # The parser's first part has the same moves, whatever its relations.
        grown = layouts[0].lanes > old[layouts[0].part].lanes
        return self._request.settings.for_adapting(task, recorded, words, grown)

    def _check_labels(self, task: str) -> None:
        dataset, codec = self._dataset, TASK_TABLE[task].codec
        if not dataset.dev_for(task):
            raise Error(
                f"the dev data has no {task} column; leave the task out, or give other dev data"
            )
        if codec not in ("tags", "lemmas"):
            return
        names, counts = dataset.vocabularies.texts(task), dataset.count(task).items()
        gold = Counter({names[label]: n for label, _, _, n, _ in counts if n})
        if gaps := dataset.gold.words[task] - gold.total():
            self.notes.append(f"{task}: {gaps} words with no label are left out")
        if codec == "lemmas":
            return
        if gold.keys().isdisjoint(column(dataset.dev, task)):
            raise Error(f"the dev data has none of the training data's {task} labels")
        silver = Counter({names[label]: n for label, _, _, _, n in counts})
        if dataset.silver is not None and (strange := _foreign(silver, gold)):
            raise Error(
                f"{', '.join(dataset.silver.files)}: its {task} labels, such as {strange!r}, "
                "are of another tag set than the gold data's"
            )

    def _readers(self, tasks: Collection[str]) -> list[str]:
        """The base's tasks that are kept as they are, and read one of these."""
        found: list[str] = []
        for task in self._in_base:
            read = sections.sources(self._base, task) | ({"upos"} if task == "feats" else set())
            if task not in self._tasks and not read.isdisjoint([*tasks, *found]):
                found.append(task)
        return found

    def _check_replacements(self, plans: Mapping[str, TaskPlan]) -> None:
        replaced = [task for task in self._tasks if task in self._in_base]
        if self._request.adapt:
            return
        if readers := self._readers(replaced):
            self.warnings.append(
                f"the base model's {', '.join(readers)} learned from its own "
                f"{', '.join(task for task in replaced if task in TAGS)}, which is being replaced, "
                "so they may get much worse; train them again too, or pass --adapt"
            )
        for task in replaced:
            words = self._dataset.gold.words[task]
            had = sum(
                entry.get("words", 0) for entry in self._records.get(task, {}).get("data", ())
            )
            if 2 * words < min(had or _USUAL_WORDS, _USUAL_WORDS) and not self._dataset.has_silver(
                task
            ):
                self.warnings.append(
                    f"the base model's {task} is thrown away, and learned from nothing on "
                    f"{words:,} words; pass --adapt to go on from what the base knows"
                )

    def _dictionary(self, plans: Mapping[str, TaskPlan]) -> list[Entry]:
        path = self._request.dictionary
        if path is None:
            return []
        if "lemma" not in self._tasks or not self._upos(plans):
            raise Error("--dictionary needs the task lemma to be trained, and a model with upos")
        return read_dictionary(path, self._request.encoding, self._upos(plans), self._dataset)


def _foreign(labels: Counter[str], known: Collection[str]) -> str | None:
    """The commonest unknown label, if most are unknown."""
    unknown = Counter({label: n for label, n in labels.items() if label not in known})
    return unknown.most_common(1)[0][0] if 2 * unknown.total() > labels.total() else None
