"""Where a translation says what it was to avoid, or dodges the ban without another word."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator
from difflib import SequenceMatcher

import regex

from leca.languages import language_of
from leca.terms.presence import Place, caseless_places, opens_sentence, places_of
from leca.terms.term import Request, capitalised
from leca.text.words import WORD, is_unspaced, occurrences

_SHORTEST_DODGED, _LIKENESS = 3, 0.7
#: With its hyphens, and with one at its end unless the word goes on later: "Ein- und Ausgabe".
_WHOLE_WORD = regex.compile(rf"{WORD.pattern}(?:-{WORD.pattern})*(?:-(?![\s,/]+\w))?")


def avoided_in(text: str, request: Request, language: str) -> list[str]:
    """The words of `text` that are a term to avoid, in any case or form.

    A required term may be such a form, as ``Laufrad`` is of ``Rad``, and then it stands.
    """
    text, found = unicodedata.normalize("NFC", text), []
    for phrase in request.avoid:
        for place in _places_of_any_form(phrase, text, language):
            required = (p for term in request.terms for p in places_of(term, text, language))
            if place.form == phrase or not any(map(place.overlaps, required)):
                found.append(text[place.start : place.end] if "…" in place.form else place.form)
    return list(dict.fromkeys(found))


def _places_of_any_form(phrase: str, text: str, language: str) -> Iterator[Place]:
    """The phrase may itself be inflected, so its lemma's forms count too."""
    rules = language_of(language)
    yield from caseless_places(phrase, text, language)
    if rules.article_of(lemma := rules.lemma_of(phrase)) and lemma != phrase:  # In compounds too.
        yield from caseless_places(lemma, text, language)
    for form in rules.all_forms(phrase):
        for written in dict.fromkeys([form, capitalised(form)]):
            for start, end in occurrences(written, text, is_unspaced(language)):
                yield Place(start, end, written)


def dodges_in(text: str, earlier: str, request: Request, language: str) -> list[str]:
    """The words with which a model gets round a ban: made-up ones, and the source's own.

    A model that may not say ``Wasser`` tries ``Waser``, ``trinkewasser`` and ``water`` before a
    synonym. `earlier` is its translation without the ban, whose other words are no dodges.
    """
    rules = language_of(language)
    if not rules.has_dictionary:
        return []
    text = unicodedata.normalize("NFC", text)
    given = " ".join([earlier, request.prefix, *(s for t in request.terms for s in t.spellings)])
    old, source = set(_WHOLE_WORD.findall(given)), set(WORD.findall(request.text.lower()))
    old.update(set(WORD.findall(given)).difference(WORD.findall(" ".join(request.avoid))))
    required = [place for term in request.terms for place in places_of(term, text, language)]

    def is_dodge(word: str, opens: bool) -> bool:
        if word.lower() in source:
            return bool(earlier) and word.isalpha() and not rules.listed_lemma(word)
        if any(rules.respells(word, phrase) for phrase in request.avoid):
            return True
        if len(word) == 1 and any(phrase.startswith(word) for phrase in request.avoid):
            return True
        # Where nouns have a capital, a listed verb with one is a made-up noun.
        is_noun = rules.capitalises_nouns and word.istitle() and not opens
        if rules.listed_lemma(word) if is_noun else rules.is_listed(word):
            return False
        if is_noun and rules.is_listed(word):
            return not (rules.is_function_word(word) or rules.is_infinitive(word.lower()))
        # A name or a code of the source may be part of a word.
        parts = (part for part in word.split("-") if part not in old and part.lower() not in source)
        is_made_up = word.endswith("-") or not all(
            len(part) == 1 or rules.is_real_word(part) for part in parts
        )
        return is_made_up or any(_is_near(word.lower(), each.lower()) for each in request.avoid)

    new = (found for found in _WHOLE_WORD.finditer(text) if found[0] not in old)
    free = (f for f in new if not any(map(Place(f.start(), f.end(), "").overlaps, required)))
    return list(
        dict.fromkeys(f[0] for f in free if is_dodge(f[0], opens_sentence(text, f.start())))
    )


def _is_near(word: str, banned: str) -> bool:
    """Whether it is the banned word with letters added, or misspelt."""
    if len(banned) < _SHORTEST_DODGED:
        return False
    is_alike = word[0] == banned[0] and SequenceMatcher(None, word, banned).ratio() >= _LIKENESS
    return is_alike or word.startswith(banned) or word.endswith(banned)
