"""The inline elements of XLIFF and TMX, as pieces and as text."""

from __future__ import annotations

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Iterator
from copy import deepcopy
from itertools import chain
from typing import Any, NamedTuple

from lxml import etree

from leca.documents.formats.segments import Code, Piece, Role, Text, partners_of, plain
from leca.terms.protected import protected_spans
from leca.text.safe_xml import local_name

_CONTAINERS = ("g", "hi", "mrk", "pc")
_OPENERS, _CLOSERS = ("bpt", "bx", "sc", "sm"), ("ec", "em", "ept", "ex")
#: The comments, bookmarks and tracked changes of Trados and memoQ, which no target repeats.
_ANNOTATIONS = ("x-sdl-", "x-mq-tc")
#: Angular writes both ends of an element as placeholders.
_ANGULAR_END = re.compile(r"(START|CLOSE)_(.+?)(?:_\d+)?")
#: The number of each code's short tag, by its element's name and identity.
_Numbers = dict[tuple[str, str], int]


class _Inline(NamedTuple):
    element: Any
    #: Whether the code is just one end of the element, whose content are further pieces.
    is_container: bool = False


def pieces_of(parent: Any) -> Iterator[Piece]:
    if parent.text:
        yield Text(parent.text, line=parent.sourceline)
    for child in parent:
        name, kind = local_name(child), child.get("mtype")
        is_kept = kind == "protected" or child.get("translate") == "no"
        if _is_deleted(child):
            pass
        elif (kind or "").startswith(_ANNOTATIONS):
            yield from pieces_of(child)
        elif name in _CONTAINERS and not is_kept:
            ends = (Role.BREAK,) * 2 if kind == "seg" else (Role.OPEN, Role.CLOSE)
            yield Code(ends[0], _Inline(child, True), child)
            yield from pieces_of(child)
            yield Code(ends[1], _Inline(child, True), child)
        else:
            yield _whole(child, name)
        if child.tail:
            yield Text(child.tail, line=parent.sourceline)


def _is_deleted(element: Any) -> bool:
    return element.get("mtype") == "x-sdl-deleted" or element.get("{MQXliff}tctype") == "del"


def text_of(parent: Any) -> str:
    """Without its codes."""
    return plain(pieces_of(parent)) if len(parent) else parent.text or ""


def with_kept_spans(pieces: Iterable[Piece], kept: Iterable[str]) -> Iterator[Piece]:
    """With one code for all from ``<sm translate="no"/>`` to its end. `kept` have begun already."""
    unclosed, held = set(kept), list[Piece]()
    for piece in pieces:
        marker = piece.markup.element if isinstance(piece, Code) else None
        if marker is not None and local_name(marker) == "sm" and marker.get("translate") == "no":
            unclosed.add(marker.get("id"))
        if not unclosed:
            yield piece
            continue
        held.append(piece)
        if marker is not None and local_name(marker) == "em":
            unclosed.discard(marker.get("startRef"))
        if not unclosed:
            yield _as_one(held)
            held = []
    yield from [_as_one(held)] if held else []


def _as_one(pieces: list[Piece]) -> Code:
    """It may move like a word, unless it has just one end of something."""
    ends = Counter(p.key for p in pieces if isinstance(p, Code) and p.key is not None)
    return Code(Role.BREAK if 1 in ends.values() else Role.WORD, pieces)


def _whole(element: Any, name: str) -> Code:
    get, markup = element.get, _Inline(element)
    if name in _OPENERS + _CLOSERS:
        key = get("startRef") or get("rid") or get("i") or get("id")
        return Code(Role.OPEN if name in _OPENERS else Role.CLOSE, markup, key)
    if angular := _ANGULAR_END.fullmatch(get("id") or ""):
        return Code(Role.OPEN if angular[1] == "START" else Role.CLOSE, markup, angular[2])
    if get("ctype") == "lb" or get("subType") == "xlf:lb":
        return Code(Role.BREAK, markup)
    return Code(Role.MARK if name == "it" or element.tag is etree.Comment else Role.WORD, markup)


def fill(parent: Any, pieces: Iterable[Piece]) -> None:
    """Make `pieces` the content of `parent`."""
    parent.text, parent[:] = None, []
    unclosed: list[Any] = []
    groups = (
        p.markup if isinstance(p, Code) and isinstance(p.markup, list) else [p] for p in pieces
    )
    for piece in chain.from_iterable(groups):
        if isinstance(piece, Text):
            if (last := next(reversed(parent), None)) is None:
                parent.text = (parent.text or "") + piece.text
            else:
                last.tail = (last.tail or "") + piece.text
            continue
        element, is_container = piece.markup
        if not is_container:
            parent.append(copy := deepcopy(element))
            copy.tail = None
        elif unclosed and unclosed[-1] is element:
            unclosed.pop()
            parent = parent.getparent()
        else:
            unclosed.append(element)
            parent = etree.SubElement(parent, element.tag, element.attrib)


def texts_of(source: Any, target: Any) -> tuple[str, str]:
    """A placeholder such as ``%s`` as it is, and other markup as short tags, alike in both."""
    if not (len(source) or len(target)):
        return source.text or "", target.text or ""
    numbers: _Numbers = {}
    first, second = ("".join(t for _, t in _tagged(side, numbers)) for side in (source, target))
    return first, second


def pieces_for(source: Any, translation: str) -> list[Piece] | None:
    """A translation as `texts_of` spells it, with the codes of `source`. None if it lacks one."""
    codes: dict[str, deque[Code]] = defaultdict(deque)
    for piece, tag in _tagged(source, {}):
        if isinstance(piece, Code):
            codes[tag].append(piece)
    if "" in codes:
        return None
    pattern = "|".join(map(re.escape, sorted(codes, key=len, reverse=True)))
    parts = re.split(f"({pattern})", translation) if codes else [translation]
    found = Counter(parts[1::2])
    if any(found[tag] < len(own) for tag, own in codes.items()):
        return None
    pieces: list[Piece] = []
    for index, part in enumerate(parts):
        if index % 2:  # A further plural form repeats a code.
            pieces.append(codes[part][0])
            codes[part].rotate(-1)
        elif part:
            pieces.append(Text(part))
    return pieces


def _tagged(parent: Any, numbers: _Numbers) -> Iterator[tuple[Piece, str]]:
    """Each piece with its text. A ``mrk`` only annotates, so it has no tag."""
    pieces = list(pieces_of(parent))
    partners, closing = partners_of(pieces), dict[Piece, str]()
    for piece in pieces:
        if isinstance(piece, Text):
            yield piece, piece.text
            continue
        element, is_container = piece.markup
        name, get = local_name(element), element.get
        if name in ("mrk", ""):
            yield piece, "" if is_container or not name else text_of(element)
        elif not is_container and (placeholder := _placeholder(element)):
            yield piece, placeholder
        elif piece in closing:
            yield piece, closing[piece]
        else:
            identity = get("copyOf") or get("id") or get("x") or get("i") or get("startRef")
            number = numbers.setdefault((name, identity or _native(element)), len(numbers) + 1)
            if is_container:
                yield piece, f"<{'/' * (piece.role == Role.CLOSE)}g{number}>"
            elif piece.role == Role.OPEN and _has_partner(piece, partners):
                closing[partners[piece]] = f"</g{number}>"
                yield piece, f"<g{number}>"
            else:
                yield piece, f"<x{number}/>"


def _has_partner(code: Code, partners: dict[Code, Code]) -> bool:
    return code in partners and not _placeholder(partners[code].markup.element)


def _native(element: Any) -> str:
    """What a code stands for in the file that it was extracted from."""
    return str(element.get("equiv-text") or element.get("disp") or element.text or "")


def _placeholder(element: Any) -> str | None:
    native = _native(element)
    return native if native and [s.text for s in protected_spans(native)] == [native] else None
