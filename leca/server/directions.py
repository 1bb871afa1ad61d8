"""The models that a server has, and which of them a request's languages choose."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import langcodes

from leca.errors import LecaError
from leca.languages import language_of
from leca.terms.glossary import Glossary
from leca.terms.term import INFORMAL, Request
from leca.text.words import words_of

if TYPE_CHECKING:
    from leca.translator import Translator

AUTO = "auto"
_WORDS_LOOKED_UP = 200
#: By langcodes' measure, a region is nearer than this, and another script is not.
_SAME_LANGUAGE = 9


@dataclass(frozen=True, eq=False)
class Direction:
    translator: Translator
    #: The server's own, for these languages.
    glossary: Glossary | None

    @property
    def languages(self) -> tuple[str, str]:
        return self.translator.languages

    @property
    def has_formality(self) -> bool:
        try:
            self.translator.check_request(Request("", formality=INFORMAL))
        except LecaError:
            return False
        return True


class Directions:
    """The first is the default, for routes that may be called without languages."""

    def __init__(self, directions: Sequence[Direction]) -> None:
        self.all = directions
        self._codes = list(dict.fromkeys(code for each in directions for code in each.languages))

    def __str__(self) -> str:
        return ", ".join(" to ".join(direction.languages) for direction in self.all)

    def chosen(self, source: object, target: object, text: str = "") -> Direction:
        """The nearest. A language that is None may be any, and ``auto`` is that of `text`."""
        distances: dict[Direction, int] = {}
        for direction in self.all:
            first, second = direction.languages
            pair = _distance(None if source == AUTO else source, first), _distance(target, second)
            if max(pair) <= _SAME_LANGUAGE:
                distances[direction] = sum(pair)
        if not distances:
            raise LecaError(f"{source!r} to {target!r} is not supported; this server does {self}")
        if source == AUTO and len(distances) > 1:
            confidence = {d: detected(text, d.languages[0])["confidence"] for d in distances}
            return min(distances, key=lambda each: (-confidence[each], distances[each]))
        return min(distances, key=distances.__getitem__)

    def listed(self) -> list[dict[str, Any]]:
        """Each language, with those into which it can be translated."""
        pairs = [direction.languages for direction in self.all]
        return [
            {**named(code), "targets": [target for source, target in pairs if source == code]}
            for code in self._codes
        ]

    def ranked_for(self, text: str) -> list[dict[str, Any]]:
        """All the languages, the likeliest for `text` first."""
        found = [detected(text, code) for code in self._codes]
        return sorted(found, key=lambda each: -each["confidence"])


def named(language: str) -> dict[str, str]:
    """`leca prepare` takes any name for a language, such as ``src``."""
    is_known = langcodes.tag_is_valid(language)
    name = langcodes.Language.get(language).display_name() if is_known else language
    return {"code": language, "name": name}


def detected(text: str, language: str) -> dict[str, Any]:
    """The confidence is the percentage of words that the language's word list has."""
    words = list(filter(str.isalpha, words_of(text)))[:_WORDS_LOOKED_UP]
    listed = sum(language_of(language).is_listed(word) for word in words)
    return {"language": language, "confidence": round(100 * listed / max(1, len(words)), 1)}


def _distance(given: object, language: str) -> int:
    if given in (None, language):
        return 0
    try:
        wanted, own = (langcodes.Language.get(str(tag)[:40]) for tag in (given, language))
    except ValueError:
        return _SAME_LANGUAGE + 1
    # To langcodes, German is near to Luxembourgish too, since the speakers of that understand it.
    is_same = wanted.prefer_macrolanguage().language == own.prefer_macrolanguage().language
    return wanted.distance(own) if is_same else _SAME_LANGUAGE + 1
