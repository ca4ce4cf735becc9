"""Draws sentences and their trees as SVG."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dynfeat._documents.views import Sentence

_MOST_SENTENCES = 30
_CHARACTER, _LEVEL = 8.5, 26  # pixels


def draw_sentences(sentences: Sequence[Sentence], most: int = _MOST_SENTENCES) -> str:
    drawn = "".join(f'<div style="overflow-x:auto">{_draw(s)}</div>' for s in sentences[:most] if s)
    return drawn + (
        f"<p>and {len(sentences) - most} more sentences</p>" if len(sentences) > most else ""
    )


def _text(x: float, y: float, text: str | None, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(text or "")}</text>'


def _draw(sentence: Sentence) -> str:
    words = list(sentence)
    widths = [
        22 + _CHARACTER * max(len(w.form), len(w.upos or ""), len(w.deprel or "") * 0.8)
        for w in words
    ]
    centres = [end - width / 2 for end, width in zip(accumulate(widths), widths, strict=True)]
    # An arc rises one level above the highest arc beneath it.
    heights, levels = [0] * len(words), {}
    arcs = [(w.head - 1, at) for at, w in enumerate(words) if w.head]
    for head, at in sorted(arcs, key=lambda arc: abs(arc[0] - arc[1])):
        low, high = sorted((head, at))
        levels[at] = 1 + max(heights[low:high])
        heights[low:high] = [levels[at]] * (high - low)
    base = (max(heights) + 1) * _LEVEL + 6 if words[0].head is not None else 0
    shapes = []
    for at, (word, x) in enumerate(zip(words, centres, strict=True)):
        entity = word.ner if word.ner != "O" else None
        shapes += [
            _text(x, base + 18, word.form, 'font-size="15"'),
            _text(x, base + 34, word.upos or word.xpos, 'opacity=".65"'),
        ]
        shapes.append(_text(x, base + 49, entity, 'fill="#c2571a"'))
        if word.head is None:
            continue
        top = base - levels[at] * _LEVEL if word.head else 16
        start = centres[word.head - 1] + (7 if word.head <= at else -7) if word.head else x
        path = f"M{start:.0f} {base if word.head else top}V{top}H{x:.0f}V{base}m-3-6l3 6 3-6"
        shapes.append(f'<path d="{path}" fill="none" stroke="currentColor" opacity=".55"/>')
        shapes.append(_text((start + x) / 2, top - 4, word.deprel, 'fill="#2a6fbb"'))
    text = " ".join(word.form for word in words)
    return (
        f'<svg role="img" aria-label="{escape(text)}" width="{sum(widths):.0f}" '
        f'height="{base + 56}" font-family="sans-serif" font-size="11" text-anchor="middle" '
        f'fill="currentColor">{"".join(shapes)}</svg>'
    )
