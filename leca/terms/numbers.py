"""The numbers of a text, and whether its translation has kept their values.

Separators, words such as "million" and numbers in words come from Unicode's CLDR.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from leca.languages import language_of
from leca.terms.protected import blanked, protected_spans
from leca.text.words import is_unspaced

_DIGITS = re.compile(r"\d+")
_NUMBER = re.compile(r"\d{1,3}(?:[ \xa0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*")
#: A number's whole part and its fraction, by its decimal mark.
_READINGS = {
    mark: re.compile(rf"([1-9]\d{{0,2}}(?:[^\d{mark}]\d{{3}})+|\d+)(?:[{mark}](\d+))?")
    for mark in ".,"
}
#: What may be several numbers after all: a time, a day and month, or neighbours.
_SEVERAL = re.compile(r"\d\d?\.\d\d?|[\d ]+")
_MINUTES = r"(?:[:.]\d\d)?"
_HALF_OF_DAY = re.compile(
    rf"{_MINUTES}(?: ?(?:-|–|to|and|or) ?\d\d?{_MINUTES})? ?([ap])\.? ?m\b", re.IGNORECASE
)
#: As news writes them: ``€3.2bn`` and ``$5m``. Without a currency, ``5m`` are metres.
_SHORT_SCALE = re.compile(r"[$£€¥][\d.,]+m\b|.?[\d.,]+ ?(?:M(?= ?[$£€¥])|(bn)\b)")
#: What surely makes the next number negative, and what may.
_MINUS = re.compile(r"(?<=[^\d,;] |.[(=])[-−](?=\d)|^[-−](?=\d)")
_ANY_MINUS = re.compile(r"(?:[-−–]|\b(?:minus|moins|menos|negative)) ?[$£€¥]?$", re.IGNORECASE)
_DECADE = re.compile(r"['’]?s\b")
_YEAR_BEFORE = re.compile(r"(?<=\b(\d\d)\d\d[-–/])")
#: The numbers that a translation may write out.
_SMALL = (*range(101), *range(200, 1000, 100), *range(1000, 10001, 1000))
_LONGEST_SCALED = 20


class Number(NamedTuple):
    start: int
    end: int
    #: As it is written, with any word such as "million".
    text: str
    #: Its digits with a decimal point, and others that mean the same: 15 for the 3 of "3 pm".
    readings: tuple[str, ...]
    #: 1,000,000 for "million", and so on.
    scale: int = 1

    @property
    def values(self) -> list[str]:
        if self.scale == 1:
            return list(self.readings)
        return [f"{(Decimal(self.readings[0]) * self.scale).normalize():f}"]


class NumberChanges(NamedTuple):
    """How a translation's numbers differ from its source's. False if none is lost."""

    #: The source's numbers whose value the translation lacks.
    lost: list[Number]
    #: The translation's other numbers. Alone they are no fault: "ten" may become 10.
    added: list[Number]

    def __bool__(self) -> bool:
        return bool(self.lost)


def number_changes(source: str, translation: str, languages: tuple[str, str]) -> NumberChanges:
    """Of the numbers in digits outside protected spans. In German, ``1,000`` is not a thousand."""
    if not _DIGITS.search(source):
        return NumberChanges([], [])
    source, translation = (blanked(text, protected_spans(text)) for text in (source, translation))
    wanted, found = list(_numbers(source, languages[0])), list(_numbers(translation, languages[1]))
    lost, added = _unmatched(wanted, found)
    if lost:
        parts, others = _unmatched(_taken_apart(lost, source), _taken_apart(added, translation))
        parts = [part for part in parts if part.text != "00"]  # 3:00 pm is 15 Uhr.
        if parts:
            padded = [part for part in parts if part.text[0] == "0" and part.text[1:]]
            parts = padded + _unmatched(parts, _written_out(translation, languages[1]))[0]
        lost, added = _holders(lost, parts), _holders(added, others)
    if negative := [n for n in wanted if n.start and _MINUS.match(source, n.start - 1)]:
        signed = (n for n in found if _ANY_MINUS.search(translation, max(0, n.start - 12), n.start))
        unsigned = {
            n.start: n._replace(start=n.start - 1, text=source[n.start - 1 : n.end])
            for n in _unmatched(negative, signed)[0]
        }
        lost = sorted(({number.start: number for number in lost} | unsigned).values())
    return NumberChanges(lost, added)


def as_written_in(number: Number, languages: tuple[str, str], text: str) -> str:
    """`number`, which stands in the source `text`, for a translation."""
    source, target = map(language_of, languages)
    if target.locale is None or source.locale is None:
        return number.text
    if not number.text[0].isdecimal():  # Its sign.
        return number.text[0] + as_written_in(
            number._replace(text=number.text[1:]), languages, text
        )
    from babel import numbers

    if number.scale > 1:
        value = Decimal(number.values[0])
        return numbers.format_compact_decimal(
            value, format_type="long", locale=target.locale, fraction_digits=9
        )
    if number.text.isdecimal():
        is_time = _HALF_OF_DAY.match(text, number.end) and not target.has_twelve_hours
        return number.readings[1] if is_time and number.readings[1:] else number.text
    mark = source.decimal_mark
    if not _READINGS[mark].fullmatch(number.text):
        return number.text
    group, decimal = target.group_mark, target.decimal_mark
    return re.sub(r"\D", lambda sign: decimal if sign[0] == mark else group, number.text)


def large_number_words(text: str, language: str) -> int:
    """How many words such as "zwanzigtausend" it has, whose value `number_changes` cannot read."""
    return sum(bool(match[2]) for match in _number_words(language)[0].finditer(text))


def _numbers(text: str, language: str) -> Iterator[Number]:
    mark = language_of(language).decimal_mark
    own, foreign = _READINGS[mark], _READINGS[",."[mark == ","]]
    for match in _NUMBER.finditer(text):
        reading = own.fullmatch(match[0]) or foreign.fullmatch(match[0])
        if reading is None:  # A date or a version.
            yield from _whole_numbers(text, *match.span())
            continue
        whole, fraction = re.sub(r"\D", "", reading[1]), reading[2] or ""
        digits = f"{whole}.{fraction}" if fraction.strip("0") else whole
        yield _scaled(_number(text, *match.span(), digits), text, language)


def _whole_numbers(text: str, start: int, end: int) -> list[Number]:
    return [_number(text, *match.span(), match[0]) for match in _DIGITS.finditer(text, start, end)]


def _number(text: str, start: int, end: int, digits: str) -> Number:
    if not digits.isascii():
        digits = _DIGITS.sub(lambda run: "".join(str(int(digit)) for digit in run[0]), digits)
    readings = [digits.removeprefix("0") if len(digits) == 2 else digits]
    if len(digits) <= 2 and int(digits) <= 12 and (half := _HALF_OF_DAY.match(text, end)):
        readings.append(str(int(digits) % 12 + 12 * (half[1] in "pP")))
    elif len(digits) == 2 and (year := _YEAR_BEFORE.match(text, start)):  # 2008-09
        readings.append(year[1] + digits)
    elif len(digits) == 4 and _DECADE.match(text, end):
        readings.append(digits[2:])
    return Number(start, end, text[start:end], tuple(readings))


def _scaled(number: Number, text: str, language: str) -> Number:
    if len(number.text) > _LONGEST_SCALED:
        return number
    if short := _SHORT_SCALE.match(text, max(0, number.start - 1)):
        whole, scale = text[number.start : short.end()], 10**9 if short[1] else 10**6
        return number._replace(end=short.end(), text=whole, scale=scale)
    pattern, scales = _scale_words(language)
    word = pattern.match(text, number.end)
    if word is None:
        return number
    scale = scales.get(word[1].lower(), 1)
    return number._replace(end=word.end(), text=number.text + word[0], scale=scale)


def _unmatched(wanted: Iterable[Number], found: Iterable[Number]) -> tuple[list[Number], ...]:
    """What is left of each, once those of the same value are paired off."""
    left = dict(enumerate(found))
    by_value, by_digits = defaultdict(list), defaultdict(list)
    for index, number in left.items():
        by_digits[number.readings[0]].append(index)
        for value in number.values:
            by_value[value].append(index)

    def take(indices: list[int]) -> bool:
        while indices:
            if left.pop(indices.pop(), None):
                return True
        return False

    missing = [n for n in wanted if not any(take(by_value[value]) for value in n.values)]
    # The source may have its "million" in a form that we do not know, as in "5 mln".
    missing = [n for n in missing if n.scale > 1 or not take(by_digits[n.readings[0]])]
    return missing, list(left.values())


def _taken_apart(numbers: Iterable[Number], text: str) -> Iterator[Number]:
    for number in numbers:
        several = _SEVERAL.fullmatch(number.text)
        yield from _whole_numbers(text, number.start, number.end) if several else [number]


def _holders(numbers: Sequence[Number], parts: Sequence[Number]) -> list[Number]:
    starts = {part.start for part in parts}
    return [number for number in numbers if not starts.isdisjoint(range(number.start, number.end))]


def _written_out(text: str, language: str) -> Iterator[Number]:
    pattern, values = _number_words(language)
    for match in pattern.finditer(text):
        # Two in a row, as in "zwanzigtausend", make a number that is not small.
        if not match[2] and (value := values.get(match[1].lower())) is not None:
            yield _scaled(Number(*match.span(), match[0], (str(value),)), text, language)


@cache
def _scale_words(language: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """What finds a word such as "million" or "Mrd." after a number, and what each stands for."""
    locale, scales = language_of(language).locale, {}
    for length in locale.compact_decimal_formats.values() if locale else ():
        for patterns in length.values():
            for power, pattern in patterns.items():
                form = re.fullmatch(r"0\s?([^\d']+)('\.')?", pattern.pattern)
                if form and (len(form[1]) > 2 or is_unspaced(language)):  # 5 m are metres.
                    scales[form[1].lower().replace("\xa0", " ")] = int(power)
    # A long word may have an ending.
    end = "" if is_unspaced(language) else r"(?:(?<=\w{6})\w{0,2})?\b"
    return re.compile(rf"[\s-]?({_any_of(scales)}){end}", re.IGNORECASE), scales


@cache
def _number_words(language: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """What finds a small number in words, also in "dreimal", and the value of each."""
    from unicode_rbnf import FormatPurpose, RbnfEngine

    locale, values = language_of(language).locale, {}
    with suppress(ValueError):  # The language has no rules, or none for ordinals.
        engine = RbnfEngine.for_language(locale.language if locale else "")
        for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
            for value in _SMALL:
                for word in engine.format_number(value, purpose).text_by_ruleset.values():
                    values[word.lower()] = value
    ones = [word for word, value in values.items() if value == 1]
    for word, value in list(values.items()):
        if value in (100, 1000):  # "hundert" for "einhundert"
            values.update({word.removeprefix(one).strip(): value for one in ones})
    start, words = "" if is_unspaced(language) else r"\b", _any_of(values)
    return re.compile(f"{start}({words})({words})?", re.IGNORECASE), values


def _any_of(words: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"
