"""Taking German compounds apart."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache

from leca.languages.base import Language, word_set
from leca.languages.de.gender import article_of
from leca.text.words import Span

_SHORTEST_PART, _LONGEST_WORD = 3, 64
#: What may stand between the parts of a compound.
_LINKS = ("", "s", "n", "en", "es", "e", "er")
#: Listed words that make a new word, not a compound: "Vorteil" is no "Teil".
_AFFIXES = word_set(
    "ant aus auf bar bei chen ein ent gen haft lein los mit nach sam schaft tum ver vor zer"
)
NO_UMLAUTS = str.maketrans("äöüÄÖÜ", "aouAOU")


class Compounds:
    def __init__(self, german: Language) -> None:
        self._german = german
        self._is_words = lru_cache(2**14)(self._splits_into_words)

    def is_compound(self, word: str) -> bool:
        lower, cut = word.lower(), -_SHORTEST_PART
        return len(word) <= _LONGEST_WORD and (
            self._is_words(lower, True)
            or (
                len(lower) > 2 * _SHORTEST_PART
                and self._is_word(lower[cut:])
                and self._is_words(lower[:cut])
            )
        )

    def parts(self, word: str, noun: str, before_hyphen: bool) -> Iterator[Span]:
        """Where in `word` a form of `noun` stands, if all else in it is listed words."""
        lower, stem = word.lower(), noun.lower()
        if len(lower) != len(word) or len(word) > _LONGEST_WORD or len(stem) < _SHORTEST_PART:
            return
        if stem[: _SHORTEST_PART - 1].translate(NO_UMLAUTS) not in lower.translate(NO_UMLAUTS):
            return
        lemma = self._german.listed_lemma(word) or word
        if self._german.is_infinitive(lemma):
            return
        modifiers = {stem + link for link in _LINKS} | {stem.removesuffix("e")}
        for start in range(len(word) - _SHORTEST_PART + 1):
            may_begin = lower[start] in (stem[0], "ä", "ö", "ü")
            if not may_begin or (start and not self._is_words(lower[:start])):
                continue
            for end in range(start + _SHORTEST_PART, len(word) + 1):
                part, rest = lower[start:end], lower[end:]
                inflected = self._german.is_form(part.capitalize(), stem.capitalize())
                if rest:
                    is_ending = len(lemma) - end < _SHORTEST_PART  # "Autoren" is "Autor" and "en".
                    fits = (inflected or part in modifiers) and not is_ending
                    fits = fits and self._is_words(rest, True)
                else:  # A noun has a capital: there is no "Ende" in "laufende".
                    fits = word[0].isupper() and (
                        inflected or (before_hyphen and part in modifiers)
                    )
                if fits:
                    yield start, end
                    break

    def _splits_into_words(self, text: str, last: bool = False) -> bool:
        """Whether `text` is one or more listed words. Unless it is `last`, a link may end it."""
        if len(text) < _SHORTEST_PART or text in _AFFIXES:
            return False
        linked = list(map(text.removesuffix, _LINKS))
        # "Erdkugel" has "Erde", but "Anklage" has no "Anke": so short a word must be a known noun.
        with_e = text.removesuffix("s") + "e"
        if len(with_e) > _SHORTEST_PART + 1 or article_of(with_e):
            linked.append(with_e)
        return any(map(self._is_word, [text] if last else linked)) or any(
            self._is_words(text[:cut]) and self._is_word(text[cut:])
            # Short parts would add up to any word.
            for cut in range(_SHORTEST_PART + 1, len(text) - _SHORTEST_PART)
        )

    def _is_word(self, text: str) -> bool:
        listed_lemma = self._german.listed_lemma
        if len(text) < _SHORTEST_PART or text in _AFFIXES:
            return False
        if len(text) == _SHORTEST_PART:  # Nearly any three letters are listed, as some name.
            return bool(article_of(text)) or listed_lemma(text) == text
        return bool(listed_lemma(text.capitalize()) or listed_lemma(text))
