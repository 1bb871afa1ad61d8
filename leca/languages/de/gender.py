"""The gender of a German noun. A small model does not know it for the rare nouns of a glossary."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

#: Lowercase nouns under ``[der]``, ``[die]`` and ``[das]``, and other forms under ``[]``.
TABLE = Path(__file__).with_name("genders.txt")
_SHORTEST_HEAD, _LONGEST_HEAD, _SHORTEST_MODIFIER = 3, 40, 3


def article_of(noun: str) -> str | None:
    return article_in(_articles(), noun.lower())


def article_in(articles: Mapping[str, str], noun: str) -> str | None:
    """A compound has the gender of its last part, so the longest listed ending decides."""
    first = max(_SHORTEST_MODIFIER, len(noun) - _LONGEST_HEAD)
    starts = (0, *range(first, len(noun) - _SHORTEST_HEAD + 1))
    return next((articles[noun[i:]] for i in starts if noun[i:] in articles), "") or None


@cache
def _articles() -> dict[str, str]:
    _credit, *groups = TABLE.read_text("utf-8").split("\n[")
    lists = (group.partition("]") for group in groups)
    return {noun: article for article, _, nouns in lists for noun in nouns.split()}
