"""XLIFF 1.2 and 2, and the dialects of Trados and memoQ."""

from __future__ import annotations

import uuid
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator, Sequence
from copy import deepcopy
from typing import Any

from leca.documents.formats.bilingual import (
    NO_COPY,
    Bitext,
    Gap,
    Languages,
    Pair,
    is_copy_of_source,
    is_same_language,
    refuse_other_languages,
)
from leca.documents.formats.catalogue import Catalogue, Form
from leca.documents.formats.inline_xml import fill, pieces_for, texts_of
from leca.documents.formats.messages import has_prose, syntax_of
from leca.documents.formats.xliff_units import Unit, resegmented, take_segments, units_in
from leca.documents.formats.xml_spelling import XmlSpelling
from leca.errors import InputError
from leca.terms.glossary.languages import given_language
from leca.text.safe_xml import local_name, parsed

_SYNTAX = syntax_of("xliff")


def _root(content: bytes, name: str) -> Any:
    root = parsed(name, content)
    if local_name(root) != "xliff":
        raise InputError(name, None, f"is XML with the root <{local_name(root)}>, but no XLIFF")
    return root


def _language_holders(root: Any) -> Iterator[tuple[Any, str, str]]:
    """Each element that names languages, with its two attributes."""
    if root.get("version", "").startswith("2"):
        yield root, "srcLang", "trgLang"
    else:
        yield from ((file, "source-language", "target-language") for file in root.iter("{*}file"))


def _languages(root: Any, name: str) -> tuple[str | None, str | None]:
    named = {(holder.get(a), holder.get(b)) for holder, a, b in _language_holders(root)}
    if len(named) > 1:
        raise InputError(name, None, "its <file> elements differ in their languages; split it")
    return named.pop() if named else (None, None)


def languages_of(content: bytes, name: str) -> tuple[str | None, str | None]:
    """Those of its first ``file``. A template that names its source's twice has no target's."""
    named = ((h.get(a), h.get(b)) for h, a, b in _language_holders(_root(content, name)))
    source, target = next(named, (None, None))
    return source, None if source and target and is_same_language(source, target) else target


def read_xliff(content: bytes, name: str) -> Bitext:
    """A locked segment is not the translator's to answer for, and is left out."""
    root = _root(content, name)
    languages, pairs, gaps = _languages(root, name), [], []
    known = (languages[0] or "en", languages[1] or "und")
    for unit in units_in(root):
        if unit.is_locked:
            continue
        if unit.is_translated:
            pairs.append(_pair(unit))
        elif not unit.is_approved and has_prose(unit.pieces(), _SYNTAX, known):
            source = _tagged_source(unit)
            gaps.append(Gap(unit.source.sourceline, "missing", "it has no translation", source))
    return Bitext(pairs, languages, gaps)


class Xliff(Catalogue[bytes]):
    """Only segments without a translation get one, and with it a status that asks for review.

    `old` is the content and the name of an earlier translation, whose targets are taken over.
    With `anew`, no target counts that is not locked.
    """

    unit = "segment"

    def __init__(
        self,
        content: bytes,
        languages: Languages,
        name: str,
        old: tuple[bytes, str] | None = None,
        anew: bool = False,
    ) -> None:
        super().__init__(languages)
        self._content, self._name, self._root = content, name, _root(content, name)
        self._language = str(given_language(languages[1]))
        self._old = (old[0], _root(*old)) if old else None
        #: Made before the first edit.
        self._spelling: XmlSpelling | None = None
        for element, its in list(resegmented(self._root, self._old[1])) if self._old else ():
            self._spelling = self._spelling or XmlSpelling(self._root, content, name)
            take_segments(element, its)
        #: The units without a translation.
        self._forms: dict[Form, Unit] = {}
        #: The old unit whose translation each takes, or replaces, or which has only notes for it.
        self._taken: dict[Unit, Unit] = {}
        self._replaced: dict[Unit, Unit] = {}
        self._noted: dict[Unit, Unit] = {}
        units = dict(_checked_units(self._root, name, languages))
        #: Those whose target is a template's.
        self._copies = {unit for unit, is_copy in units.items() if is_copy}
        if old and self._old:
            olds = dict(_checked_units(self._old[1], old[1], languages))
            self._take_over(list(units), olds, old[1])
        for unit, is_copy in units.items():
            if unit.is_locked:
                continue
            if unit in self._taken or (_is_done(unit) and not (is_copy or anew)):
                self.kept += 1
                own = self._taken.get(unit, unit)
                self.known += [_pair(own)] if own.is_translated else []
            elif is_copy and not anew and _has_own_target(unit):
                self._leave(unit.source.sourceline, unit.texts[0], NO_COPY)
            else:
                pair = Pair(unit.source.sourceline, _tagged_source(unit), "", syntax=_SYNTAX)
                self._forms[self._form(pair, unit.pieces())] = unit
        self._pending = [[form] for form in self._forms]

    def _take_over(self, units: list[Unit], olds: dict[Unit, bool], name: str) -> None:
        done = [
            old
            for old, is_copy in olds.items()
            if _is_done(old) and old.target is not None and (not is_copy or _has_own_target(old))
        ]
        matched, by_name = _matched(units, done), {unit.name: unit for unit in units}
        if done and not matched and by_name.keys().isdisjoint(old.name for old in done):
            raise InputError(name, None, f"has no unit with an id or a source of {self._name}")
        for unit, old in matched.items():
            # A reviewed translation in the input outranks a draft in the output.
            is_reviewed = unit not in self._copies and _has_own_target(unit) and not unit.is_draft
            if not unit.is_locked:
                (self._replaced if is_reviewed and old.is_draft else self._taken)[unit] = old
            if is_reviewed and unit in self._taken and unit.texts != old.texts:
                self._note_conflict(f"{name}:{old.target.sourceline}", *unit.texts)
        used = set(matched.values())
        for old in (old for old in done if old not in used):
            heir = by_name.get(old.name)
            if is_replaced := bool(heir and heir not in matched and not heir.is_locked):
                self._replaced[by_name[old.name]] = old
            self._retire(f"{name}: {old.texts[0]!r}", old.texts[1], is_replaced)
        # A translator may have left a question in place of a translation.
        noted = [old for old in olds if old.notes and not _is_done(old)]
        self._noted = _matched([unit for unit in units if unit not in matched], noted)

    def _can_hold(self, form: Form, translation: str) -> bool:
        return pieces_for(self._forms[form].source, translation) is not None

    def write(self) -> bytes:
        self._finish()
        is_filled = any(form.translation is not None for form in self._forms)
        if not (is_filled or self._taken or self._replaced or self._noted):
            return self._content
        spelling = self._spelling or XmlSpelling(self._root, self._content, self._name)
        for unit, old in self._taken.items():
            unit.add_target()
            unit.target.text, unit.target[:] = old.target.text, list(map(deepcopy, old.target))
            unit.take_status(old)
            unit.take_notes(old)
        for form, unit in self._forms.items():
            if form.translation is not None:
                _fill(unit, form)
            elif unit in self._copies and unit.target is not None:
                unit.mark_as_new()  # Or it would pass for a translation.
        for unit, old in (self._noted | self._replaced).items():
            unit.take_notes(old, with_warnings=False)
            if unit in self._replaced and unit.texts[1] != old.texts[1]:
                unit.add_warning(f"Before: {old.texts[1]}")
        _add_locked_content(self._root, self._old[1] if self._old else self._root)
        for holder, _, target in _language_holders(self._root):
            if not is_same_language(holder.get(target) or "und", self._language):
                holder.set(target, self._language)
        if self._old and _gist(self._old[1]) == _gist(self._root):
            return self._old[0]
        return spelling.written()


def _fill(unit: Unit, form: Form) -> None:
    unit.add_target()
    if form.reused:
        fill(unit.target, pieces_for(unit.source, form.reused.target) or ())
        unit.mark(is_reused=not form.reused.is_draft)
        return
    segments = form.message.segments
    fill(unit.target, form.message)
    unit.mark(is_reused=bool(segments) and all(segment.is_reused for segment in segments))
    for warning in form.message.warnings:
        unit.add_warning(warning)


def _pair(unit: Unit) -> Pair:
    texts = texts_of(unit.source, unit.target)
    return Pair(unit.target.sourceline, *texts, unit.is_draft, syntax=_SYNTAX)


def _tagged_source(unit: Unit) -> str:
    return texts_of(unit.source, unit.source)[0]


def _has_own_target(unit: Unit) -> bool:
    source, target = unit.texts
    return target not in ("", source)


def _checked_units(root: Any, name: str, languages: Languages) -> Iterator[tuple[Unit, bool]]:
    """Each with whether it is a template's. Raises if the file is for other languages."""
    for holder, *attributes in _language_holders(root):
        source, target = map(holder.get, attributes)
        units = list(units_in(holder))
        is_copy = is_copy_of_source(target, languages, (unit.texts for unit in units))
        refuse_other_languages(name, (source, None if is_copy else target), languages)
        yield from ((unit, is_copy) for unit in units)


def _is_done(unit: Unit) -> bool:
    return unit.is_translated or unit.is_approved


def _matched(units: Sequence[Unit], olds: Sequence[Unit]) -> dict[Unit, Unit]:
    """The old unit with the same source: by its file and id, or else as near to that as there is.

    Some tools number their units anew when one is added, and name a file after its release.
    """
    sources = {unit: _source(unit) for unit in (*units, *olds)} if olds else {}
    matched: dict[Unit, Unit] = {}
    keys: list[Callable[[Unit], Hashable]] = [lambda u: (_file(u), u.name), lambda u: u.name, bool]
    for key in keys if olds else ():
        waiting: dict[Hashable, deque[Unit]] = defaultdict(deque)
        taken = set(matched.values())
        for old in olds:
            if old not in taken:
                waiting[sources[old], key(old)].append(old)
        for unit in units:
            if unit not in matched and (found := waiting.get((sources[unit], key(unit)))):
                matched[unit] = found.popleft()
    return {unit: matched[unit] for unit in units if unit in matched}


def _file(unit: Unit) -> str | None:
    files = unit.element.iterancestors("{*}file")
    return next((file.get("id") or file.get("original") for file in files), None)


def _source(unit: Unit) -> Hashable:
    """Its words, and the codes that a target refers to."""
    parts = [unit.source.text]
    for code in unit.source.iterdescendants():
        parts += [f"\0{local_name(code)} {code.get('id')}\0", code.text, "\0", code.tail]
    return " ".join("".join(filter(None, parts)).split())


def _gist(root: Any) -> list[Hashable]:
    """All but how the XML is laid out."""
    texts = ((each, (each.text or "").strip(), (each.tail or "").strip()) for each in root.iter())
    return [(each.tag, len(each), frozenset(each.items()), *text) for each, *text in texts]


def _add_locked_content(root: Any, old_root: Any) -> None:
    """Trados has locked words in a unit of their own, which no two codes may refer to."""
    codes = [code for code in root.iter("{*}x") if code.get("xid", "").startswith("lockTU_")]
    if not codes:
        return
    old, own = ({u.get("id"): u for u in each.iter("{*}trans-unit")} for each in (old_root, root))
    used = set[str]()
    for code in codes:
        name = code.get("xid")
        locked, is_target = own.get(name, old.get(name)), list(code.iterancestors("{*}target"))
        if locked is not None and is_target and (name in used or name not in own):
            while name in own:
                name = f"lockTU_{uuid.uuid5(uuid.NAMESPACE_OID, name)}"
            own[name] = copy = deepcopy(locked)
            copy.set("id", name)
            code.set("xid", name)
            next(code.iterancestors("{*}trans-unit")).addprevious(copy)
        used.add(name)
