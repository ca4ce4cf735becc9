"""Matches and triples, as bindings/findings.hpp gives them to Python's own objects."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from dynfeat import _core
from dynfeat._documents.views import Annotation, Sentence


class Found(NamedTuple):
    sentence: Sentence
    document: str | None
    sent_id: str
    row: tuple[list[int], str, str]


def each_piece(findings: _core.Findings) -> Iterator[_core.Findings]:
    """It has its first piece already, and is given again for each other."""
    yield findings
    while not findings.is_finished():
        findings.advance()
        yield findings


def found_in(annotation: Annotation, query: _core.Query | None) -> Iterator[Found]:
    """With no query, its triples."""
    findings = _core.Findings(query, _core.DocumentStream([annotation.core]), "numbers")
    findings.advance()
    for piece in each_piece(findings):
        for number, document, sent_id, rows in piece.sentences:
            sentence = Sentence(annotation, *annotation.ranges[number])
            yield from (Found(sentence, document or None, sent_id, row) for row in rows)


def found_apart(piece: _core.Findings) -> Iterator[Found]:
    """In a new document of their sentences alone, so that keeping one keeps little else."""
    annotation = Annotation(_core.Document())
    _core.read_conllu(
        piece.text(), annotation.core, _core.ReadOptions("", 1, False, False, "", False)
    )
    for words, (_, document, sent_id, rows) in zip(annotation.ranges, piece.sentences, strict=True):
        sentence = Sentence(annotation, *words)
        yield from (Found(sentence, document or None, sent_id, row) for row in rows)
