"""The prose of HTML and Markdown, with a blank line between blocks."""

from __future__ import annotations

import re
import warnings
from collections import Counter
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
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?:#[^\n]*\n)*\w[^\n]*[:=].*?\n(?:\1|\.\.\.) *(?:\n|\Z)", re.DOTALL
)
_SPACE = re.compile(r"[ \t\n\r\f]+")


class _Prose(HTMLParser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.blocks: list[str] = []
        self._name = name
        self._pieces: list[str] = []
        self._hidden: str | None = None  # the outermost open element that is left out
        self._inside: Counter[str] = Counter()  # that one, and the elements that are open in it

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if self._hidden is None:
            self._part(tag)
            self._hidden = tag if tag in _LEFT_OUT else None
        self._inside[tag] += self._hidden is not None

    def handle_endtag(self, tag: str) -> None:
        if self._inside[tag]:
            self._inside[tag] -= 1
            if not self._inside[self._hidden or ""]:
                self._end_hidden()
        elif tag == "ruby" or tag not in _INLINE:  # a parent's end closes it too
            self._end_hidden()
        if self._hidden is None and tag != "br":
            self._part(tag)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Browsers take one of an unknown kind for a comment."""
        try:
            return super().parse_marked_section(i, report)
        except AssertionError:
            return self.parse_bogus_comment(i)

    def close(self) -> None:
        super().close()
        self._end_hidden()
        self.end_block()

    def _end_hidden(self) -> None:
        # A ruby's annotation need not be closed.
        if self._hidden not in (None, "rt") and self._inside[self._hidden or ""]:
            message = (
                f"{self._name}: a <{self._hidden}> is never closed; the text in it is not read"
            )
            warnings.warn(message, stacklevel=2)
        self._hidden = None
        self._inside.clear()

    def handle_data(self, data: str) -> None:
        if not self._hidden:
            self._pieces.append(_SPACE.sub(" ", data))

    def _part(self, tag: str) -> None:
        if tag == "br":
            self._pieces.append("\n")
        elif tag not in _INLINE:
            self.end_block()

    def end_block(self) -> None:
        lines = (_SPACE.sub(" ", line).strip() for line in "".join(self._pieces).split("\n"))
        if block := "\n".join(lines).strip():
            self.blocks.append(block + "\n\n")
        self._pieces.clear()


def _html_of(markdown: str) -> str:
    from markdown_it import MarkdownIt

    reader = MarkdownIt("commonmark", {"breaks": True}).enable(["table", "strikethrough"])
    blocks = reader.parse(_FRONT_MATTER.sub("", markdown.replace("\r\n", "\n")))
    for block in blocks:
        tags = [x for x in block.children or () if x.type == "html_inline"]
        written = {tag.content.lower() for tag in tags}
        for tag in tags:
            # In "use the <select> tag", it is a word.
            name = re.split(r"[\s>]", tag.content[1:].lower())[0]
            if name in _LEFT_OUT and name != "rt" and f"</{name}>" not in written:
                tag.type = "text"
    return str(reader.renderer.render(blocks, reader.options, {}))


def prose_of(pieces: Iterable[str], markup: str, name: str = "the text") -> Iterator[str]:
    parser = _Prose(name)
    for piece in [_html_of("".join(pieces))] if markup == "markdown" else pieces:
        parser.feed(piece)
        yield "".join(parser.blocks)
        parser.blocks.clear()
    parser.close()
    yield "".join(parser.blocks)
