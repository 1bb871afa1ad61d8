"""Reading numbers that are written in words. The words come from Unicode's CLDR."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from leca.languages import Language
from leca.quantities.quantity import Quantity, any_of, key_of
from leca.text.words import is_unspaced

#: Style guides write numbers in words up to here.
LARGEST_IN_WORDS = 12
_MOST_WORDS = 30


class _Word(NamedTuple):
    """A word for a number below a hundred, or a factor such as "thousand"."""

    value: int
    is_factor: bool = False
    is_ordinal: bool = False


class NumberWords:
    def __init__(self, language: Language) -> None:
        self._language, self._is_unspaced = language, is_unspaced(language.code)
        #: What "million" or "Mrd." after a number stands for.
        self.scales = _scales(language)
        #: The usual word for each small number.
        self.names: dict[int, str] = {}
        words = self._words_of_cldr()
        words |= {word: _Word(value) for word, value in language.number_synonyms.items()}
        factors = self.scales | dict(language.number_factors)
        words |= {word: _Word(value, is_factor=True) for word, value in factors.items()}
        self._words = {key_of(word): meaning for word, meaning in words.items()}
        self._first = re.compile(("" if self._is_unspaced else r"\b") + f"({any_of(words)})", re.I)
        joint = f"(?:{language.number_joint})?" if language.number_joint else ""
        self._next = re.compile(rf"[\s-]?{joint}[\s-]?({any_of(words)})", re.I)

    def _words_of_cldr(self) -> dict[str, _Word]:
        from unicode_rbnf import FormatPurpose, RbnfEngine

        locale, words = self._language.locale, dict[str, _Word]()
        with suppress(ValueError):  # The language has no rules, or none for ordinals.
            engine = RbnfEngine.for_language(locale.language if locale else "")
            for purpose in (FormatPurpose.CARDINAL, FormatPurpose.ORDINAL):
                is_ordinal = purpose is FormatPurpose.ORDINAL
                for value in (*range(101), 1000):
                    spelled = engine.format_number(value, purpose)
                    self.names.setdefault(value, spelled.text)
                    for word in spelled.text_by_ruleset.values():
                        if value >= 100:  # "hundert" for "einhundert"
                            ones = (one for one, known in words.items() if known.value == 1)
                            word = min((word.removeprefix(one).strip() for one in ones), key=len)
                        words.setdefault(word, _Word(value, value >= 100, is_ordinal))
        return {word: meaning for word, meaning in words.items() if word}

    def value_of(self, word: str) -> int:
        return int(word) if word.isdecimal() else self._words[key_of(word)].value

    def read(self, text: str) -> Iterator[Quantity]:
        """Also those that only begin a word, as in "dreimal". They are not sure."""
        position = 0
        while first := self._first.search(text, position):
            matches = self._run(first)
            words = [self._words[key_of(match[1])] for match in matches]
            # "One hundred and two hundred" begins with 100, and not with 102.
            lengths = [n for n in range(len(words), 0, -1) if _value(words[:n]) is not None]
            whole = (n for n in lengths if n == len(words) or not words[n].is_factor)
            length = next(whole, lengths[0])
            position = matches[length - 1].end()
            yield self._quantity(text, first.start(), position, words[:length])

    def _run(self, first: re.Match[str]) -> list[re.Match[str]]:
        """The number words that follow each other."""
        text, matches = first.string, [first]
        while len(matches) < _MOST_WORDS and (found := self._next.match(text, matches[-1].end())):
            matches.append(found)
        # The "Ein" of "hundert Einwohner" is no part of the number.
        end = matches[-1].end()
        if text[end : end + 1].isalpha() and not self._is_unspaced:
            apart = [index for index, match in enumerate(matches) if match[0][0].isspace()]
            return matches[: apart[-1]] if apart else matches
        return matches

    def _quantity(self, text: str, start: int, end: int, words: Sequence[_Word]) -> Quantity:
        language, value, last = self._language, _value(words) or 0, words[-1]
        values = [str(value)]
        if len(words) > 1 and last.value == 1:  # "nahm zwei Millionen ein"
            values.append(str(value - 1))
        if words[0].is_factor and (one := language.one_before(text, start)) is not None:
            start, words = one, [_Word(1), *words]
        is_small = value <= LARGEST_IN_WORDS
        is_sure = not (
            text[end : end + 1].isalnum()
            or words[0].is_factor  # "several hundred"
            or value < 2
            or (
                is_small
                and (last.is_ordinal or "-" in (text[start - 1 : start], text[end : end + 1]))
            )
        )
        # "Twenty" and "two hundred" read better as they are, and models get them right.
        is_simple = len(words) == 1 and (value < 20 or value % 10 == 0)
        is_simple |= len(words) == 2 and last.is_factor and words[0].value <= LARGEST_IN_WORDS
        digits = "" if is_simple or not is_sure else language.in_digits(value, last.is_ordinal)
        scale = last.value if last.is_factor and last.value >= 1000 else 1
        return Quantity(
            start,
            end,
            text[start:end],
            "number",
            tuple(values),
            is_sure,
            digits,
            scale,
            last.is_ordinal,
        )


@cache
def number_words(language: Language) -> NumberWords:
    return NumberWords(language)


def _value(words: Sequence[_Word]) -> int | None:
    """None if they make no one number, as "two three" and "hundred two hundred" do not."""
    #: Each is less than the factor of the one before it: 2,000, 300 and 4.
    parts: list[tuple[int, int]] = []
    for word in words:
        count = 0 if word.is_factor else word.value
        factor = word.value if word.is_factor else 1
        while parts and parts[-1][1] < factor:
            count += parts.pop()[0]
        value = (count or word.is_factor) * factor
        if parts and not 0 < value < parts[-1][1]:
            return None
        parts.append((value, factor))
    has_inner_ordinal = any(word.is_ordinal for word in words[:-1])
    return None if has_inner_ordinal else sum(value for value, _ in parts)


def _scales(language: Language) -> dict[str, int]:
    locale, scales = language.locale, {}
    for length in locale.compact_decimal_formats.values() if locale else ():
        for patterns in length.values():
            for power, pattern in patterns.items():
                form = re.fullmatch(r"0\s?([^\d']+)('\.')?", pattern.pattern)
                if form and (len(form[1]) > 2 or is_unspaced(language.code)):  # 5 m are metres.
                    scales[form[1].lower()] = int(power)
    return scales
