"""Reading units of measure and currencies. Their names come from Unicode's CLDR."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cache

from leca.languages import Language
from leca.quantities.quantity import Quantity, any_of, key_of
from leca.terms.protected import BLANK

#: CLDR's names, with the symbols that any language may use. Models convert these, or drop them:
_CUSTOMARY = {
    "length-inch": "",
    "length-foot": "ft",
    "length-yard": "yd,yds",
    "length-mile": "mi",
    "length-nautical-mile": "nmi",
    "area-square-inch": "sq in,in²",
    "area-square-foot": "sq ft,sq. ft,sqft,ft²",
    "area-square-yard": "sq yd,yd²",
    "area-square-mile": "sq mi,mi²",
    "area-acre": "",
    "volume-cubic-foot": "cu ft,ft³",
    "volume-gallon": "gal",
    "volume-pint": "",
    "volume-fluid-ounce": "fl oz,fl. oz",
    "mass-ounce": "oz",
    "mass-pound": "lb,lbs,£,GBP",
    "speed-mile-per-hour": "mph,mi/h",
    "temperature-fahrenheit": "°F,° F,Fahrenheit",
}
#: And into these:
_OTHERS = {
    "length-millimeter": "mm",
    "length-centimeter": "cm",
    "length-meter": "m",
    "length-kilometer": "km",
    "area-square-centimeter": "cm²,cm2",
    "area-square-meter": "m²,m2,qm,sq m",
    "area-square-kilometer": "km²,km2,sq km",
    "area-hectare": "ha",
    "volume-cubic-meter": "m³,m3",
    "volume-milliliter": "ml",
    "volume-liter": "l",
    "mass-gram": "g",
    "mass-kilogram": "kg,kilo",
    "speed-kilometer-per-hour": "km/h,kph",
    "temperature-celsius": "°C,° C,Celsius",
    "dollar": "$,USD,dollar",
    "euro": "€,EUR,euro",
}
_SYMBOLS = {unit: text.split(",") if text else [] for unit, text in (_CUSTOMARY | _OTHERS).items()}
#: Only after a number, and in lowercase, are these units.
_SHORT_SYMBOLS = {s for own in _SYMBOLS.values() for s in own if re.fullmatch("[a-z]{1,3}", s)}


def units_in(text: str, language: Language, numbers: Sequence[Quantity]) -> list[Quantity]:
    """One is sure if it is customary, and stands after one of `numbers` or a placeholder."""
    pattern, units = _names(language)
    ends, starts = {n.end: n for n in numbers}, {n.start: n for n in numbers}
    found = []
    for match in pattern.finditer(text):
        start, end = match.span()
        unit, gap = units[key_of(match[1])], re.search(r"[\s-]$", text[start - 1 : start])
        before = start - bool(gap)
        number = ends.get(before)
        if match[1] in "$£€":
            number = starts.get(end) or number
        is_counted = bool(number and (number.is_sure or number.values[0] == "1"))
        is_counted |= text[before - 1 : before] == BLANK
        is_symbol = match[1].lower() in _SHORT_SYMBOLS
        if not is_symbol or (is_counted and match[0] in _SHORT_SYMBOLS):
            is_sure, amount = is_counted and unit in _CUSTOMARY, number.values if number else ()
            found.append(Quantity(start, end, match[0], "unit", (unit,), is_sure, amount=amount))
    return found


def name_of(unit: Quantity, language: Language) -> str:
    """A symbol stays as it is typed."""
    [name] = unit.values
    if key_of(unit.text) in map(key_of, _SYMBOLS[name]) and key_of(unit.text) != name:
        return unit.text
    names = _long_names(name, language) or [unit.text] * 2
    return names[unit.amount[:1] != ("1",) and bool(unit.amount or unit.text.endswith("s"))]


def _long_names(unit: str, language: Language) -> list[str]:
    """The singular and the plural, and then any other spellings."""
    from babel.units import UnknownUnitError, format_unit

    if own := language.unit_names.get(unit):
        return own.split(",")
    with suppress(UnknownUnitError):
        names = [format_unit(n, unit, locale=language.locale) for n in (1, 5) if language.locale]
        return [re.sub(r"\s", " ", name).strip("15 ") for name in names]
    return []


@cache
def _names(language: Language) -> tuple[re.Pattern[str], dict[str, str]]:
    units = {
        name: unit
        for unit, symbols in _SYMBOLS.items()
        for name in (*symbols, *_long_names(unit, language))
        if name
    }
    # A name may have an ending, as in "Metern".
    letter, ending = r"[^\W\d_²³]", r"(?:(?<=\w{4})(?:e?[ns]))?"
    start, end = f"(?:(?<!{letter})|(?=[$£€]))", f"(?:(?!{letter})|(?<=[$£€]))"
    pattern = re.compile(rf"{start}({any_of(units)}){ending}{end}", re.IGNORECASE)
    return pattern, {key_of(name): unit for name, unit in units.items()}
