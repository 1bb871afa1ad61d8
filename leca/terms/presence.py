"""Where a text has its terms. The guarantee and the scores both go by this one rule."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leca.terms.term import Term
from leca.text.words import is_chinese, occurrences

_SENTENCE_BREAK = re.compile(r"[.!?:…\n„“\"«»]")


class Place(NamedTuple):
    start: int
    end: int
    #: The term as it is written there.
    form: str


def opens_sentence(text: str, start: int) -> bool:
    """Whether no word stands between `start` and the start of its sentence or quotation."""
    while start and not text[start - 1].isalnum():
        start -= 1
        if _SENTENCE_BREAK.match(text, start):
            return True
    return start == 0


def places_of(term: Term, text: str, language: str) -> Iterator[Place]:
    """Every place, overlapping ones too."""
    for form in term.spellings + term.capitals:
        for start, end in occurrences(form, text, is_chinese(language)):
            if form in term.spellings or opens_sentence(text, start):
                yield Place(start, end, form)


def locate(terms: Sequence[Term], text: str, language: str) -> list[Place | None]:
    """Where each term is present. A repeated term needs its own place; others may overlap."""
    repeats: Counter[frozenset[str]] = Counter()
    located = []
    for term in terms:
        places: list[Place] = []
        for place in sorted(places_of(term, text, language), key=lambda place: place.end):
            if not places or place.start >= places[-1].end:
                places.append(place)
        repeat = repeats[frozenset(term.spellings)]
        repeats[frozenset(term.spellings)] += 1
        located.append(places[repeat] if repeat < len(places) else None)
    return located


def with_first_capital(text: str, terms: Sequence[Term], language: str) -> str:
    """`text` with a capital, if it begins with a term that takes one there."""
    if text[:1].islower():
        capital = text[0].title() + text[1:]
        places = (p for term in terms if term.capitals for p in places_of(term, capital, language))
        if any(place.start == 0 for place in places):
            return capital
    return text
