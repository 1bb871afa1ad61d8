"""Finding the words of a sentence that its terms are for."""

from __future__ import annotations

from dataclasses import replace

from leca.errors import LecaError
from leca.terms.presence import Place, assigned, caseless_places, exact_places
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request, Term


def with_spans(request: Request, language: str) -> Request:
    """Give each term with a `source` its `span`. The same source again takes its next place.

    `language` is the sentence's. A source that is not there as given may be there inflected.
    """
    text, tied = request.text, [term for term in request.terms if term.source]
    if not request.terms:
        return request
    is_open = any(not term.span for term in tied)
    outside = blanked(text, protected_spans(text)) if is_open else text

    def candidates(term: Term, exact: bool) -> list[Place]:
        source = term.source or ""
        if term.span:
            return [Place(*term.span, source)] if text[slice(*term.span)] == source else []
        # The dog of "example.com/dog" is no word, but a source may itself be an address.
        where = text if protected_spans(source) else outside
        places = list(exact_places(Term(source), where, language))
        return places if exact else places + list(caseless_places(source, where, language))

    places = assigned([candidates(term, exact=True) for term in tied])
    if not all(places):
        places = assigned([candidates(term, exact=False) for term in tied])
    remaining, terms = iter(places), []
    for term in request.terms:
        if term.source:
            if (place := next(remaining)) is None:
                taken = candidates(term, exact=False)
                cause = "is taken by another term" if taken else "is not in the sentence"
                raise LecaError(f"the source {term.source!r} {cause}")
            if not term.span:
                term = replace(term, source=text[place.start : place.end], span=place[:2])
        if term.inflect and term.capitalise != request.is_sentence:
            term = replace(term, capitalise=request.is_sentence)
        terms.append(term)
    return request if tuple(terms) == request.terms else replace(request, terms=tuple(terms))
