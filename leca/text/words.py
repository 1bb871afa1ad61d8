"""What counts as a word, and when a term stands in a text."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import regex

#: A start and an end, in characters.
Span = tuple[int, int]

HAN = "\u2e80-\u2fdf\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_HAN = re.compile(f"[{HAN}]")
#: The scripts without spaces between words: with kana, Thai, Lao, Burmese and Khmer.
UNSPACED = f"{HAN}\u3040-\u30ff\uff66-\uff9f\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED_SCRIPT = re.compile(f"[{UNSPACED}]")
_RUN = re.compile(r"\S+")
WORD = regex.compile(r"[\p{L}\p{N}\p{M}]+")


def overlap(first: Span, second: Span) -> bool:
    """Also if an empty one lies inside the other."""
    return first[0] < second[1] and second[0] < first[1]


def apart_from(spans: Iterable[Span], others: Sequence[Span]) -> list[Span]:
    """Those of `spans` that overlap none of `others`."""
    return [s for s in spans if not (others and any(overlap(s, other) for other in others))]


def is_han(character: str) -> bool:
    return _HAN.match(character) is not None


def is_unspaced_script(character: str) -> bool:
    return _UNSPACED_SCRIPT.match(character) is not None


@lru_cache(256)
def base_language(language: str) -> str:
    """``de`` for ``de_CH``."""
    return re.split("[-_]", language.lower())[0]


def is_chinese(language: str) -> bool:
    return base_language(language) in {"zh", "zho", "chi", "cmn", "yue"}


def is_southeast_asian(language: str) -> bool:
    """Their scripts have spaces only between sentences, and vowels that are combining marks."""
    return base_language(language) in {"th", "tha", "lo", "lao", "km", "khm", "my", "mya"}


@lru_cache(256)
def is_unspaced(language: str) -> bool:
    """Whether no spaces part its words, so that a term may stand anywhere."""
    is_japanese = base_language(language) in {"ja", "jpn"}
    return is_chinese(language) or is_japanese or is_southeast_asian(language)


def is_mark(character: str) -> bool:
    """Whether it combines with the character before it."""
    return bool(character) and unicodedata.category(character).startswith("M")


def is_word_character(character: str) -> bool:
    """Letters, digits and the marks that combine with them."""
    return character.isalnum() or is_mark(character)


def word_spans(text: str) -> Iterator[Span]:
    """Where the words are: what stands between spaces, less punctuation at its ends."""
    for match in _RUN.finditer(text):
        start, end = match.span()
        if not match[0].isalnum():
            while start < end and not is_word_character(text[start]):
                start += 1
            while start < end and not is_word_character(text[end - 1]):
                end -= 1
        if start < end:
            yield start, end


def occurrences(term: str, text: str, anywhere: bool = False) -> Iterator[Span]:
    """Every span, overlapping ones too, at which `term` is present in `text`.

    It is present in its own case, with no letter or digit directly before or after it.
    `anywhere` lifts the second condition, but a combining mark still makes it another word.
    """
    start = text.find(term)
    while start >= 0:
        end = start + len(term)
        before, after = text[start - 1 : start], text[end : end + 1]
        if not is_mark(after) and (anywhere or not (is_word_character(before) or after.isalnum())):
            yield start, end
        start = text.find(term, start + 1)


def first_present(phrases: Iterable[str], text: str, anywhere: bool) -> str | None:
    return next((p for p in phrases if next(occurrences(p, text, anywhere), None)), None)


def common_length(first: str, second: str) -> int:
    """How many characters the two begin with alike."""
    differences = (i for i, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))


def words_of(text: str) -> list[str]:
    """The words of `text`. Each Chinese character counts as one."""
    spaced = text if text.isascii() else _HAN.sub(r" \g<0> ", text)
    return [spaced[start:end] for start, end in word_spans(spaced)]


def looks_chinese(lines: Iterable[str]) -> bool:
    words = [word for line in islice(lines, 1000) for word in words_of(line)]
    return sum(map(is_han, words)) > len(words) / 2


def counted(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"
