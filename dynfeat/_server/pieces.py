"""Annotates a long text a piece at a time, so that its whole answer is never in memory."""

from __future__ import annotations

from collections.abc import Iterator

from dynfeat import _core

BYTES_A_PIECE = 1 << 16


def annotated(
    engine: _core.Pipeline, text: bytes, by_line: bool
) -> Iterator[tuple[_core.Document, str]]:
    """Each with the white space after it. The document is reused."""
    doc, rest = _core.Document(), bytearray(text)
    while rest:
        size = _core.complete_passages(rest, 1 if by_line else 2, BYTES_A_PIECE) or len(rest)
        engine.annotate_utf8(bytes(rest[:size]), doc, len(rest) < len(text))
        del rest[:size]
        yield doc, rest[: _core.blank_length(rest)].decode()
