"""Words in a script that neither language uses. A model cannot read them, and drops them."""

from __future__ import annotations

from functools import cache

import regex

from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request
from leca.text.words import Span, base_language

#: Two letters or more, since one alone is a symbol, as in "5 μm".
_WORD = r"[\p{L}--[\p{Latin}\p{Common}]][[\p{L}\p{M}]--\p{Latin}]+"
_NOT_LATIN = regex.compile(rf"{_WORD}(?:[ ,，、-]+(?:\P{{ASCII}} )?{_WORD})*", regex.V1)


def foreign_words(request: Request, languages: tuple[str, str]) -> list[Span]:
    """Runs of them outside protected spans and terms, if both languages have Latin letters."""
    text = request.text
    if not _NOT_LATIN.search(text) or not all(map(_is_latin, languages)):
        return []
    tied = {place for term in request.terms if term.span for place in range(*term.span)}
    runs = (match.span() for match in _NOT_LATIN.finditer(blanked(text, protected_spans(text))))
    return [run for run in runs if tied.isdisjoint(range(*run))]


@cache
def _is_latin(language: str) -> bool:
    from babel.core import get_global

    return "Latn" in language + get_global("likely_subtags").get(base_language(language), "")
