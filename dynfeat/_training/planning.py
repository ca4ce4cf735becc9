"""Settles what will be trained, from what, and how. Every mistake in a request surfaces here."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

from dynfeat import _core
from dynfeat._base.errors import Error
from dynfeat._base.names import PARTS, TAGS, TASKS
from dynfeat._training import sections
from dynfeat._training.base import NO_ADAPT, Base
from dynfeat._training.counted_tables import countable
from dynfeat._training.dataset import Dataset
from dynfeat._training.dictionary import Entry, read_dictionary
from dynfeat._training.kinds import kind_of, tags
from dynfeat._training.plan import Layout, TaskPlan, TrainingPlan, label_counts
from dynfeat._training.request import Request, check_labels, choose_tasks, with_prerequisites
from dynfeat._training.settings import Settings
from dynfeat._training.templates import FROM_TEXT, Chooser, Template, lists_among, sources_of

_MOST_LINEAR_TAGS = 124  # a row of two cache lines


def make_plan(request: Request, dataset: Dataset) -> tuple[TrainingPlan, list[str], list[str]]:
    """Also returns notes and warnings. They are held back, so that a refusal stands alone."""
    planner = _Planner(request, dataset)
    return planner.plan(), planner.notes, planner.warnings


class _Planner:
    def __init__(self, request: Request, dataset: Dataset) -> None:
        self.notes: list[str] = []
        self.warnings: list[str] = []
        self._request, self._dataset, self._base = request, dataset, Base(request)
        self._tasks = choose_tasks(request, dataset, self.notes)
        # The base's tasks keep the tables that they were trained with.
        old = sections.table_names(self._base.sections)
        self._old_tables = {name: name for name in old}
        new = [*countable(dataset), *(FROM_TEXT if request.text else ()), *request.tables]
        if any(map(self._base.is_adapted, self._tasks)):
            # Little data makes poorer tables than the base's.
            new = [name for name in new if name not in old or name in request.tables]
        self._new_tables = {name: sections.free_name(name, old) for name in new}

    def plan(self) -> TrainingPlan:
        request = self._request
        self._add_tags_that_templates_read()
        self._base.check_training(self._tasks, self._dataset)
        plans = list(self._with_featurizers([self._plan(task) for task in self._bare_plans()]))
        for task in self._tasks:
            check_labels(task, self._dataset, self.notes)
        used = sources_of(x for task in plans for own in task.layouts for x in own.templates)
        made = {name: known for known, name in self._new_tables.items() if name in used}
        ours = {name: known for name, known in made.items() if known not in request.tables}
        from_text = {name: known for name, known in ours.items() if known in FROM_TEXT}
        is_adapted = any(task.base for task in plans)
        if is_adapted and (unread := sorted(request.tables.keys() - made.values())):
            raise Error(
                f"adapting keeps the base's templates, so none reads {unread[0]}; {NO_ADAPT}"
            )
        if request.text and not from_text:
            cause = "adapting keeps the base's tables" if is_adapted else "no template reads it"
            self.warnings.append(f"--text makes no word table, since {cause}")
        read = {tag for task in plans for tag in task.tags}
        replaced = [part for task in plans for name in task.tasks for part in PARTS[name]]
        return TrainingPlan(
            request.seed,
            plans,
            sections.without(self._base.sections, replaced),
            [tag for tag in TAGS if tag in read and tag in self._base.tasks],
            {name: known for name, known in ours.items() if known not in FROM_TEXT},
            from_text,
            {name: known for name, known in made.items() if known in request.tables},
            self._base.readers(self._tasks, self._tasks),
        )

    def _add_tags_that_templates_read(self) -> None:
        """Last task first, since each may call for earlier ones."""
        files = self._request.templates
        for task in (task for task in reversed(TASKS) if task in files):
            readout = self._request.settings.readout(task)
            is_joint = task in TAGS and readout == "rectified"
            together = TAGS[TAGS.index(task) :] if is_joint else [task]
            chooser = self._chooser(together, readout, self._dataset.gold.words)
            read = sources_of(x for part in PARTS[task] for x in chooser.given(part, files[task]))
            wanted = read.difference(self._base.tasks, TASKS[TASKS.index(task) :])
            self._tasks = with_prerequisites(self._tasks, wanted, self._dataset, self.notes)

    def _bare_plans(self) -> list[TaskPlan]:
        """One tagger gives several tags, unless the user has other wishes for a later one."""
        request, plans = self._request, list[TaskPlan]()
        for task in self._tasks:
            last = plans[-1] if plans else TaskPlan([""], [])
            if self._base.is_adapted(task):
                together = self._base.together_with(task)
                taught = [name for name in together if name in self._tasks]
                plans += [TaskPlan(together, taught, request.base)] * (last.tasks != together)
            elif (
                {task, last.tasks[0]} <= {*TAGS}
                and last.base is None
                and {request.settings.readout(x) for x in (task, last.tasks[0])} == {"rectified"}
                and not (task in request.templates or request.settings.changes[task])
                and tags.go_together(self._dataset, [*last.tasks, task])
            ):
                plans[-1] = TaskPlan([*last.tasks, task], [*last.tasks, task])
            else:
                plans.append(TaskPlan([task], [task]))
        return plans

    def _chooser(self, tasks: Sequence[str], readout: str, more: Collection[str] = ()) -> Chooser:
        have = [tag for tag in TAGS if tag in (*self._tasks, *self._base.tasks, *more)]
        return Chooser(
            tasks,
            readout,
            self._old_tables | self._new_tables,
            list(dict.fromkeys([*self._request.tables, *lists_among(self._old_tables)])),
            [tag for tag in have if TASKS.index(tag) < TASKS.index(tasks[0])],
        )

    def _plan(self, task: TaskPlan) -> TaskPlan:
        first = task.tasks[0]
        task = replace(task, dictionary=self._dictionary() if first == "lemma" else ())
        bare = kind_of(task).layouts(task, self._dataset)
        settings = [self._settings(task, layout, bare) for layout in bare]
        chooser = self._chooser(task.tasks, settings[0].readout)
        chosen, layouts = chooser.choose(self._request.templates.get(first)), []
        for layout, own in zip(bare, settings, strict=True):
            templates = chosen[layout.part][: own.max_templates]
            if old := task.base_part(layout.part):
                templates = [Template(*x) for x in old.templates]
            layouts.append(replace(layout, templates=templates, settings=own))
        read = sources_of(template for layout in layouts for template in layout.templates)
        earlier = [tag for tag in chooser.tags if tag in read]
        return replace(task, layouts=layouts, tags=earlier)

    def _settings(self, task: TaskPlan, layout: Layout, layouts: Sequence[Layout]) -> Settings:
        name, choices = task.taught[0], self._request.settings
        origins = filter(None, (self._dataset.gold, self._dataset.silver))
        words = sum(origin.words[name] for origin in origins)
        if (old := task.base_part(layout.part)) and old.readout:
            recorded = self._base.records.get(name, {}).get("settings", {})
            grown = task.has_new_labels(layouts)
            settings = choices.for_adapting(name, old.readout, words, recorded, grown)
            if unmet := choices.unmet(name, settings, len(old.templates)):
                raise Error(f"{name}: adapting keeps the base's {unmet}; {NO_ADAPT}")
            return settings
        wanted = choices.readout(name)
        # A linear row has a weight for each label, so it suits only so many.
        most = _MOST_LINEAR_TAGS if name in TAGS else _core.MOST_LINEAR_LABELS * (name != "lemma")
        fits = all(len(x.labels) <= most for x in (layouts if name == "parse" else [layout]))
        if not fits and wanted == "linear" and layout.part not in ("splits", "moves", "lemma"):
            self.notes.append(f"{name}: too many labels for the linear readout, so it is rectified")
        return choices.for_task(name, wanted if fits else "rectified", words)

    def _with_featurizers(self, tasks: Sequence[TaskPlan]) -> Iterator[TaskPlan]:
        """Tasks share one, so that a word is looked up once. The tokeniser's is for units."""

        def key(task: TaskPlan) -> tuple[bool, str]:
            old = task.base_part(task.layouts[0].part)
            return task.name == "tokenize", old.attributes if old else ""

        names: dict[tuple[bool, str], str] = {}
        for task in tasks:
            taken = [*names.values(), *(name.partition(".")[0] for name in self._base.sections)]
            name = names.setdefault(key(task), sections.free_name(sections.ATTRIBUTES, taken))
            task = replace(task, attributes=name)
            if task.name in ("lemma", "parse"):  # they read summaries of the featurizer's tags
                sharing = [other for other in tasks if key(other) == key(task)]
                read = {tag for other in sharing for tag in (*other.tasks, *other.tags)}
                task = replace(task, tags=[tag for tag in TAGS if tag in read])
            yield task

    def _dictionary(self) -> list[Entry]:
        request, path = self._request, self._request.dictionary
        upos = [*label_counts(self._dataset, "upos")] * ("upos" in self._tasks)
        upos += request.base.labels("upos") if request.base else []
        if path is not None and not upos:
            raise Error("--dictionary needs the task lemma to be trained, and a model with upos")
        return read_dictionary(path, request.encoding, upos, self._dataset) if path else []
