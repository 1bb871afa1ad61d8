"""HTML pages and fragments. Translations are spliced in, so the markup stays to the letter."""

from __future__ import annotations

import html
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator
from html.parser import HTMLParser
from typing import Any

from leca.documents.formats.document import Document, Passage, spelling
from leca.documents.formats.segments import Code, Piece, Role, Text
from leca.errors import InputError
from leca.text.words import base_language


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_VOID = _names("area base br col embed hr img input link meta param source track wbr")
#: Any other element ends a sentence.
_INLINE = _names(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img input ins kbd mark math "
    "nobr output q s samp small span strike strong sub sup svg time tt u var wbr"
)
_UNTRANSLATED = _names("code kbd math pre samp script style svg textarea tt var xmp")
#: Elements that may lack an end tag, and the start tags that end them besides their own.
_ENDED_BY = {
    **{name: _names("") for name in ("li", "option", "tr")},
    **{name: _names("dd dt") for name in ("dd", "dt")},
    **{name: _names("td th tr") for name in ("td", "th")},
    "p": _names("blockquote div dl form h1 h2 h3 h4 h5 h6 ol pre section table ul"),
}
#: An icon font draws the word in such an element or class as a picture.
_ICON = re.compile(r"(?:material|google)-(?:icons|symbols)[\w-]*|(?:mat|md|mwc|v|q)-icon")
_MOST_EXCEPTIONS = 20
_TEXT_ATTRIBUTES = _names("alt aria-label placeholder title")
_DESCRIPTIONS = _names("description og:description og:title twitter:description twitter:title")
_ATTRIBUTE = re.compile(r"""(?<=[\s"'/])([^\s/>=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
#: The code of Jinja, Django, PHP and their like, whose quotes and signs must not be escaped.
_TEMPLATE = re.compile(r"(\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}|<[?%][^<]*[?%]>)")
#: Several no-break spaces make a column.
_GAP = re.compile(r"((?:(?:&nbsp;|&#160;|&#[xX][aA]0;|\xa0) ?){2,})")


class Html(Document[str]):
    """With a `language`, the page's ``lang`` is set to it. `name` is for messages."""

    def __init__(self, content: str, language: str | None = None, name: str = "the HTML") -> None:
        super().__init__()
        pieces = without_code(pieces_of(content, name))
        self._page = self.add(with_attributes(pieces, self, language), flowing=True)

    def write(self) -> str:
        return written(self._page)


def is_inline(name: str) -> bool:
    return name in _INLINE


def written(passage: Passage) -> str:
    """An ``<option>`` without a value submits its text, so its source becomes its value."""
    parts: list[str] = []
    option: tuple[int, Tag] | None = None
    for piece in passage:
        if isinstance(piece, Code) and piece.role == Role.BREAK:
            is_valued = isinstance(piece.markup, Tag) and piece.markup.value is not None
            option = (len(parts), piece.markup) if is_valued else None
        elif option and isinstance(piece, Text) and piece.raw is None:
            parts[option[0]] = f'{str(option[1])[:-1]} value="{option[1].value}">'
        parts.append(spelling(piece, escaped))
    return "".join(parts)


def escaped(text: str) -> str:
    return html.escape(text, quote=False).replace("\xa0", "&nbsp;")


def _without_templates(content: str) -> str:
    """Of the same length, so that places stay. Their code may hold quotes and brackets."""
    return _TEMPLATE.sub(lambda code: re.sub(".", "x", code[0]), content)


class Tag:
    """A start tag. Its `str` has the translations of its attributes."""

    def __init__(self, name: str, attributes: dict[str, Any], raw: str, line: int) -> None:
        self.name, self.attributes, self.line = name, attributes, line
        self._raw = raw
        #: For an ``<option>`` that has none, its text, escaped as an attribute.
        self.value: str | None = None
        self._values: list[tuple[re.Match[str], Passage | str]] = []

    @property
    def is_untranslated(self) -> bool:
        is_refused = (self.attributes.get("translate") or "").lower() == "no"
        is_code = self.name in _UNTRANSLATED or self.is_icon or "notranslate" in self._classes
        return is_refused or (is_code and not self.is_asked_for)

    @property
    def is_asked_for(self) -> bool:
        value = (self.attributes.get("translate", "no") or "yes").lower()
        return value == "yes" and self.name not in ("script", "style")

    @property
    def is_icon(self) -> bool:
        return any(map(_ICON.fullmatch, [self.name, *self._classes]))

    @property
    def _classes(self) -> list[str]:
        return (self.attributes.get("class") or "").split()

    def add_attributes(self, document: Document[str], language: str | None) -> None:
        get, texts = self.attributes.get, set(_TEXT_ATTRIBUTES)
        if self.name == "meta" and (get("name") or get("property")) in _DESCRIPTIONS:
            texts.add("content")
        if self.name in ("optgroup", "option"):
            texts.add("label")
        # A named button sends its value to the server.
        if get("type") in ("button", "reset", "submit") and "name" not in self.attributes:
            texts.add("value")
        for found in _ATTRIBUTE.finditer(_without_templates(self._raw)):
            name, value = found[1].lower(), self._raw[found.start(2) : found.end(2)]
            value = value[1:-1] if value[0] in "\"'" else value
            if name in texts:
                passage = document.add(_text(value, self.line), flowing=True)
                self._values.append((found, passage))
            is_language = self.name == "html" and name in ("lang", "xml:lang") and "{" not in value
            if language and is_language and base_language(value) != base_language(language):
                self._values.append((found, language.replace("_", "-")))

    def __str__(self) -> str:
        parts, done = [], 0
        for found, value in self._values:
            if isinstance(value, str) or value.is_changed:
                quote = "'" if found[2][0] == "'" else '"'
                text = value if isinstance(value, str) else value.written(html.escape)
                parts += [self._raw[done : found.start(2)], quote, text, quote]
                done = found.end(2)
        return "".join([*parts, self._raw[done:]])


class _Tokens(HTMLParser):
    """Notes what starts where, as a line, a column, and a kind with its details."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[int, int, str, str, dict[str, Any]]] = []

    def _note(self, kind: str, name: str = "", attributes: Any = ()) -> None:
        self.found.append((*self.getpos(), kind, name, dict(attributes)))

    def handle_starttag(self, tag: str, attrs: Any) -> None:
        self._note("void" if tag in _VOID else "start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: Any) -> None:
        self._note("void", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._note("end", tag)

    def handle_data(self, data: str) -> None:
        if not self.found or self.found[-1][2] != "text":
            self._note("text")

    def handle_comment(self, data: str) -> None:
        self._note("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


def pieces_of(content: str, name: str, first_line: int = 1) -> Iterator[Piece]:
    tokens = _Tokens()
    try:
        tokens.feed(_without_templates(content))
        is_stuck = tokens.rawdata.startswith("<") and ">" in tokens.rawdata
    except AssertionError:  # How html.parser reports a bad marked section.
        is_stuck = True
    if is_stuck:
        line = first_line + tokens.getpos()[0] - 1
        raise InputError(name, line, "has a tag, a quotation mark or a comment that never ends")
    # The rest is text. close() would agree, but can take quadratic time over it.
    tokens.handle_data(tokens.rawdata)
    line_starts = [0, *(found.end() for found in re.finditer("\n", content))]
    starts = [line_starts[line - 1] + column for line, column, *_ in tokens.found]
    starts.append(len(content))
    if starts[0]:
        yield Code(Role.MARK, content[: starts[0]])
    for index, (line, _, kind, tag, attributes) in enumerate(tokens.found):
        raw, line = content[starts[index] : starts[index + 1]], first_line + line - 1
        if kind == "text":
            yield from _text(raw, line)
        elif kind == "other":
            yield Code(Role.MARK, raw)
        else:
            role = {"start": Role.OPEN, "end": Role.CLOSE, "void": Role.WORD}[kind]
            markup = raw if kind == "end" else Tag(tag, attributes, raw, line)
            role = Role.MARK if tag == "wbr" else role
            yield Code(role if tag in _INLINE else Role.BREAK, markup, tag)


def _text(raw: str, line: int) -> Iterator[Piece]:
    for index, part in enumerate(_TEMPLATE.split(raw)):
        if index % 2:
            yield Code(Role.WORD if part.startswith(("{{", "<?=", "<%=")) else Role.BREAK, part)
        else:
            for at, text in enumerate(_GAP.split(part)):
                if text:
                    yield (
                        Code(Role.BREAK, text) if at % 2 else Text(html.unescape(text), text, line)
                    )
        line += part.count("\n")


def without_code(pieces: Iterable[Piece], depth: int = 0) -> Iterator[Piece]:
    """With each element that is not to be translated as a single code."""
    for is_kept, group in _elements(pieces, lambda tag: tag.is_untranslated):
        if not is_kept:
            yield from group
            continue
        parts = list(_elements(group, lambda tag: tag.is_asked_for and depth < _MOST_EXCEPTIONS))
        if not any(is_asked_for for is_asked_for, _ in parts):
            yield _as_one(group)
            continue
        for is_asked_for, part in parts:
            if is_asked_for:
                yield from without_code(part, depth + 1)
            else:
                yield Code(Role.BREAK, "".join(map(spelling, part)))


def _elements(
    pieces: Iterable[Piece], is_wanted: Callable[[Tag], bool]
) -> Iterator[tuple[bool, list[Piece]]]:
    """The pieces of each outermost element that is wanted, and each other piece by itself."""
    held: list[Piece] = []
    outermost, unclosed = "", Counter[Hashable]()
    for piece in pieces:
        tag = piece.markup if isinstance(piece, Code) else None
        if held and isinstance(piece, Code) and _ends(outermost, piece, unclosed):
            yield True, held
            held = []
        if not held:
            if not (isinstance(tag, Tag) and is_wanted(tag)):
                yield False, [piece]
                continue
            outermost, unclosed = tag.name, Counter()
        held.append(piece)
        if isinstance(tag, Tag):
            unclosed[tag.name] += tag.name not in _VOID and not str(tag).endswith("/>")
        elif isinstance(piece, Code) and unclosed[piece.key]:
            unclosed[piece.key] -= 1
        if not unclosed[outermost]:
            yield True, held
            held = []
    if held:
        yield True, held


def _ends(element: str, code: Code, unclosed: Counter[Hashable]) -> bool:
    """Whether `element` ends before `code`, although it has no end tag."""
    if code.key is None or code.role != Role.BREAK or element == "textarea":
        return False
    if not isinstance(code.markup, Tag):  # The end of a block around it.
        return not unclosed[code.key]
    is_sibling = element in _ENDED_BY and code.key in {element, *_ENDED_BY[element]}
    return is_sibling and not any(unclosed[name] for name in ("dl", "ol", "table", "ul"))


def _as_one(pieces: list[Piece]) -> Code:
    first, role = pieces[0], Role.BREAK
    if isinstance(first, Code) and first.role != Role.BREAK:
        role = Role.MARK if first.markup.is_icon else Role.WORD
    return Code(role, "".join(map(spelling, pieces)))


def with_attributes(
    pieces: Iterable[Piece], document: Document[str], language: str | None = None
) -> Iterator[Piece]:
    """The same pieces. The text of their attributes is added to `document`."""
    option: Tag | None = None
    for piece in pieces:
        if isinstance(piece, Code) and isinstance(tag := piece.markup, Tag):
            tag.add_attributes(document, language)
            option = tag if tag.name == "option" and "value" not in tag.attributes else None
            texts: list[str] = []
        elif option and isinstance(piece, Code) and piece.key is not None:
            option = None
        elif option and (isinstance(piece, Text) or piece.role != Role.MARK):
            texts.append(html.escape(piece.text) if isinstance(piece, Text) else piece.markup)
            option.value = re.sub(r"[ \t\r\n\f]+", " ", "".join(texts)).strip(" ")
        yield piece
