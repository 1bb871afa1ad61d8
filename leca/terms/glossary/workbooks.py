"""Rows from an Excel workbook."""

from __future__ import annotations

import io
import re
import zipfile
from collections.abc import Iterator, Sequence
from functools import reduce
from pathlib import Path

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from leca.errors import InputError
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.layout import Languages, Row, filled_row, names_both

_MOST_UNPACKED_MB, _MOST_COLUMNS, _MOST_CELLS = 500, 1000, 20_000_000
_OTHER_FORMATS = {"content.xml": "an OpenDocument file", "xl/workbook.bin": "a binary workbook"}
_CELL = re.compile(rb"<(?:\w+:)?c[\s/>]")
#: Where a cell or a row says that it stands, unless its tag is empty.
_PLACE = re.compile(rb"""\sr=["']([A-Za-z]{0,3})(\d{1,10})["'][^<>/]*>""")
#: A formula whose result is missing or an error. Such an ``=SUM`` was meant as text.
_UNSOLVED = re.compile(
    rb"<(?P<ns>(?:\w+:)?)c(?=[^<>]*?(?P<place> r=\S[A-Z]+\d+\S)|)[^<>]*>\s*"
    rb"<(?P=ns)f[^<>]*>(?P<formula>[^<]*)</(?P=ns)f>\s*"
    rb"(?:<(?P=ns)v ?/>|<(?P=ns)v>(?:#[^<]*)?</(?P=ns)v>)?\s*</(?P=ns)c>"
)
_AS_TEXT = rb'<\g<ns>c\g<place> t="str"><\g<ns>v>=\g<formula></\g<ns>v></\g<ns>c>'


def workbook_rows(path: Path, content: bytes, languages: Languages, into: Gathered) -> list[Row]:
    try:
        content = _repacked(path, content)
        sheets = {name: rows for name, rows in _sheets(content, into.options.sheet) if rows}
    except InputError:
        raise
    except Exception:  # zipfile raises nearly anything for a broken file.
        raise InputError(path, None, "is not a whole Excel workbook; save it as .xlsx") from None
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


def _repacked(path: Path, content: bytes) -> bytes:
    """With unsolved formulas as text, which calamine drops. Refused if it could fill the memory."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(result, "w") as copy:
        for name in _OTHER_FORMATS.keys() & archive.namelist():
            raise InputError(path, None, f"is {_OTHER_FORMATS[name]}; save it as .xlsx or CSV")
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_MB << 20:
            raise InputError(path, None, f"unpacks to over {_MOST_UNPACKED_MB} MB")
        for name in archive.namelist():
            member = archive.read(name)
            if b"<!DOCTYPE" in member.replace(b"\0", b""):
                raise InputError(path, None, "declares XML entities, which are never expanded")
            if b"sheetData" in member:
                _refuse_sprawl(path, member)
                member = _UNSOLVED.sub(_AS_TEXT, member) if b"f>" in member else member
            copy.writestr(name, member)
    return result.getvalue()


def _refuse_sprawl(path: Path, sheet: bytes) -> None:
    """calamine makes room for every cell up to the last row and column that are used."""
    rows = sheet.split(b"row>")
    # A cell need not name its place, and then follows the one before it.
    height, width = len(rows) - 1, max(len(_CELL.findall(row)) for row in rows)
    columns = set()
    for place in _PLACE.finditer(sheet):
        if not sheet.startswith(b"</", place.end()):  # It may be there only for its format.
            height = max(height, int(place[2]))
            columns.add(place[1].upper())
    for letters in columns:
        width = max(width, reduce(lambda number, letter: 26 * number + letter - 64, letters, 0))
    if height * width > _MOST_CELLS:
        cause = f"has a sheet of {height:,} rows by {width:,} columns; delete its outlying cells"
        raise InputError(path, None, cause)


def _sheets(content: bytes, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
    """The name and filled rows of the `wanted` sheet, or else of each visible one."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for sheet in book.sheets_metadata:
        is_default = wanted is None and sheet.visible == SheetVisibleEnum.Visible
        if sheet.typ == SheetTypeEnum.WorkSheet and (sheet.name == wanted or is_default):
            cells = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            values: Sequence[Sequence[object]] = cells.to_python(False, preserve_errors=True)
            rows = (
                filled_row(number, list(map(_text, row[:_MOST_COLUMNS])))
                for number, row in enumerate(values, 1)
                if row.count("") < len(row)
            )
            yield sheet.name, list(filter(None, rows))


def _text(value: object) -> str:
    if isinstance(value, CellError):
        return value.value
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).upper() if isinstance(value, bool) else str(value)
