"""Rows from TSV, CSV and ``source = target`` lists, as spreadsheets and editors save them."""

from __future__ import annotations

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from leca.errors import InputError, LecaError
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.layout import Languages, Row, filled_row, names_both

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
#: In the order that breaks a tie.
_SEPARATORS = ("\t", " = ", "=>", "->", "→", ";", ",", "|", "=", ": ")
_QUOTING = ("\t", ";", ",", "|")
_NAMED = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_ROWS = 500
_BINARY = "is no glossary: it is not a text file, and neither XLSX nor XML"
_OTHER_FORMATS = {
    "JSON": re.compile(r'\A[\s\[]*[{\[]\s*"'),
    "a PO file": re.compile(r'^msgid\s+"', re.M),
}
_OMEGAT_TITLE = re.compile(r"# Glossary in tab-separated format.*")
#: The line under the header of a Markdown table.
_RULE = re.compile(r"^(?=.*\|)(?=.*-)[-:|+ ]+$", re.M)
_QUOTED = re.compile(r'^\s*"([^"]*)"[,;]?\s*$')
_BEFORE_COLON = re.compile(r"^[^\n\t;,|=>→]+: ", re.M)


def decoded(path: Path, content: bytes, languages: Languages, into: Gathered) -> str:
    """The text, in Unicode or in the code page in which Windows saves these two languages."""
    import chardet

    # A file has one code page. If only one language is Western, it is the other's.
    code_pages = {language.code_page for language in languages} - {"cp1252"} or {"cp1252"}
    encoding = into.options.encoding
    if not encoding:
        detected = chardet.detect(
            content,
            max_bytes=len(content) + 1,
            include_encodings=[*_UNICODE, *code_pages],
            no_match_encoding=None,
            compat_names=False,
        )
        encoding = detected["encoding"] or "utf-8"  # If none fits, decoding names the bad line.
        if encoding in code_pages and not content.isascii():
            into.remarks.append(f"not UTF-8, so read as {encoding}; --encoding names another")
    try:
        text = content.decode(encoding)
    except LookupError:
        raise LecaError(f"--encoding: there is no text encoding {encoding!r}") from None
    except UnicodeError as error:
        if b"\0" in content and not encoding.lower().startswith(("utf-16", "utf-32")):
            raise InputError(path, None, _BINARY) from None
        line = content[: getattr(error, "start", 0)].count(b"\n") + 1
        raise InputError(path, line, f"is not valid {encoding}; see --encoding") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(path, line, f"holds a NUL character, so it {_BINARY}")
    return text.removeprefix("\ufeff")


def text_rows(path: Path, text: str, languages: Languages, into: Gathered) -> tuple[list[Row], str]:
    """The rows, and the separator between their cells."""
    text = re.sub("\r+\n|\r", "\n", text)
    for name, pattern in _OTHER_FORMATS.items():
        if pattern.search(text, 0, 100_000):
            cause = f"is {name}, and this format is not read as a glossary; use CSV, XLSX or TBX"
            raise InputError(path, None, cause)
    separator = _NAMED.get(into.options.separator or "", into.options.separator)
    if hint := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.I):
        separator, text = separator or hint[1], text[hint.end() - 1 :]
    if title := _OMEGAT_TITLE.match(text):
        text = "source\ttarget\tcomment" + text[title.end() :]
    if _RULE.search(text, 0, 100_000):
        text = re.sub(r"(\*\*|`)([^|*`\n]+)\1", r"\2", _RULE.sub("", text))
    separator = separator or _likeliest_separator(path, text, languages, into)
    return _rows(path, text, separator), separator


def _rows(path: Path, text: str, separator: str, most: int | None = None) -> list[Row]:
    if separator not in _QUOTING:
        return list(islice(_unquoted_rows(text, separator), most))
    try:
        return list(islice(_quoted_rows(path, text, separator), most))
    except InputError:
        if separator != "\t" and '\\"' in text:  # As some exporters write a quote.
            return list(islice(_quoted_rows(path, text.replace('\\"', '""'), separator), most))
        if separator in ",;":
            raise
        # Tab-separated files often have no quoting at all, and then a quote is text.
        return list(islice(_unquoted_rows(text, separator), most))


def _unquoted_rows(text: str, separator: str) -> Iterator[Row]:
    for number, line in enumerate(io.StringIO(text), 1):
        if separator == " ":
            cells = line.split()
        elif separator in _QUOTING:
            cells = line.split(separator)
        elif line.startswith(("# ", "// ")):
            continue
        else:  # In a list, only the first one separates, and its spaces may be missing.
            cells = line.split(separator if separator in line else separator.strip(), 1)
            cells = [_QUOTED.sub(r"\1", cell) for cell in cells] if '"' in line else cells
        if row := filled_row(number, cells):
            yield row


def _quoted_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    start = 1
    try:
        for cells in reader:
            if row := filled_row(start, cells):
                # Two stray quotes, which would swallow the rows between them.
                if (
                    separator == "\t"
                    and reader.line_num > start
                    and any("\t" in cell for cell in cells)
                ):
                    raise csv.Error
                yield row
            start = reader.line_num + 1
    except csv.Error:
        cause = 'has a stray or unclosed quote; quote the whole cell, and write " inside it as ""'
        raise InputError(path, start, cause) from None


def _likeliest_separator(path: Path, text: str, languages: Languages, into: Gathered) -> str:
    """The one under which there is a header or, failing that, most rows have one width."""

    def sample(separator: str) -> list[Row]:
        try:
            return _rows(path, text, separator, _SAMPLE_ROWS)
        except InputError:
            return list(islice(_unquoted_rows(text, separator), _SAMPLE_ROWS))

    head = "".join(islice(filter(str.strip, io.StringIO(text)), _SAMPLE_ROWS))
    samples = {separator: sample(separator) for separator in _SEPARATORS if separator in head}
    if len(_BEFORE_COLON.findall(head)) <= head.count("\n") / 2:  # Then it is punctuation.
        samples.pop(": ", None)
    for separator, rows in samples.items():
        if names_both([row for row in rows if len(row[1]) > 1], languages):
            return separator

    def share_of_commonest_width(rows: list[Row]) -> float:
        widths = Counter(len(cells) for _, cells in rows if len(cells) > 1)
        return max(widths.values()) / len(rows) if widths else 0.0

    shares = {separator: share_of_commonest_width(rows) for separator, rows in samples.items()}
    if shares.get("\t", 0) >= 0.5:  # No term holds a tab.
        return "\t"
    best = max(shares.values(), default=0.0)
    if best < 0.5 and not into.options.keep_untranslated:
        words = sample(" ")
        if len(words) > 1 and sum(len(cells) == 2 for _, cells in words) >= 0.95 * len(words):
            into.remarks.append("read as two words a line, with a space between them")
            return " "
    if best == 0 or (best < 0.5 and into.options.keep_untranslated):
        return "\t"
    tied = [separator for separator, share in shares.items() if share == best]
    # A comma that is always followed by a space is punctuation, so then `;` wins the tie.
    if (tied[:2] == [";", ","] and re.search(r",\S", head)) or ": " in tied[1:]:
        choices = " or ".join(map(str.strip, tied))
        cause = f"could have {choices} between its columns; choose with --separator"
        raise InputError(path, None, cause)
    return tied[0]
