"""simplemma's dictionaries, which give each listed word its lemma.

Unpacking the German one takes over a second and 130 MB. So it is kept in the user's cache folder
as a trie, which opens in milliseconds.
"""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cache

from platformdirs import user_cache_path
from simplemma import Lemmatizer, __version__
from simplemma.strategies import DefaultStrategy
from simplemma.strategies.dictionaries import (
    DEFAULT_DICTIONARY_FACTORY,
    DictionaryFactory,
    TrieDictionaryFactory,
)


@cache
def dictionaries() -> DictionaryFactory:
    """A trie takes longer to build than a dictionary to unpack, so it pays only if it is kept."""
    folder = user_cache_path("leca", False) / f"simplemma-{__version__}"
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            return TrieDictionaryFactory(disk_cache_dir=str(folder))
    return DEFAULT_DICTIONARY_FACTORY


@cache
def lemmatizer() -> Lemmatizer:
    return Lemmatizer(lemmatization_strategy=DefaultStrategy(dictionary_factory=dictionaries()))
