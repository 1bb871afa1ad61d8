"""Which format a file is in, and opening it as that. A format's module is loaded when needed."""

from __future__ import annotations

import codecs
import re
import sys
from collections.abc import Collection, Iterable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from leca.documents.formats.bilingual import (
    Bitext,
    Languages,
    is_same_language,
    refuse_other_languages,
)
from leca.documents.formats.document import Document
from leca.documents.formats.key_tree import Filler, KeyFile
from leca.errors import InputError, LecaError
from leca.text.files import STDIN

KEY_VALUE_FORMATS = ("json", "android", "yaml", "properties")
DOCUMENT_FORMATS = ("po", "xliff", *KEY_VALUE_FORMATS, "html", "markdown", "docx", "xml")
#: An output in one of these is updated.
UPDATED_FORMATS = ("po", "xliff", *KEY_VALUE_FORMATS)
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
        "yaml": "yaml yml",
        "properties": "properties",
        "jsonl": "jsonl ndjson",
    }.items()
    for extension in extensions.split()
}
_KEY_FILES = {
    "json": ("json_messages", "JsonMessages"),
    "android": ("android", "Android"),
    "yaml": ("yaml_messages", "YamlMessages"),
    "properties": ("properties", "Properties"),
}
#: The extensions of plain text, and of corpora. Any other may have keys or markup in its lines.
_PLAIN = re.compile(
    r"(?:\.(?:txt|text|tsv|tab|src|source|tgt|trg|ref|hyp|raw|in|input|out|\d+"
    r"|tok|detok|bpe|sp|spm|lc|tc))?"
)
#: A dot in these starts no extension: what ``mktemp`` makes, and ``Mr. Smith's letter``.
_NO_EXTENSION = re.compile(r"^tmp\.\w{10}$|\s[^.]*$")
#: A comment, or else an element's name.
_XML_NAME = re.compile(rb"<!--.*?(?:-->|\Z)|<([A-Za-z][\w:.-]*)", re.S)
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


def format_of(path: Path | None, languages: Iterable[str | None] = ()) -> str | None:
    """By its extension. None for plain lines, and ``other`` for a format that is not read.

    A corpus may have one of `languages` as its extension.
    """
    suffix = path.suffix.lower() if path and not _NO_EXTENSION.search(path.name) else ""
    if suffix in _EXTENSIONS:
        return _EXTENSIONS[suffix]
    if suffix == ".xml":
        tags = _XML_NAME.finditer(File(path, "xml").content.replace(b"\0", b""))
        root = next((tag[1] for tag in tags if tag[1]), b"")
        return "android" if root == b"resources" else "other"
    if _PLAIN.fullmatch(suffix) or any(is_same_language(suffix[1:], x) for x in languages if x):
        return None
    return "other"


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
        # Java reads such a file as UTF-8 if it can, and otherwise as ISO 8859-1.
        if format_ == "properties" and "\ufffd" in self.content.decode(errors="replace"):
            self._encoding = self._encoding or "latin-1"

    @property
    def is_utf8(self) -> bool:
        return self._encoding.lower() in ("", "utf-8")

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


def open_document(
    file: File,
    languages: Languages,
    old: File | None = None,
    previous: File | None = None,
    anew: bool = False,
    fillers: Collection[Filler] = (),
) -> Document[str] | Document[bytes]:
    """`old` is the translation to update, and `previous` the source that it was made from.

    With `anew`, the translations in `file` itself do not count. Nor do the `fillers` in `old`.
    """
    if file.format in KEY_VALUE_FORMATS:
        from leca.documents.formats.key_values import KeyValues

        source = _key_file(file, languages)
        others = [_key_file(each, languages) if each else None for each in (old, previous)]
        return KeyValues(source, others[0], others[1], fillers)
    match file.format:
        case "po":
            from leca.documents.formats.po import Po
            from leca.documents.formats.po_entries import PoFile

            template = PoFile(file.text, file.name)
            return Po(template, languages, PoFile(old.text, old.name) if old else None, anew)
        case "xliff":
            from leca.documents.formats.xliff import Xliff

            before = (old.content, old.name) if old else None
            return Xliff(file.content, languages, file.name, before, anew)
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
    raise unknown_format(file.name)


def unknown_format(name: str) -> InputError:
    cause = (
        "is in a format that LeCA does not translate. Convert it to XLIFF or PO or, if its "
        "extension misleads, name its format with --input-format: text is for plain lines"
    )
    return InputError(name, None, cause)


def _key_file(file: File, languages: Languages) -> KeyFile:
    module, name = _KEY_FILES[file.format]
    reader = getattr(import_module(f"{__package__}.{module}"), name)
    return reader(file.text, file.name, languages, file.is_utf8)


def named_languages(file: File) -> tuple[str | None, str | None]:
    """Those that a PO or XLIFF file says it is for."""
    if file.format == "po":
        from leca.documents.formats.po_entries import PoFile

        return PoFile(file.text, file.name, header_only=True).languages
    if file.format == "xliff":
        from leca.documents.formats.xliff import languages_of

        return languages_of(file.content, file.name)
    return None, None


def read_translation(
    source: File, translation: File | None, languages: Languages, fillers: Collection[Filler]
) -> Bitext:
    """Two files in one of the `KEY_VALUE_FORMATS`, paired by key."""
    from leca.documents.formats.key_values import read_key_values

    own = _key_file(translation, languages) if translation else None
    return read_key_values(_key_file(source, languages), own, fillers)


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
