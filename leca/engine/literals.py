"""Words that a model would drop or garble, and that are best copied.

They get stand-ins as protected spans do. A person may render them freely, so `leca check` does not
ask for them.
"""

from __future__ import annotations

from functools import cache

import regex

from leca.engine.scripts import LATIN, script_of
from leca.languages import language_of
from leca.text.words import Span, apart_from

#: Identifiers, handles, IP addresses, and fractions such as 1½.
_CODE = (
    r"(?<![\w@])(?:[a-z][a-z\d]*+(?:_[a-z\d]+)+|[A-Z][A-Z\d]*+(?:_[A-Z\d]+)+"
    r"|[a-z]{2,}+[A-Z][a-z]\w*|@[A-Za-z]\w+|\d*+[¼-¾⅐-⅞]"
    # In German, 1.000.000.000 is a number.
    r"|(?<!\d\.)(?!\d+(?:\.\d{3}){3})\d{1,3}(?:\.\d{1,3}){3}(?:[:/]\d+)?)(?!\w|\.\d)"
)
#: Two letters or more, since one alone is a symbol, as in "5 μm".
_WORD = r"[\p{L}--[\p{Latin}\p{Common}]][[\p{L}\p{M}]--\p{Latin}]+"
_NOT_LATIN = rf"{_WORD}(?:[ ,，、-]+(?:\P{{ASCII}} )?{_WORD})*"


def literals(text: str, languages: tuple[str, str]) -> list[Span]:
    spans = [found.span() for found in _pattern(languages).finditer(text)]
    names = language_of(languages[0]).identifiers(text, surely=True)
    return sorted(spans + apart_from(names, spans))


@cache
def _pattern(languages: tuple[str, str]) -> regex.Pattern[str]:
    """Between two languages with Latin letters, it also finds runs of words in another script."""
    is_latin = all(script_of(language) == LATIN for language in languages)
    return regex.compile(f"{_CODE}|{_NOT_LATIN}" if is_latin else _CODE, regex.V1)
