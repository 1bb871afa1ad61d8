"""When a person's translation has a glossary's term. People are freer than the search may be."""

from __future__ import annotations

import re

from leca.languages import language_of
from leca.terms.presence import inflected_places, places_of
from leca.terms.term import Term
from leca.text.words import WORD

#: The word after a noun may be the head of a compound: "source language".
_HEAD = re.compile(r"(?: and| or)?[ /-]([a-z]{3,})")


def is_required(term: Term, source: str, target: str, languages: tuple[str, str]) -> bool:
    """Not if the translation shows that its word is a verb, or part of a compound or a name."""
    (start, end), (first, second) = term.span or (0, 0), map(language_of, languages)
    word, before, after = source[start:end], source[max(0, start - 40) : start], source[end:][:40]
    if re.search(r"(\w-|[@_])$", before) or after.startswith(("_", "@")):
        return False
    head = _HEAD.match(after)
    head = None if head and first.is_function_word(head[1]) else head
    if all(spelling[0].isupper() for spelling in term.spellings):  # A noun.
        # "Report abuse" as "Missbrauch melden".
        if (
            not before.strip()
            and second.is_command(target)
            and not first.auxiliaries.intersection(source.split())
        ):
            return False
        # With "source" as Ausgangstext, "source language" is rightly Ausgangssprache.
        if head and any(part and part in target for part in map(second.first_part, term.spellings)):
            return False
    elif f"{word.capitalize()}-" in target:  # A verb's entry, and the noun of "Pull-Branch".
        return False
    left, right = re.search(r"[A-Z]\w* $", before), re.match(r" [A-Z]\w*", after)
    names = [left and left[0] + word, right and word + right[0]] if word[:1].isupper() else []
    spaced = target.replace("-", " ")
    # "issue tracker" as Issue-Tracker, or "pull or merge request" as Pull- oder Merge-Request.
    loan = head and rf"{re.escape(word.title())}[ /]+(?:[a-z]{{2,4}} )?{head[1].title()}"
    is_loan = loan and re.search(loan, spaced)
    is_copy = source.strip() == target.strip()
    return is_copy or not (is_loan or any(name and name in spaced for name in names))


def is_rendered(term: Term, text: str, language: str, exact: bool) -> bool:
    if any(places_of(term, text, language)):
        return True
    return not exact and any(
        all(_has_word(word, text, language) for word in WORD.findall(spelling))
        for spelling in term.spellings
        if WORD.search(spelling[0]) and WORD.search(spelling[-1])  # C++ is no C.
    )


def _has_word(word: str, text: str, language: str) -> bool:
    """In any form or case, or as the stem of another word: a noun may have become a verb."""
    rules = language_of(language)
    return (
        word.lower() in rules.pronouns
        or rules.has_stem_of(word, text)
        or any(inflected_places(word, text, language, any_case=True))
    )
