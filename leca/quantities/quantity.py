"""What the readers of numbers, times, dates and units find."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Literal, NamedTuple

_ALIKE = {" ": r"[\s-]", "'": "['’]"}


class Quantity(NamedTuple):
    start: int
    end: int
    #: As it is written, with any word such as "million" or "pm".
    text: str
    kind: Literal["number", "time", "date", "unit"]
    #: What it may mean, the likeliest first: ``1500.5``, ``16:10``, ``23/11/21``, ``length-foot``.
    values: tuple[str, ...]
    #: False where it may be something else, or be put otherwise: "one of them", "miles away".
    is_sure: bool = True
    #: The same in digits, if a model copies those better.
    digits: str = ""
    #: 1,000,000 for a number that ends in "million", and so on.
    scale: int = 1
    is_ordinal: bool = False
    #: For a unit, the values of the number that it stands with.
    amount: tuple[str, ...] = ()


def any_of(phrases: Iterable[str]) -> str:
    """A pattern for the longest of them that fits, to be compiled with ``re.IGNORECASE``.

    A space and a hyphen count alike, as do both apostrophes.
    """
    return _trie(re.sub(r"[\s-]", " ", phrase).replace("’", "'") for phrase in phrases) or "(?!)"


def _trie(phrases: Iterable[str]) -> str:
    """`re` tries alternatives one by one, so those that begin alike share that beginning."""
    rests = defaultdict[str, list[str]](list)
    for phrase in sorted(phrases):
        first = phrase[:1]
        rests[first.lower() if len(first.lower()) == 1 else first].append(phrase[1:])
    may_end = rests.pop("", None) is not None
    branches = [(_ALIKE.get(c) or re.escape(c)) + _trie(rest) for c, rest in rests.items()]
    if not branches or (len(branches) == 1 and not may_end):
        return "".join(branches)
    return f"(?:{'|'.join(branches)}){'?' * may_end}"


def key_of(phrase: str) -> str:
    """The same for all that one phrase of `any_of` matches, in any case."""
    return re.sub("[İı]", "i", re.sub(r"[\s'’-]", "", phrase)).casefold()
