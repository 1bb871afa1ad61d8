"""Dictionary forms of words, by simplemma."""

from __future__ import annotations

from functools import cache, lru_cache

import simplemma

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
    return simplemma.lemmatize(word, base_language(language))
