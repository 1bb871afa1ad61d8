"""Entries from rows of cells, wherever the rows came from."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.header import StatusColumn
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.layout import Languages, Layout, Row, find_layout, is_swapped
from leca.terms.glossary.status import Rated, Status, status_of

_TICO_NOTE = re.compile(r" \[[^\]]*\]")


def gather_rows(
    path: Path, rows: Sequence[Row], languages: Languages, into: Gathered, separator: str = "\t"
) -> None:
    """Surplus cells are comments after a tab. Any other `separator` may have cut a term in two."""
    if not rows:
        return
    layout = find_layout(path, rows, languages, into)
    for line, _ in rows[: max(0, layout.start - 1)]:
        into.skip(line, "text above the header")
    rows, header = rows[layout.start :], layout.header
    codes = _language_columns(layout)
    has_codes = codes != [None, None]
    if not (layout.oriented or has_codes) and is_swapped(path, rows, layout, languages):
        layout = replace(layout, sources=layout.targets, targets=layout.sources)
        into.remarks.append(f"by their letters, the columns are {languages[1]}, {languages[0]}")
    statuses = {
        column: list(header.statuses_of(column, language, side is layout.targets))
        for side, language in zip((layout.sources, layout.targets), languages, strict=True)
        for column in side
    }
    fields = {(status.column, status.field) for own in statuses.values() for status in own}
    tico = "targetString" in header.cells  # These lists hold "one : other [a note]".
    width, way = max(layout.width, len(header.cells)), 1
    most_cells = math.inf if separator == "\t" else layout.width
    for line, cells in rows:
        if len(cells) > most_cells:
            into.skip(line, "more cells than the others")
            continue
        if layout.start and cells == header.cells:
            into.skip(line, "the header again")
            continue
        if len(cells) < width:
            cells = cells + [""] * (width - len(cells))
        if has_codes:
            way = _direction(tuple("" if i is None else cells[i] for i in codes), languages)
            if not way:
                into.skip(line, "other languages")
                continue
        sources = map(cells.__getitem__, layout.sources)
        targets: Iterable[str] = map(cells.__getitem__, layout.targets)
        if tico:
            targets = [term for text in targets for term in _TICO_NOTE.sub("", text).split(" : ")]
        if fields and any(status_of(field, cells[column]) for column, field in fields):
            sides = (layout.sources, layout.targets)[::way]
            into.add_rated(line, *([_rated(cells, i, statuses[i]) for i in side] for side in sides))
        elif way > 0:
            into.add(line, sources, targets)
        else:
            into.add(line, targets, sources)


def _language_columns(layout: Layout) -> list[int | None]:
    """The columns that give the language of each row's source and target, if any do."""
    header = layout.header
    if header.languages:
        return [None, None]
    first, second = (header.column(f"{side} language") for side in ("source", "target"))
    return [second, first] if layout.sources == [header.column("target")] else [first, second]


def _rated(cells: Sequence[str], column: int, statuses: Sequence[StatusColumn]) -> Rated:
    term = Rated(cells[column])
    for index, field, is_certain in statuses:
        status = status_of(field, cells[index])
        status = status if is_certain else min(status, Status.DOUBTFUL)
        term = term.with_status(status, cells[index])
    return term


@lru_cache(256)
def _direction(names: tuple[str, ...], languages: Languages) -> int:
    """1 if a row with these language cells runs our way, -1 if it runs backwards, otherwise 0."""
    named = [
        None if name in ("", "auto") else language_named(name) or Language(name)
        for name in (name.strip().lower() for name in names)
    ]
    for way in (1, -1):
        pairs = zip(named, languages[::way], strict=True)
        if all(a is None or (a.code == b.code and _same_variant(a, b)) for a, b in pairs):
            return way
    return 0


def _same_variant(first: Language, second: Language) -> bool:
    return first.variant == second.variant or "" in (first.variant, second.variant)
