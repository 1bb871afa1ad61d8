"""The segments of an XLIFF file, and how each version and each tool records their status."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, ClassVar

from leca.documents.formats.inline_xml import pieces_of, text_of, with_kept_spans
from leca.documents.formats.segments import Piece, Text
from leca.text.safe_xml import XML, local_name

_SDL = "{http://sdl.com/FileTypes/SdlXliff/1.0}"
_MQ = "{MQXliff}"
_INDENTED_LINE = re.compile(r"(?<![ \t])[ \t]*\n[ \t]+")
#: Whose notes the tool that extracts the source writes anew each time.
_ABOUT_SOURCE = ("description", "developer", "location", "meaning")


class Unit:
    """What is translated as one. This class is a ``trans-unit`` of version 1, or a segment of one.

    `source` and `target` hold the text: the elements of those names, or a segment's ``mrk``.
    """

    _WARNING: ClassVar = {"from": "LeCA", "annotates": "target"}

    def __init__(self, element: Any, source: Any, target: Any, kept: Sequence[str] = ()) -> None:
        """`kept` are the spans not to be translated that an earlier segment has left open."""
        self.element, self.source, self.target, self._kept = element, source, target, kept
        self._space = element.tag.removesuffix(local_name(element))

    @property
    def name(self) -> tuple[str | None, ...]:
        return self.element.get("id"), self.source.get("mid")

    @property
    def texts(self) -> tuple[str, str]:
        target = "" if self.target is None else text_of(self.target)
        return text_of(self.source).strip(), target.strip()

    def pieces(self) -> list[Piece]:
        """A line break before an indent only lays out the XML, unless the file says otherwise."""
        pieces = list(with_kept_spans(pieces_of(self.source), self._kept))
        if _inherited(self.source, f"{XML}space") == "preserve":
            return pieces
        return [
            replace(piece, text=_INDENTED_LINE.sub(" ", piece.text))
            if isinstance(piece, Text)
            else piece
            for piece in pieces
        ]

    # Status

    @property
    def is_locked(self) -> bool:
        """memoQ, Phrase and Wordfast each have an attribute ``locked``."""
        locks = (value for key, value in self.element.items() if key.endswith("}locked"))
        is_refused = _inherited(self.source, "translate") == "no"
        return is_refused or any(value in ("locked", "true") for value in locks)

    @property
    def is_translated(self) -> bool:
        """Some tools copy the source into the target, and say by the status that it is new."""
        if self.target is None:
            return False
        source, target = self.texts
        is_copy = self._is_new and target == source
        return not is_copy and bool(target or (len(self.target) and not source))

    @property
    def is_approved(self) -> bool:
        """Then even an empty target is meant."""
        return bool(self.element.get("approved") == "yes")

    @property
    def is_draft(self) -> bool:
        return self._is_new or self._state.startswith("needs-")

    @property
    def _is_new(self) -> bool:
        return self._state in ("new", "needs-translation")

    @property
    def _state(self) -> str:
        return "" if (target := self._whole_target) is None else target.get("state", "")

    @property
    def _whole_target(self) -> Any:
        return self.element.find(f"{self._space}target")

    def mark(self, is_reused: bool) -> None:
        """As a model's draft, or as a translation memory's exact match."""
        self.element.attrib.pop("approved", None)  # A template's approval was of its own language.
        if not is_reused:
            status = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
            self._whole_target.attrib.update(status)
        elif self._state != "needs-review-translation" or self.target is self._whole_target:
            self._whole_target.attrib.update(
                {"state": "translated", "state-qualifier": "exact-match"}
            )

    def mark_as_new(self) -> None:
        self.element.attrib.pop("approved", None)
        self._whole_target.set("state", "new")

    def take_status(self, old: Unit) -> None:
        """That of the same segment in an earlier translation."""
        self._whole_target.attrib.update(old._whole_target.attrib)
        for key in ("state", "state-qualifier"):
            _copy(key, old._whole_target, self._whole_target)
        _copy("approved", old.element, self.element)
        for key in [key for key in old.element.attrib if key.endswith(("}locked", "}confirmed"))]:
            _copy(key, old.element, self.element)

    # Editing

    def add_target(self) -> None:
        """If it has none. That of a segment comes with empty ones for the unit's other segments."""
        whole = self.source if self.source.getparent() is self.element else None
        source = self.element.find(f"{self._space}seg-source") if whole is None else whole
        if (target := self._whole_target) is None:
            target = self.element.makeelement(f"{self._space}target")
            previous = source.getprevious()
            self.element.insert(self.element.index(source) + 1, target)
            indent = self.element.text if previous is None else previous.tail
            target.tail, source.tail = source.tail, indent
        if space := source.get(f"{XML}space"):
            target.set(f"{XML}space", space)
        if whole is not None:
            self.target = target
        elif self.target is None:
            if not _segments(target):
                target.text, target[:] = source.text, list(map(deepcopy, source))
                for segment in _segments(target).values():
                    segment.text, segment[:] = None, []
            self.target = _segments(target)[self.source.get("mid")]

    @property
    def notes(self) -> list[Any]:
        return list(self.element.iterchildren(f"{self._space}note", f"{self._space}alt-trans"))

    def add_warning(self, text: str) -> None:
        note = self.element.makeelement(f"{self._space}note", self._WARNING)
        note.text = text
        self._add_note(note)

    def take_notes(self, old: Unit, with_warnings: bool = True) -> None:
        for note in old.notes:
            author = note.get("from") or note.get("category")
            if author not in _ABOUT_SOURCE and (with_warnings or author != "LeCA"):
                self._add_note(deepcopy(note))

    def _add_note(self, note: Any) -> None:
        if all(list(note.itertext()) != list(other.itertext()) for other in self.notes):
            self._insert_note(note)

    def _insert_note(self, note: Any) -> None:
        names = ("source", "seg-source", "target", "note")
        *_, last = self.element.iterchildren(*(self._space + name for name in names))
        self.element.insert(self.element.index(last) + 1, note)
        note.tail, last.tail = last.tail, self.element.text


class Version2(Unit):
    """A ``segment``. Its ``unit`` has the notes."""

    #: There is no state for a draft, but a tool may add its own.
    _NEEDS_REVIEW = "leca:needs-review"
    _WARNING: ClassVar = {"category": "LeCA", "appliesTo": "target"}

    @property
    def name(self) -> tuple[str | None, ...]:
        return self.element.getparent().get("id"), self.element.get("id")

    @property
    def is_locked(self) -> bool:
        ends = {end.get("startRef") for end in self.source.iter(f"{self._space}em")}
        return super().is_locked or not ends.issuperset(self._kept)

    @property
    def is_approved(self) -> bool:
        return self.target is not None and self._state in ("reviewed", "final")

    @property
    def is_draft(self) -> bool:
        """Many tools write no state at all, so only an explicit ``initial`` counts."""
        get = self.element.get
        return bool(get("state") == "initial" or get("subState") == self._NEEDS_REVIEW)

    @property
    def _is_new(self) -> bool:
        return self._state == "initial"

    @property
    def _state(self) -> str:
        return str(self.element.get("state", "initial"))

    def mark(self, is_reused: bool) -> None:
        self.element.set("state", "translated")
        self.element.set("subState", "leca:exact-match" if is_reused else self._NEEDS_REVIEW)
        # A further plural form repeats the codes of another, and no two may have one id.
        tags = (f"{self._space}ph", f"{self._space}pc")
        unused = Counter(code.get("id") for code in self.source.iter(*tags))
        for index, code in enumerate(self.target.iter(*tags)):
            if not unused[name := code.get("id")]:
                code.attrib.update({"id": f"{name}-{index}", "copyOf": name})
            unused[name] = max(0, unused[name] - 1)

    def mark_as_new(self) -> None:
        self.element.set("state", "initial")
        self.element.attrib.pop("subState", None)

    def take_status(self, old: Unit) -> None:
        self.target.attrib.update(old.target.attrib)
        for key in ("state", "subState"):
            _copy(key, old.element, self.element)

    @property
    def notes(self) -> list[Any]:
        return list(self.element.getparent().iterfind(f"{self._space}notes/{self._space}note"))

    def _insert_note(self, note: Any) -> None:
        unit = self.element.getparent()
        if (notes := unit.find(f"{self._space}notes")) is None:
            notes = unit.makeelement(f"{self._space}notes")
            next(unit.iterchildren(f"{self._space}*")).addprevious(notes)
            notes.tail = unit.text
        notes.append(note)


class MemoQ(Unit):
    """Its status is ``mq:status``."""

    @property
    def _state(self) -> str:
        return str(self.element.get(f"{_MQ}status", "NotStarted"))

    @property
    def is_approved(self) -> bool:
        return self._state.endswith(("Confirmed", "Proofread"))

    @property
    def is_draft(self) -> bool:
        return not self.is_approved

    @property
    def _is_new(self) -> bool:
        return self._state == "NotStarted"

    def mark(self, is_reused: bool) -> None:
        self.element.set(f"{_MQ}status", "PreTranslated" if is_reused else "MachineTranslated")
        self.element.attrib.pop(f"{_MQ}percent", None)
        if is_reused:
            self.element.set(f"{_MQ}percent", "100")

    def mark_as_new(self) -> None:
        self.element.set(f"{_MQ}status", "NotStarted")

    def take_status(self, old: Unit) -> None:
        super().take_status(old)
        for key in ("status", "percent"):
            _copy(_MQ + key, old.element, self.element)


class Trados(Unit):
    """Each segment has an ``sdl:seg`` for its status."""

    def __init__(self, element: Any, source: Any, target: Any, status: Any) -> None:
        super().__init__(element, source, target)
        self._status = status

    @property
    def is_locked(self) -> bool:
        return super().is_locked or self._status.get("locked") == "true"

    @property
    def is_approved(self) -> bool:
        return self._status.get("conf") in ("Translated", "ApprovedTranslation", "ApprovedSignOff")

    @property
    def is_draft(self) -> bool:
        return not self.is_approved

    @property
    def _is_new(self) -> bool:
        is_copied = self._status.get("origin", "source") in ("source", "not-translated")
        return is_copied and self._status.get("conf", "Draft") in ("Draft", "Unspecified")

    def mark(self, is_reused: bool) -> None:
        self.mark_as_new()
        match = {"conf": "Translated", "origin": "tm", "percent": "100"}
        self._status.attrib.update(match if is_reused else {"conf": "Draft", "origin": "mt"})
        self._status.set("origin-system", "LeCA")

    def mark_as_new(self) -> None:
        for key in ("conf", "origin", "origin-system", "percent", "text-match", "struct-match"):
            self._status.attrib.pop(key, None)

    def take_status(self, old: Unit) -> None:
        if isinstance(old, Trados):
            self.mark_as_new()
            self._status.attrib.update({**old._status.attrib, "id": self._status.get("id")})
            self._status.text, self._status[:] = old._status.text, list(map(deepcopy, old._status))


def _copy(key: str, old: Any, new: Any) -> None:
    if (value := old.get(key)) is None:
        new.attrib.pop(key, None)
    else:
        new.set(key, value)


def _inherited(element: Any, attribute: str) -> str | None:
    return next(filter(None, (e.get(attribute) for e in (element, *element.iterancestors()))), None)


def _segments(parent: Any) -> dict[str, Any]:
    marks = () if parent is None else parent.iter("{*}mrk")
    return {mark.get("mid"): mark for mark in marks if mark.get("mtype") == "seg"}


def resegmented(root: Any, old_root: Any) -> Iterator[tuple[Any, Any]]:
    """Each untranslated unit that a tool has cut otherwise in `old_root`, with that old unit."""
    names = ("{*}trans-unit", "{*}unit")
    is_cut = old_root.find(".//{*}seg-source") is not None or root.find(".//{*}unit") is not None
    olds = {(u.get("id"), _whole_source(u)): u for u in old_root.iter(*names)} if is_cut else {}
    for unit in root.iter(*names) if olds else ():
        old = olds.get((unit.get("id"), _whole_source(unit)))
        if old is None or unit.find("{*}seg-source") is not None:
            continue
        is_empty = not any(text_of(target).strip() for target in unit.iter("{*}target"))
        if is_empty and _cuts(unit) != _cuts(old):
            yield unit, old


def take_segments(unit: Any, old: Any) -> None:
    """Cut `unit` as `old` is cut, whose source has the same words."""
    if local_name(unit) == "unit":
        parts = ("{*}segment", "{*}ignorable")
        for part in list(unit.iterchildren(*parts)):
            unit.remove(part)
        unit.extend(map(deepcopy, old.iterchildren(*parts)))
    else:
        for target in unit.findall("{*}target"):
            unit.remove(target)
        unit.find("{*}source").addnext(deepcopy(old.find("{*}seg-source")))


def _whole_source(unit: Any) -> str:
    """Its words and the ids of its codes, wherever it is cut."""
    sources = unit.findall("{*}source") or unit.findall("*/{*}source")
    codes = [f"\0{code.get('id')}" for each in sources for code in each.iterdescendants()]
    return "".join([*"".join(map(text_of, sources)).split(), *codes])


def _cuts(unit: Any) -> list[str]:
    segments = [*unit.iterfind("{*}segment/{*}source"), *unit.iterfind("{*}seg-source/{*}mrk")]
    return list(map(text_of, segments))


def units_in(parent: Any) -> Iterator[Unit]:
    space = parent.tag.removesuffix(local_name(parent))
    for element in parent.iter(f"{space}trans-unit", f"{space}unit"):
        if local_name(element) == "unit":
            yield from _of_version_2(element, space)
        elif element.get("restype") != "x-gettext-domain-header":
            yield from _of_version_1(element, space)


def _of_version_1(element: Any, space: str) -> Iterator[Unit]:
    sources = element.findall(f"{space}seg-source") or element.findall(f"{space}source")
    if not sources:
        return
    target = element.find(f"{space}target")
    kind = MemoQ if element.get(f"{_MQ}status") else Unit
    own, translated = _segments(sources[0]), _segments(target)
    is_empty = target is None or not (translated or text_of(target).strip())
    if not (own and (is_empty or own.keys() == translated.keys())):
        yield kind(element, sources[0], target)
        return
    # The halves of a split segment are "1 a" in one place, and "1_x0020_a" in the other.
    statuses = {s.get("id", "").replace(" ", "_x0020_"): s for s in element.iter(f"{_SDL}seg")}
    for mid, source in own.items():
        if (status := statuses.get((mid or "").replace(" ", "_x0020_"))) is not None:
            yield Trados(element, source, translated.get(mid), status)
        else:
            yield kind(element, source, translated.get(mid))


def _of_version_2(unit: Any, space: str) -> Iterator[Unit]:
    kept: list[str] = []
    for source in unit.iterfind(f"{space}*/{space}source"):
        if local_name(element := source.getparent()) == "segment":
            yield Version2(element, source, element.find(f"{space}target"), tuple(kept))
        for marker in source.iter(f"{space}sm", f"{space}em"):
            if marker.get("translate") == "no":
                kept.append(marker.get("id"))
            elif marker.get("startRef") in kept:
                kept.remove(marker.get("startRef"))
