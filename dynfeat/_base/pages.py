"""What the package's pages share. Every value that passes through here is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape

_STYLE = """
:root { color-scheme: light dark }
body { font: 15px/1.45 sans-serif; max-width: 72em; margin: 1.5em auto; padding: 0 1em }
h2 { margin: 1.4em 0 .4em; font-size: 1.2em }
.wide { overflow-x: auto }
table.plain { border-collapse: collapse; font-size: 13px }
table.plain :is(th, td) { padding: .2em .7em; text-align: left; border-bottom: 1px solid #8883 }
table.plain td.number { text-align: right }
mark { background: #e0702033; color: inherit; padding: .1em .25em; border-radius: .25em }
mark small { opacity: .8; margin-left: .4em; font-weight: bold; font-size: .7em }
p.marked { line-height: 2; overflow-wrap: anywhere }
"""


def document(title: str, body: str, style: str = "") -> str:
    """`body` is HTML already."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}{style}</style><body>{body}</body></html>\n"
    )


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f'<td class="number">{value:{".2f" if isinstance(value, float) else ","}}</td>'
    return f"<td>{escape('' if value is None else str(value))}</td>"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    inside = f"<thead><tr>{head}</tr></thead><tbody>{body}</tbody>"
    return f'<div class="wide"><table class="plain">{inside}</table></div>'


def marked(text: str, spans: Iterable[tuple[int, int, str]]) -> str:
    """The text, with a note on each span. One that overlaps the span before it is left unmarked."""
    pieces, at = [], 0
    for start, end, note in spans:
        if start >= at:
            inside = f"{escape(text[start:end])}<small>{escape(note)}</small>"
            pieces += [escape(text[at:start]), f"<mark>{inside}</mark>"]
            at = end
    return f'<p class="marked">{"".join(pieces)}{escape(text[at:])}</p>'
