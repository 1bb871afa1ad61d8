"""Reading dates that are written in numbers, whose order a translation must not guess."""

from __future__ import annotations

import re
from functools import cache

from leca.languages import Language
from leca.quantities.quantity import Quantity, any_of

_START, _END = r"(?<![\w/.,-])", r"(?![\w/]|[.,-]\d)"
#: Without a year, only a leading zero tells ``03/04`` from a fraction.
_DATE = re.compile(
    rf"{_START}(?:(\d\d?)([/-])(\d\d?)\2(\d{{4}}|(?<=/)\d\d)|(?=0|\d\d?/0)(\d\d?)/(\d\d?)){_END}"
)


def dates_in(text: str) -> list[Quantity]:
    """Those with slashes or hyphens. One whose order is in doubt has two values."""
    found = []
    for match in _DATE.finditer(text):
        first, second, *year = re.findall(r"\d+", match[0])
        values = (_value(first, second, *year), _value(second, first, *year))
        if valid := tuple(dict.fromkeys(filter(None, values))):
            found.append(Quantity(*match.span(), match[0], "date", valid))
    return found


def rewritten_dates(text: str, language: Language, with_year: bool) -> list[Quantity]:
    """All that a translation may have made of a date. Those like ``11./23./21`` are not sure."""
    found = []
    for match in _rewritten(language, with_year).finditer(text):
        day, joint, month = match["day"], match["joint"], match["month"]
        month = str(language.months.get(month.casefold(), month))
        year = [match["year"]] if with_year else []
        own, swapped = _value(day, month, *year), _value(month, day, *year)
        is_sure = bool(own) and (len(joint.strip()) < 2 or not match["month"].isdecimal())
        if value := own or swapped:
            found.append(Quantity(*match.span(), match[0], "date", (value,), is_sure))
    return found


def _value(day: str, month: str, year: str = "") -> str:
    is_valid = (day + month).isdecimal() and 1 <= int(day) <= 31 and 1 <= int(month) <= 12
    return f"{int(day)}/{int(month)}/{year[-2:]}" if is_valid else ""


@cache
def _rewritten(language: Language, with_year: bool) -> re.Pattern[str]:
    joint = r"(?:[./-]{1,2} ?| )"
    year = rf"{joint}(?P<year>\d{{4}}|\d\d)" if with_year else r"(?:\.(?= [a-z]))?"
    return re.compile(
        rf"{_START}(?P<day>\d\d?)(?P<joint>[a-z]{{0,2}}{joint})"
        rf"(?P<month>\d\d?|(?i:{any_of(language.months)})){year}{_END}"
    )
