"""Results as Markdown, ready for the docs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence


def _show(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    print(f"\n### {title}\n" if title else "")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(_show, row)) + " |", flush=True)
