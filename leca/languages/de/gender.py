"""The gender of a German noun. A small model does not know it for the rare nouns of a glossary."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path

#: Lowercase nouns under ``[der]``, ``[die]`` and ``[das]``, and other forms under ``[]``.
TABLE = Path(__file__).with_name("genders.txt")
_SHORTEST_HEAD, _LONGEST_HEAD, _SHORTEST_MODIFIER = 3, 40, 3
ARTICLES = {"masculine": "der", "feminine": "die", "neuter": "das"}
#: A noun of this length hardly ends another word by chance.
SURE_HEAD = 5
#: They decide the gender of any word, also of a loan that no dictionary has yet.
_SUFFIXES = {
    "der": ("ismus", "ator", "ling", "izer"),
    "die": ("ung", "heit", "keit", "schaft", "ion", "tät", "enz", "anz", "ik", "erei"),
    "das": ("chen", "lein", "ment", "ium", "tory", "ing"),
}
#: An article, and any adjectives after it.
_DETERMINER = re.compile(
    r"\b(?:(?i:d(er|ie|as|en|em|es)|(?:dies|jed|welch)(e[rsnm]?)|(?:k?ein|[mds]ein|ihr)(e[rsnm]?|)))"
    r" (?:[a-zäöüß]{3,}e[rsnm]? )*$"
)
#: The endings of those three kinds of article that a gender's singular may have.
_ENDINGS = {
    "masculine": ("er en em es", "er en em es", " en em es"),
    "feminine": ("ie er", "e er", "e er"),
    "neuter": ("as em es", "es em", " em es"),
}


def by_suffix(noun: str) -> str | None:
    return next((article for article, ends in _SUFFIXES.items() if noun.endswith(ends)), None)


def lists(noun: str) -> bool:
    return noun.lower() in _articles()


def wrong_article(before: str, gender: str) -> int | None:
    """Where an article starts that ends the text `before` a noun, and is not for its gender."""
    found = _DETERMINER.search(before, max(0, len(before) - 80))
    if found is None or found.lastindex is None:
        return None
    allowed = _ENDINGS[gender][found.lastindex - 1].split(" ")
    return None if found[found.lastindex].lower() in allowed else found.start()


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
