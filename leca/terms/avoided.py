"""Where a translation says what it was to avoid, or dodges the ban without another word."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

from leca.languages import language_of
from leca.terms.presence import Place, caseless_places, places_of
from leca.terms.term import Request
from leca.text.words import WORD

_SHORTEST_DODGED, _LIKENESS = 3, 0.7


def avoided_in(text: str, request: Request, language: str, dodges: bool = True) -> list[str]:
    """The words of `text` that are a term to avoid, in any case or form.

    A required term may be such a form, as ``Laufrad`` is of ``Rad``, and then it stands.
    With `dodges`, misspellings count too.
    """
    text, found = unicodedata.normalize("NFC", text), []
    for phrase in request.avoid:
        places = list(caseless_places(phrase, text, language))
        if dodges:
            places += _dodges(phrase, text, request.text, language)
        for place in places:
            required = (p for term in request.terms for p in places_of(term, text, language))
            if place.form == phrase or not any(map(place.overlaps, required)):
                found.append(text[place.start : place.end] if "…" in place.form else place.form)
    return list(dict.fromkeys(found))


def newly_untranslated(text: str, earlier: str, request: Request, language: str) -> list[str]:
    """The source's words that `text` copies and an `earlier` translation did not: another dodge."""
    source = set(WORD.findall(request.text.lower()))
    required = (spelling for term in request.terms for spelling in term.spellings)
    source.difference_update(WORD.findall(" ".join([earlier, *required]).lower()))
    words = WORD.findall(text) if language_of(language).has_dictionary else []
    copied = (word for word in words if word.isalpha() and word.lower() in source)
    return [word for word in copied if not language_of(language).listed_lemma(word)]


def _dodges(phrase: str, text: str, source: str, language: str) -> Iterator[Place]:
    """A model that may not say ``Wasser`` tries ``Waser`` and ``trinkewasser`` before a synonym."""
    banned = phrase.lower()
    if not language_of(language).has_dictionary or len(banned) < _SHORTEST_DODGED:
        return
    for match in WORD.finditer(text):
        word = match[0].lower()
        glued = word.startswith(banned) or word.endswith(banned)
        alike = word[0] == banned[0] and SequenceMatcher(None, word, banned).ratio() >= _LIKENESS
        is_made_up = (glued or alike) and not language_of(language).is_listed(match[0])
        if (is_made_up or word == banned + "e") and match[0] not in source:  # Türe, for Tür
            yield Place(match.start(), match.end(), match[0])
