"""Reading clock times: ``16:10``, ``4.10 p.m.``, ``9-5pm``, ``16 h 10``, "half past seven"."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache

from leca.languages import Language
from leca.quantities.number_words import number_words
from leca.quantities.quantity import Quantity, any_of

_HALF_A_DAY = 12 * 60
#: A translation may copy these. A plain "am" is a word in other languages.
_HALF = r"\s?(?P<half>a\.\s?m|p\.?\s?m|(?-i:AM){am})(?!\w)(?P<dot>(?<=\.m)\.|(?<=\. m)\.)?"
_LONGEST_LINK = 12


def times_in(text: str, language: Language) -> list[Quantity]:
    """From left to right."""
    matches = list(_matches(text, language))
    is_late = bool(matches and language.late_in_day and language.late_in_day.search(text))
    found: list[Quantity] = []
    later: tuple[int, int] | None = None  # Where a time with am or pm starts, and its minutes.
    for match, offset in reversed(matches):
        part, words = match.groupdict(), number_words(language)
        hour = words.value_of(part["hour"]) if part.get("hour") else 0
        minute = words.value_of(part["minute"]) if part.get("minute") else 0
        minutes = 60 * hour + minute + offset
        has_half = bool(part["half"])
        if has_half and hour <= 12:
            minutes = minutes % _HALF_A_DAY + _HALF_A_DAY * (part["half"][0] in "pP")
        elif later and 0 < hour <= 12 and _opens_range(match, later[0], language):
            minutes, has_half = later[1] - ((later[1] - minutes) % _HALF_A_DAY or _HALF_A_DAY), True
        elif "sign" in part and not (has_half or part["clock"] or part["sign"] not in (None, ".")):
            continue  # Any number.
        later = (match.start(), minutes) if part["half"] else None
        readings = [minutes] + [minutes + _HALF_A_DAY] * (is_late and not has_half and hour <= 12)
        values = tuple(_written(reading) + (part.get("second") or "") for reading in readings)
        end = match.end()
        if part["dot"] and not text[end:].strip("\"'”’) ") and text[:1].isupper():
            end -= 1  # It is the sentence's full stop too.
        is_named = "hour" not in part
        is_plain = "sign" in part and not has_half and (part["clock"] or part["hour"].isdecimal())
        digits = "" if is_plain or is_named else values[0]
        start = match.start()
        found.append(Quantity(start, end, text[start:end], "time", values, not is_named, digits))
    return found[::-1]


def _written(minutes: int) -> str:
    return f"{minutes // 60 % 24}:{minutes % 60:02}"


def _opens_range(match: re.Match[str], end: int, language: Language) -> bool:
    """Whether it is the 9 of "9 to 5 pm", and not that of "May 9 to 5 pm"."""
    text = match.string
    if end - match.end() > _LONGEST_LINK or not language.is_range(text[match.end() : end]):
        return False
    before = text[max(0, match.start() - 12) : match.start()].split() or [""]
    return before[-1].rstrip(".").casefold() not in language.months


def _matches(text: str, language: Language) -> Iterator[tuple[re.Match[str], int]]:
    """What may be a time, with the minutes to add to it. Of overlapping ones, the first."""
    found = [(m, offset) for pattern, offset in _patterns(language) for m in pattern.finditer(text)]
    done = 0
    for match, offset in sorted(found, key=lambda each: (each[0].start(), -each[0].end())):
        if match.start() >= done:
            yield match, offset
            done = match.end()


@cache
def _patterns(language: Language) -> list[tuple[re.Pattern[str], int]]:
    names = number_words(language).names if language.spoken_times else {}
    ones = (word for word, value in language.number_synonyms.items() if value == 1)
    hours = any_of([*(names[value] for value in range(1, 13) if names), *ones])
    minutes = any_of(names[value] for value in range(10, 60) if names)
    hour = rf"(?P<hour>2[0-4]|[01]?[0-9]|(?:{hours})\b)"
    half = _HALF.format(am="|am" * language.has_twelve_hours)
    clock = language.clock_words or "(?!)"
    in_digits = (
        rf"{hour}(?:(?P<sign>[:.]|\s?(?:{clock})\s?)(?P<minute>[0-5][0-9])(?P<second>:[0-5][0-9])?)?"
        rf"(?![.,:/]?\d)(?=(?P<clock>\s?(?:{clock})\b)?)"
    )
    spoken = {
        pattern.replace("HOUR", hour).replace("MINUTE", f"(?P<minute>{minutes})") + r"\b": offset
        for pattern, offset in language.spoken_times.items()
    }
    return [
        (re.compile(rf"(?<![\w$£€¥])(?<!\d[.,:/]){pattern}(?:{half})?", re.IGNORECASE), offset)
        for pattern, offset in {in_digits: 0, **spoken}.items()
    ]
