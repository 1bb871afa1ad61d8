"""Tables of German nouns. A compound behaves as its last part, so a table holds endings.

In a table's file, each value stands in square brackets above the lowercase words that have it.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

GENDERS, PLURALS = (Path(__file__).with_name(name) for name in ("genders.txt", "plurals.txt"))
_SHORTEST_HEAD, _LONGEST_HEAD, _SHORTEST_MODIFIER = 3, 40, 3
_LAST_BACK_VOWEL = re.compile(r"(?i)(au|aa|[aou])(?=[^aou]*$)")
_UMLAUTS = dict(zip("aouAOU", "äöüÄÖÜ", strict=True))


@cache
def table(path: Path) -> dict[str, str]:
    _credit, *groups = path.read_text("utf-8").split("\n[")
    lists = (group.partition("]") for group in groups)
    return {noun: value for value, _, nouns in lists for noun in nouns.split()}


def by_ending(values: Mapping[str, str], noun: str) -> str | None:
    """The value of the longest listed ending of a lowercase noun."""
    first = max(_SHORTEST_MODIFIER, len(noun) - _LONGEST_HEAD)
    starts = (0, *range(first, len(noun) - _SHORTEST_HEAD + 1))
    return next((values[noun[i:]] for i in starts if noun[i:] in values), "") or None


def with_umlaut(noun: str) -> str:
    return _LAST_BACK_VOWEL.sub(lambda v: _UMLAUTS[v[0][0]] + v[0][1:].strip("a"), noun, count=1)


def plural_of(noun: str) -> str | None:
    """A rule has ``¨`` for an umlaut, a ``-`` for each letter that goes, and the new ending."""
    if not (rule := by_ending(table(PLURALS), noun.lower())):
        return None
    stem = with_umlaut(noun) if rule.startswith("¨") else noun
    return stem[: len(stem) - rule.count("-")] + rule.lstrip("¨-")
