"""Which format a file is in, and opening it as that. A format's module is loaded when needed."""

from __future__ import annotations

import codecs
import re
import sys
from importlib.util import find_spec
from pathlib import Path

from leca.documents.formats.bilingual import Bitext, Languages, refuse_other_languages
from leca.documents.formats.document import Document
from leca.errors import InputError, LecaError
from leca.text.files import STDIN

DOCUMENT_FORMATS = ("po", "xliff", "json", "html", "markdown", "docx", "xml")
BILINGUAL_FORMATS = ("po", "xliff", "tmx")
_EXTENSIONS = {
    f".{extension}": name
    for name, extensions in {
        "po": "po pot",
        "xliff": "xlf xliff mxliff sdlxliff mqxliff",
        "json": "json arb",
        "html": "html htm xhtml",
        "markdown": "md markdown mdx",
        "docx": "docx",
        "tmx": "tmx",
        # These have a structure too, which translating their lines would destroy.
        "other": "adoc csv doc dita epub ini mo odp ods odt pdf ppt pptx properties resx "
        "rst rtf srt strings svg tbx tex toml ts vtt xcstrings xls xlsx xml yaml yml",
    }.items()
    for extension in extensions.split()
}
#: Where a format says its own encoding.
_DECLARED = {
    "po": re.compile(rb'^(?:msgstr )?"Content-Type:[^"]*charset=(?!CHARSET|ASCII)([\w-]+)', re.M),
    "html": re.compile(rb"<(?:meta|\?xml)\s[^<>]*(?:charset|encoding)\s*=\s*[\"']?([\w-]+)", re.I),
}
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def format_of(path: Path | None) -> str | None:
    """By its extension. None for plain lines, and ``other`` for a format that is not read."""
    return _EXTENSIONS.get(path.suffix.lower()) if path else None


class File:
    """The whole of a file, or of standard input for None."""

    def __init__(self, path: Path | None, format_: str) -> None:
        self.name, self.format = str(path or STDIN), format_
        try:
            self.content = path.read_bytes() if path else sys.stdin.buffer.read()
        except OSError as error:
            raise InputError(self.name, None, f"cannot be read: {error.strerror}") from None
        self._mark = next(filter(self.content.startswith, _MARKS), b"")
        self._has_bare_returns = b"\r" in self.content and b"\n" not in self.content
        declared = format_ in _DECLARED and _DECLARED[format_].search(self.content)
        self._encoding = _MARKS.get(self._mark) or (declared[1].decode() if declared else "")

    @property
    def text(self) -> str:
        encoding, content = self._encoding or "UTF-8", self.content.removeprefix(self._mark)
        try:
            text = content.decode(encoding)
        except LookupError:
            raise InputError(self.name, None, f"names the unknown encoding {encoding}") from None
        except UnicodeDecodeError as error:
            cause = f"byte 0x{content[error.start]:02X} is not valid {encoding}; save it as UTF-8"
            raise InputError(self.name, content.count(b"\n", 0, error.start) + 1, cause) from None
        if "\0" in text:
            raise InputError(self.name, None, "holds a NUL byte, so it is not UTF-8 text")
        return text.replace("\r", "\n") if self._has_bare_returns else text

    def encoded(self, text: str) -> bytes:
        """New `text` for this file, in its encoding."""
        if text == self.text:
            return self.content
        if self._has_bare_returns:
            text = text.replace("\n", "\r")
        if self.format == "po":  # Its header now says so, and gettext reads no byte order mark.
            return text.encode()
        # A browser has to guess the encoding of a page that names none, and ASCII suits any guess.
        is_page = self.format == "html" and re.search("<html|<!doctype", text, re.I)
        encoding = self._encoding or ("ascii" if is_page and self.content.isascii() else "utf-8")
        errors = "xmlcharrefreplace" if self.format == "html" else "backslashreplace"
        return self._mark + text.encode(encoding, errors)


def open_document(file: File, languages: Languages) -> Document[str] | Document[bytes]:
    match file.format:
        case "po":
            from leca.documents.formats.po import Po

            return Po(file.text, languages, file.name)
        case "xliff":
            from leca.documents.formats.xliff import Xliff

            return Xliff(file.content, languages, file.name)
        case "json":
            from leca.documents.formats.json_messages import JsonMessages

            return JsonMessages(file.text, languages[1], file.name)
        case "html":
            from leca.documents.formats.html import Html

            return Html(file.text, languages[1], file.name)
        case "markdown":
            if not find_spec("pyromark"):
                raise LecaError("Markdown needs the pyromark package: pip install pyromark")
            from leca.documents.formats.markdown import Markdown

            return Markdown(file.text, file.name)
        case "docx":
            from leca.documents.formats.docx import Docx

            return Docx(file.content, languages[1], file.name)
        case "xml":
            from leca.documents.formats.xml_lines import XmlLines

            return XmlLines(file.text, file.name)
    raise InputError(
        file.name,
        None,
        "is in a format that LeCA does not translate. If it is PO, XLIFF, JSON, HTML, Markdown, "
        "DOCX, plain text or lines with XML tags, say so with --input-format",
    )


def read_bitext(file: File, source: str | None, target: str | None) -> Bitext:
    """The translations in one of the `BILINGUAL_FORMATS`. The languages choose among a TMX's."""
    from leca.documents.formats import po, tmx, xliff

    if file.format == "tmx":
        return tmx.read_tmx(file.content, file.name, source, target)
    if file.format == "po":
        bitext = po.read_po(file.text, file.name)
    else:
        bitext = xliff.read_xliff(file.content, file.name)
    named = bitext.languages
    if source and target:
        refuse_other_languages(file.name, named, (source, target))
    return bitext._replace(languages=(source or named[0], target or named[1]))
