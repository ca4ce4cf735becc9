"""A request in Grew's language, and its matches."""

from __future__ import annotations

import re
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from dynfeat import _core
from dynfeat._documents.doc import Doc
from dynfeat._documents.found import Found, found_in
from dynfeat._documents.views import Sentence, Word


class Anchor(NamedTuple):
    """Node 0, which is the root's head and no word."""

    id: int = 0
    form: str = "__0__"
    lemma: None = None
    upos: None = None
    xpos: None = None
    feats: None = None
    head: None = None
    deprel: None = None
    ner: None = None


class Match(Mapping[str, Word | Anchor]):
    """From the name of each of the pattern's nodes to its word."""

    __slots__ = ("_ids", "document", "sent_id", "sentence")

    def __init__(self, nodes: Sequence[str], found: Found) -> None:
        self.sentence: Sentence = found.sentence
        self.document, self.sent_id = found.document, found.sent_id
        self._ids = dict(zip(nodes, found.row[0], strict=True))

    def __getitem__(self, node: str) -> Word | Anchor:
        id = self._ids[node]
        return self.sentence[id - 1] if id else Anchor()

    def __iter__(self) -> Iterator[str]:
        return iter(self._ids)

    def __len__(self) -> int:
        return len(self._ids)

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        words = "".join(f"{node}={word.form!r}, " for node, word in self.items())
        return f"Match({words}sent_id={self.sent_id!r})"


class Query:
    """A request, as docs/search.md describes it. Threads may share one.

    `source` is its name in errors, such as that of its file.
    """

    def __init__(self, request: str, source: str = "request") -> None:
        if not isinstance(request, str):
            raise TypeError(f"expected a request as a str, not {type(request).__name__}")
        self.request, self._source = request, source
        self._core = self.with_keys(())
        self.nodes = self._core.nodes()
        if found := re.search(r'\bre"(?:[^"\\]|\\.)*?(\w\|\w|\{\d+(,\d*)?\})', request):
            warnings.warn(
                f"in OCaml's dialect, {found[1]} is plain text; write /.../ for Perl's",
                stacklevel=2,
            )

    @property
    def tasks(self) -> list[str]:
        """Those whose labels it reads."""
        return self._core.tasks()

    def with_keys(self, keys: Sequence[str]) -> _core.Query:
        """For the package's own use."""
        request, *others = (text.encode(errors="surrogatepass") for text in (self.request, *keys))
        return _core.Query(request, others, self._source)

    def matches(self, doc: Doc) -> list[Match]:
        """In a document as it stands, in the order of the text."""
        return list(self.each_match(doc))

    def each_match(self, doc: Doc) -> Iterator[Match]:
        """The same, lazily."""
        if not isinstance(doc, Doc):
            raise TypeError(f"expected a Doc, as a pipeline gives, not {type(doc).__name__}")
        if len(doc):  # one text may well have no entity, or no feature
            check_annotated(self.tasks, [*doc._core.tasks(), "ner", "feats"], "the document")
        return (Match(self.nodes, found) for found in found_in(doc._annotation, self._core))

    def __reduce__(self) -> tuple[object, ...]:
        return Query, (self.request, self._source)

    def __repr__(self) -> str:
        return f"Query({self.request!r})"


def check_annotated(read: Sequence[str], present: Collection[str], name: str) -> None:
    if lacking := [task for task in read if task not in present]:
        warnings.warn(
            f"{name} has no labels of {', '.join(lacking)}, which are searched; annotate it first",
            stacklevel=4,
        )
