"""Entries from rows of cells, wherever the rows came from."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from leca.terms.glossary.entries import Gathered, is_deprecated
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.layout import Languages, Row, find_layout, is_swapped

_YES, _NO = (
    {"1", "x", "y", "yes", "true", "ja", "wahr"},
    {"0", "n", "no", "false", "nein", "falsch"},
)
_TICO_NOTE = re.compile(r" \[[^\]]*\]")


def gather_rows(path: Path, rows: Sequence[Row], languages: Languages, into: Gathered) -> None:
    layout = find_layout(path, rows, languages, into)
    for line, _ in rows[: max(0, layout.start - 1)]:
        into.skip(line, "text above the header")
    rows, header = rows[layout.start :], layout.header
    codes = [header.column(f"{side} language") for side in ("source", "target")]
    if not layout.oriented and codes == [None, None] and is_swapped(path, rows, layout, languages):
        layout = replace(layout, sources=layout.targets, targets=layout.sources)
        into.remarks.append(f"by their letters, the columns are {languages[1]}, {languages[0]}")
    status, forbidden, keep, translatable = (
        header.column(role, languages[1])
        for role in ("status", "forbidden", "keep", "translatable")
    )
    tico = "targetString" in header.cells  # These lists hold "one : other [a note]".
    plain = not tico and {*codes, status, forbidden, keep, translatable} == {None}

    def cell_text(column: int | None) -> str:
        return "" if column is None else cells[column].strip().lower()

    for line, cells in rows:
        if len(cells) > layout.width:
            into.skip(line, "more cells than the others")
            continue
        if len(cells) < layout.width:
            cells = cells + [""] * (layout.width - len(cells))
        sources, targets = [cells[i] for i in layout.sources], [cells[i] for i in layout.targets]
        if cells == header.cells:
            into.skip(line, "the header again")
        elif plain:
            into.add(line, sources, targets)
        else:
            way = 1 if layout.oriented else _direction([*map(cell_text, codes)], languages)
            if not way:
                into.skip(line, "other languages")
                continue
            if tico:
                targets = [t for cell in targets for t in _TICO_NOTE.sub("", cell).split(" : ")]
            sources, targets = (sources, targets)[::way]
            if cell_text(keep) in _YES or cell_text(translatable) in _NO:
                targets = sources
            if is_deprecated(cell_text(status)) or cell_text(forbidden) in _YES:
                into.add(line, sources, (), targets)
            else:
                into.add(line, sources, targets)


def _direction(names: Sequence[str], languages: Languages) -> int:
    """1 if a row with these language cells runs our way, -1 if it runs backwards, otherwise 0."""
    named = [
        None if name in ("", "auto") else language_named(name) or Language(name) for name in names
    ]
    for way in (1, -1):
        pairs = zip(named, languages[::way], strict=True)
        if all(a is None or (a.code == b.code and _same_variant(a, b)) for a, b in pairs):
            return way
    return 0


def _same_variant(first: Language, second: Language) -> bool:
    return first.variant == second.variant or "" in (first.variant, second.variant)
