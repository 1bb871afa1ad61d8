"""Markdown tables."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

NOT_RUN = "not run"


def shown(value: object) -> str:
    return "–" if value is None else f"{value:.1f}" if isinstance(value, float) else str(value)


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Short rows are filled with empty cells."""
    table = [list(header), *([*map(shown, row), *[""] * (len(header) - len(row))] for row in rows)]
    widths = [max(len(row[column]) for row in table) for column in range(len(header))]
    table.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in table)


def direction(column: str) -> str:
    """``leca-en-de`` as ``En→De``."""
    return "→".join(code.title() for code in column.split("-")[1:])
