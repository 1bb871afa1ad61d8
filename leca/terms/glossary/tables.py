"""Entries from rows of cells, wherever the rows came from."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from leca.terms.glossary.concepts import Concept, gather_concepts
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.header import Header, StatusColumn
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.layout import HEADER_ROWS, Languages, Layout, Row, find_layout, is_swapped
from leca.terms.glossary.status import FIELDS, Rated, says_something

_TICO_NOTE = re.compile(r" \[[^\]]*\]")


def gather_rows(
    path: Path, rows: Sequence[Row], languages: Languages, into: Gathered, separator: str = "\t"
) -> None:
    """Surplus cells are comments after a tab. Any other `separator` may have cut a term in two."""
    if not rows:
        return
    is_free = not (into.options.columns or into.options.no_header)
    for index, (_, cells) in enumerate(rows[:HEADER_ROWS] if is_free else ()):
        if (header := Header.of(cells, languages)).has_a_term_a_row:
            gather_concepts(path, _concepts(rows[index + 1 :], header, into), languages, into)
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
        if fields and any(says_something(field, cells[column]) for column, field in fields):
            sides = (layout.sources, layout.targets)[::way]
            into.add_rated(line, *([_rated(cells, i, statuses[i]) for i in side] for side in sides))
        elif way > 0:
            into.add(line, sources, targets)
        else:
            into.add(line, targets, sources)


def _concepts(rows: Sequence[Row], header: Header, into: Gathered) -> list[Concept]:
    """From a table with one term a row. Those of one concept share its id."""
    columns = [header.roles[role][0][0] for role in ("concept", "language", "source")]
    fields = [StatusColumn(i, kind, True) for kind in FIELDS for i, _ in header.roles.get(kind, ())]
    concepts: dict[str, Concept] = {}
    for line, cells in rows:
        cells = cells + [""] * (len(header.cells) - len(cells))
        name, code, _ = (cells[column].strip() for column in columns)
        if len(cells) > len(header.cells):
            into.skip(line, "more cells than the others")
        elif not (name and code):
            into.skip(line, "no id or no language")
        elif cells != header.cells:
            term = language_named(code) or Language(code.lower()), _rated(cells, columns[2], fields)
            concepts.setdefault(name, (line, []))[1].append(term)
    return list(concepts.values())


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
        term = term.described(field, cells[index], is_certain)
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
