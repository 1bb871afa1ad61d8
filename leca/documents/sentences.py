"""Splitting a paragraph into sentences, and putting their translations together again.

sentencex and simplemma cut inside more sentences of news, and cut "Is it on? she asked." in two.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

_CLOSERS = "\"'”’»«“)\\]）」』"
#: A possible end of a sentence: Western punctuation and a gap, Chinese punctuation, or a line end.
_END = re.compile(
    rf"(?<![.!?…])[.!?…]+[{_CLOSERS}]*(?P<gap>\s+)|[。！？]+[”’）」』]*(?P<wide>\s*)|(?P<line>\n\s*)"
)
_NEXT_WORD = re.compile(r"[\"'“‘„‚«»¿¡(\[]*(\w)")
_LAST_WORD = re.compile(r"[\w.]*$")
#: Languages that write an ordinal number with a dot.
_DOTTED_ORDINALS = {"cs", "da", "de", "et", "fi", "hr", "hu", "lv", "no", "pl", "sk", "sl", "tr"}
_LOOK_BACK = 30


class Sentence(NamedTuple):
    text: str
    #: The white space after it.
    gap: str = ""


@cache
def _abbreviations(language: str) -> frozenset[str]:
    """Moses's list for the language, or its English one."""
    from sacremoses.corpus import NonbreakingPrefixes

    words = NonbreakingPrefixes().words(language)
    return frozenset(word for word in words if "#NUMERIC_ONLY#" not in word)


def _ends_sentence(text: str, end: re.Match[str], language: str) -> bool:
    if end["gap"] is None or "\n" in end["gap"]:
        return True
    following = _NEXT_WORD.match(text, end.end())
    if following is None or following[1].islower():
        return False
    if end[0].rstrip() != ".":
        return True
    word = _LAST_WORD.findall(text[max(0, end.start() - _LOOK_BACK) : end.start()])[0]
    if word.isdecimal():  # An item's number, or an ordinal.
        is_first_word = end.start() == len(word)
        return not (is_first_word or (len(word) < 3 and language in _DOTTED_ORDINALS))
    dotted = "." in word and len(word.rpartition(".")[2]) == 1 and word[-1].isalpha()  # U.S.
    numbered = following[1].isdecimal() and len(word) <= 4  # No. 5, Fig. 2, Jan. 3
    return not (dotted or numbered or word in _abbreviations(language))


def split_sentences(text: str, language: str, whole: Collection[str] = ()) -> list[Sentence]:
    """At least one sentence. No phrase of `whole` is cut, in whatever case it stands."""
    language, text = re.split("[-_]", language.lower())[0], text.strip()
    patterns = (
        r"\s+".join(map(re.escape, phrase.split())) for phrase in whole if _END.search(phrase)
    )
    protected = [found.span() for pattern in patterns for found in re.finditer(pattern, text, re.I)]
    sentences, start = [], 0
    for end in _END.finditer(text):
        gap = end[end.lastgroup or 0]
        inside = any(first < end.end() < last for first, last in protected)
        if end.end() < len(text) and not inside and _ends_sentence(text, end, language):
            sentences.append(Sentence(text[start : end.end() - len(gap)], gap))
            start = end.end()
    return [*sentences, Sentence(text[start:])]


def joined(translations: Sequence[str], gaps: Iterable[str], unspaced: bool) -> str:
    """With the source's white space between them, as far as the target's script has any."""
    parts = [
        text + (gap if "\n" in gap else gap.strip(" ") if unspaced else gap or " ")
        for text, gap in zip(translations[:-1], gaps, strict=False)
    ]
    return "".join([*parts, translations[-1]])
