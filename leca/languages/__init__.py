"""All that is particular to a language. Other code asks `language_of`, and names no language."""

from __future__ import annotations

from functools import lru_cache

from leca.languages.base import Language
from leca.languages.de import German
from leca.languages.en import English
from leca.languages.fr import French
from leca.text.words import Span, base_language

__all__ = ["Language", "language_of", "lost_negation"]

_MODULES: dict[str, type[Language]] = {"de": German, "en": English, "fr": French}


@lru_cache(256)
def language_of(code: str) -> Language:
    """The rules for a code such as ``de-CH``. A language without a module gets the base rules."""
    return _MODULES.get(base_language(code), Language)(code)


def lost_negation(source: str, translation: str, languages: tuple[str, str]) -> Span | None:
    """A negation of `source` that did not arrive, or a prohibition that became a mere exemption."""
    first, second = map(language_of, languages)
    negations = first.negations(source)
    if not (negations and second.negation):
        return None
    if len(second.negation_carriers(translation)) < first.count_negated_clauses(source):
        return negations[-1]
    prohibition = first.forbids(source)
    if prohibition and second.only_exempts(translation) and not first.only_exempts(source):
        return prohibition
    return None
