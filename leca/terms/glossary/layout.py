"""Which columns of a table hold the terms, and where its entries begin."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from leca.errors import InputError, LecaError
from leca.terms.glossary.entries import Gathered, tidied
from leca.terms.glossary.header import Header
from leca.terms.glossary.languages import Language, language_named

#: A line number and the row's cells, up to its last filled one.
Row = tuple[int, list[str]]
Languages = tuple[Language, Language]

_HEADER_ROWS, _SAMPLE_ROWS = 20, 2000


@dataclass(frozen=True)
class Layout:
    sources: list[int]
    targets: list[int]
    #: The index of the first row of entries, and the most cells that one may have.
    start: int
    width: int
    header: Header = field(default_factory=lambda: Header(()))
    #: Whether the file or the user said which side is in which language.
    oriented: bool = False


def filled_row(line: int, cells: list[str]) -> Row | None:
    while cells and not cells[-1].strip():
        cells.pop()
    return (line, cells) if cells else None


def names_both(rows: Sequence[Row], languages: Languages) -> bool:
    """Whether `rows` have a header for these languages."""
    try:
        return any(
            Header.of(cells, languages).term_columns(*languages) for _, cells in rows[:_HEADER_ROWS]
        )
    except LecaError:
        return True


def find_layout(path: Path, rows: Sequence[Row], languages: Languages, into: Gathered) -> Layout:
    options = into.options
    if options.columns:
        return _chosen_layout(path, rows, languages, into)
    for index, (line, cells) in enumerate(() if options.no_header else rows[:_HEADER_ROWS]):
        header = Header.of(cells, languages)
        try:
            sides = header.term_columns(*languages)
        except LecaError as error:
            raise InputError(path, line, str(error)) from None
        if sides and (header.is_certain or not _repeats_below(rows, index, sides[0][0])):
            return Layout(*sides, index + 1, len(cells), header, bool(header.languages))
    for index, (line, cells) in enumerate(() if options.no_header else rows[:_HEADER_ROWS]):
        header = Header.of(cells, languages)
        if header.is_certain:
            meant = languages[0].among(header.languages)
            if options.keep_untranslated and meant:
                return Layout(header.languages[meant[0]], [], index + 1, len(cells), header, True)
            lacking = languages[1] if meant or "source" in header.roles else languages[0]
            cause = (
                f"has no column of {lacking} terms, so no translations from {languages[0]} to "
                f"{languages[1]}. Its header is {', '.join(map(tidied, cells))}; "
                "if that is an entry, give --no-header"
            )
            raise InputError(path, line, cause)
        if len(cells) > 1:
            break
    return _headerless_layout(path, rows, into)


def _repeats_below(rows: Sequence[Row], index: int, column: int) -> bool:
    """DeepL's files have language codes in every row, so their first row is no header."""
    cell = rows[index][1][column : column + 1]
    return all(cells[column : column + 1] == cell for _, cells in rows[index + 1 : index + 3])


def _headerless_layout(path: Path, rows: Sequence[Row], into: Gathered) -> Layout:
    """Without a header, exactly two columns must be left after numbers, codes and notes."""
    sample = [cells for _, cells in rows[:_SAMPLE_ROWS] if len(cells) > 1]
    if not sample:
        if into.options.keep_untranslated:
            return Layout([0], [], 0, 1, oriented=True)
        cause = (
            "has one column, so no translations; give --separator if it has more, "
            "or --keep-untranslated if these terms are not to be translated"
        )
        raise InputError(path, rows[0][0], cause)
    widths = Counter(map(len, sample))
    width = max(widths, key=lambda count: (widths[count], -count))
    columns = [[c[i].strip() for c in sample if len(c) == width] for i in range(width)]
    filled = [index for index, cells in enumerate(columns) if any(cells)]
    with_terms = [index for index in filled if not _is_bookkeeping(columns[index])]
    with_terms = with_terms[:2] + [
        index for index in with_terms[2:] if not _is_notes(columns[index])
    ]
    sides = filled if len(filled) == 2 else with_terms
    if len(sides) != 2:
        cause = (
            f"has {len(filled)} filled columns and no header that names the languages; "
            "say which two to read, as in --columns 1,2"
        )
        raise InputError(path, rows[0][0], cause)
    return Layout(sides[:1], sides[1:], 0, width)


def _is_bookkeeping(cells: list[str]) -> bool:
    """Row numbers, or one language code all the way down, as DeepL's files have."""
    same = len(set(cells)) == 1 and len(cells[0]) <= 5 and language_named(cells[0]) is not None
    return same or all(cell.isdecimal() for cell in cells)


def _is_notes(cells: list[str]) -> bool:
    """Unlike a third language, notes are long, or are few and repeat."""
    return len(set(cells)) <= len(cells) / 2 or sum(c.count(" ") for c in cells) >= 5 * len(cells)


def _chosen_layout(path: Path, rows: Sequence[Row], languages: Languages, into: Gathered) -> Layout:
    chosen = [name.strip().lower() for name in str(into.options.columns).split(",")]
    width = max(len(cells) for _, cells in rows)
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise LecaError("--columns takes two different numbers or names, as in --columns 1,2")
    numbers = [int(name) - 1 for name in chosen if name.isdecimal() and len(name) < 9]
    if not all(0 <= number < width for number in numbers):
        raise InputError(path, None, f"has {width} columns, and --columns counts them from 1")
    for index, (_, cells) in enumerate(() if into.options.no_header else rows[:_HEADER_ROWS]):
        header, names = Header.of(cells, languages), [tidied(cell).lower() for cell in cells]
        if set(chosen) <= set(names):
            numbers = [names.index(name) for name in chosen]
        elif len(numbers) < 2 or not (header.is_certain or names_both([(0, cells)], languages)):
            continue
        return Layout(numbers[:1], numbers[1:], index + 1, width, header, True)
    if len(numbers) < 2:
        raise InputError(path, None, f"has no header with the columns {into.options.columns}")
    return Layout(numbers[:1], numbers[1:], 0, width, oriented=True)


def is_swapped(path: Path, rows: Sequence[Row], layout: Layout, languages: Languages) -> bool:
    """Whether the letters show that the target's column comes first."""
    columns = [
        [tidied(cells[side[0]]) for _, cells in rows[:_SAMPLE_ROWS] if len(cells) > side[0]]
        for side in (layout.sources, layout.targets)
    ]
    straight, swapped = (sum(map(Language.misfits, languages[::way], columns)) for way in (1, -1))
    source, target = (re.escape(language.code) for language in languages)
    named = re.search(rf"(?<![a-z]){target}[-_2.]{source}(?![a-z])", path.name.lower())
    # English borrows a few accents (café), so a few words prove nothing.
    hinted = straight > 4 * swapped and straight >= len(columns[0]) / 20
    if hinted and (named or straight >= min(len(columns[0]), 5) > 1):
        return True
    if (hinted and straight > 1) or (named and straight >= swapped):
        cause = (
            f"does not name its languages, and by its {'name' if named else 'letters'} "
            f"{languages[1]} may come first; give --columns 2,1 if so, or else --columns 1,2"
        )
        raise InputError(path, None, cause)
    return False
