"""How far a translation has got with each term of its packed source.

This is a function of the source and of the symbols written so far, and training and the search
both use it. It reads letters, since an inflected form is often cut into other symbols than its
lemma. It knows no language, so what a stored model was trained with never changes.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

from leca.text.codec import Codec
from leca.text.vocabulary import EOS

#: Inflection may change this many of a lemma's last letters, but leaves a stem of this length.
_ENDING, _STEM = 2, 4


class Status(IntEnum):
    OPEN = 0
    #: Its first symbols were the last to be written.
    BEGUN = 1
    #: All its letters are there, but the word may yet go on and be another.
    SPELLED = 2
    WRITTEN = 3


# Looking a member up takes as long as the rest of a step.
_OPEN, _BEGUN, _SPELLED, _WRITTEN = Status


class Progress(NamedTuple):
    """Of one hypothesis with one term."""

    status: Status
    #: How many of the term's symbols were the last to be written.
    matched: int
    #: How many more times the term's letters must come.
    due: int
    #: The last letters written: enough to find the term's across symbols, and one before.
    tail: str


@dataclass(frozen=True)
class TrackedTerm:
    #: Where its source words begin in the packed source, and where its own symbols do.
    tied_from: int
    first: int
    symbols: Sequence[int]
    #: The letters that show that it was written, and the same with any word boundaries.
    key: str
    pattern: re.Pattern[str]
    is_whole_word: bool

    def advanced(self, progress: Progress, symbol: int, letters: str) -> Progress:
        status, matched, due, tail = progress
        if status is _WRITTEN:
            return progress
        goes_on = symbol == self.symbols[matched]
        matched = (matched + 1 if goes_on else symbol == self.symbols[0]) % len(self.symbols)
        tail, waits = tail + letters, False
        if due and self.key in tail and (found := self.pattern.search(tail, 1)):
            waits = self.is_whole_word and found.end() == len(tail)
            if not waits:
                due, tail = due - 1, tail[found.end() - 1 :]
        if matched and (due or goes_on):
            status = _BEGUN
        elif due:
            status = _SPELLED if waits and due == 1 else _OPEN
        else:
            status, matched = _WRITTEN, 0
        return Progress(status, matched, due, tail[-len(self.key) - 1 :])


class Tracker:
    """`codec` is the target's."""

    def __init__(self, codec: Codec) -> None:
        self._codec = codec
        self._sep, self._marks = codec.vocabulary.sep, codec.vocabulary.marks

    @cached_property
    def _letters(self) -> list[str]:
        """Each symbol's text without case and accents, both of which inflection may change."""
        texts = (text.decode(errors="surrogateescape").lower() for text in self._codec.surfaces)
        return [re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", t)) for t in texts]

    def terms_in(self, packed: Sequence[int]) -> list[TrackedTerm]:
        marks, terms = self._marks, []
        tie = first = inflects = None
        for place, symbol in enumerate(packed):
            if symbol in (marks.lemma, marks.exact):  # What stood before it was an article.
                first, inflects = place + 1, symbol == marks.lemma
            elif symbol in (marks.tie, marks.tie_end, self._sep, EOS):
                if first is not None and first < place:
                    tied_from = first if tie is None else tie
                    terms.append(self._term(tied_from, first, packed[first:place], bool(inflects)))
                tie = place if symbol == marks.tie else None
                first, inflects = place + 1 if symbol == self._sep else None, False
        return terms

    def _term(self, tied_from: int, first: int, ids: Sequence[int], inflects: bool) -> TrackedTerm:
        key = "".join(self._letters[symbol] for symbol in ids).strip()
        if inflects and key:
            word = max(key.split(), key=len)
            key = word[: max(_STEM, len(word) - _ENDING)]
            if self._codec.join(ids).islower():  # A verb may part from its prefix, or gain one.
                key = key[-max(_STEM, len(key) // 2) :]
        is_whole_word = not (inflects or self._codec.unspaced)
        pattern = rf"(?<!\w){re.escape(key)}(?!\w)" if is_whole_word else re.escape(key)
        return TrackedTerm(tied_from, first, ids, key, re.compile(pattern), is_whole_word)

    @staticmethod
    def start(terms: Sequence[TrackedTerm]) -> list[Progress]:
        """A term is due once more for each earlier one like it, and each that has it inside."""

        def due(index: int, term: TrackedTerm) -> int:
            others = (o for i, o in enumerate(terms) if i <= index or o.key != term.key)
            return sum(term.pattern.search(other.key) is not None for other in others)

        return [Progress(Status.OPEN, 0, due(i, term), " ") for i, term in enumerate(terms)]

    def advanced(
        self, terms: Sequence[TrackedTerm], progress: Sequence[Progress], symbol: int
    ) -> list[Progress]:
        letters = self._letters[symbol]
        return [t.advanced(p, symbol, letters) for t, p in zip(terms, progress, strict=True)]
