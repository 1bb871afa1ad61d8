"""Rows from an Excel workbook."""

from __future__ import annotations

import io
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.escape import unescape

from leca.errors import InputError
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.layout import Languages, Row, filled_row, names_both

_MOST_UNPACKED_MB, _MOST_COLUMNS = 500, 1000
#: Valid XML that openpyxl cannot read, and its equivalent: Excel's "Strict" format, and the empty
#: fill that some exporters write.
_EQUIVALENTS = {
    b"purl.oclc.org/ooxml/spreadsheetml/": b"schemas.openxmlformats.org/spreadsheetml/2006/",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
    b"<fill/>": b"<fill><patternFill/></fill>",
}


def workbook_rows(path: Path, content: bytes, languages: Languages, into: Gathered) -> list[Row]:
    try:
        content = _repacked(path, content)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About styles and extensions, which we do not read.
            sheets = {name: rows for name, rows in _sheets(content, into.options.sheet) if rows}
    except InputError:
        raise
    except Exception:  # openpyxl raises nearly anything for a broken file.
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
    """The workbook as openpyxl can read it. One that could fill the memory is refused."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as archive, zipfile.ZipFile(result, "w") as copy:
        if "content.xml" in archive.namelist():
            raise InputError(path, None, "is an OpenDocument file; save it as .xlsx or CSV")
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED_MB << 20:
            raise InputError(path, None, f"unpacks to over {_MOST_UNPACKED_MB} MB")
        for name in archive.namelist():
            member = archive.read(name)
            if b"<!DOCTYPE" in member.replace(b"\0", b""):
                raise InputError(path, None, "declares XML entities, which are never expanded")
            for old, new in _EQUIVALENTS.items():
                member = member.replace(old, new)
            copy.writestr(name, member)
    return result.getvalue()


def _sheets(content: bytes, wanted: str | None) -> Iterator[tuple[str, list[Row]]]:
    """The name and filled rows of the `wanted` sheet, or else of each visible one."""
    book = load_workbook(io.BytesIO(content), read_only=True)
    for sheet in book.worksheets:
        if sheet.title == wanted or (wanted is None and sheet.sheet_state == "visible"):
            typed = computed = _values(sheet)
            # openpyxl gives either formulas or their results, so a sheet with any is read twice.
            if any(str(value).startswith("=") for row in typed for value in row):
                results = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
                computed = _values(results[sheet.title])
            rows = (
                filled_row(number, list(map(_text, *both)))
                for number, both in enumerate(zip(typed, computed, strict=True), 1)
            )
            yield sheet.title, list(filter(None, rows))


def _values(sheet: Any) -> list[tuple[object, ...]]:
    sheet.reset_dimensions()  # The size that a file declares is often wrong.
    return [row[:_MOST_COLUMNS] for row in sheet.iter_rows(values_only=True)]


def _text(typed: object, computed: object) -> str:
    """A formula's result if it has one. Otherwise ``=SUM`` was meant as text."""
    value = typed if computed is None or str(computed).startswith("#") else computed
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool):
        return str(value).upper()
    return "" if value is None else unescape(str(value))  # Excel writes a CR as _x000D_.
