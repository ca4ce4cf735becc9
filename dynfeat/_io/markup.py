"""The prose of HTML and Markdown, with a blank line between blocks."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser

_LEFT_OUT = frozenset(
    [
        "script",
        "style",
        "pre",
        "template",
        "svg",
        "math",
        "textarea",
        "select",
        "iframe",
        "noscript",
        "rt",
    ]
)
# All others part words. Unknown elements are mostly widgets, which are blocks.
_INLINE = frozenset(
    [
        "a",
        "abbr",
        "acronym",
        "b",
        "bdi",
        "bdo",
        "big",
        "cite",
        "code",
        "data",
        "del",
        "dfn",
        "em",
        "font",
        "i",
        "img",
        "ins",
        "kbd",
        "label",
        "mark",
        "nobr",
        "q",
        "ruby",
        "s",
        "samp",
        "small",
        "span",
        "strike",
        "strong",
        "sub",
        "sup",
        "time",
        "tt",
        "u",
        "var",
        "wbr",
        "rt",
        "svg",
        "math",
        "script",
        "style",
    ]
)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n\w[^\n]*[:=].*?\n\1\n", re.DOTALL)
_SPACE = re.compile(r"[ \t\n\r\f]+")


class _Prose(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.blocks: list[str] = []
        self._pieces: list[str] = []
        self._hidden: list[str] = []  # the open elements that are left out

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in _LEFT_OUT:
            self._hidden.append(tag)
        self._part(tag)

    def handle_endtag(self, tag: str) -> None:
        # A ruby's annotation need not be closed.
        if (closed := "rt" if tag == "ruby" else tag) in self._hidden:
            del self._hidden[len(self._hidden) - 1 - self._hidden[::-1].index(closed) :]
        if tag != "br":
            self._part(tag)

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(_SPACE.sub(" ", data))

    def _part(self, tag: str) -> None:
        if self._hidden and self._hidden != [tag]:
            return
        if tag == "br":
            self._pieces.append("\n")
        elif tag not in _INLINE:
            self.end_block()

    def end_block(self) -> None:
        lines = (_SPACE.sub(" ", line).strip() for line in "".join(self._pieces).split("\n"))
        if block := "\n".join(lines).strip():
            self.blocks.append(block + "\n\n")
        self._pieces.clear()


def prose_of(pieces: Iterable[str], markup: str) -> Iterator[str]:
    if markup == "markdown":
        from markdown_it import MarkdownIt

        reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
        pieces = [reader.render(_FRONT_MATTER.sub("", "".join(pieces).replace("\r\n", "\n")))]
    parser = _Prose()
    for piece in pieces:
        parser.feed(piece)
        yield "".join(parser.blocks)
        parser.blocks.clear()
    parser.close()
    parser.end_block()
    yield "".join(parser.blocks)
