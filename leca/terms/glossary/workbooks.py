"""Rows from an Excel workbook."""

from __future__ import annotations

import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path
from typing import Any

from leca.errors import InputError
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.layout import Languages, Row, filled_row, names_both

_MOST_UNPACKED_MB, _MOST_COLUMNS = 500, 1000
#: calamine is several times as fast as openpyxl, but loses the text of formulas and errors, and
#: makes room for every cell up to the farthest one.
_NOT_PLAIN = re.compile(rb'<(?:\w+:)?f[ >]| t="e"| r="(?:[A-Z]{2}|[A-Z]?(?:\d{7}|[3-9]\d{5}))')


def workbook_rows(path: Path, content: bytes, languages: Languages, into: Gathered) -> list[Row]:
    try:
        read = _plain_sheets if _is_plain(path, content) else _sheets
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which we do not read.
            sheets = {name: rows for name, rows in read(content, into.options.sheet) if rows}
    except InputError:
        raise
    except Exception:  # openpyxl raises nearly anything for a broken file.
        raise InputError(path, None, "is not a whole Excel workbook (.xlsx)") from None
    if into.options.sheet and not sheets:
        raise InputError(path, None, f"has no filled sheet named {into.options.sheet!r}")
    headed = [name for name, rows in sheets.items() if names_both(rows, languages)]
    names = headed or [n for n, rows in sheets.items() if any(len(c) > 1 for _, c in rows)]
    if len(names) > 1:
        cause = f"has terms on the sheets {', '.join(map(repr, names))}; choose one with --sheet"
        raise InputError(path, None, cause)
    if names and len(sheets) > 1:
        into.remarks.append(f"read only the sheet {names[0]!r}; --sheet names another")
    return sheets[names[0]] if names else next(iter(sheets.values()), [])


def _is_plain(path: Path, content: bytes) -> bool:
    """Whether the fast reader will do. An archive that is unsafe to read is refused."""
    plain = True
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "content.xml" in archive.namelist():
            raise InputError(path, None, "is an OpenDocument file; save it as .xlsx or CSV")
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_MB << 20:
            raise InputError(path, None, f"unpacks to over {_MOST_UNPACKED_MB} MB")
        for name in archive.namelist():
            member = archive.read(name)
            if b"<!DOCTYPE" in member.replace(b"\0", b""):
                raise InputError(path, None, "declares XML entities, which are never expanded")
            plain = plain and not ("sheet" in name and _NOT_PLAIN.search(member))
    return plain


def _plain_sheets(content: bytes, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for sheet in book.sheets_metadata:
        if sheet.name == wanted or (wanted is None and sheet.visible == SheetVisibleEnum.Visible):
            table = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            yield sheet.name, _rows(table, repeat(repeat(None)))


def _sheets(content: bytes, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
    from openpyxl import load_workbook

    def cells(name: str, computed: bool) -> list[tuple[Any, ...]]:
        book = load_workbook(io.BytesIO(content), True, data_only=True) if computed else typed
        sheet = book[name]
        sheet.reset_dimensions()  # The size that a file declares is often wrong.
        return [row[:_MOST_COLUMNS] for row in sheet.iter_rows(values_only=True)]

    typed = load_workbook(io.BytesIO(content), read_only=True)
    for sheet in typed.worksheets:
        if sheet.title == wanted or (wanted is None and sheet.sheet_state == "visible"):
            table = cells(sheet.title, computed=False)
            formulas = any(str(value).startswith("=") for row in table for value in row)
            results = cells(sheet.title, computed=True) if formulas else repeat(repeat(None))
            yield sheet.title, _rows(table, results)


def _rows(table: Iterable[Iterable[object]], results: Iterable[Iterable[object]]) -> list[Row]:
    rows = (
        filled_row(number, list(map(_text, row, computed)))
        for number, (row, computed) in enumerate(zip(table, results, strict=False), 1)
    )
    return list(filter(None, rows))


def _text(typed: object, computed: object) -> str:
    """A formula's result if it has one. Otherwise ``=SUM`` was meant as text."""
    value = typed if computed is None or str(computed).startswith("#") else computed
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
