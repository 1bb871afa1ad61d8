"""Reading numbers, in digits and in words."""

from __future__ import annotations

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from itertools import pairwise

from leca.languages import Language
from leca.quantities.number_words import number_words
from leca.quantities.quantity import Quantity, any_of, key_of
from leca.text.edits import Edited
from leca.text.words import is_unspaced

_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*")
#: A number's whole part and its fraction, by its decimal mark.
READINGS = {
    mark: re.compile(rf"([1-9]\d{{0,2}}(?:[^\d{mark}]\d{{3}})+|\d+)(?:[{mark}](\d+))?")
    for mark in ".,"
}
_CURRENCY = "[$£€¥]"
_BY_CURRENCY = re.compile(rf"(?<={_CURRENCY})|(?<={_CURRENCY} )|[\d.,]+ ?[A-Za-z]+ ?{_CURRENCY}")
#: As news writes them: ``€3.2bn`` and ``$5m``. Without a currency, ``5m`` are metres.
_SHORT_SCALE = re.compile(r"([kK]| ?bn)\b|(mn?|tn| ?(?:[kMB]|Md))\b")
_SHORT_SCALES = {"k": 3, "m": 6, "mn": 6, "b": 9, "bn": 9, "md": 9, "tn": 12}
_DECADE = re.compile(r"['’]?s\b")
_YEAR_BEFORE = re.compile(r"(?<=\b(\d\d)\d\d[-–/])")
_LONGEST_SCALED = 12


def numbers_in(text: str, language: Language) -> list[Quantity]:
    """From left to right. In German, ``1,000`` is not a thousand."""
    numbers = list(_in_digits(text, language))
    rest = Edited(text, ((n.start, n.end, "0" * len(n.text)) for n in numbers)).text
    numbers = sorted([*numbers, *_in_words(rest, language)])
    for index, (low, high) in enumerate(pairwise(numbers.copy())):
        if language.is_range(text[low.end : high.start]):
            numbers[index : index + 2] = _range(numbers[index], high, language)
    return numbers


def whole_numbers(text: str, start: int, end: int) -> list[Quantity]:
    """Each run of digits by itself."""
    return [_number(text, *match.span(), match[0]) for match in _DIGITS.finditer(text, start, end)]


def _in_digits(text: str, language: Language) -> Iterator[Quantity]:
    for match in _NUMBER.finditer(text):
        mark = language.decimal_mark
        own, foreign = READINGS[mark], READINGS[",."[mark == ","]]
        reading = own.fullmatch(match[0]) or foreign.fullmatch(match[0])
        if reading is None:  # A date or a version.
            yield from whole_numbers(text, *match.span())
            continue
        whole, fraction = re.sub(r"\D", "", reading[1]), reading[2] or ""
        digits = f"{whole}.{fraction}" if fraction.strip("0") else whole
        number = _number(text, *match.span(), digits)
        yield _scaled(number, text, language) if len(digits) <= _LONGEST_SCALED else number


def _number(text: str, start: int, end: int, digits: str) -> Quantity:
    if not digits.isascii():
        digits = _DIGITS.sub(lambda run: "".join(str(int(digit)) for digit in run[0]), digits)
    values = [digits.removeprefix("0") if len(digits) == 2 else digits]
    if len(digits) == 2 and (year := _YEAR_BEFORE.match(text, start)):  # 2008-09
        values.append(year[1] + digits)
    elif len(digits) in (2, 4) and _DECADE.match(text, end):
        values.append(digits[2:] or f"19{digits}")
    return Quantity(start, end, text[start:end], "number", tuple(values))


def _scaled(number: Quantity, text: str, language: Language) -> Quantity:
    """With any "million" or "k" that follows."""
    start = number.start
    low = re.search(r"[\d.,]{1,20}[-–]$", text[max(0, start - 21) : start])  # $5-10m
    is_money = bool(_BY_CURRENCY.match(text, start - len(low[0]) if low else start))
    word, short = (p.match(text, number.end) for p in (_scale_word(language), _SHORT_SCALE))
    if word:
        end, scale = word.end(), number_words(language).value_of(word[1])
    elif short and (short[1] or is_money) and not text[start - 1 : start].isalpha():
        end, scale = short.end(), 10 ** _SHORT_SCALES[key_of(short[0])]
    else:
        return number
    value = Decimal(number.values[0]) * scale
    # Without a currency, "10k" may be a race and "4K" a screen.
    digits = language.in_digits(value) if is_money and not word else ""
    values = (plain(value),)
    return number._replace(end=end, text=text[start:end], values=values, digits=digits, scale=scale)


def plain(value: Decimal) -> str:
    return f"{value.normalize():f}"


@cache
def _scale_word(language: Language) -> re.Pattern[str]:
    # A long word may have an ending.
    end = "" if is_unspaced(language.code) else r"(?:(?<=\w{6})\w{0,2})?\b"
    return re.compile(rf"[\s-]?({any_of(number_words(language).scales)}){end}", re.IGNORECASE)


def _in_words(text: str, language: Language) -> list[Quantity]:
    numbers = list(number_words(language).read(text))
    doubts = language.no_number.finditer(text) if language.no_number and numbers else ()
    doubtful = {place for doubt in doubts for place in range(*doubt.span())}
    joined: list[Quantity] = []
    for number in numbers:
        is_name = number.text[0].isupper() and not text.isupper() and _is_inside(text, number.start)
        if is_name or number.start in doubtful or not language.number_joint:
            number = number._replace(is_sure=False, digits="")
        if joined and (both := _joined(joined[-1], number, text, language)):
            joined[-1:] = both
        else:
            joined.append(number)
    return joined


def _is_inside(text: str, start: int) -> bool:
    """Whether a word of its sentence stands before it."""
    return re.search(r"[^\W\d] $", text[max(0, start - 2) : start]) is not None


def _joined(first: Quantity, second: Quantity, text: str, language: Language) -> list[Quantity]:
    """Neighbours: "three point five", "nineteen eighty-four", or the doubtful "fifty-fifty"."""
    gap, whole = text[first.end : second.start], text[first.start : second.end]
    if text[second.end : second.end + 1].isalpha() or second.is_ordinal or first.is_ordinal:
        return []
    low, high = first.values[0], second.values[0]
    is_digit = int(high) // second.scale < 10
    if is_digit and gap.strip() == language.decimal_word and low.isdecimal():
        value = Decimal(f"{low}.{int(high) // second.scale}") * second.scale
    elif is_digit and gap == " " and "." in low:
        value = Decimal(low + str(int(high) // second.scale)) * second.scale
    elif gap == " " and low in ("17", "18", "19", "20") and len(high) == 2 and first.is_sure:
        return [Quantity(first.start, second.end, whole, "number", (low + high,), True, low + high)]
    elif gap in (" ", "-"):
        return [number._replace(is_sure=False, digits="") for number in (first, second)]
    else:
        return []
    digits = language.in_digits(value)
    return [
        Quantity(
            first.start, second.end, whole, "number", (plain(value),), True, digits, second.scale
        )
    ]


def _range(low: Quantity, high: Quantity, language: Language) -> list[Quantity]:
    """In "twenty to thirty thousand", the thousand may count for both. So it stays a word."""
    if high.scale == 1 or low.scale > 1 or len(low.values[0]) > _LONGEST_SCALED:
        return [low, high]
    count, own = Decimal(high.values[0]) / high.scale, Decimal(low.values[0])
    if own >= count:
        return [low, high]
    digits = high.digits and language.in_digits(count * high.scale, smallest_scale=1000)
    return [
        low._replace(values=(*low.values, plain(own * high.scale))),
        high._replace(digits=digits),
    ]
