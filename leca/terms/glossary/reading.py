"""A glossary file of any format. Its content tells which, since names often mislead."""

from __future__ import annotations

import re
from pathlib import Path

from leca.errors import InputError, LecaError
from leca.languages import language_of
from leca.terms.glossary.entries import Gathered
from leca.terms.glossary.languages import given_language
from leca.terms.glossary.options import GlossaryOptions
from leca.terms.glossary.tables import gather_rows
from leca.terms.glossary.text_files import decoded, text_rows
from leca.terms.glossary.workbooks import workbook_rows
from leca.terms.glossary.xml_files import gather_xml

MOST_MB = 200
_XML = re.compile(
    rb"(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*<(\?xml|!DOCTYPE|!--|martif|tbx|tmx|mtf|xliff|html)",
    re.I,
)
_OTHER_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old or encrypted Office file; save it as .xlsx or CSV",
    b"%PDF-": "a PDF; export the glossary as .xlsx, CSV or TBX",
    b"\x1f\x8b": "compressed; unpack it first",
}


def read_glossary(
    path: Path, source: str, target: str, options: GlossaryOptions, content: bytes | None = None
) -> Gathered:
    """With `content`, no file is opened, and `path` is only its name in messages."""
    languages = given_language(source), given_language(target)
    into = Gathered(options, annotated=True)
    if languages[0] == languages[1]:
        raise LecaError(f"a glossary needs two languages, but both are {languages[0]}")
    content = _content(path) if content is None else content
    for start, what in _OTHER_FORMATS.items():
        if content.startswith(start):
            raise InputError(path, None, f"is {what}")
    if _XML.match(content[:200].replace(b"\0", b"")):
        gather_xml(path, content.lstrip(b" \t\r\n"), languages, into)
    elif content.startswith(b"PK\x03\x04"):
        gather_rows(path, workbook_rows(path, content, languages, into), languages, into)
    else:
        rows, separator = text_rows(path, decoded(path, content, languages, into), languages, into)
        gather_rows(path, rows, languages, into, separator)
    into.settle_notes()
    into.drop_disputed()
    if pronouns := list(filter(language_of(source).is_pronoun, into.entries)):
        into.remarks.append(
            f"the grammar decides the form of a pronoun, so {', '.join(map(repr, pronouns[:3]))}"
            f"{', …' * (len(pronouns) > 3)} will not be forced"
        )
    if not into.entries:
        cause = "; ".join([f"has no entries from {source} to {target}", *into.account()])
        raise InputError(path, None, cause)
    return into


def _content(path: Path) -> bytes:
    try:
        too_large = path.stat().st_size > MOST_MB << 20
        with path.open("rb") as stream:
            content = b"" if too_large else stream.read((MOST_MB << 20) + 1)  # A pipe has no size.
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    if too_large or len(content) > MOST_MB << 20:
        raise InputError(path, None, f"is larger than the {MOST_MB} MB that a glossary may have")
    return content
