"""The prose of HTML, as a browser shows it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from turbohtml import Element, Node, Text, parse

from dynfeat._files.source import Source

# Only these end a sentence. A browser shows an element that it does not know inline.
BLOCKS = frozenset(
    """address article aside blockquote body button caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main
    menu nav ol p plaintext pre search section summary table td th title tr ul xmp""".split()  # noqa: SIM905
)
_LEFT_OUT = (
    "script, style, template, svg, math, textarea, select, datalist, iframe, noscript, noembed, "
    "noframes, audio, video, rt, rp, del, [hidden]:not([hidden=until-found]), pre:has(code)"
)
_NOT_SHOWN = re.compile(r"(?i)display\s*:\s*none")
# XHTML may write these so, and they would then take the rest of the page.
_EMPTY = re.compile(r"(?i)<(?:script|style|title|textarea|iframe)\b[^<>]*/>")
_CODE = re.compile(r"[{}=_<$\\|]+|\w\(|;$", re.MULTILINE)
_SENTENCE_END = re.compile(r"\w[.!?…]\W*(\s|$)|[。！？]")
# What a raised ending may follow, as in 1st, XIXe and Mme.
_STEM = re.compile(r"(\d\.?|\b[IVXLC]+|\b\w{1,2}\.?)$")
_GAP = "\0"  # a space, if it stands between letters or digits; the parser lets no NUL through
_SPACE = re.compile(r"[ \t\n\r\f]+")


def declared_text(source: Source, data: bytes) -> bytes | None:
    """In UTF-8, if the page declares another encoding."""
    import turbohtml.detect  # noqa: F401 - it adds the standard's encodings to Python's

    prolog = re.match(rb"""<\?xml[^>]* encoding=["']([\w-]+)""", data)
    page = parse((b"<meta charset=%b>" % prolog[1] if prolog else b"") + data[: 1 << 16])
    if source.marked_encoding or page.encoding_confidence != "certain" or page.encoding == "UTF-8":
        return None
    return data.decode(f"whatwg-{page.encoding}").encode()


def prose(html: str, reads_code: bool = False) -> str:
    """With a blank line after each block. A bare <pre> may hold code, or a letter."""
    tags, end, rest = _EMPTY.sub("", html).rpartition(">")
    page = parse(tags + end + rest.replace("<", "&lt;"), positions=False, scripting=True)
    page.remove(_LEFT_OUT)
    text = re.sub(rf"(?<=\w){_GAP}+(?=\w)", " ", "".join(_pieces(page, reads_code))).replace(
        _GAP, ""
    )
    lines = (_SPACE.sub(" ", line).strip() for line in text.split("\n"))
    return re.sub(r"\n\n+", "\n\n", "\n".join(lines).strip() + "\n\n").lstrip()


def _is_code(text: str) -> bool:
    return 40 * len(_CODE.findall(text)) > len(text) or not _SENTENCE_END.search(text)


def _pieces(page: Node, reads_code: bool) -> Iterator[str]:
    waiting: list[tuple[Node | str, bool]] = [(page, False)]  # each with whether it is in a <pre>
    before = ""
    while waiting:
        node, in_pre = waiting.pop()
        if isinstance(node, Text):
            node = node.text if in_pre else _SPACE.sub(" ", node.text)
        if isinstance(node, str):
            before = (before + node[-8:])[-8:]
            yield node
            continue
        tag, edge = node.tag if isinstance(node, Element) else "", ""
        if isinstance(node, Element) and _NOT_SHOWN.search(str(node.attrs.get("style"))):
            continue
        if tag == "br":
            yield "\n"
        elif tag in BLOCKS:
            edge = "\n\n"
        elif tag in ("s", "strike") or (tag == "sub" and before[-1:].isdigit()):
            edge = _GAP
        elif tag == "sup":
            raised = node.text.strip()
            is_mark = re.fullmatch(r"\[.*\]", raised) or node.select_one('a[href*="#"]')
            if is_mark or (raised[:1].isdigit() and re.search(r"[.,;:!?”\"]$", before)):  # a note's
                waiting.append((_GAP, False))
                continue
            if not (raised.isalpha() and raised.islower() and _STEM.search(before)):
                edge = _GAP
                yield " " * bool(re.match(r"[-−+(]?\w", raised))
        if tag != "pre" or reads_code or not _is_code(node.text):
            children = [(child, in_pre or tag == "pre") for child in reversed(node.children)]
            waiting += [(edge, False), *children]
        waiting.append((edge, False))
