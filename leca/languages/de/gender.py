"""The gender of a German noun. A small model does not know it for the rare nouns of a glossary."""

from __future__ import annotations

import re

from leca.languages.de.nouns import GENDERS, by_ending, table

ARTICLES = {"masculine": "der", "feminine": "die", "neuter": "das"}
#: A noun of this length hardly ends another word by chance.
SURE_HEAD = 5
#: They decide the gender of any word, also of a loan that no dictionary has yet.
_SUFFIXES = {
    "der": ("ismus", "ator", "ling", "izer"),
    "die": ("ung", "heit", "keit", "schaft", "ion", "tät", "enz", "anz", "ik", "erei"),
    "das": ("chen", "lein", "ment", "ium", "tory", "ing"),
}
#: An article, and any adjectives after it. After a comma, "der" may be a relative pronoun.
_DETERMINER = re.compile(
    r"\b(?i:(?<!, )d(er|ie|as|en|em|es)|(?:dies|jed|welch)(e[rsnm]?)"
    r"|(?:k?ein|[mds]ein|ihr)(e[rsnm]?|))"
    r" (?:[a-zäöüß]{3,}(e[rsnm]?) )*$"
)
#: The endings of those three kinds of article that a gender's singular may have.
_ENDINGS = {
    "der": ("er en em es", "er en em es", " en em es"),
    "die": ("ie er", "e er", "e er"),
    "das": ("as em es", "es em", " em es"),
}


def by_suffix(noun: str) -> str | None:
    return next((article for article, ends in _SUFFIXES.items() if noun.endswith(ends)), None)


def lists(noun: str) -> bool:
    return noun.lower() in table(GENDERS)


def wrong_article(before: str, article: str) -> int | None:
    """Where an article starts that ends the text `before` a noun, and is not for its gender."""
    found = _DETERMINER.search(before, max(0, len(before) - 80))
    if found is None:
        return None
    *endings, adjective = found.groups()
    kind, ending = next((i, own.lower()) for i, own in enumerate(endings) if own is not None)
    if not ending and adjective:  # After "ein", the adjective shows the gender.
        return None if (article, adjective) in (("der", "er"), ("das", "es")) else found.start()
    return None if ending in _ENDINGS[article][kind].split(" ") else found.start()


def article_of(noun: str) -> str | None:
    return by_ending(table(GENDERS), noun.lower())
