"""The prose of Markdown."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, html_block
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin
from mdit_py_plugins.front_matter import front_matter_plugin

from dynfeat._base.errors import Error
from dynfeat._files import html

_DEEPEST = 100  # a list's level counts twice
_DEEPEST_INLINE = 8  # each level costs time at every `[`, and deeper markup is kept as text
_WINDOW, _LARGEST_BLOCK = 1 << 16, 1 << 21  # in characters
# Between two rules there may be prose. Metadata has only keys, and what they go on with.
_METADATA = re.compile(r"""(?:[\w"'][^\n:=]{0,60}[:=].*|[-#\s\[\]{}].*|)""")
_TAG = re.compile(r"<([A-Za-z][\w:-]*) *>")


def _is_word(markup: str, closed: set[str], at: int = 0) -> bool:
    """As in `List<String>`, or "use the <select> tag": it opens, and nothing closes it."""
    name = found[1].lower() if (found := _TAG.match(markup, at)) else "br"
    is_open_ended = name in ("p", "li", "dd", "dt", "td", "th", "tr") and closed
    return not (name in closed or name in ("br", "hr", "wbr") or is_open_ended)


def _closed(text: str) -> set[str]:
    return {name.lower() for name in re.findall(r"</([\w:-]+)", text)}


def _reader(text: str) -> MarkdownIt:
    def block_of_html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
        start = state.bMarks[line] + state.tShift[line]
        return not _is_word(state.src, closed, start) and html_block(state, line, end, silent)

    closed = _closed(text)
    reader = MarkdownIt("commonmark", {"breaks": True, "maxNesting": _DEEPEST})
    reader.enable(["table", "strikethrough"]).use(front_matter_plugin).disable("front_matter")
    reader.use(footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    # Prices have dollar signs too.
    strict = dict.fromkeys(("allow_space", "allow_digits", "allow_blank_lines"), False)
    reader.use(dollarmath_plugin, double_inline=True, **strict)
    reader.block.ruler.at("html_block", block_of_html, {"alt": ["paragraph", "blockquote"]})
    for left_out in ("footnote_ref", "math_inline", "math_inline_double", "image"):
        reader.add_render_rule(left_out, lambda *_: "<s></s>")
    return reader


def _blocks(reader: MarkdownIt, text: str, env: dict[str, Any], name: str) -> Iterator[Token]:
    """A window at a time, since tokens take sixty times the memory of their text."""
    start, size, line = 0, _WINDOW, 1
    while start < len(text):
        end = text.find("\n", start + size) + 1 or len(text)
        tokens: list[Token] = []
        if end - start <= 2 * _LARGEST_BLOCK:
            reader.block.parse(text[start:end], reader, env, tokens)
        if deep := next((x.map for x in tokens if x.map and x.level >= _DEEPEST - 1), None):
            raise Error(f"{name}:{line + deep[0]}: it is nested over {_DEEPEST // 2 - 1} deep")
        # The last block may go on, so the next window starts with it.
        starts = [
            (at, x.map[0])
            for at, x in enumerate(tokens)
            if x.map and x.level == (x.type == "list_item_open")
        ]
        if end == len(text) and end - start <= 2 * _LARGEST_BLOCK:
            yield from tokens
            return
        if end - start > _LARGEST_BLOCK and not (starts and starts[-1][1]):
            raise Error(f"{name}:{line}: a block is over the limit of {_LARGEST_BLOCK >> 20} MiB")
        count, lines = starts[-1] if starts else (0, 0)
        yield from tokens[:count]
        for _ in range(lines):
            start = text.index("\n", start) + 1
        size, line = _WINDOW if lines else 2 * size, line + lines
        if lines:
            reader.disable("front_matter")


def prose(text: str, name: str) -> Iterator[str]:
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).replace("\0", "\ufffd")
    if text.startswith("+++"):  # Hugo's
        text = re.sub(r"(?m)^\+\+\+ *$", "---", text, count=2)
    reader, env = _reader(text), dict[str, Any]()
    head = re.split(r"\n(?:---|\.\.\.) *(?:\n|$)", text[:_WINDOW], maxsplit=1)[0].split("\n")[1:]
    if head and head[0].strip() and all(map(_METADATA.fullmatch, head)):
        reader.enable("front_matter")
    # A link's definition may come after it, so all blocks are found before any is read.
    kinds = ("inline", "html_block")
    blocks = [(x.type, x.content) for x in _blocks(reader, text, env, name) if x.type in kinds]
    reader.options["maxNesting"] = _DEEPEST_INLINE
    for kind, content in blocks:
        if kind == "inline":
            tokens, closed = reader.parseInline(content, env)[0].children or [], _closed(content)
            for token in tokens:
                if token.type == "html_inline" and _is_word(token.content, closed):
                    token.type = "text"
            content = reader.renderer.render(tokens, reader.options, env)
        yield html.prose(content)
