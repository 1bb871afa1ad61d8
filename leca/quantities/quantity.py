"""What the readers of numbers, times, dates and units find."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple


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
    """A pattern for the longest of them that fits. A space and a hyphen count alike."""
    ordered = sorted(set(phrases), key=lambda phrase: (-len(phrase), phrase))
    patterns = (r"[\s-]".join(map(re.escape, re.split(r"[\s-]", phrase))) for phrase in ordered)
    return "|".join(patterns).replace("'", "['’]") or "(?!)"


def key_of(phrase: str) -> str:
    """The same for all that one phrase of `any_of` matches, in any case."""
    return re.sub("[İı]", "i", re.sub(r"[\s'’-]", "", phrase)).casefold()
