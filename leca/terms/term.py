"""Constraints as users write them, and whether a text meets them."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from leca.errors import LecaError
from leca.text.words import occurrences

MAX_TERMS = 50
LONGEST_PHRASE = 2000
#: What may stand before a sentence's first word.
_BEFORE_A_SENTENCE = re.compile(r"(^|[.!?:…\n„“\"«»])\W*$")

#: The spellings of a constraint, of which any one will do.
Term = tuple[str, ...]


@dataclass(frozen=True)
class Request:
    """A sentence, the terms that its translation must have, and those it must not."""

    text: str
    terms: tuple[Term, ...] = ()
    avoid: tuple[str, ...] = ()
    #: Those of the terms' spellings that count only as a sentence's first words.
    openers: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        text: object,
        constraints: object = (),
        avoid: object = (),
    ) -> Request:
        """Check and tidy values that came from a user. Blank terms are left out."""
        if not isinstance(text, str):
            raise LecaError(f"the text must be a string, not {text!r}")
        terms = [
            _phrases([item] if isinstance(item, str) else item, "a constraint's alternatives")
            for item in _as_list(constraints, "the constraints")
        ]
        request = cls(text, tuple(filter(None, terms)), _phrases(avoid, "the terms to avoid"))
        for kind, count in (
            ("constraints", len(request.terms)),
            ("terms to avoid", len(request.avoid)),
            ("alternatives", max(map(len, request.terms), default=0)),
        ):
            if count > MAX_TERMS:
                raise LecaError(f"{count} {kind}, but the most is {MAX_TERMS}")
        return request

    @classmethod
    def from_tabs(cls, line: str) -> Request:
        """Read ``sentence<TAB>constraint<TAB>constraint``."""
        text, *constraints = line.split("\t")
        return cls.of(text, constraints)

    def for_translation(self, text: str, anywhere: bool) -> Request:
        """This request, less the openers that stand inside a sentence of `text`."""
        misplaced = {
            opener
            for opener in self.openers
            for start, _ in occurrences(opener, text, anywhere)
            if not _BEFORE_A_SENTENCE.search(text, 0, start)
        }
        terms = tuple(tuple(s for s in term if s not in misplaced) for term in self.terms)
        return replace(self, terms=terms, openers=self.openers - misplaced)

    def allowed_terms(self, anywhere: bool) -> tuple[Term, ...]:
        """The terms, less the spellings that hold something to avoid."""
        if len(self.terms) > MAX_TERMS:  # Only a glossary gets past `of` with so many.
            raise LecaError(
                f"a sentence has {len(self.terms)} terms with the glossary's, but the most is "
                f"{MAX_TERMS}; keep the longest with --most-terms"
            )
        allowed = []
        for term in self.terms:
            clashes = {s: found for s in term if (found := first_present(self.avoid, s, anywhere))}
            if len(clashes) == len(term):
                raise LecaError(
                    f"{term[0]!r} is required, but {clashes[term[0]]!r} is to be avoided"
                )
            allowed.append(tuple(spelling for spelling in term if spelling not in clashes))
        return tuple(allowed)


def _as_list(value: object, what: str) -> Sequence[object]:
    if not isinstance(value, list | tuple):
        raise LecaError(f"{what} must be a list, not {value!r}")
    return value


def _phrases(values: object, what: str) -> tuple[str, ...]:
    phrases = []
    for value in _as_list(values, what):
        if not isinstance(value, str):
            raise LecaError(f"{what} must be strings, not {value!r}")
        if set(value.strip()) & set("\n\r\0"):
            raise LecaError(f"the term {value!r} holds a line break or NUL")
        if len(value) > LONGEST_PHRASE:
            raise LecaError(f"a term has {len(value)} characters, but the most is {LONGEST_PHRASE}")
        phrases.append(value.strip())
    return tuple(dict.fromkeys(filter(None, phrases)))


def first_present(phrases: Iterable[str], text: str, anywhere: bool) -> str | None:
    return next((p for p in phrases if next(occurrences(p, text, anywhere), None)), None)


def locate(terms: Sequence[Term], text: str, anywhere: bool) -> list[tuple[int, int] | None]:
    """Where each term is present. A repeated term needs its own place; others may overlap."""
    seen: Counter[frozenset[str]] = Counter()
    located = []
    for term in terms:
        spans = (span for spelling in term for span in occurrences(spelling, text, anywhere))
        places: list[tuple[int, int]] = []
        for start, end in sorted(spans, key=lambda span: span[1]):
            if not places or start >= places[-1][1]:
                places.append((start, end))
        repeat = seen[frozenset(term)]
        seen[frozenset(term)] += 1
        located.append(places[repeat] if repeat < len(places) else None)
    return located


def opened(text: str, openers: Iterable[str]) -> str:
    """`text` with a capital, if that makes it begin with one of `openers`."""
    capitalised = text[:1].title() + text[1:]
    starts = (next(occurrences(opener, capitalised), None) for opener in openers)
    return capitalised if any(place and place[0] == 0 for place in starts) else text


def check_length(source: int, terms: Sequence[int], limit: int) -> None:
    """Refuse what `pack` would make too long. `source` counts its end token."""
    size = source + sum(terms) + len(terms)
    if size > limit:
        what = "the sentence and its terms have" if terms else "the sentence has"
        raise LecaError(f"{what} {size} subwords, but the model takes {limit}")
