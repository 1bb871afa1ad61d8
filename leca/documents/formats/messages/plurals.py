"""A language's plural categories, and a number that shows each of them to a model."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import cache

from leca.languages import language_of

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
#: Models copy these as digits, where they would spell a small number out.
_COPIED_WELL = (71, 82, 93, 64, 57, 46, 38)
MANY = _COPIED_WELL[0]


def example_count(numbers: Collection[int]) -> int:
    """One of the `numbers` that share a form. It is 1 only if that form is a singular."""
    if 1 in numbers and 2 not in numbers:
        return 1
    return next((n for n in (*_COPIED_WELL, *sorted(numbers)) if n in numbers), MANY)


@cache
def numbers_by_category(language: str, ordinal: bool = False) -> Mapping[str, Collection[int]]:
    """CLDR's categories, with their whole numbers below 200. Some, as for millions, have none."""
    from babel.plural import PluralRule

    if locale := language_of(language).locale:
        rule = locale.ordinal_form if ordinal else locale.plural_form
    else:  # A model may have a code of its own.
        rule = PluralRule({} if ordinal else {"one": "n is 1"})
    categories = list(map(rule, range(200)))
    return {
        category: frozenset(n for n, its in enumerate(categories) if its == category)
        for category in CATEGORIES
        if category in rule.tags or category == "other"
    }


def plural_counts(language: str) -> dict[str, int]:
    """Each plural category, with its example."""
    categories = numbers_by_category(language)
    # In Slavic languages, the form for fractions is closest to that for a few.
    return {
        category: example_count(numbers or categories.get("few", ()))
        for category, numbers in categories.items()
    }
