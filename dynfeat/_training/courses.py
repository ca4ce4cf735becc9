"""A course is how one task is taught: its lessons, its learners and the sections that they make."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dynfeat import _core
from dynfeat._corpus import Sentence, column, document
from dynfeat._training import segments, templates
from dynfeat._training.codecs import encode, rare_labels_last
from dynfeat._training.knowledge import Tables
from dynfeat._training.label_tree import LabelTree
from dynfeat._training.model_builder import Sections, decoder_section
from dynfeat._training.settings import Settings
from dynfeat._training.templates import Template
from dynfeat._training.trees import projective

UNKNOWN = 0xFFFFFFFF
_MOVES = ("shift", "left", "right", "reduce")
_EXPLORATION = 0.9

Order = NDArray[np.uint32]
Learners = dict[str, _core.Learner]
# Keys, legal lanes and right lanes: one row for each decision.
Lessons = tuple[NDArray[np.uint64], NDArray[np.uint8], NDArray[np.uint8]]


@dataclass
class Batch:
    """Sentences, their words with the tags that a task will see, and the tables to read them by."""

    sentences: Sequence[Sentence]
    doc: _core.Document
    tables: Tables


class Course(ABC):
    def __init__(self, settings: Settings, chosen: dict[str, list[Template]]) -> None:
        self.settings = settings
        self.templates = {part: found[: settings.max_templates] for part, found in chosen.items()}
        self.lanes: dict[str, int] = {}
        self.folded = dict.fromkeys(chosen, 0)
        self._sections: Sections = {}

    @abstractmethod
    def examples(self, batches: Sequence[Batch]) -> tuple[_core.Examples, list[int]]:
        """The examples of all the batches, and how many each gave."""

    @abstractmethod
    def teach(
        self, learners: Learners, examples: _core.Examples, order: Order, weight: float, epoch: int
    ) -> None: ...

    @abstractmethod
    def lessons(self, examples: _core.Examples, order: Order) -> dict[str, Lessons]:
        """By part, along the gold path."""

    def learners(self, seed: int) -> Learners:
        return {
            part: _core.Learner(
                len(found),
                self.lanes[part],
                self.settings.for_learner(len(found), self.folded[part]),
                seed,
            )
            for part, found in self.templates.items()
        }

    def freeze(self, learners: Learners) -> Sections:
        sections = dict(self._sections)
        for part, learner in learners.items():
            active = self.templates[part][: learner.settings.active]
            sections[f"{part}.templates"] = templates.as_text(active).encode()
            sections[f"{part}.weights"] = learner.freeze(self.settings.prune)
        return sections

    def _collect(
        self,
        examples: _core.Examples,
        parts: Sequence[tuple[_core.Document, Tables, list[int], list[int]]],
    ) -> tuple[_core.Examples, list[int]]:
        counts = []
        for doc, tables, first, second in parts:
            before = len(examples)
            examples.add(doc, tables, np.array([first, second], np.uint32).T)
            counts.append(len(examples) - before)
        return examples, counts


class LabellerCourse(Course):
    def __init__(
        self,
        part: str,
        settings: Settings,
        chosen: list[Template],
        tables: Tables,
        tree: LabelTree,
        upos_labels: Sequence[str] = (),
    ) -> None:
        super().__init__(settings, {part: chosen})
        self.part = part
        self.lanes[part] = tree.lanes
        # Where a task reads the word's tag, that comes first and settles most words by itself.
        if (
            settings.fold
            and not tree.is_deep
            and part != "boundaries"
            and self.templates[part][0].foldable
        ):
            self.templates[part], self.folded[part] = templates.folded_first(self.templates[part])
        self._numbers = {label: number for number, label in enumerate(tree.labels)}
        self._contexts = {label: number for number, label in enumerate(upos_labels)}
        self._sections = {
            f"{part}.decoder": decoder_section(tree.labels, self.folded[part]),
            f"{part}.tree": tree.to_bytes(),
        }
        text = templates.as_text(self.templates[part])
        self._teacher = _core.LabellerTeacher(
            part, text, tables, tree.labels, tree.to_bytes(), tree.lanes
        )

    def _answers(self, batch: Batch) -> tuple[_core.Document, Tables, list[int], list[int]]:
        labels = [label for sentence in batch.sentences for label in encode(self.part, sentence)]
        contexts = [0] * len(labels)
        doc = batch.doc
        if self.part == "feats":
            # Features are legal by UPOS, so their lessons need the right one.
            upos = [
                a or b
                for a, b in zip(column(batch.sentences, "upos"), doc.labels("upos"), strict=True)
            ]
            contexts = [self._contexts.get(tag or "", len(self._contexts)) for tag in upos]
            doc = doc.copy()
            doc.set_labels("upos", upos)
        return doc, batch.tables, [self._numbers.get(x or "", UNKNOWN) for x in labels], contexts

    def examples(self, batches: Sequence[Batch]) -> tuple[_core.Examples, list[int]]:
        return self._collect(self._teacher.examples(), [self._answers(batch) for batch in batches])

    def teach(
        self, learners: Learners, examples: _core.Examples, order: Order, weight: float, epoch: int
    ) -> None:
        self._teacher.teach(learners[self.part], examples, order, weight)

    def lessons(self, examples: _core.Examples, order: Order) -> dict[str, Lessons]:
        return {self.part: self._teacher.lessons(examples, order, self.lanes[self.part])}


class BoundaryCourse(LabellerCourse):
    def _answers(self, batch: Batch) -> tuple[_core.Document, Tables, list[int], list[int]]:
        found = segments.segment(batch.sentences)
        labels = [UNKNOWN if label is None else label for label in found.boundaries]
        return found.units, batch.tables, labels, found.contexts


class SplitCourse(LabellerCourse):
    def __init__(
        self,
        settings: Settings,
        chosen: list[Template],
        tables: Tables,
        gold: Sequence[segments.Segments],
    ) -> None:
        self._rules = segments.choose_rules(gold)
        counts = Counter(self._rules[rules] for part in gold for rules in part.rules)
        # A rule that one token needs is more likely that token's typing mistake.
        kept = Counter(
            {
                rule: n
                for rule, n in counts.items()
                if n > 1 or rule.startswith(("words", "replace"))
            }
        )
        kept[segments.KEEP] += 1
        self.is_needed = len(kept) > 1
        super().__init__("splits", settings, chosen, tables, rare_labels_last(kept))

    def _answers(self, batch: Batch) -> tuple[_core.Document, Tables, list[int], list[int]]:
        found = segments.segment(batch.sentences)
        labels = [
            self._numbers.get(self._rules.get(rules, rules[0]), UNKNOWN) for rules in found.rules
        ]
        return _core.Document(found.tokens), batch.tables, labels, [0] * len(labels)


class ParserCourse(Course):
    def __init__(
        self,
        settings: Settings,
        chosen: dict[str, list[Template]],
        tables: Tables,
        relations: list[str],
    ) -> None:
        super().__init__(settings, chosen)
        self.lanes = {"moves": len(_MOVES), "relations": len(relations)}
        self._numbers = {label: number for number, label in enumerate(relations)}
        self._sections = {
            "moves.decoder": decoder_section(_MOVES, repairs=settings.repairs),
            "relations.decoder": decoder_section(relations),
        }
        texts = [templates.as_text(self.templates[part]) for part in ("moves", "relations")]
        self._teacher = _core.ParserTeacher(texts[0], texts[1], tables, relations, settings.repairs)

    def _answers(self, batch: Batch) -> tuple[_core.Document, Tables, list[int], list[int]]:
        heads: list[int] = []
        labels: list[int] = []
        trees = [sentence for sentence in batch.sentences if sentence.has_tree()]
        for sentence in trees:
            lifted, names = projective(sentence)
            heads += lifted
            labels += (
                self._numbers.get(x, self._numbers.get(x.partition("^")[0], UNKNOWN)) for x in names
            )
        doc = batch.doc
        if len(trees) < len(batch.sentences):
            doc = document(trees)
            kept = [s.has_tree() for s in batch.sentences for _ in s.forms]
            for task in ("upos", "xpos", "feats"):
                doc.set_labels(
                    task, [x for x, k in zip(batch.doc.labels(task), kept, strict=True) if k]
                )
        return doc, batch.tables, heads, labels

    def examples(self, batches: Sequence[Batch]) -> tuple[_core.Examples, list[int]]:
        return self._collect(self._teacher.examples(), [self._answers(batch) for batch in batches])

    def teach(
        self, learners: Learners, examples: _core.Examples, order: Order, weight: float, epoch: int
    ) -> None:
        explore = _EXPLORATION if epoch > 0 else 0.0
        seed = (epoch << 32) + int(order[0]) if len(order) else 0
        self._teacher.teach(
            learners["moves"], learners["relations"], examples, order, weight, explore, seed
        )

    def lessons(self, examples: _core.Examples, order: Order) -> dict[str, Lessons]:
        moves, relations, _ = self._teacher.lessons(examples, order)
        return {"moves": moves, "relations": relations}
