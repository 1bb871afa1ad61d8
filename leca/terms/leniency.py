"""When a person's translation has a glossary's term. People are freer than the search may be."""

from __future__ import annotations

import re

from leca.languages import language_of
from leca.terms.presence import inflected_places, places_of
from leca.terms.term import Term
from leca.text.words import WORD

#: A glossary lists these to settle the form of address. Any sentence may do without them.
_PRONOUNS = ("i", "my", "our", "we", "you", "your")
#: The word before one of these is a verb, unless it follows one too: "issue the payment".
_DETERMINER = re.compile(r" (a|an|the|this|these|your) ", re.IGNORECASE)
_BEFORE_A_VERB = re.compile(r"\b(please|can|cannot|must|should|will|(do|does|could) not) $", re.I)
_AUXILIARY = re.compile(r"\b(is|are|was|were|has|have|be|been)\b")
_GERMAN_INSTRUCTION = re.compile(r"^\w+n Sie\b|(?:^|\s(?=[a-zäöü]))(\w+n)\W*$")
#: Any other word after a noun may be the head of a compound: "source language".
_HEAD = re.compile(r"(?: and| or)?[ /-](?!(?:and|are|for|from|has|that|the|was|with)\b)([a-z]{3,})")
#: A German compound's first part, with its linking s.
_FIRST_PART = re.compile(r"\w{5,}?s(?=\w{4})")


def is_required(term: Term, source: str, target: str, language: str) -> bool:
    """Not if its word is something else: part of ``open-source`` or of a name, or a verb."""
    start, end = term.span or (0, 0)
    word, before, after = source[start:end], source[max(0, start - 40) : start], source[end:][:40]
    if (
        word.lower() in _PRONOUNS
        or re.search(r"(\w-|[@_])$", before)
        or after.startswith(("_", "@"))
    ):
        return False
    if all(spelling[0].isupper() for spelling in term.spellings):  # A noun.
        if _is_verb(before, after):
            return False
        if language_of(language).capitalises_nouns and (
            (not before.strip() and _is_instruction(source, target, language))
            or (_HEAD.match(after) and _has_first_part(term, target, language))
        ):
            return False
    elif f"{word.capitalize()}-" in target:  # A verb's entry, and the noun of "Pull-Branch".
        return False
    left, right = re.search(r"[A-Z]\w* $", before), re.match(r" [A-Z]\w*", after)
    names = [left and left[0] + word, right and word + right[0]] if word[:1].isupper() else []
    head, spaced = _HEAD.match(after), target.replace("-", " ")
    # "issue tracker" as Issue-Tracker, or "pull or merge request" as Pull- oder Merge-Request.
    loan = head and rf"{re.escape(word.title())}[ /]+(?:oder |und )?{head[1].title()}"
    is_loan = loan and re.search(loan, spaced)
    is_copy = source.strip() == target.strip()
    return is_copy or not (is_loan or any(name and name in spaced for name in names))


def _is_verb(before: str, after: str) -> bool:
    has_object = _DETERMINER.match(after) and not _DETERMINER.search(f" {before[-12:]}")
    return bool(has_object or _BEFORE_A_VERB.search(before))


def _is_instruction(source: str, german: str, language: str) -> bool:
    """Then the source starts with a verb: "Report abuse" as "Missbrauch melden"."""
    found = _GERMAN_INSTRUCTION.search(german)
    if not found or not found[1]:
        return bool(found)
    infinitive = found[1].lower()
    return (
        not _AUXILIARY.search(source)
        and language_of(language).listed_lemma(infinitive) == infinitive
    )


def _has_first_part(term: Term, german: str, language: str) -> bool:
    """With "source" as Ausgangstext, "source language" is rightly Ausgangssprache."""
    parts = filter(None, map(_FIRST_PART.match, term.spellings))
    return any(
        part[0] in german and language_of(language).is_listed(part[0][:-1]) for part in parts
    )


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
