"""Echoes: a term that a translation has more often than it was asked for.

Nothing tells a model which words an untied term is for, so it may copy the term wherever it is
unsure: "wird gestrichen und gestrichen" for "is sanded and painted".
"""

from __future__ import annotations

from collections.abc import Sequence

from leca.terms.presence import exact_places
from leca.terms.term import Term


def _count(term: Term, text: str, language: str) -> int:
    return len({place.start for place in exact_places(term, text, language)})


def echoed(terms: Sequence[Term], text: str, language: str) -> frozenset[int]:
    """The indices of the untied terms that `text` has more often than all of `terms` need."""
    asked = "\n".join(term.spellings[0] for term in terms)
    return frozenset(
        index
        for index, term in enumerate(terms)
        if not term.span and _count(term, text, language) > _count(term, asked, language)
    )
