"""Words that a model would drop or garble, and that are best copied.

They get stand-ins as protected spans do. A person may render them freely, so `leca check` does not
ask for them.
"""

from __future__ import annotations

from functools import cache

import regex

from leca.engine.faults import given_text
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request
from leca.text.words import Span, base_language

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


def literals(request: Request, languages: tuple[str, str]) -> list[Span]:
    """Those outside protected spans, about which neither a term nor the prefix has a say."""
    text, pattern = request.text, _pattern(languages)
    if not pattern.search(text):
        return []
    tied = {place for term in request.terms if term.span for place in range(*term.span)}
    found, given = pattern.finditer(blanked(text, protected_spans(text))), given_text(request)
    return [m.span() for m in found if m[0] not in given and tied.isdisjoint(range(*m.span()))]


@cache
def _pattern(languages: tuple[str, str]) -> regex.Pattern[str]:
    """Between two languages with Latin letters, it also finds runs of words in another script."""
    from babel.core import get_global

    likely = get_global("likely_subtags")
    is_latin = all("Latn" in code + likely.get(base_language(code), "") for code in languages)
    return regex.compile(f"{_CODE}|{_NOT_LATIN}" if is_latin else _CODE, regex.V1)
