"""Word documents. Only paragraphs whose text changes are built anew; all else is copied."""

from __future__ import annotations

import io
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from itertools import islice
from typing import Any, NamedTuple

from lxml import etree

from leca.documents.formats.document import Document, Note
from leca.documents.formats.segments import Code, Piece, Role, Text
from leca.documents.formats.typography import LOOK, LOWERED, RAISED
from leca.errors import InputError
from leca.terms.glossary.languages import given_language
from leca.text.safe_xml import XML, local_name, parsed

_MOST_MEGABYTES = 500
#: In all text parts. A book of 1,000 pages has a tenth of these paragraphs, and half of these tags.
_MOST_PARAGRAPHS, _MOST_TAGS = 250_000, 5_000_000
_PARAGRAPH = re.compile(rb"<(?:\w+:)?p[\s/>]")
_TEXT_PART = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_GRAPHIC_PART = re.compile(r"word/(charts/chart|diagrams/data)\d*\.xml")
#: What holds runs inside a paragraph.
_CONTAINERS = (
    "bdo",
    "customXml",
    "dir",
    "hyperlink",
    "ins",
    "moveTo",
    "sdt",
    "sdtContent",
    "smartTag",
)
_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": ""}
#: Word's notes to itself, which a new text outdates.
_OUTDATED = ("lastRenderedPageBreak", "proofErr")
_ROLES = {
    **dict.fromkeys(("br", "cr", "ptab", "tab"), Role.BREAK),
    **dict.fromkeys(("fldSimple", "oMath", "sym"), Role.WORD),
}
_CODE_STYLE = re.compile("(?<![a-z])code|Code|Verbatim|Preformatted")
#: The properties of a run that the schema puts after its language.
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")


class _Item(NamedTuple):
    """A child of a run, with that run, or a child of a paragraph that is no run."""

    element: Any
    run: Any = None

    @property
    def name(self) -> str:
        return local_name(self.element)

    @property
    def text(self) -> str | None:
        return (self.element.text or "") if self.name == "t" else _CHARACTERS.get(self.name)


class _Markup(NamedTuple):
    #: What is written in its place.
    items: Sequence[_Item] = ()
    #: For the start of a pair, the run whose properties its text takes.
    run: Any = None
    #: The element that it starts or ends.
    container: Any = None


class Docx(Document[bytes]):
    def __init__(self, content: bytes, language: str, name: str) -> None:
        super().__init__()
        self._content, self._language = content, str(given_language(language))
        self._files = _unpacked(content, name)
        _refuse_too_many(self._files, name)
        self._parts = {}
        for info, data in self._files:
            if _GRAPHIC_PART.fullmatch(info.filename):
                self.notes.append(Note(None, info.filename, "it is a chart or a diagram"))
            elif _TEXT_PART.fullmatch(info.filename):
                root = parsed(f"{name}/{info.filename}", data)
                paragraphs = [
                    (paragraph, self.add(_pieces(_items(paragraph), paragraph), flowing=True))
                    for paragraph in root.iter(_named(root, "p"))
                    if len(paragraph) and not _is_code(paragraph, "pStyle")
                ]
                self._parts[info.filename] = root, paragraphs
        if not self._parts:
            raise InputError(name, None, "is a ZIP file, but no Word document")

    def write(self) -> bytes:
        written = {}
        for filename, (root, paragraphs) in self._parts.items():
            if changed := [(p, passage) for p, passage in paragraphs if passage.is_changed]:
                for paragraph, passage in changed:
                    _fill(paragraph, passage, self._language)
                written[filename] = etree.tostring(
                    root.getroottree(), encoding="UTF-8", standalone=True
                )
        if not written:
            return self._content
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for info, data in self._files:
                archive.writestr(info, written.get(info.filename, data))
        return packed.getvalue()


def _unpacked(content: bytes, name: str) -> list[tuple[zipfile.ZipInfo, bytes]]:
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(info.file_size for info in archive.infolist()) > _MOST_MEGABYTES * 10**6:
                raise InputError(name, None, f"unpacks to more than {_MOST_MEGABYTES} MB")
            return [(info, archive.read(info)) for info in archive.infolist()]
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        cause = "is no DOCX file: it is damaged, has a password, or is in the old format of Word"
        raise InputError(name, None, cause) from None


def _refuse_too_many(files: Iterable[tuple[zipfile.ZipInfo, bytes]], name: str) -> None:
    """Before parsing, since a few kilobytes can unpack to gigabytes of elements."""
    paragraphs = tags = 0
    for info, data in files:
        if _TEXT_PART.fullmatch(info.filename):
            tags += data.count(b"<")
            paragraphs += sum(1 for _ in islice(_PARAGRAPH.finditer(data), _MOST_PARAGRAPHS + 1))
        limits = ((paragraphs, _MOST_PARAGRAPHS, "paragraphs"), (tags, _MOST_TAGS, "XML tags"))
        for count, most, what in limits:
            if count > most:
                cause = f"has more than {most:,} {what}; split the document"
                raise InputError(f"{name}/{info.filename}", None, cause)


def _named(element: Any, name: str) -> str:
    """In the namespace of `element`, which differs in strict documents."""
    return f"{element.tag.rpartition('}')[0]}}}{name}"


def _is_property(element: Any) -> bool:
    return local_name(element).endswith("Pr")


def _is_code(element: Any, style: str) -> bool:
    found = element.find(f"*/{{*}}{style}")
    return found is not None and bool(_CODE_STYLE.search(found.get(_named(found, "val"), "")))


def _items(parent: Any) -> list[_Item]:
    items = []
    for child in parent:
        is_run = local_name(child) == "r"
        items += [_Item(element, child) for element in child] if is_run else [_Item(child)]
    return [item for item in items if not _is_property(item.element) and item.name not in _OUTDATED]


def _look(run: Any) -> tuple[Any, ...]:
    """What a reader sees of a run's properties. Word cuts runs for many other reasons."""
    properties = () if run is None else run.iterfind("{*}rPr//*")
    seen = (p for p in properties if local_name(p) not in ("lang", "noProof"))
    return tuple((p.tag, *sorted(p.attrib.items())) for p in seen)


def _key(look: tuple[Any, ...]) -> str:
    values = {value for _, *attributes in look for _, value in attributes}
    return RAISED if "superscript" in values else LOWERED if "subscript" in values else LOOK


def _pieces(
    items: Sequence[_Item],
    container: Any,
    before: Sequence[_Item] = (),
    after: Sequence[_Item] = (),
) -> Iterator[Piece]:
    """A pair around `items`. Text that does not look like most of them is in a further pair."""
    lengths, runs = Counter[tuple[Any, ...]](), {}
    for item in items:
        if item.text and not _is_code(item.run, "rStyle"):
            lengths[look := _look(item.run)] += len(item.text)
            runs[look] = item.run
    usual = current = max(lengths, key=lengths.__getitem__, default=())
    key = object()
    yield Code(Role.OPEN, _Markup(before, runs.get(usual), container), key)
    for group in _groups(items):
        first = group[0]
        is_text = first.text is not None and not _is_code(first.run, "rStyle")
        codes = [] if is_text else list(_codes(group))
        if is_text:
            look = _look(first.run) if (first.text or "").strip() else current
        else:
            look = current if isinstance(codes[0], Code) and codes[0].role == Role.MARK else usual
        if look != current and current != usual:
            yield Code(Role.CLOSE, _Markup(), _key(current))
        if look != current and look != usual:
            yield Code(Role.OPEN, _Markup(run=first.run), _key(look))
        current = look
        yield from codes or [Text(first.text or "")]
    if current != usual:
        yield Code(Role.CLOSE, _Markup(), _key(current))
    yield Code(Role.CLOSE, _Markup(after, container=container), key)


def _field_sign(item: _Item) -> str | None:
    if item.name != "fldChar":
        return None
    return item.element.get(_named(item.element, "fldCharType"))


def _groups(items: Sequence[_Item]) -> list[list[_Item]]:
    """Each item alone, but a field that both begins and ends here as one group."""
    groups: list[list[_Item]] = []
    begun: list[int] = []
    for item in items:
        groups.append([item])
        if _field_sign(item) == "begin":
            begun.append(len(groups) - 1)
        elif _field_sign(item) == "end" and begun:
            start = begun.pop()
            groups[start:] = [[each for group in groups[start:] for each in group]]
    return groups


def _codes(group: Sequence[_Item]) -> Iterator[Piece]:
    first, signs = group[0], [_field_sign(item) for item in group]
    instruction = "".join(item.element.text or "" for item in group if item.name == "instrText")
    if first.name in _CONTAINERS:
        yield from _pieces(_items(first.element), first.element)
    elif instruction.split()[:1] == ["HYPERLINK"] and "separate" in signs:
        shown = signs.index("separate") + 1
        yield from _pieces(group[shown:-1], None, group[:shown], group[-1:])
    elif len(group) > 1 or first.text is not None:  # A field that Word fills in, or code.
        yield Code(Role.WORD, _Markup(group))
    elif first.name in ("fldChar", "instrText"):  # Of a field that spans paragraphs.
        yield Code(Role.BREAK, _Markup(group))
    else:
        yield Code(_ROLES.get(first.name, Role.MARK), _Markup(group))


def _fill(paragraph: Any, pieces: Iterable[Piece], language: str) -> None:
    """`pieces` begin by opening the paragraph itself."""
    parent = paragraph
    unclosed: list[tuple[Any, Any]] = []
    for piece in pieces:
        if isinstance(piece, Text):
            run = _add_run(parent, unclosed[-1][1], paragraph)
            _set_language(run, language)
            etree.SubElement(run, _named(run, "t"), {f"{XML}space": "preserve"}).text = piece.text
            continue
        items, like, container = piece.markup
        for item in items:
            holder = parent if item.run is None else _add_run(parent, item.run, paragraph)
            holder.append(item.element)
        if piece.role == Role.CLOSE:
            parent, _ = unclosed.pop()
        elif piece.role == Role.OPEN:
            unclosed.append((parent, like))
            if container is not None:
                container[:] = list(filter(_is_property, container))
                if container is not paragraph:
                    parent.append(container)
                parent = container


def _add_run(parent: Any, like: Any, paragraph: Any) -> Any:
    run = etree.SubElement(parent, _named(paragraph, "r"))
    run.extend(map(deepcopy, () if like is None else like.findall("{*}rPr")))
    return run


def _set_language(run: Any, language: str) -> None:
    """Or Word would mark every word as misspelt."""
    properties = run[0] if len(run) else etree.SubElement(run, _named(run, "rPr"))
    if (element := properties.find("{*}lang")) is None:
        element = properties.makeelement(_named(run, "lang"))
        is_before = (
            p.tag == _named(run, local_name(p)) and local_name(p) not in _AFTER_LANGUAGE
            for p in properties
        )
        properties.insert(sum(is_before), element)
    element.set(_named(run, "val"), language)
