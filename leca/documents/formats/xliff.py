"""XLIFF 1.2 and 2."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from lxml import etree

from leca.documents.formats.bilingual import (
    NO_COPY,
    Bitext,
    Languages,
    Pair,
    is_copy_of_source,
    is_same_language,
    refuse_other_languages,
)
from leca.documents.formats.document import Document, Note, Passage
from leca.documents.formats.inline_xml import fill, pieces_of, texts_of
from leca.documents.formats.segments import Piece, Text
from leca.errors import InputError
from leca.terms.glossary.languages import given_language
from leca.text.safe_xml import XML, local_name, parsed

_UNTRANSLATED = ("new", "needs-translation", "initial")
#: XLIFF 2 has no state for this, but lets a tool add its own.
_NEEDS_REVIEW = "leca:needs-review"
_INDENTED_LINE = re.compile(r"(?<![ \t])[ \t]*\n[ \t]+")


class _Unit(NamedTuple):
    """A ``trans-unit`` of version 1, or a ``segment`` of version 2."""

    element: Any
    source: Any
    target: Any

    @property
    def is_version_2(self) -> bool:
        return local_name(self.element) == "segment"

    @property
    def state(self) -> str:
        holder = self.element if self.is_version_2 else self.target
        return holder.get("state", "")

    @property
    def texts(self) -> tuple[str, str]:
        target = "" if self.target is None else "".join(self.target.itertext())
        return "".join(self.source.itertext()).strip(), target.strip()

    @property
    def is_translated(self) -> bool:
        """Some tools copy the source into the target, and say by the state that it is new."""
        if self.target is None:
            return False
        source, target = self.texts
        is_copy = self.state in _UNTRANSLATED and target == source
        return not is_copy and bool(target or (len(self.target) and not source))


def _root(content: bytes, name: str) -> Any:
    root = parsed(name, content)
    if local_name(root) != "xliff":
        raise InputError(name, None, f"is XML with the root <{local_name(root)}>, but no XLIFF")
    return root


def _inherited(element: Any, attribute: str) -> str | None:
    return next(filter(None, (e.get(attribute) for e in (element, *element.iterancestors()))), None)


def _units(parent: Any) -> Iterator[_Unit]:
    """Those that are meant to be translated."""
    space = parent.tag.removesuffix(local_name(parent))
    for element in parent.iter(f"{space}trans-unit", f"{space}segment"):
        sources = element.findall(f"{space}seg-source") or element.findall(f"{space}source")
        is_header = element.get("restype") == "x-gettext-domain-header"
        if sources and _inherited(element, "translate") != "no" and not is_header:
            yield _Unit(element, sources[0], element.find(f"{space}target"))


def _language_holders(root: Any) -> Iterator[tuple[Any, str, str]]:
    """Each element that names languages, with its two attributes."""
    if root.get("version", "").startswith("2"):
        yield root, "srcLang", "trgLang"
    else:
        yield from ((file, "source-language", "target-language") for file in root.iter("{*}file"))


def read_xliff(content: bytes, name: str) -> Bitext:
    root = _root(content, name)
    named = {(holder.get(a), holder.get(b)) for holder, a, b in _language_holders(root)}
    if len(named) > 1:
        raise InputError(name, None, "its <file> elements differ in their languages; split it")
    pairs = []
    for unit in _units(root):
        if unit.is_translated:
            needs_review = unit.element.get("subState") == _NEEDS_REVIEW
            is_draft = needs_review or unit.state.startswith(("needs-", *_UNTRANSLATED))
            pairs.append(
                Pair(unit.target.sourceline, *texts_of(unit.source, unit.target), is_draft)
            )
    return Bitext(pairs, named.pop() if named else (None, None))


class Xliff(Document[bytes]):
    """Only units without a translation get one, and with it a state that asks for review."""

    def __init__(self, content: bytes, languages: Languages, name: str) -> None:
        super().__init__()
        self._content, self._root = content, _root(content, name)
        self._language = str(given_language(languages[1]))
        self._untranslated: list[tuple[_Unit, Passage]] = []
        for holder, *attributes in _language_holders(self._root):
            source, target = map(holder.get, attributes)
            units = list(_units(holder))
            is_copy = is_copy_of_source(target, languages, (unit.texts for unit in units))
            refuse_other_languages(name, (source, None if is_copy else target), languages)
            for unit in units:
                if is_copy and unit.texts[1] not in ("", unit.texts[0]):
                    self.notes.append(Note(unit.source.sourceline, unit.texts[0], NO_COPY))
                elif is_copy or not (unit.is_translated or unit.element.get("approved") == "yes"):
                    self._untranslated.append((unit, self.add(_unindented(unit.source))))

    def write(self) -> bytes:
        done = [(unit, passage) for unit, passage in self._untranslated if passage.is_translated]
        if not done:
            return self._content
        for unit, passage in done:
            target = _add_target(unit, passage)
            _add_notes(unit._replace(target=target), passage.warnings)
        for holder, _, target in _language_holders(self._root):
            if not is_same_language(holder.get(target) or "und", self._language):
                holder.set(target, self._language)
        tree = self._root.getroottree()
        text = f'<?xml version="1.0" encoding="UTF-8"?>\n{etree.tostring(tree, encoding=str)}\n'
        return (text.replace("\n", "\r\n") if b"\r\n" in self._content else text).encode()


def _unindented(source: Any) -> Iterator[Piece]:
    """A line break before an indent only lays out the XML, unless the file says otherwise."""
    is_preserved = _inherited(source, f"{XML}space") == "preserve"
    for piece in pieces_of(source):
        if isinstance(piece, Text) and not is_preserved:
            piece = replace(piece, text=_INDENTED_LINE.sub(" ", piece.text))
        yield piece


def _add_target(unit: _Unit, passage: Passage) -> Any:
    element, source, target = unit
    if target is None:
        target = element.makeelement(re.sub("(seg-)?source$", "target", source.tag))
        previous = source.getprevious()
        element.insert(element.index(source) + 1, target)
        target.tail, source.tail = source.tail, element.text if previous is None else previous.tail
    if space := source.get(f"{XML}space"):
        target.set(f"{XML}space", space)
    fill(target, passage)
    element.attrib.pop("approved", None)  # A template's approval was of its own language.
    if unit.is_version_2:
        element.attrib.update({"state": "translated", "subState": _NEEDS_REVIEW})
    else:
        target.attrib.update(
            {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        )
    return target


def _add_notes(unit: _Unit, warnings: Sequence[str]) -> None:
    """In version 1 they follow the target. In version 2 they are the unit's, before its content."""
    space = unit.element.tag.removesuffix(local_name(unit.element))
    for warning in warnings:
        if unit.is_version_2:
            holder = unit.element.getparent()
            if (notes := holder.find(f"{space}notes")) is None:
                notes = holder.makeelement(f"{space}notes")
                next(holder.iterchildren(f"{space}*")).addprevious(notes)
                notes.tail = holder.text
            note = etree.SubElement(notes, f"{space}note", category="LeCA", appliesTo="target")
        else:
            note = unit.element.makeelement(f"{space}note", {"from": "LeCA", "annotates": "target"})
            last = [unit.target, *unit.target.itersiblings(f"{space}note")][-1]
            unit.element.insert(unit.element.index(last) + 1, note)
            note.tail, last.tail = last.tail, unit.element.text
        note.text = warning
