"""The gender of a German noun. A small model does not know it for the rare nouns of a glossary."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from leca.text.words import base_language

#: Lowercase nouns under ``[der]``, ``[die]`` and ``[das]``, and other forms under ``[]``.
TABLE = Path(__file__).with_name("genders.de.txt")
_SHORTEST_HEAD, _LONGEST_HEAD, _SHORTEST_MODIFIER = 3, 40, 3


def article_of(term: str, language: str) -> str | None:
    """``der``, ``die`` or ``das`` for a singular noun, perhaps after lowercase words."""
    *modifiers, noun = term.split() or [""]
    noun = noun.rpartition("-")[2]
    if base_language(language) != "de" or not noun.istitle() or not noun.isalpha():
        return None
    return article_in(_articles(), noun.lower()) if all(map(str.islower, modifiers)) else None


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
