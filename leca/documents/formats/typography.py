"""What a typesetter does inside and between words, which a translator is spared."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from leca.documents.formats.pieces import Code, Piece, Role, Text
from leca.text.words import is_unspaced_script

#: The keys of pairs that raise or lower their text, and of one that only changes its look.
RAISED, LOWERED, LOOK = "sup", "sub", "look"
_FIRST_LETTERS = re.compile(r"[^\W\d_]*")
_ORDINAL = "(?:st|nd|rd|th|e|er|re|ère|ème|º|ª)"
_FIXED_SPACE = re.compile(r"(?<![^\s(>])([^\s<>(]{1,40})([\xa0\u202f])(?=([^\s<>]{1,40}))")
#: Each costs a search of its segment, so only this many of a kind are put back.
_MOST = 200


class _Hidden(NamedTuple):
    """Pairs that the translator does not see."""

    opening: Sequence[Piece]
    closing: Sequence[Piece]
    #: Its group is what they hold in the translation.
    place: re.Pattern[str]


class WholeWords:
    """`pieces` without markup inside a word, which would have its halves translated apart.

    ``<b>un</b>locked`` becomes ``<b>unlocked</b>``. The markup of an initial, and that of
    ``3<sup>rd</sup>``, is left out, and `restored` gives it to the translation's.
    """

    def __init__(self, pieces: Sequence[Piece], partners: Mapping[Code, Code]) -> None:
        self._partners, self._hidden = partners, list[_Hidden]()
        # Texts, and the codes before each. The last text may be empty.
        texts, codes = [""], [list[Code]()]
        for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Text)):
            if is_text:
                texts[-1] = "".join(piece.text for piece in run if isinstance(piece, Text))
            else:
                texts.append("")
                codes.append([piece for piece in run if isinstance(piece, Code)])
        self._hide(texts, codes)
        self.pieces: list[Piece] = []
        before = texts[0]
        for index in range(1, len(texts)):
            own, after = codes[index], texts[index]
            if _is_in_word(before, own, after):
                before, after = self._moved(before, own, after)
            if own:
                self._add(before, own)
                before = after
            else:
                before += after
        self._add(before, [])

    def _hide(self, texts: list[str], codes: list[list[Code]]) -> None:
        for index in range(1, len(texts) - 1):
            opening, held, closing = codes[index], texts[index], codes[index + 1]
            if not opening or [self._partners.get(code) for code in opening] != closing[::-1]:
                continue
            number = re.search(r"\d+$", texts[index - 1][-20:])
            if number and re.fullmatch(_ORDINAL, held) and opening[0].key == RAISED:
                place = rf"(?<!\d){number[0]}({_ORDINAL})\b"
            elif (index, texts[0], len(held)) == (1, "", 1) and _is_in_word(
                held, closing, texts[2]
            ):
                place = r"([^\W\d_])"
            else:
                continue
            self._hidden.append(_Hidden(opening, closing, re.compile(place)))
            codes[index], codes[index + 1] = [], []

    def _moved(self, before: str, codes: Sequence[Code], after: str) -> tuple[str, str]:
        """The texts around `codes`, with the word on one side. A pair grows to hold it."""
        start, end = _first_letters(before[::-1])[::-1], _first_letters(after)
        opens, closes = (any(c.role == role for c in codes) for role in (Role.OPEN, Role.CLOSE))
        if opens and closes and any(c.role != Role.MARK and c.key != LOOK for c in codes):
            return before, after  # Two links may be two words, which a style sheet parts.
        if opens and not (closes and len(start) >= len(end)):
            return before.removesuffix(start), start + after
        return before + end, after.removeprefix(end)

    def _add(self, text: str, codes: Sequence[Code]) -> None:
        self.pieces += [Text(text)] if text else []
        for code in codes:
            last = self.pieces[-1] if self.pieces else None
            if code.key == LOOK and code.role == Role.CLOSE and last is self._partners.get(code, 0):
                self.pieces.pop()  # Its letters went to a neighbour.
            else:
                self.pieces.append(code)

    def restored(self, target: list[Piece]) -> list[Piece]:
        """German writes ``3.``, which has nothing to raise."""
        for opening, closing, place in self._hidden[:_MOST]:
            for index, piece in enumerate(target):
                if isinstance(piece, Text) and (found := place.search(text := piece.text)):
                    before, after = text[: found.start(1)], text[found.end(1) :]
                    parts = [Text(before), *opening, Text(found[1]), *closing, Text(after)]
                    target[index : index + 1] = (part for part in parts if part != Text(""))
                    break
        return target


def _first_letters(text: str) -> str:
    return _FIRST_LETTERS.findall(text[:100])[0]


def _is_in_word(before: str, codes: Sequence[Code], after: str) -> bool:
    """``V<sub>max</sub>`` is a symbol, and ``<b>Name</b>Rex`` two words."""
    last, first = before[-1:], after[:1]
    if not (last.isalpha() and first.isalpha()) or (last.islower() and first.isupper()):
        return False
    is_apart = any(code.role == Role.WORD or code.key in (RAISED, LOWERED) for code in codes)
    return not (is_apart or is_unspaced_script(last) or is_unspaced_script(first))


def with_fixed_spaces(source: str, translation: str) -> str:
    """The no-break spaces of ``12 kg``, ``Fig. 3`` and ``Acme Inc.``, which a model makes plain."""
    if source.isascii():
        return translation
    for before, space, after in _FIXED_SPACE.findall(source)[:_MOST]:
        left, right = (
            re.sub(r"(?<=\d)(?:\\\.|,)(?=\d)", "[.,]", re.escape(word))
            for word in (before, after.rstrip(".,;:!?)") or after)
        )
        places = [rf"(?<!\w){left}( ){right}(?!\w)"]
        places += [rf"(?<![\w.,]){left}( )"] * before[-1].isdecimal()
        places += [rf"( ){right}(?!\w)"] * after[0].isdecimal()
        if found := next(filter(None, (re.search(place, translation) for place in places)), None):
            translation = translation[: found.start(1)] + space + translation[found.end(1) :]
    return translation
