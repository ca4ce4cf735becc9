"""Real spaCy Docs: a `dynfeat` component, and `load`, which also tokenises with dynfeat."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any

from dynfeat import _core
from dynfeat._base.errors import Error, require
from dynfeat._base.names import DEFAULT_SPEED, StrPath
from dynfeat._models.info import stored_info
from dynfeat._models.names import find_model
from dynfeat._pipeline import Pipeline
from dynfeat._pipeline import load as load_pipeline

require("spacy", "spacy")

import numpy as np  # noqa: E402
import spacy  # noqa: E402
from spacy.parts_of_speech import IDS as UPOS_IDS  # noqa: E402
from spacy.tokens import Doc, Span  # noqa: E402

__all__ = ["Component", "load"]

_OUTSIDE = 2  # as `ent_iob`


def _noun_chunks(span: Any) -> Iterator[tuple[int, int, int]]:
    """spaCy's own English rules expect other relations than UD's."""
    if not len(span):
        return
    label, first, end = span.doc.vocab.strings.add("NP"), span[0].i, span[-1].i + 1
    whole = span.doc[span[0].sent.start : span[-1].sent.end]
    words = [
        (x.text, x.pos_, x.dep_, len(whole) if x.head.i == x.i else x.head.i - whole.start)
        for x in whole
    ]
    for a, b in _core.noun_chunks(words):
        if first <= whole.start + a and whole.start + b <= end:
            yield whole.start + a, whole.start + b, label


class Component:
    """Sets tags, lemmas, morphology, the parse and entities, on the Doc's own tokens."""

    def __init__(self, nlp: Pipeline, vocab: Any) -> None:
        self.nlp = nlp
        if "parse" in nlp.tasks:
            vocab.get_noun_chunks = _noun_chunks

    @property
    def labels(self) -> tuple[str, ...]:
        """The fine tags, relations and entity types that it can give."""
        model, found = self.nlp.model, set[str]()
        for task in (task for task in ("xpos", "parse", "ner") if task in self.nlp.tasks):
            labels = set(model.labels(task)) - {"root" if task == "parse" else ""}
            found |= {x[2:] for x in labels if x != "O"} if task == "ner" else labels
        return tuple(sorted(found | {"ROOT"} if "parse" in self.nlp.tasks else found))

    def __call__(self, doc: Any) -> Any:
        words = [token for token in doc if not token.is_space]
        starts = self._sentence_starts(doc, words)
        forms = [word.text for word in words]
        core = self.nlp.from_tokens(forms[a:b] for a, b in pairwise([*starts, len(words)]))._core
        if words:
            self._fill(doc, [word.i for word in words], core)
        if "parse" in self.nlp.tasks:
            # A component that is sourced from another pipeline meets this vocabulary only now.
            doc.noun_chunks_iterator = doc.vocab.get_noun_chunks = _noun_chunks
            # A DocBin keeps spans, but takes the rules for chunks from its reader's vocabulary.
            doc.spans["noun_chunks"] = [Span(doc, *chunk) for chunk in _noun_chunks(doc)]
        elif not doc.has_annotation("DEP"):
            firsts = {0, *(words[number].i for number in starts[1:])}
            for token in doc:
                if token.is_sent_start is None:
                    token.is_sent_start = token.i in firsts
        return doc

    def pipe(self, docs: Iterable[Any], batch_size: int = 0) -> Iterator[Any]:
        return map(self, docs)

    def _sentence_starts(self, doc: Any, words: list[Any]) -> list[int]:
        """What a token says of itself holds. Where it says nothing, dynfeat's tokeniser decides."""
        found: set[int] = set()
        if any(word.is_sent_start is None for word in words):
            core = _core.Document()
            self.nlp.engine().tokenize(doc.text, core)
            offsets = core.offsets()
            found = {offsets[2 * first] for first, _ in core.sentences()}

        def starts(number: int, word: Any) -> bool:
            if number == 0 or any(
                x.is_sent_start for x in doc[words[number - 1].i + 1 : word.i + 1]
            ):
                return True
            return word.is_sent_start is None and word.idx in found

        return [number for number, word in enumerate(words) if starts(number, word)]

    def _fill(self, doc: Any, places: list[int], core: _core.Document) -> None:
        add = doc.vocab.strings.add
        numbers = {
            "POS": ("upos", lambda tag: int(UPOS_IDS.get(tag, UPOS_IDS["X"]))),
            "TAG": ("xpos", add),
            "LEMMA": ("lemma", add),
            "MORPH": ("feats", doc.vocab.morphology.add),
            "DEP": ("parse", lambda relation: add("ROOT" if relation == "root" else relation)),
        }
        spaces = {
            "POS": int(UPOS_IDS["SPACE"]),
            "TAG": add("_SP"),
            "DEP": add("dep"),
            "MORPH": doc.vocab.morphology.add(""),
        }
        columns = {}
        for name, (task, number) in numbers.items():
            if core.label(task, 0) is not None:
                labels = core.labels(task)
                known = {label: number(label) for label in set(labels)}
                columns[name] = (
                    np.full(len(doc), spaces[name], np.uint64)
                    if name in spaces
                    else doc.to_array("ORTH")
                )
                columns[name][places] = np.array([known[label] for label in labels], np.uint64)
        if "DEP" in columns:
            # White space hangs on the token before it, or at the very start on the one after.
            steps = np.where(np.arange(len(doc)) < places[0], 1, -1)
            heads = core.heads()
            for first, end in core.sentences():
                for at in range(first, end):
                    steps[places[at]] = (
                        places[first + heads[at] - 1] - places[at] if heads[at] else 0
                    )
            columns["HEAD"] = steps.astype(np.uint64)
        if columns:
            doc.from_array(list(columns), np.stack(list(columns.values()), axis=1))
        if core.label("ner", 0) is not None:
            # As with spaCy's own recogniser, what an earlier component found or blocked stays.
            taken = {word.i for word in doc if word.ent_iob_ in ("B", "I")}
            found = [
                Span(doc, places[a], places[b - 1] + 1, (core.label("ner", a) or "")[2:])
                for a, b, *_ in core.entity_spans()
                if taken.isdisjoint(range(places[a], places[b - 1] + 1))
            ]
            doc.set_ents(found, default="unmodified")
            marks = doc.to_array("ENT_IOB")
            doc.from_array(["ENT_IOB"], np.where(marks == 0, _OUTSIDE, marks).astype(np.uint64))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return self.nlp.model.to_bytes()

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Component:
        self.nlp = Pipeline(_core.Model.from_bytes(data), self.nlp.options.copy())
        return self

    def to_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        self.nlp.save(Path(path) / "model.dyn")

    def from_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> Component:
        self.nlp = load_pipeline(Path(path) / "model.dyn", **self.nlp.options)
        return self


class _AwaitingModel(Component):
    """The config of a saved pipeline names a file that may be gone; its folder has a copy."""

    def __init__(self, model: str | None, vocab: Any, **options: Any) -> None:
        self._model, self._vocab, self._options = model, vocab, options

    def __getattr__(self, name: str) -> Pipeline:
        if name != "nlp":
            raise AttributeError(name)
        return load_pipeline(self._model, **self._options)

    def from_disk(self, path: StrPath, exclude: Iterable[str] = ()) -> Component:
        super().__init__(load_pipeline(Path(path) / "model.dyn", **self._options), self._vocab)
        return self

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Component:
        nlp = Pipeline(_core.Model.from_bytes(data)).with_options(**self._options)
        super().__init__(nlp, self._vocab)
        return self

    @property
    def labels(self) -> tuple[str, ...]:
        return super().labels if "nlp" in vars(self) else ()


def _is_present(model: str | None) -> bool:
    try:
        return Path(find_model(model)).exists()
    except Error:
        return False


def make_component(
    nlp: Any,
    name: str,
    model: str | None,
    tasks: list[str] | None,
    speed: str,
    rules: str | None = None,
) -> Component:
    if not _is_present(model):
        return _AwaitingModel(model, nlp.vocab, tasks=tasks, speed=speed, rules=rules)
    return Component(load_pipeline(model, tasks=tasks, speed=speed, rules=rules), nlp.vocab)


spacy.Language.factory(
    "dynfeat",
    default_config={"model": None, "tasks": None, "speed": DEFAULT_SPEED, "rules": None},
    assigns=[
        *(f"token.{name}" for name in ("pos", "tag", "morph", "lemma", "head", "dep")),
        *("token.is_sent_start", "token.ent_iob", "token.ent_type", "doc.sents", "doc.ents"),
    ],
    func=make_component,
)


class _Tokenizer(spacy.util.DummyTokenizer):  # type: ignore[misc]
    """Keeps the text to the character, so "du" stays one token where "didn't" becomes two."""

    def __init__(self, nlp: Any) -> None:
        self._nlp = nlp
        self._found: tuple[str, Component] | None = None

    def _component(self) -> tuple[str, Component]:
        """Under whatever name it now has; if it has been removed, the one that was there."""
        ours = (pair for pair in self._nlp.components if isinstance(pair[1], Component))
        self._found = next(ours, self._found)
        if self._found is None:
            raise Error("dynfeat's tokeniser needs a dynfeat component in the pipeline")
        return self._found

    def from_disk(self, path: StrPath, **options: Any) -> _Tokenizer:
        # Other components tokenise their patterns as they load, which may be before ours does.
        name, component = self._component()
        if isinstance(component, _AwaitingModel):
            component.from_disk(Path(path).with_name(name))
        return self

    def __call__(self, text: str) -> Any:
        core = _core.Document()
        self._component()[1].nlp.engine().tokenize(text, core)
        offsets, forms, multiwords = core.offsets(), core.forms(), dict(core.multiwords())
        firsts = {first for first, _ in core.sentences()}
        words: list[str] = []
        spaces: list[bool] = []
        starts: list[bool] = []
        at = word = 0
        while at < len(text):
            start, end = offsets[2 * word : 2 * word + 2] or (len(text), len(text))
            if words and text[at] == " " and at < start:
                spaces[-1], at = True, at + 1
            pieces = forms[word : multiwords.get(word, word + 1)]
            tokens = pieces if "".join(pieces) == text[start:end] else [text[start:end]]
            added = [text[at:start]] * (at < start) + tokens
            starts += [
                (not words and i == 0) or (word in firsts and word > 0 and i == (at < start))
                for i in range(len(added))
            ]
            words += added
            spaces += [False] * len(added)
            at, word = end, word + len(pieces)
        return Doc(self._nlp.vocab, words, spaces, sent_starts=starts)


@spacy.registry.tokenizers("dynfeat")  # type: ignore[untyped-decorator]
def make_tokenizer() -> type[_Tokenizer]:
    return _Tokenizer


def load(
    model: StrPath | None = None,
    *,
    lang: str = "en",
    tasks: list[str] | None = None,
    speed: str = DEFAULT_SPEED,
    rules: StrPath | None = None,
) -> Any:
    """A spaCy pipeline that does all its work with dynfeat. A built model knows its own `lang`."""
    loaded = load_pipeline(model).model
    tokenizes = "tokenize" in loaded.tasks()
    if lang == "en":
        lang = stored_info(loaded).get("language", lang)
        try:
            spacy.util.get_lang_class(lang)
        except ImportError:
            lang = "xx"  # spaCy's class for any language
    nlp = spacy.blank(
        lang, config={"nlp": {"tokenizer": {"@tokenizers": "dynfeat"}}} if tokenizes else {}
    )
    nlp.add_pipe(
        "dynfeat",
        config={
            "model": None if model is None else str(model),
            "tasks": tasks,
            "speed": speed,
            "rules": rules and str(rules),
        },
    )
    return nlp
