"""Formats that are read for their prose alone."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator

from dynfeat._base.errors import Error
from dynfeat._files.compression import BLOCK_BYTES
from dynfeat._files.source import Source

_MAX_BYTES = 64 << 20  # each file is read whole


def prose_of(text: str, markup: str, name: str = "the text") -> Iterator[str]:
    if markup == "html":
        from dynfeat._files import html

        pieces: Iterable[str] = [html.prose(text) or html.prose(text, reads_code=True)]
    elif markup == "markdown":
        from dynfeat._files import markdown

        pieces = markdown.prose(text, name)
    else:
        from dynfeat._files import subtitles

        pieces = subtitles.prose(text.removeprefix("\ufeff").splitlines(), name)
    has_prose = False
    for piece in pieces:
        has_prose = has_prose or bool(piece.strip())
        yield piece
    if text.strip() and not has_prose:
        message = f"{name}: it has only markup or code, and no prose; --input text reads all of it"
        warnings.warn(message, stacklevel=2)


def prose_in(
    source: Source, markup: str, is_declared: bool, skip: Callable[[], None] | None
) -> Iterator[bytes]:
    """With `is_declared`, the file's own word on its encoding counts."""
    data = bytearray()
    for block in source.exact_blocks():
        data += block
        if len(data) > _MAX_BYTES:
            raise Error(
                f"{source.name}: it is over the limit of {_MAX_BYTES >> 20} MiB for {markup}"
            )
    if markup == "html" and is_declared:
        from dynfeat._files.html import declared_text

        data[:] = declared_text(source, bytes(data)) or data
    blocks = (bytes(data[at : at + BLOCK_BYTES]) for at in range(0, len(data), BLOCK_BYTES))
    text = "\n".join(line for _, line in source.giving(blocks).lines(skip))
    data.clear()
    for piece in prose_of(text, markup, source.name):
        data += piece.encode()
        if len(data) >= BLOCK_BYTES:
            yield bytes(data)
            data.clear()
    yield bytes(data)
