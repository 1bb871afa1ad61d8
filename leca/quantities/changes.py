"""Comparing the quantities of a source and its translation, and writing them rightly."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from leca.languages import Language, language_of
from leca.quantities.dates import dates_in, rewritten_dates
from leca.quantities.number_words import LARGEST_IN_WORDS, number_words
from leca.quantities.numbers import READINGS, numbers_in, plain, whole_numbers
from leca.quantities.quantity import Quantity
from leca.quantities.times import times_in
from leca.quantities.units import name_of, units_in
from leca.terms.protected import blanked, protected_spans
from leca.text.edits import Edit, Edited
from leca.text.words import Span

#: What may be several numbers after all: a time, a day and month, or neighbours.
_SEVERAL = re.compile(r"\d\d?\.\d\d?|[\d ]+")
_MINUTES = re.compile(r":\d")
#: What surely makes the next number negative, and what may.
_MINUS = re.compile(r"(?<=[^\d,;] |.[(=])[-−](?=\d)|^[-−](?=\d)")
_ANY_MINUS = re.compile(r"(?:[-−–]|\b(?:minus|moins|menos|negative)) ?[$£€¥]?$", re.IGNORECASE)


class QuantityChanges(NamedTuple):
    """How a translation's quantities differ from its source's. False if none is lost."""

    #: The source's quantities whose value the translation lacks.
    lost: list[Quantity]
    #: The translation's other ones. Alone they are no fault: "a fortnight" may become 14 days.
    added: list[Quantity]

    def __bool__(self) -> bool:
        return bool(self.lost)


class _Reading(NamedTuple):
    #: The text without its protected spans.
    text: str
    #: Its dates, times and numbers, none of which overlap.
    amounts: list[Quantity]
    units: list[Quantity]


def in_digits(source: str, languages: tuple[str, str], taken: Iterable[Span] = ()) -> list[Edit]:
    """Edits that say the same in digits, which models copy: "twenty-one", "4 pm" and "$10k"."""
    first, second = map(language_of, languages)
    places = {place for span in taken for place in range(*span)}
    return [
        (each.start, each.end, each.digits)
        for each in _read(source, first).amounts
        if each.digits
        and places.isdisjoint(range(each.start, each.end))
        and not (each.kind == "time" and second.has_twelve_hours)
    ]


def mends(source: str, translation: str, languages: tuple[str, str]) -> list[Edit]:
    """Edits that undo a model's guesses: a converted unit, and a date whose order was in doubt."""
    first, second = map(language_of, languages)
    wanted = _read(source, first)
    if not (
        wanted.units or any(each.kind != "number" or each.is_ordinal for each in wanted.amounts)
    ):
        return []
    found = _read(translation, second)
    edits = [
        (other.start, other.end, name_of(unit, second))
        for unit, other in _converted(wanted.units, found.units)
    ]
    for date, other in _Pool(found, second).dates_for(wanted):
        if other and other.text != date.text and (len(date.values) > 1 or not other.is_sure):
            edits.append((other.start, other.end, date.text))
    times = {each.values[0] for each in wanted.amounts if each.kind == "time"}
    ordinals = {each.values[0]: each for each in wanted.amounts if each.is_ordinal and each.digits}
    for number in (each for each in found.amounts if each.kind == "number"):
        ordinal = ordinals.get(number.text)
        if (time := number.text.replace(".", ":")) in times:  # "um 16.10." would be a date.
            edits.append((number.start, number.end, time))
        elif ordinal and found.text.startswith(ordinal.digits, number.start):  # A copied "33rd".
            end = number.start + len(ordinal.digits)
            edits.append((number.start, end, as_written_in(ordinal, languages)))
    return sorted(edits)


def quantity_changes(source: str, translation: str, languages: tuple[str, str]) -> QuantityChanges:
    """Of those outside protected spans. ``1.000``, *tausend*, and *15 Uhr* for *3 pm* are right."""
    first, second = map(language_of, languages)
    wanted = _read(source, first)
    if not (wanted.units or any(each.is_sure for each in wanted.amounts)):
        return QuantityChanges([], [])
    found = _read(translation, second)
    pool = _Pool(found, second)
    lost = [date for date, other in pool.dates_for(wanted) if not (other and other.is_sure)]
    others = [each for each in wanted.amounts if each.kind != "date" and _is_checked(each, second)]
    missing = [each for each in sorted(others, key=_order) if not pool.take(each)]
    lost += (each for each in missing if not pool.take_in_another_shape(each, wanted.text))
    for each in wanted.amounts:  # So that the translation's own "one" is not counted as added.
        if not each.is_sure:
            pool.take(each)
    lost = list(({each.start: each for each in lost} | _unsigned(wanted, found)).values())

    converted = dict(_converted(wanted.units, found.units))
    named = {unit.values for unit in found.units}
    lost += (
        unit
        for unit in wanted.units
        if unit in converted
        or (unit.is_sure and unit.values not in named and not _has_name(unit, found.text, second))
    )
    return QuantityChanges(sorted(lost), sorted([*pool.left(), *converted.values()]))


def as_written_in(quantity: Quantity, languages: tuple[str, str]) -> str:
    """A quantity of the source, for a translation."""
    source, target = map(language_of, languages)
    text, value = quantity.text, quantity.values[0]
    if quantity.kind == "unit":
        return name_of(quantity, target)
    if quantity.kind == "time":
        return text if source.has_twelve_hours and target.has_twelve_hours else value
    if quantity.kind == "date" or target.locale is None or source.locale is None:
        return text
    if text[0] in "-−":
        return text[0] + as_written_in(quantity._replace(text=text[1:]), languages)
    if text[0].isdecimal() and quantity.scale == 1:
        mark = source.decimal_mark
        if not READINGS[mark].fullmatch(text):
            return text
        return re.sub(
            r"\D", lambda s: target.decimal_mark if s[0] == mark else target.group_mark, text
        )
    if text[-1] in "kK" and not quantity.digits:
        return text
    if value == quantity.digits and not quantity.is_ordinal:  # A year has no mark in it.
        return value
    if Decimal(value) <= LARGEST_IN_WORDS and value.isdecimal():
        word = number_words(target).names.get(int(value), value)
        return word.capitalize() if text[0].isupper() else word
    return target.in_digits(Decimal(value), quantity.is_ordinal)


@lru_cache(2**11)
def _read(text: str, language: Language) -> _Reading:
    text = blanked(text, protected_spans(text))
    dates = dates_in(text)
    rest = _without(text, dates)
    times = times_in(rest, language)
    numbers = numbers_in(_without(rest, times), language)
    return _Reading(text, sorted(dates + times + numbers), units_in(text, language, numbers))


def _without(text: str, found: Sequence[Quantity]) -> str:
    edits = ((each.start, each.end, "§" * len(each.text)) for each in found)
    return Edited(text, edits).text if found else text


def _is_checked(quantity: Quantity, target: Language) -> bool:
    """Only a language with a module is known well enough to miss a number word in it."""
    has_digits = quantity.digits or quantity.text[0].isdecimal()
    return quantity.is_sure and bool(has_digits or target.number_joint)


def _order(quantity: Quantity) -> tuple[bool, bool]:
    """Times take their pick first, and then digits."""
    return quantity.kind != "time", not quantity.text[0].isdecimal()


class _Pool:
    """A translation's quantities. Each, or each part of one, answers for one of the source's."""

    def __init__(self, found: _Reading, language: Language) -> None:
        self._found, self._language = found, language
        self._taken = bytearray(len(found.text))
        #: By value, with the one to take first at the end: whole ones, and the parts of others.
        self._whole: dict[str, list[Quantity]] = defaultdict(list)
        self._parts: dict[str, list[Quantity]] = defaultdict(list)
        for each in sorted(found.amounts, key=lambda each: (each.is_sure, -each.start)):
            for value in each.values:
                self._whole[value].append(each)
            if each.kind != "number" or each.scale > 1 or _SEVERAL.fullmatch(each.text):
                for part in self._parts_of(each):
                    self._parts[part.values[0]].append(part)

    def _parts_of(self, whole: Quantity) -> list[Quantity]:
        if whole.scale > 1:  # The source may have its "million" in a form that we do not know.
            count = plain(Decimal(whole.values[0]) / whole.scale)
            return [whole._replace(values=(count,))] * whole.text[0].isdecimal()
        parts = whole_numbers(self._found.text, whole.start, whole.end)
        if whole.kind == "time" and whole.values[0].endswith(":00"):  # "at seven", "sieben Uhr"
            parts.append(whole._replace(values=(whole.values[0][:-3],)))
        if whole.kind == "number":
            time = whole.text.removeprefix("0" * (len(whole.text) == 5)).replace(".", ":")
            self._whole[time].append(whole)
        return parts

    def _first(self, table: dict[str, list[Quantity]], values: Iterable[str]) -> Quantity | None:
        for candidates in (table.get(value, []) for value in values):
            while candidates:
                each = candidates.pop()
                if not any(self._taken[each.start : each.end]):
                    self._taken[each.start : each.end] = b"\1" * (each.end - each.start)
                    return each
        return None

    def take(self, wanted: Quantity) -> bool:
        other = self._first(self._whole, wanted.values)
        is_padded = wanted.kind == "number" and re.fullmatch(r"0\d", wanted.text)  # As in "X01".
        return other is not None and not (is_padded and other.text.isalpha())

    def take_in_another_shape(self, wanted: Quantity, source: str) -> bool:
        """As a part of another quantity, in parts of its own, or as it was typed."""
        parts = whole_numbers(source, wanted.start, wanted.end)
        if wanted.kind == "time":
            hours = [value[:-3] for value in wanted.values if value.endswith(":00")]
            hours += [wanted.text] * wanted.text.isdecimal()  # "24 heures" is a duration.
            if hours or wanted.digits:
                hour = self._first(self._whole, hours)  # But not the 9 of "9:000".
                return hour is not None and not _MINUTES.match(self._found.text, hour.end)
            return bool(parts) and all(map(self.take, parts))  # A ratio or a duration.
        if wanted.scale == 1 and self._first(self._parts, wanted.values):
            return True
        if not parts:  # A name, such as "Seven Sisters".
            return wanted.text[0].isupper() and f"{wanted.text} " in self._found.text
        parts = [part for part in parts if part.text != "00"]
        is_several = _SEVERAL.fullmatch(wanted.text) and not wanted.text.isdecimal()
        return bool(is_several) and all(
            self.take(part) or self._first(self._parts, part.values) for part in parts
        )

    def dates_for(self, wanted: _Reading) -> Iterator[tuple[Quantity, Quantity | None]]:
        """Each date of the source, with what the translation has made of it."""
        dates = [each for each in wanted.amounts if each.kind == "date"]
        table: dict[str, list[Quantity]] = defaultdict(list)
        for with_year in {not date.values[0].endswith("/") for date in dates}:
            for each in reversed(rewritten_dates(self._found.text, self._language, with_year)):
                table[each.values[0]].append(each)
        for each in reversed(self._found.amounts):
            table[each.text].append(each)
        typed = [self._first(table, [date.text]) for date in dates]
        for date, same in zip(dates, typed, strict=True):
            yield date, same or self._first(table, date.values)

    def left(self) -> list[Quantity]:
        sure = (each for each in self._found.amounts if each.is_sure)
        return [each for each in sure if not any(self._taken[each.start : each.end])]


def _unsigned(wanted: _Reading, found: _Reading) -> dict[int, Quantity]:
    """The negative numbers that have lost their sign, each with it, by where its digits start."""
    negative = [n for n in wanted.amounts if n.start and _MINUS.match(wanted.text, n.start - 1)]
    signed = [
        each.values[0]
        for each in (found.amounts if negative else ())
        if _ANY_MINUS.search(found.text, max(0, each.start - 12), each.start)
    ]
    lost = {}
    for number in negative:
        if number.values[0] in signed:
            signed.remove(number.values[0])
        elif number.kind == "number":
            text = wanted.text[number.start - 1 : number.end]
            lost[number.start] = number._replace(start=number.start - 1, text=text)
    return lost


def _converted(
    wanted: Sequence[Quantity], found: Sequence[Quantity]
) -> Iterator[tuple[Quantity, Quantity]]:
    """Each unit of the source in whose place the translation has another, with that one."""
    own, kept = ({(unit.values, _count(unit)) for unit in units} for units in (wanted, found))
    named, had = ({unit.values for unit in units} for units in (found, wanted))
    strangers: dict[str, list[Quantity]] = defaultdict(list)
    for unit in reversed(found):
        if (unit.values, _count(unit)) not in own and (_count(unit) or unit.values not in had):
            strangers[_count(unit)].append(unit)
    for unit in wanted:
        count = _count(unit)
        is_kept = (unit.values, count) in kept or (not count and unit.values in named)
        if strangers[count] and not is_kept:
            yield unit, strangers[count].pop()


def _count(unit: Quantity) -> str:
    """Nothing for one, since "an acre" has no number and "ein Hektar" has."""
    return unit.amount[0] if unit.amount and unit.amount[0] != "1" else ""


def _has_name(unit: Quantity, text: str, language: Language) -> bool:
    """Inside a word, as in "zehnzollige", or as the source has it."""
    names = name_of(unit._replace(amount=("1",)), language), unit.text
    return any(name.casefold() in text.casefold() for name in names)
