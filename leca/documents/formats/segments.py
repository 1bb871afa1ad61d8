"""Text with inline markup as a translator sees it: ``Click <g1>here</g1> to run <x2/>.``"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, pairwise

from leca.documents.formats.pieces import Code, Piece, Role, Text
from leca.documents.formats.typography import WholeWords, with_fixed_spaces
from leca.errors import LecaError

__all__ = ["Code", "Piece", "Role", "Segment", "Text", "masked", "plain", "segmented"]

_TAG = re.compile(r'(</?g\d+(?: n="\d+")?>|<x\d+/>)')
_FLOWING_SPACE = re.compile(r"[ \t\r\n\f]+")
#: XML cannot hold these, and no format needs a translator to add one.
_CONTROL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CROSSED = "the markup of its translation is not well nested"


class Segment:
    """What is translated as one: a paragraph, a cell, a message."""

    def __init__(
        self, pieces: Sequence[Piece], partners: dict[Code, Code], flowing: bool, reserved: str
    ) -> None:
        self.source, self._partners = pieces, partners
        self._flowing, self._reserved = flowing, reserved
        self.line = _line_of(pieces)
        #: The translation, once there is one.
        self.target: Sequence[Piece] | None = None
        #: Whether that is a person's, from a translation memory.
        self.is_reused = False
        #: What a reviewer of that translation should look at.
        self.warnings: Sequence[str] = ()
        self._codes: dict[str, list[Code]] = {}
        self._words = WholeWords(pieces, partners) if flowing and len(pieces) > 1 else None
        pieces = self._words.pieces if self._words else pieces
        # The text may itself spell one of our tags, so its numbers are passed over.
        taken = {tag.split()[0].strip("<gx/>") for tag in _TAG.findall(plain(pieces))}
        numbers = (number for number in map(str, count(1)) if number not in taken)
        closing: dict[Code, str] = {}
        parts: list[str] = []
        for before, piece in pairwise([Text(""), *pieces]):
            if isinstance(piece, Text):
                parts.append(piece.text)
                continue
            if piece in closing:
                parts.append(closing[piece])
            elif piece in partners:
                name = f"g{next(numbers)}"
                parts.append(
                    f"<{name}>" if piece.example is None else f'<{name} n="{piece.example}">'
                )
                closing[partners[piece]] = f"</{name}>"
            elif not (self._is_mark(before) and self._is_mark(piece)):  # Neighbours share a tag.
                parts.append(f"<x{next(numbers)}/>")
            self._codes.setdefault(parts[-1], []).append(piece)
        whole = "".join(parts)
        self._before, self._after = whole[: -len(whole.lstrip())], whole[len(whole.rstrip()) :]
        #: Unescaped, with a short tag for each code.
        self.text = self._tidied(whole)

    def _tidied(self, text: str) -> str:
        return (_FLOWING_SPACE.sub(" ", text) if self._flowing else text).strip()

    def accept(self, translation: str) -> None:
        """Make it the `target`, unless it would damage the document."""
        translation = self._tidied(translation)
        if translation == self.text:
            self.target = self.source
            return
        if not any(part.strip() and part not in self._codes for part in _TAG.split(translation)):
            raise LecaError("its translation is empty, or only markup")
        for character in sorted({*self._reserved, *_CONTROL.findall(translation)}):
            if translation.count(character) != self.text.count(character):
                raise LecaError(f"its translation has a stray {character!r}, or lacks one")
        translation = with_fixed_spaces(self.text, translation)
        parts = _TAG.split(self._before + translation + self._after)
        if Counter(filter(self._codes.__contains__, parts)) != Counter(self._codes.keys()):
            raise LecaError("its translation lost or repeated some markup")
        marks = (codes for codes in self._codes.values() if self._is_mark(codes[0]))
        target: list[Piece] = []
        for part in filter(None, parts):
            codes = self._codes.get(part)
            target += next(marks) if codes and self._is_mark(codes[0]) else codes or [Text(part)]
        if self._enclosed_ends(target) - self._enclosed_ends(self.source):
            raise LecaError(_CROSSED)
        self.target = self._words.restored(target) if self._words else target

    def _is_mark(self, piece: Piece) -> bool:
        return isinstance(piece, Code) and piece.role != Role.WORD and piece not in self._partners

    def _enclosed_ends(self, pieces: Iterable[Piece]) -> set[Code]:
        """The ends inside a pair whose own partner is not. Raises if the pairs are not nested."""
        unclosed: list[Code] = []
        enclosed: list[Code] = []
        for code in pieces:
            if isinstance(code, Text) or code.role not in (Role.OPEN, Role.CLOSE):
                continue
            if code not in self._partners:
                if code.role == Role.CLOSE and enclosed and enclosed[-1].key == code.key:
                    enclosed.pop()
                elif unclosed:
                    enclosed.append(code)
            elif code.role == Role.OPEN:
                unclosed.append(code)
            elif not unclosed or unclosed.pop() is not self._partners[code]:
                raise LecaError(_CROSSED)
        return set(enclosed)


def plain(pieces: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in pieces if isinstance(piece, Text))


def _line_of(pieces: Iterable[Piece]) -> int | None:
    first = next(piece for piece in pieces if isinstance(piece, Text) and piece.text.strip())
    blank = (first.raw or "")[: -len((first.raw or "").lstrip())]
    return first.line and first.line + blank.count("\n")


def masked(text: Text, pattern: re.Pattern[str]) -> Iterator[Piece]:
    """Text that has no escapes, with each match as a code. The pattern is one group."""
    for index, part in enumerate(pattern.split(text.text)):
        if part:
            yield Code(Role.WORD, part) if index % 2 else Text(part, part, text.line)


def segmented(pieces: Iterable[Piece], flowing: bool, reserved: str) -> Iterator[Piece | Segment]:
    """The same pieces, with those that need a translator gathered into segments."""
    stretch: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Code) and piece.role == Role.BREAK:
            yield from _with_segment(stretch, flowing, reserved)
            yield piece
            stretch = []
        else:
            stretch.append(piece)
    yield from _with_segment(stretch, flowing, reserved)


def _with_segment(pieces: list[Piece], flowing: bool, reserved: str) -> Sequence[Piece | Segment]:
    """Markup at the ends stays there, so the translator need not see it."""
    if not any(map(str.isalpha, plain(pieces))):
        return pieces
    partners = partners_of(pieces)

    def is_idle(piece: Piece) -> bool:
        if isinstance(piece, Text):
            return not piece.text.strip()
        return piece.role != Role.WORD and piece not in partners

    start, end = 0, len(pieces)
    while True:
        first, last = pieces[start], pieces[end - 1]
        if is_idle(first):
            start += 1
        elif is_idle(last):
            end -= 1
        elif isinstance(first, Code) and partners.get(first) is last:
            start, end = start + 1, end - 1
        else:
            segment = Segment(pieces[start:end], partners, flowing, reserved)
            return [*pieces[:start], segment, *pieces[end:]]


def partners_of(pieces: Iterable[Piece]) -> dict[Code, Code]:
    """The other end of each well nested pair. One that holds nothing counts as two marks."""
    partners: dict[Code, Code] = {}
    unclosed: list[tuple[Code, int]] = []
    keys, contents = Counter[Hashable](), 0
    for piece in pieces:
        if isinstance(piece, Text):
            contents += bool(piece.text.strip())
        elif piece.role == Role.WORD:
            contents += 1
        elif piece.role == Role.OPEN:
            unclosed.append((piece, contents))
            keys[piece.key] += 1
        elif piece.role == Role.CLOSE:
            while keys[piece.key]:
                opening, before = unclosed.pop()
                keys[opening.key] -= 1
                if opening.key == piece.key:
                    if contents > before:
                        partners[opening], partners[piece] = piece, opening
                    break
    return partners
