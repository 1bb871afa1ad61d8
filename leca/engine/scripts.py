"""Which script a language is written in, by Unicode's CLDR."""

from __future__ import annotations

from functools import cache

import regex

from leca.text.words import base_language

#: CLDR's codes that stand for several of Unicode's scripts, or for a variant of one.
_PARTS = {"Hans": "Hani", "Hant": "Hani", "Jpan": "Hani Hira Kana", "Kore": "Hang Hani"}
LATIN = "Latn"


@cache
def script_of(language: str) -> str | None:
    """Its code, such as ``Latn``. None for a language that CLDR does not know."""
    from babel.core import get_global

    likely = get_global("likely_subtags").get(base_language(language), "")
    found = regex.search(r"[-_]([A-Z][a-z]{3})(?![a-z])", f"{language} {likely}")
    return found[1] if found else None


def foreign_letters(text: str, allowed: str, language: str) -> list[str]:
    """The letters of `text` that are neither Latin nor of the language's script, nor `allowed`.

    A capital such as ẞ is as foreign after a small letter.
    """
    if text.isascii() or (pattern := _foreign_letter(language)) is None:
        return []
    found = dict.fromkeys(pattern.findall(text))
    return [letter for letter in found if letter.lower() not in allowed.lower()]


@cache
def _foreign_letter(language: str) -> regex.Pattern[str] | None:
    if (script := script_of(language)) is None:
        return None
    own = (LATIN, "Common", *_PARTS.get(script, script).split())
    classes = "".join(rf"\p{{Script={name}}}" for name in own)
    return regex.compile(rf"[\p{{L}}--[{classes}]]|(?<=\p{{Ll}})[\p{{Lu}}--\p{{ASCII}}]", regex.V1)
