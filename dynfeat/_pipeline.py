"""Loading a model and annotating with it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from dynfeat import _core
from dynfeat._base.errors import Error, check_choice
from dynfeat._base.locate import default_model_path
from dynfeat._base.names import DEFAULT_SPEED, NEWLINES, SPEEDS, TASKS, StrPath, task_list
from dynfeat._base.threads import ordered_map
from dynfeat._documents.doc import Doc
from dynfeat._models.info import describe
from dynfeat._models.names import find_model

_LONGEST = 1000
_CHARACTERS_A_BATCH = 1 << 16
_TEXTS_A_BATCH = 1000

Labels = Iterable[Sequence[str | None]]


class RulesFile(NamedTuple):
    """As it was read, so that a pipeline that travels needs the file no more."""

    text: str
    name: str


def load(
    path: StrPath | None = None,
    *,
    tasks: str | Iterable[str] | None = None,
    speed: str = DEFAULT_SPEED,
    margin: float | None = None,
    confidence: bool = False,
    max_sentence_length: int = _LONGEST,
    newline: str = "space",
    entity_bias: float = 0.0,
    rules: RulesFile | StrPath | None = None,
    encoding: str | None = None,
) -> Pipeline:
    """Opens a model, by its file or by a name such as "de"; by default, the English one.

    `tasks` limits the work to those and their prerequisites. `margin` sets the paper's m for every
    prefix, in place of `speed`. With `confidence`, words report their leads and templates.
    With `newline="break"`, a line break ends a sentence. An `entity_bias` above 0 finds more
    entities, and more wrong ones. `rules` is a file of rules (docs/annotating.md), and
    `encoding` is that file's, if it is not UTF-8.
    """
    given, found = locals(), find_model(path)
    options = {name: given[name] for name in OPTIONS} | {"rules": _read_rules(rules, encoding)}
    is_bundled = found == default_model_path() and path in (None, "en")
    return Pipeline(_core.Model.open(found), options, file=found, is_bundled=is_bundled)


# The keywords of `load` declare a pipeline's options, for every other way of setting them too.
OPTIONS = {name: x for name, x in (load.__kwdefaults__ or {}).items() if name != "encoding"}
# For the command's flags: each one's choices or the name of its value, and its help.
FLAGS: dict[str, tuple[str | tuple[str, ...], str]] = {
    "tasks": ("LIST", f"Of {','.join(TASKS)}. By default, all."),
    "speed": (SPEEDS, f"By default, {DEFAULT_SPEED}."),
    "margin": ("M", "Stop at this lead, in place of --speed."),
    "confidence": ("", "Add each word's leads and templates to JSON Lines."),
    "max_sentence_length": ("N", f"End a sentence after N tokens. By default, {_LONGEST}."),
    "newline": (NEWLINES, "With break, a line break ends a sentence, as in headings and lists."),
    "entity_bias": ("X", "Above 0, find more entities and more wrong ones. Try 1 or -1."),
    "rules": ("FILE", "Tokens, abbreviations, entity phrases and lemmas of your own."),
}


def _read_rules(path: RulesFile | StrPath | None, encoding: str | None = None) -> RulesFile | None:
    if path is None or isinstance(path, RulesFile):
        return path
    from dynfeat._files.source import Source

    source = Source(path)
    data = b"".join(source.blocks())
    # One flag names the encoding of all a command's files, and this one may be newer than they.
    if encoding and source.is_file and _core.find_invalid_utf8(data) >= 0:
        data = b"".join(Source(path, encoding).blocks())
    return RulesFile(data.decode(errors="surrogateescape"), source.name)


@lru_cache(maxsize=4)
def _compiled(rules: RulesFile) -> _core.Rules:
    return _core.Rules(rules.text.encode(errors="surrogateescape"), rules.name)


class Pipeline:
    """A model and a choice of options; `load` and `train` make one. Threads may share it.

    `model`, `options`, `files`, `is_bundled` and `engine` are for the package's own use.
    """

    def __init__(
        self,
        model: _core.Model,
        options: Mapping[str, Any] | None = None,
        *,
        file: StrPath | None = None,
        is_bundled: bool = False,
    ) -> None:
        self.model, self.is_bundled = model, is_bundled
        options = self.options = {**OPTIONS, **(options or {})}
        rules = options["rules"] = _read_rules(options["rules"])
        self._file = file and os.path.abspath(file)
        # What no output may replace: its file, that file's base and its rules, or what trained it.
        read = (file, model.base(), rules and rules.name)
        self.files = [os.path.abspath(path) for path in read if path]
        self._rules = _compiled(rules) if rules else None
        by_rule = ["ner"] * bool(self._rules and self._rules.has_entities())
        options["tasks"] = task_list(options["tasks"]) or task_list([*model.tasks(), *by_rule])
        check_choice("newline", options["newline"], NEWLINES)
        check_choice("speed", options["speed"], SPEEDS)
        if not 1 <= options["max_sentence_length"] <= 1_000_000:
            raise Error("the maximum sentence length must be from 1 to 1000000")
        self._engines: dict[object, _core.Pipeline] = {}
        self._taggers: dict[str, _core.Pipeline] = {}
        self.engine()

    def engine(
        self, tasks: Sequence[str] = (), keep: Sequence[str] = (), lines: bool = False
    ) -> _core.Pipeline:
        key = (*tasks, None, *keep, lines)
        if key not in self._engines:
            options: dict[str, Any] = self.options | {
                "tasks": list(tasks or self.tasks),
                "speed": SPEEDS.index(self.options["speed"]),
                "newline": self.options["newline"] == "break",
                "rules": self._rules,
            }
            self._engines[key] = _core.Pipeline(self.model, keep=list(keep), lines=lines, **options)
        return self._engines[key]

    @property
    def tasks(self) -> list[str]:
        return list(self.options["tasks"])

    @property
    def info(self) -> dict[str, Any]:
        """What the model records: its data and licence, and each task's settings and scores."""
        return describe(self.model, self.engine().isa())

    def with_options(self, **changes: Any) -> Pipeline:
        """The same model, shared, with other values for the keywords of `load`."""
        options = self.options.copy()
        if "rules" in changes and options["tasks"] == self.model.tasks():
            options["tasks"] = None  # their entities may be a task more
        if "speed" in changes:
            options["margin"] = None
        options |= {check_choice("option", name, OPTIONS): x for name, x in changes.items()}
        changed = Pipeline(self.model, options, file=self._file, is_bundled=self.is_bundled)
        changed.files += self.files
        return changed

    def __call__(self, text: str, *, lines: bool = False, input: str = "text") -> Doc:
        """Annotates raw text. With `lines`, each line is one sentence.

        With `input` "html", "markdown" or "subtitles", the document's text is the prose alone.
        """
        if isinstance(text, list | tuple):
            raise TypeError("expected one text, not a list; see pipe and from_tokens")
        return Doc(self.engine(lines=lines).annotate_texts([_prose(text, input)], 0)[0])

    def pipe(
        self, texts: Iterable[str], threads: int = 1, *, lines: bool = False, input: str = "text"
    ) -> Iterator[Doc]:
        """One Doc for each text, lazily and in order. Faster than a call for each."""
        if isinstance(texts, str | bytes):
            raise TypeError("pipe takes an iterable of texts; for one text, call the pipeline")
        engine = self.engine(lines=lines)
        if input != "text":
            texts = (_prose(text, input) for text in texts)

        def annotate(job: tuple[list[str], int]) -> Iterable[_core.Document]:
            batch, first = job
            try:
                return engine.annotate_texts(batch, first)
            except (TypeError, ValueError):  # the texts before the bad one are delivered first
                return (engine.annotate_texts([x], at)[0] for at, x in enumerate(batch, first))

        batches = ordered_map(annotate, _batches(texts), threads)
        return (Doc(core) for batch in batches for core in batch)

    def from_tokens(
        self,
        sentences: Iterable[Sequence[str]],
        *,
        upos: Labels | None = None,
        xpos: Labels | None = None,
        feats: Labels | None = None,
        lemma: Labels | None = None,
    ) -> Doc:
        """Annotates the caller's tokens. Labels given alongside are kept; None is filled in."""
        core = _core.Document(_token_lists(sentences))
        columns = {"upos": upos, "xpos": xpos, "feats": feats, "lemma": lemma}
        for task, labels in columns.items():
            if labels is not None:
                core.set_labels(task, _flatten(task, labels, core))
        self.engine(keep=TASKS).annotate(core)
        return Doc(core)

    def tag(self, sentences: Iterable[Sequence[str]], task: str = "upos") -> list[list[str]]:
        """One label for each token: the fastest way to tag. For "parse", the relations."""
        engine = self._taggers.get(task) if isinstance(task, str) else None
        if engine is None:
            tasks = [check_choice("task", task, TASKS[1:])]
            engine = self._taggers[task] = self.with_options(confidence=False).engine(tasks)
        return engine.tag(_token_lists(sentences), task)

    def save(self, path: StrPath, *, base: StrPath | None = None) -> None:
        """Writes the whole model, or nothing. A process that has the old file open is unharmed.

        With `base`, a model's file in the same folder, it writes only the tasks that differ.
        """
        from pathlib import Path

        from dynfeat._files.guard import Guard
        from dynfeat._files.kinds import MODEL
        from dynfeat._files.output import whole_file

        model = self.model
        # Saved over its own file, it loses nothing.
        Guard(base, [x for x in self.files if x != self._file]).check(path, MODEL)
        if base is not None and Path(base).resolve().parent != Path(path).resolve().parent:
            raise Error(f"{base}: a base must lie in the same folder as the model")
        data = model.to_bytes() if base is None else model.to_overlay(Path(base))
        with whole_file(path) as file:
            file.write(data)

    def __reduce__(self) -> tuple[object, ...]:
        # Every installation has the bundled model. Any other travels whole, as its file may change.
        return _unpickle, (
            None if self.is_bundled else self.model.to_bytes(),
            self.options,
        )

    def __repr__(self) -> str:
        margin = self.options["margin"]
        pace = f"speed={self.options['speed']!r}" if margin is None else f"margin={margin}"
        return f"Pipeline(tasks={self.tasks}, {pace})"


def as_pipeline(model: Pipeline | StrPath | None) -> Pipeline:
    return model if isinstance(model, Pipeline) else load(model)


def _unpickle(data: bytes | None, options: dict[str, Any]) -> Pipeline:
    return load(**options) if data is None else Pipeline(_core.Model.from_bytes(data), options)


def _prose(text: str, markup: str) -> str:
    if markup == "text" or not isinstance(text, str):
        return text
    from dynfeat._files.formats import MARKUPS
    from dynfeat._files.markup import prose_of

    return "".join(prose_of(text, check_choice("input", markup, ("text", *MARKUPS)))).rstrip()


def _token_lists(sentences: Iterable[Sequence[str]]) -> Iterable[Sequence[str]]:
    if isinstance(sentences, str | bytes) or not hasattr(sentences, "__iter__"):
        kind = type(sentences).__name__
        raise TypeError(f"expected a list of sentences, each a list of tokens, not {kind}")
    return sentences


def _flatten(task: str, labels: Labels, core: _core.Document) -> list[str | None]:
    rows, sentences = list(labels), core.sentences()
    if len(rows) != len(sentences):
        raise Error(f"{task} has {len(rows)} sentences, but the tokens have {len(sentences)}")
    for number, (row, (first, end)) in enumerate(zip(rows, sentences, strict=True)):
        if isinstance(row, str) or not all(x is None or isinstance(x, str) for x in row):
            raise TypeError(f"{task} of sentence {number} is not a list of str")
        if len(row) != end - first:
            raise Error(f"sentence {number} has {end - first} tokens but {len(row)} {task} labels")
    return [label for row in rows for label in row]


def _batches(texts: Iterable[str]) -> Iterator[tuple[list[str], int]]:
    """Each with the number of its first text, for error messages."""
    batch: list[str] = []
    first = size = 0
    try:
        for text in texts:
            batch.append(text)
            size += len(text) if isinstance(text, str) else 0
            if size >= _CHARACTERS_A_BATCH or len(batch) >= _TEXTS_A_BATCH:
                yield batch, first
                batch, first, size = [], first + len(batch), 0
    except Exception:  # of the caller's own generator, whose earlier texts must not be lost
        yield batch, first
        raise
    if batch:
        yield batch, first
