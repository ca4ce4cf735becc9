"""Tables on the terminal."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterable, Sequence

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def plain(text: object) -> str:
    """Users' text must not reach the terminal as markup or as control codes."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def _show(value: object) -> str:
    if isinstance(value, float):
        return f"{round(value, 2) + 0:.2f}"  # never -0.00
    return f"{value:,}" if isinstance(value, int) else "" if value is None else plain(value)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, show_header=any(header))
    for at, name in enumerate(header):
        numeric = any(isinstance(row[at], int | float) for row in rows)
        table.add_column(Text(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_show(value)) for value in row))
    console = Console(width=None if sys.stdout.isatty() else 160)
    with console.capture() as captured:
        if title:
            console.print(Text(plain(title), "bold"))
        console.print(table)
    print(captured.get())
