"""Taking the case out of text and putting it back, with nothing lost.

Three classes cannot spell ``iPhone`` or ``McDonald``, so words are split where their case
changes. A capital that lowercasing would not give back (``İ``, ``ẞ``, ``ǅ``) stays as it is.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import groupby, takewhile


class Case(IntEnum):
    LOWER = 0
    CAPITALISED = 1
    UPPER = 2


MARKERS = {Case.CAPITALISED: "<ca>", Case.UPPER: "<ab>"}
_CASES = {marker: case for case, marker in MARKERS.items()}
_MARKER = re.compile("(<ca>|<ab>) ")
_TYPED_MARKER = re.compile(r"<(\\*(?:ca|ab)>)")
_ESCAPED_MARKER = re.compile(r"<\\(\\*(?:ca|ab)>)")

#: A stretch of lowercased text, and the case that gives it back.
Segment = tuple[str, Case]


@lru_cache(4096)
def _has_case(character: str) -> bool:
    return character.isalpha() and (character.islower() or character.istitle())


@lru_cache(4096)
def _raised(character: str) -> str:
    upper = character.upper()
    reversible = len(upper) == 1 and upper.lower() == character and _has_case(upper)
    return upper if reversible and _has_case(character) else character


@lru_cache(4096)
def _is_capital(character: str) -> bool:
    lower = character.lower()
    return lower != character and len(lower) == 1 and _raised(lower) == character


def _lowered(text: str) -> str:
    # Letter by letter: `str.lower` would turn a final Σ into ς, which has no way back.
    return "".join(c.lower() if _is_capital(c) else c for c in text)


def recased(text: str, case: Case) -> str:
    """`text` with `case` given to the letters that it begins with, after at most one space."""
    if case == Case.LOWER:
        return text
    start = int(text.startswith(" "))
    end = start + sum(1 for _ in takewhile(_has_case, text[start:]))
    end = min(end, start + 1) if case == Case.CAPITALISED else end
    return text[:start] + "".join(map(_raised, text[start:end])) + text[end:]


def recased_at_end(text: str, case: Case) -> str:
    """`text` with `case` given to the letters that it ends in, before at most one space."""
    body = text.removesuffix(" ")
    start = len(body) - sum(1 for _ in takewhile(_has_case, reversed(body)))
    return text if start == len(body) else text[:start] + recased(text[start:], case)


def _marks_of(letters: str) -> Iterator[tuple[int, Case]]:
    """Where segments start in a run of letters. Each reaches to the next, or to the run's end."""
    capitals: list[int] = []
    for index, letter in enumerate(letters):
        if _is_capital(letter):
            capitals.append(index)
        elif capitals and _raised(letter) != letter:
            # The last capital starts a capitalised word: HTML|Parser.
            yield from _mark_of(capitals[:-1])
            yield capitals[-1], Case.CAPITALISED
            capitals = []
    yield from _mark_of(capitals)


def _mark_of(capitals: list[int]) -> Iterator[tuple[int, Case]]:
    if capitals:
        yield capitals[0], Case.UPPER if len(capitals) > 1 else Case.CAPITALISED


def segments(text: str, markers_follow: bool = False) -> list[Segment]:
    """Split `text` so that `recased` gives each segment back. No two lower ones are neighbours.

    A marker that follows its segment cannot say where that began. So with `markers_follow`,
    a word with lowercase letters before its first capital keeps its capitals.
    """
    found: list[Segment] = []
    plain: list[str] = []
    for has_case, group in groupby(text, _has_case):
        run = "".join(group)
        marks = list(_marks_of(run)) if has_case and not run.islower() else []
        if not marks or (markers_follow and marks[0][0] > 0):
            plain.append(run)
            continue
        if before := "".join(plain) + run[: marks[0][0]]:
            found.append((before, Case.LOWER))
        plain = []
        ends = [start for start, _ in marks[1:]] + [len(run)]
        found += ((_lowered(run[a:b]), case) for (a, case), b in zip(marks, ends, strict=True))
    return [*found, ("".join(plain), Case.LOWER)] if plain else found


def mark(text: str) -> str:
    r"""Lowercase `text`, with ``<ca>`` before a Capitalised word and ``<ab>`` before CAPITALS.

    ``mark("in Paris") == "in <ca> paris"``. A typed ``<ca>`` becomes ``<\ca>``.
    """
    parts: list[tuple[str, str]] = [("", "")]
    for part, case in segments(text):
        if case:
            parts.append((MARKERS[case] + " ", part))
        else:
            parts[-1] = parts[-1][0], parts[-1][1] + part
    return "".join(marker + _TYPED_MARKER.sub(r"<\\\1", part) for marker, part in parts)


def restore(marked: str) -> str:
    """Undo `mark`. A marker with no letter after it is dropped."""
    first, *rest = _MARKER.split(re.sub("(<ca>|<ab>)$", r"\1 ", marked))
    pairs = zip(
        [Case.LOWER, *map(_CASES.__getitem__, rest[::2])], [first, *rest[1::2]], strict=True
    )
    return "".join(recased(_ESCAPED_MARKER.sub(r"<\1", part), case) for case, part in pairs)
