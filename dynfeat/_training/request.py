"""What a user asks of training, and the tasks that it comes to."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.names import SPAN_LABELS, TAGS, TASK_TABLE, TASKS, StrPath
from dynfeat._files.corpus import column
from dynfeat._training.dataset import Dataset
from dynfeat._training.settings import Choices


@dataclass(frozen=True)
class Request:
    settings: Choices
    tasks: Sequence[str] = ()  # by default, all that the data has
    seed: int = 0
    templates: Mapping[str, StrPath] = field(default_factory=dict)
    base: _core.Model | None = None
    adapt: bool | None = None  # by default, where the base has the task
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


def _lack(task: str, column_is: str) -> str:
    return "the text's spacing is not given" if task == "tokenize" else column_is


def choose_tasks(request: Request, dataset: Dataset, notes: list[str]) -> list[str]:
    """Those that were asked for, and the tags that they cannot do without."""
    available, in_base = list(dataset.gold.words), request.base.tasks() if request.base else []
    for task in (task for task in request.tasks if task not in available):
        raise Error(
            f"{dataset.name}: {_lack(task, f'there is no {task} column')}, so {task} cannot be "
            f"learned; it has {', '.join(available) or 'no labels'}"
        )
    if not request.tasks and any(sentence.tokens for sentence in dataset.dev):  # a treebank
        for task in (task for task in TASKS if task not in (*available, *SPAN_LABELS)):
            notes.append(f"skipping {task}: {_lack(task, 'its column is empty')}")
    if not available:
        raise Error(f"{dataset.name}: there are no labels to learn from")
    tasks = list(request.tasks or available)
    for task in request.templates:
        if check_choice("task", task, TASKS) not in tasks:
            raise Error(f"templates are given for {task}, which is not being trained")
    if request.dictionary is not None and "lemma" not in tasks:
        raise Error("--dictionary needs the task lemma to be trained, and a model with upos")
    wanted = ["upos"] * (request.dictionary is not None)
    if {"upos", "xpos"}.isdisjoint([*tasks, *in_base]):
        wanted += ["upos"] * ("feats" in tasks) + ["upos", "xpos"] * ("parse" in tasks)
    if request.with_tags:
        wanted += [tag for tag in TAGS if TASKS.index(tag) < TASKS.index(tasks[-1])]
    return with_prerequisites(tasks, [x for x in wanted if x not in in_base], dataset, notes)


def with_prerequisites(
    tasks: Sequence[str], wanted: Collection[str], dataset: Dataset, notes: list[str]
) -> list[str]:
    added = [x for x in TAGS if x in wanted and x in dataset.gold.words and x not in tasks]
    notes += [f"also training {task}, which a later task reads" for task in added]
    return sorted([*tasks, *added], key=TASKS.index)


def check_labels(task: str, dataset: Dataset, notes: list[str]) -> None:
    codec = TASK_TABLE[task].codec
    if not dataset.dev_for(task):
        raise Error(
            f"the dev data has no {task} column; leave the task out, or give other dev data"
        )
    if codec not in ("tags", "lemmas"):
        return
    names, counts = dataset.vocabularies.texts(task), dataset.count(task).items()
    gold = Counter({names[x]: n for (x, _, _), n, _ in counts if x and n})
    if gaps := dataset.gold.words[task] - gold.total():
        notes.append(f"{task}: {gaps} words with no label are left out")
    if codec == "lemmas":
        return
    if gold.keys().isdisjoint(column(dataset.dev, task)):
        raise Error(f"the dev data has none of the training data's {task} labels")
    silver = Counter({names[x]: n for (x, _, _), _, n in counts if x})
    unknown = Counter({label: n for label, n in silver.items() if label not in gold})
    if dataset.silver is not None and 2 * unknown.total() > silver.total():
        raise Error(
            f"{', '.join(dataset.silver.files)}: its {task} labels, such as "
            f"{unknown.most_common(1)[0][0]!r}, are of another tag set than the gold data's"
        )
