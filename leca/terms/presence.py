"""Where a text has its terms. The guarantee, avoided terms and the scores go by this one rule."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from leca.languages import language_of
from leca.terms.term import Term
from leca.text.words import WORD, Span, is_unspaced, occurrences

_SENTENCE_BREAK = re.compile(r"[.!?:…\n„“\"«»]")


class Place(NamedTuple):
    start: int
    end: int
    #: The term as it is written there: for a part of a compound, the whole word.
    form: str

    def overlaps(self, other: Place) -> bool:
        return self.start < other.end and other.start < self.end


def locate(terms: Sequence[Term], text: str, language: str) -> list[Place | None]:
    """Where each term is present.

    Terms that are tied or inflect never share a place. Plain ones may, unless they are the same.
    """
    separate = [term for term in terms if not term.is_plain]
    places = assigned([list(exact_places(term, text, language)) for term in separate])
    if not all(places):  # Finding other forms costs far more.
        places = assigned([list(places_of(term, text, language)) for term in separate])
    remaining, repeats, located = iter(places), Counter[frozenset[str]](), []
    for term in terms:
        if not term.is_plain:
            located.append(next(remaining))
            continue
        apart: list[Place] = []
        for place in sorted(exact_places(term, text, language), key=lambda place: place.end):
            if not apart or place.start >= apart[-1].end:
                apart.append(place)
        repeat = repeats[frozenset(term.spellings)]
        repeats[frozenset(term.spellings)] += 1
        located.append(apart[repeat] if repeat < len(apart) else None)
    return located


def assigned(candidates: Sequence[Sequence[Place]]) -> list[Place | None]:
    """One of each term's candidates, so that no two overlap.

    A place inside a longer term's is no candidate: ``Windows Server`` is no ``Windows``.
    """
    if not any(candidates):
        return [None] * len(candidates)
    owners: dict[Span, set[int]] = defaultdict(set)
    for term, places in enumerate(candidates):
        for place in places:
            owners[place.start, place.end].add(term)

    spans = sorted(owners)
    longest = max((end - start for start, end in spans), default=0)

    def is_free(place: Place, term: int) -> bool:
        first, last = (bisect_left(spans, (at,)) for at in (place.end - longest, place.start + 1))
        around = (span for span in spans[first:last] if place.end <= span[1] and span != place[:2])
        return all(term in owners[span] for span in around)

    free = [[p for p in places if is_free(p, term)] for term, places in enumerate(candidates)]
    chosen: dict[int, Place] = {}

    def settle(term: int, moved: set[int]) -> bool:
        """Take a free place, or one whose holder can move: bipartite matching's augmenting path."""
        moved.add(term)
        holders = {p: [t for t, held in chosen.items() if held.overlaps(p)] for p in free[term]}
        for place, in_the_way in sorted(holders.items(), key=lambda item: len(item[1])):
            if not in_the_way:
                chosen[term] = place
                return True
            if len(in_the_way) == 1 and (holder := in_the_way[0]) not in moved:
                held, chosen[term] = chosen.pop(holder), place
                if settle(holder, moved):
                    return True
                del chosen[term]
                chosen[holder] = held
        return False

    for term in range(len(free)):
        settle(term, set())
    return [chosen.get(term) for term in range(len(free))]


def places_of(term: Term, text: str, language: str) -> Iterator[Place]:
    """Every place, overlapping ones too. The exact ones come first."""
    yield from exact_places(term, text, language)
    for lemma in term.spellings if term.inflect else ():
        yield from inflected_places(lemma, text, language)


def exact_places(term: Term, text: str, language: str) -> Iterator[Place]:
    for form in term.spellings + term.capitals:
        for start, end in occurrences(form, text, is_unspaced(language)):
            if form in term.spellings or opens_sentence(text, start):
                yield Place(start, end, form)


def caseless_places(phrase: str, text: str, language: str) -> Iterator[Place]:
    """The phrase and its forms, also where their case is not their own."""
    # Lowercasing İ would add a character, and so shift every later place.
    lower_phrase, lower_text = (s.replace("İ", "i").lower() for s in (phrase, text))
    for start, end in occurrences(lower_phrase, lower_text, is_unspaced(language)):
        yield Place(start, end, text[start:end])
    yield from inflected_places(phrase, text, language, any_case=True)


@lru_cache(2**10)  # The checks ask about one draft several times.
def inflected_places(
    phrase: str, text: str, language: str, any_case: bool = False
) -> tuple[Place, ...]:
    """Where `phrase` stands in any form, word by word. One such as ``C++`` has no forms."""
    return tuple(_inflected_places(phrase, text, language, any_case))


def _inflected_places(phrase: str, text: str, language: str, any_case: bool) -> Iterator[Place]:
    lemmas, gaps, rules = WORD.findall(phrase), _gaps(phrase), language_of(language)
    if not rules.has_dictionary or gaps[0] or gaps[-1]:
        return
    words = list(WORD.finditer(text))

    def readings(word: regex.Match[str]) -> list[str]:
        """The word as it is, and in other cases where its own tells nothing."""
        written = word[0]
        # In German, "waren" is no form of "Ware".
        if any_case and not (rules.capitalises_nouns and rules.listed_lemma(written)):
            return [written, written.lower(), written.capitalize()]
        is_first = written.istitle() and opens_sentence(text, word.start())
        return [written, written.lower()] if is_first else [written]

    def fits(word: regex.Match[str], lemma: str) -> bool:
        # A phrase has its adjectives in one of their forms, and any other will do.
        agreeing = rules.lemmas_of(lemma) if len(lemmas) > 1 and lemma.islower() else ()
        return any(
            rules.is_form(reading, lemma) or not rules.lemmas_of(reading).isdisjoint(agreeing)
            for reading in readings(word)
        )

    for first in range(len(words) - len(lemmas) + 1):
        window = words[first : first + len(lemmas)]
        if all(map(fits, window, lemmas)):
            start, end = window[0].start(), window[-1].end()
            if _gaps(text[start:end]) == gaps:
                yield Place(start, end, text[start:end])
    if len(lemmas) == 1 and phrase[0].isupper():
        for word in words:
            hyphen = text.startswith("-", word.end())
            for start, end in rules.parts_of_compound(word[0], phrase, hyphen):
                yield Place(word.start() + start, word.start() + end, word[0])
    elif split := rules.split_verb(phrase):
        rest, last = split
        for word in words if not rest or any(caseless_places(rest, text, language)) else ():
            forms = (rules.verb_form(r, last, text[word.end() :]) for r in readings(word))
            is_whole = last != phrase and fits(word, last)
            if form := word[0] if is_whole else next(filter(None, forms), None):
                form = word[0] + form[len(word[0]) :]
                yield Place(word.start(), word.end(), f"{rest} … {form}" if rest else form)


def _gaps(phrase: str) -> list[str]:
    """What stands around and between the words, with spaces and apostrophes evened out."""
    return [re.sub(r"\s+", " ", gap).replace("’", "'") for gap in WORD.split(phrase)]


def opens_sentence(text: str, start: int) -> bool:
    """Whether no word stands between `start` and the start of its sentence or quotation."""
    while start and not text[start - 1].isalnum():
        start -= 1
        if _SENTENCE_BREAK.match(text, start):
            return True
    return start == 0


def with_first_capital(text: str, terms: Sequence[Term], language: str) -> str:
    """`text` with a capital, if it begins with a term that takes one there."""
    if text[:1].islower():
        capital = text[0].title() + text[1:]
        places = (p for term in terms if term.capitals for p in places_of(term, capital, language))
        if any(place.start == 0 for place in places):
            return capital
    return text


def with_wrong_gender(term: Term, text: str, language: str, listed: bool = False) -> Iterator[str]:
    """The term with its article, wherever that is not for the gender which its glossary gives.

    With `listed`, the language's own list of genders counts too.
    """
    if term.plural or not (term.genders or listed):  # "Die Fenster" is a plural.
        return
    rules = language_of(language)
    for start, end, noun in exact_places(term, text, language):
        gender = term.gender_of(noun)
        article = rules.article_of(noun, gender) if gender or listed else None
        wrong = rules.wrong_article(text[:start], article) if article else None
        if wrong is not None and not text.startswith("-", end):
            yield text[wrong:end]
