"""Echoes: a term that a translation has more often than it was asked for.

Nothing tells a model which words an untied term is for, so it may copy the term wherever it is
unsure: "wird gestrichen und gestrichen" for "is sanded and painted".
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from leca.terms.presence import exact_places
from leca.terms.term import Term
from leca.text.words import words_of

#: Words that begin with this many equal letters are taken as forms of one word.
_STEM = 4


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


def is_called_for(term: Term, text: str, own: str, language: str) -> bool:
    """Whether the source itself repeats what `term` translates, as "a dog meets a dog" does.

    `own` is the translation made without the term. It then has the term as often as `text` has,
    or a word that is gone from `text`.
    """
    kept = set(_stems(text))
    gone = Counter(stem for stem in _stems(own) if stem not in kept)
    return max([_count(term, own, language), *gone.values()]) >= _count(term, text, language)


def _stems(text: str) -> list[str]:
    return [word[:_STEM].lower() for word in words_of(text)]
