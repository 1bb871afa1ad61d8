"""Dictionary forms of words, by simplemma. It is slow to import, so that waits for a word."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache, lru_cache

from leca.text.words import base_language


@cache
def has_lemmatiser(language: str) -> bool:
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    return base_language(language) in SUPPORTED_LANGUAGES


@lru_cache(2**16)
def lemma_of(word: str, language: str) -> str:
    """The word itself if it is unknown, or if the language has no lemmatiser."""
    if not word or not has_lemmatiser(language):
        return word
    import simplemma

    return simplemma.lemmatize(word, base_language(language))


def listed_lemma(word: str, language: str) -> str | None:
    """What the dictionary lists for `word` in this very case. Unlike `lemma_of`, it never guesses.

    The first call for a language loads its dictionary, which takes a second for German.
    """
    return _dictionary(language).get(word)


@cache
def _dictionary(language: str) -> Mapping[str, str]:
    if not has_lemmatiser(language):
        return {}
    from simplemma.strategies.dictionaries import DEFAULT_DICTIONARY_FACTORY

    return DEFAULT_DICTIONARY_FACTORY.get_dictionary(base_language(language))


def is_listed(word: str, language: str) -> bool:
    """Whether the dictionary has `word`, with or without a capital."""
    return any(listed_lemma(w, language) for w in (word, word.lower(), word.capitalize()))
