"""Which columns of a table hold the terms, and where its entries begin."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from pathlib import Path

from leca.errors import InputError, LecaError
from leca.terms.glossary.entries import Gathered, tidied
from leca.terms.glossary.header import Header
from leca.terms.glossary.languages import Language, language_named

#: A line number and the row's cells, up to its last filled one.
Row = tuple[int, list[str]]
Languages = tuple[Language, Language]

HEADER_ROWS, _SAMPLE_ROWS, _MOST_COLUMNS = 20, 2000, 20
_CODE = re.compile(r"[a-z]{2}([-_]\w+)?", re.I)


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
    headers = (Header.of(cells, languages) for _, cells in rows[:HEADER_ROWS])
    try:
        return any(header.has_a_term_a_row or header.term_columns(*languages) for header in headers)
    except LecaError:
        return True


def find_layout(path: Path, rows: Sequence[Row], languages: Languages, into: Gathered) -> Layout:
    options, codes = into.options, _code_columns(rows)
    if options.columns:
        return _chosen_layout(path, rows, languages, codes, into)
    for index, (line, cells) in enumerate(() if options.no_header else rows[:HEADER_ROWS]):
        header = Header.of(cells, languages)
        try:
            sides = header.term_columns(*languages)
        except LecaError as error:
            raise InputError(path, line, str(error)) from None
        is_alone = header.is_certain and len(rows) == 1
        if sides and (is_alone or not _are_codes(chain(*sides), codes)):
            return Layout(*sides, index + 1, len(cells), header, bool(header.languages))
    for index, (line, cells) in enumerate(() if options.no_header else rows[:HEADER_ROWS]):
        header = Header.of(cells, languages)
        if header.is_certain and not _are_codes(chain(*header.languages.values()), codes):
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
    return _headerless_layout(path, rows, languages, codes, into)


def _code_columns(rows: Sequence[Row]) -> list[int]:
    """Those that give each row's languages beside its two terms, as in DeepL's files."""
    sample = (map(str.strip, c[:_MOST_COLUMNS]) for _, c in rows[:_SAMPLE_ROWS] if len(c) > 1)
    columns = [list(filter(None, cells)) for cells in zip_longest(*sample)]
    codes = [i for i, cells in enumerate(columns) if sum(map(_is_code, cells)) > len(cells) / 2]
    return codes if len(columns) > len(codes) else []


def _is_code(cell: str) -> bool:
    return bool(_CODE.fullmatch(cell) and language_named(cell))


def _are_codes(columns: Iterable[int], codes: list[int]) -> bool:
    """Then a row that seems to name the languages of `columns` is an entry, and no header."""
    return len(codes) == 2 and set(codes) <= set(columns)


def _implied_header(rows: Sequence[Row], sides: Sequence[int], codes: list[int]) -> Header:
    """For a table that has none. What is neither a term nor a language is a note."""
    roles = dict(zip(sorted(sides), ("source", "target"), strict=True))
    if len(codes) == 2 and roles.keys().isdisjoint(codes):
        roles |= zip(codes, ("source language", "target language"), strict=True)
    width = max(len(cells) for _, cells in rows)
    return Header.of([roles.get(index, "note") for index in range(min(width, _MOST_COLUMNS))], ())


def _headerless_layout(
    path: Path, rows: Sequence[Row], languages: Languages, codes: list[int], into: Gathered
) -> Layout:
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
    with_terms = [i for i in filled if i not in codes and not all(map(str.isdecimal, columns[i]))]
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
    if len(codes) == 1 and codes[0] in filled and codes[0] not in sides:
        found = {language_named(cell) for cell in columns[codes[0]]}
        if len(found) > 1 or not any(one and one.among(languages) for one in found):
            cause = (
                f"has language codes in column {codes[0] + 1}; "
                "say whose with a header, such as source,target,target language"
            )
            raise InputError(path, rows[0][0], cause)
    header = _implied_header(rows, sides, codes)
    if len(codes) == 2:  # Some rows may have them, and others not.
        width = max(width, codes[1] + 1)
    start, first = next((i, row) for i, (_, row) in enumerate(rows) if len(row) > sides[1])
    named = [_mentioned(first[side], languages) for side in sides]
    for way in () if into.options.no_header else (1, -1):
        if named[::way] == [[language] for language in languages]:  # As in "US English, German".
            into.remarks.append(f"by its first row, the columns are {named[0][0]}, {named[1][0]}")
            return Layout(sides[::way][:1], sides[::way][1:], start + 1, width, header, True)
    return Layout(sides[:1], sides[1:], 0, width, header)


def _mentioned(cell: str, languages: Languages) -> list[Language]:
    """Those of `languages` that a word of `cell` names. "de" and "it" are mostly just words."""
    words = [word for word in re.findall(r"[^\W\d_]+", cell)[:5] if len(word) > 3 or word.isupper()]
    codes = {language.code for language in map(language_named, words) if language}
    return [language for language in languages if language.code in codes]


def _is_notes(cells: list[str]) -> bool:
    """Unlike a third language, notes are long, or are few and repeat."""
    return len(set(cells)) <= len(cells) / 2 or sum(c.count(" ") for c in cells) >= 5 * len(cells)


def _chosen_layout(
    path: Path, rows: Sequence[Row], languages: Languages, codes: list[int], into: Gathered
) -> Layout:
    chosen = [name.strip().lower() for name in str(into.options.columns).split(",")]
    width = max(len(cells) for _, cells in rows)
    if len(set(chosen)) != 2 or len(chosen) != 2:
        raise LecaError("--columns takes two different numbers or names, as in --columns 1,2")
    numbers = [int(name) - 1 for name in chosen if name.isdecimal() and len(name) < 9]
    if not all(0 <= number < width for number in numbers):
        raise InputError(path, None, f"has {width} columns, and --columns counts them from 1")
    for index, (_, cells) in enumerate(() if into.options.no_header else rows[:HEADER_ROWS]):
        header, names = Header.of(cells, languages), [tidied(cell).lower() for cell in cells]
        if set(chosen) <= set(names):
            numbers = [names.index(name) for name in chosen]
        elif (
            len(numbers) < 2
            or not (header.is_certain or names_both([(0, cells)], languages))
            or _are_codes(chain(*header.languages.values()), codes)
        ):
            continue
        return Layout(numbers[:1], numbers[1:], index + 1, width, header, True)
    if len(numbers) < 2:
        raise InputError(path, None, f"has no header with the columns {into.options.columns}")
    return Layout(numbers[:1], numbers[1:], 0, width, _implied_header(rows, numbers, codes), True)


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
