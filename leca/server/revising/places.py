"""Finding the place in one version of a sentence that answers to a place in another."""

from __future__ import annotations

from difflib import SequenceMatcher
from itertools import accumulate

import regex

from leca.text.edits import Edit, Edited
from leca.text.words import UNSPACED, WORD, Span, occurrences, overlap

#: A word or any other character, with the space before it.
_TOKEN = regex.compile(rf"\s*(?:[\w--[{UNSPACED}]]+|\S)|\s+", regex.V1)
#: A word of up to this many letters may stand elsewhere by chance, as an article does.
_SHORT = 4


def changes(old: str, new: str) -> list[Edit]:
    """The edits of whole words that turn `old` into `new`."""
    before, after = _TOKEN.findall(old), _TOKEN.findall(new)
    starts = list(accumulate(map(len, before), initial=0))
    steps = SequenceMatcher(None, before, after).get_opcodes()
    return [(starts[a], starts[b], "".join(after[c:d])) for t, a, b, c, d in steps if t != "equal"]


def counterpart(place: int, old: str, new: str) -> tuple[int, Span]:
    """Where the word at `place` of `old` would begin in `new`, and the words that differ there."""
    edited = Edited(old, changes(old, new))
    start, end = block = edited.forward((place, place + 1))
    first, last = edited.back(block) if start < end else (place, place + 1)
    theirs = [each for each in word_starts(old, last - 1)[1:] if each >= first]
    ours = [each for each in word_starts(new, end - 1)[1:] if each >= start]
    index = (sum(each <= place for each in theirs) - 0.5) * len(ours) / max(1, len(theirs))
    return ours[int(max(0, index))] if ours else word_starts(new, start)[-1], block


def place_for(span: Span, was: str, old: str, new: str, earliest: int) -> Span | None:
    """Where `new` has the words at `span` of `old`, or else `was`, or others in their stead."""
    words = old[slice(*span)]
    block = trimmed(new, Edited(old, changes(old, new)).forward(span))
    found = [
        [place for place in occurrences(phrase, new) if place[0] >= earliest]
        for phrase in filter(None, (words, was))
    ]
    there = [place for places in found for place in places if overlap(place, block)]
    if there:
        return there[0]
    if moved := [
        places[0] for places in found if len(places) == 1 and len(new[slice(*places[0])]) > _SHORT
    ]:
        return moved[0]
    sizes = [len(_TOKEN.findall(text)) for text in (new[slice(*block)], words, was)]
    is_alike = WORD.search(new, *block) and sizes[0] in sizes[1:]
    return block if is_alike and block[0] >= earliest else None


def word_starts(text: str, last: int) -> list[int]:
    """Where the words and signs of `text` begin, up to the one that has the place `last`."""
    tokens = (token for token in _TOKEN.finditer(text) if token.start() <= last)
    return [0, *(token.end() - len(token[0].lstrip()) for token in tokens)]


def trimmed(text: str, span: Span) -> Span:
    """Without the spaces at its ends."""
    words = text[slice(*span)]
    start = span[1] - len(words.lstrip())
    return start, start + len(words.strip())
