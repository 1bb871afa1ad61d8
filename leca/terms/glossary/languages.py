"""Languages as glossaries name them, and the letters that each is written in."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from leca.errors import LecaError
from leca.languages import language_of

_CODE = re.compile(r"[a-z]{2,3}([-_][a-z0-9]{2,4}){0,2}", re.I)
_VARIANTS = {"simplified": "cn", "hans": "cn", "traditional": "tw", "hant": "tw", "uk": "gb"}

#: The code page in which Windows saves a language's text, where that is not cp1252.
_CODE_PAGES = {
    code: page
    for page, codes in {
        "cp1250": "bs cs hr hu pl ro sk sl sq",
        "cp1251": "be bg kk mk ru sr uk",
        "cp1253": "el",
        "cp1254": "az tr",
        "cp1255": "he",
        "cp1256": "ar fa ur",
        "cp1257": "et lt lv",
        "cp1258": "vi",
        "cp874": "th",
        "cp932": "ja",
        "cp949": "ko",
        "gb18030": "zh",
    }.items()
    for code in codes.split()
}


class Language(NamedTuple):
    code: str
    #: A region, in lowercase, or nothing.
    variant: str = ""

    def __str__(self) -> str:
        return f"{self.code}-{self.variant.upper()}" if self.variant else self.code

    @property
    def code_page(self) -> str:
        return "cp950" if self == ("zh", "tw") else _CODE_PAGES.get(self.code, "cp1252")

    def misfits(self, terms: Iterable[str]) -> int:
        """How many of `terms` have letters that this language lacks."""
        page = "ascii" if language_of(self.code).is_ascii else self.code_page
        if self.code == "zh":
            return sum(not any(letter > "\u2e7f" for letter in term) for term in terms)
        words = ("".join(filter(str.isalpha, term)) for term in terms)
        return sum(len(word.encode(page, "ignore").decode(page)) < len(word) for word in words)

    def among(self, found: Collection[Language]) -> list[Language]:
        """The variants in `found` that this language can mean. With several, the user chooses."""
        same = sorted({language for language in found if language.code == self.code})
        for meant in (self, Language(self.code)):
            if meant in same:
                return [meant]
        return same


@lru_cache(1024)
def language_named(name: str) -> Language | None:
    """Read ``DE_at``, ``ger``, ``DE (Germany)``, ``Deutsch`` or ``Chinese (Simplified)``."""
    import langcodes

    words = re.findall(r"[^\W_]+", name.lower())
    if not words:
        return None
    variants = [_VARIANTS.get(word, word) for word in words[1:]]
    if _CODE.fullmatch(name.strip()):
        with suppress(ValueError):
            tag = langcodes.Language.get(words[0]).prefer_macrolanguage()
            if tag.is_valid() and tag.language:
                return Language(tag.language, variants[-1] if variants else "")
        return None
    if words[0] in ("simplified", "traditional") and len(words) == 2:
        words, variants = words[1:], [_VARIANTS[words[0]]]
    elif len(words) > 1 and "(" not in name and words[1] not in _VARIANTS:
        return None
    with suppress(LookupError):
        coded = language_named(words[0]) if len(words[0]) == 2 and "(" in name else None
        code = coded.code if coded else langcodes.find(words[0]).prefer_macrolanguage().language
        variant = " ".join(variants)
        if len(variant) > 2:
            with suppress(LookupError):
                variant = (
                    langcodes.Language.find_name("territory", variant).territory or ""
                ).lower()
        if code and not (coded and len(variant) != 2):  # "IT (department)" is no language.
            return Language(code, variant)
    return None


def given_language(name: str) -> Language:
    """A model may have a code of its own, such as ``src``, which then names only itself."""
    if not isinstance(name, str) or not name.strip():
        raise LecaError(f"a language must be a code such as en, not {name!r}")
    return language_named(name) or Language(name.lower())
