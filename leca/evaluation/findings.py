"""What is wrong with a translation's terms, placeholders and numbers. It takes no model.

People translate more freely than the search may, so a term counts in more shapes than there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.document import ICU_CHOICE
from leca.terms.avoided import avoided_in
from leca.terms.glossary import Glossary
from leca.terms.lemmas import is_listed, listed_lemma
from leca.terms.numbers import number_changes
from leca.terms.presence import WORD, inflected_places, places_of
from leca.terms.protected import blanked, protected_spans, span_changes, tag_pairs
from leca.terms.term import Request, Term
from leca.text.cleaning import cleaned
from leca.text.words import base_language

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
_GERMAN_ENDING = re.compile(r"(?<=\w{4})(ungen|ung|ieren|ern|e[mnrst]?|[nst])$")
_GERMAN_ARTICLES = ("das", "dem", "den", "der", "des", "die", "von")
_UMLAUTS = str.maketrans("äöü", "aou")
_SHORTEST_STEM = 4
#: The first half of a compound whose second follows later, as in "Ein- und Ausgabe".
_HALF_COMPOUND = re.compile(r"(\w{3,})-[\s,/]")
_TEXT_ATTRIBUTE = re.compile(r"""\s+(?:alt|aria-label|title)=(?:"[^"]*"|'[^']*')""")


class Finding(NamedTuple):
    #: missing-term, forbidden-term, placeholder, number or empty.
    kind: str
    message: str


def findings_in(pair: Pair, languages: Languages, glossary: Glossary | None) -> Iterator[Finding]:
    source, target = cleaned(pair.source), cleaned(pair.target)
    if source.strip() and not target.strip():
        yield Finding("empty", "the translation is empty")
        return
    if glossary:
        yield from _term_findings(source, target, languages, glossary)
    # Each language has its own branches of an ICU message, so nothing can be counted.
    if ICU_CHOICE.search(source):
        return
    for message in _placeholder_faults(source, target, pair.plural):
        yield Finding("placeholder", message)
    changes = number_changes(source, target, languages)
    for number in changes.lost:
        if not (pair.plural and number.text == "1"):
            others = " and ".join(other.text for other in changes.added)
            instead = f"; the translation has {others}" if others else ""
            yield Finding("number", f"the number {number.text} is missing{instead}")


def _term_findings(
    source: str, target: str, languages: Languages, glossary: Glossary
) -> Iterator[Finding]:
    source, target = (blanked(text, protected_spans(text)) for text in (source, target))
    request = glossary.applied(Request(source), languages)
    # Once is enough: a translator may say "it" for a term's second mention.
    terms = (t for t in reversed(request.terms) if _is_required(t, source, target, languages[1]))
    for term in reversed({term.spellings: term for term in terms}.values()):
        if not _is_present(term, target, languages[1], glossary.options.exact):
            wanted = " or ".join(map(repr, term.spellings))
            yield Finding("missing-term", f"{term.source!r} is not translated as {wanted}")
    for word in avoided_in(target, request, languages[1], dodges=False):
        yield Finding("forbidden-term", f"{word!r} is forbidden")


def _is_required(term: Term, source: str, target: str, language: str) -> bool:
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
        if base_language(language) == "de" and (
            (not before.strip() and _is_instruction(source, target))
            or (_HEAD.match(after) and _has_first_part(term, target))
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


def _is_instruction(source: str, german: str) -> bool:
    """Then the source starts with a verb: "Report abuse" as "Missbrauch melden"."""
    found = _GERMAN_INSTRUCTION.search(german)
    if not found or not found[1]:
        return bool(found)
    infinitive = found[1].lower()
    return not _AUXILIARY.search(source) and listed_lemma(infinitive, "de") == infinitive


def _has_first_part(term: Term, german: str) -> bool:
    """With "source" as Ausgangstext, "source language" is rightly Ausgangssprache."""
    parts = filter(None, map(_FIRST_PART.match, term.spellings))
    return any(part[0] in german and is_listed(part[0][:-1], "de") for part in parts)


def _is_present(term: Term, text: str, language: str, exact: bool) -> bool:
    if any(places_of(term, text, language)):
        return True
    return not exact and any(
        all(_has_word(word, text, language) for word in WORD.findall(spelling))
        for spelling in term.spellings
        if WORD.search(spelling[0]) and WORD.search(spelling[-1])  # C++ is no C.
    )


def _has_word(word: str, text: str, language: str) -> bool:
    """In any form or case, or as the stem of another word: a noun may have become a verb."""
    folded, stem = (each.lower().translate(_UMLAUTS) for each in (text, word))
    if base_language(language) != "de":
        stem = stem[: max(_SHORTEST_STEM + 1, len(stem) - 2)]
        is_held = (
            re.search(rf"\b{re.escape(stem)}", folded) if len(stem) >= _SHORTEST_STEM else None
        )
        return bool(is_held) or any(inflected_places(word, text, language, any_case=True))
    if word.lower() in _GERMAN_ARTICLES:
        return True
    stem = _GERMAN_ENDING.sub("", stem)
    if len(stem) >= _SHORTEST_STEM and stem in folded.replace("-", ""):
        return True
    verb = re.sub(r"(?<=\w{4})ung$", "en", word.lower())  # Its particle may part: "löst … aus".
    if verb != word.lower() and any(inflected_places(verb, text, language, any_case=True)):
        return True
    halves = _HALF_COMPOUND.findall(folded)
    if any(stem.startswith(half) and stem.removeprefix(half) in folded for half in halves):
        return True
    return any(inflected_places(word, text, language, any_case=True))


def _placeholder_faults(source: str, target: str, plural: str | None) -> Iterator[str]:
    source, target = _placeholders(source), _placeholders(target, source)
    changes = span_changes(source, target)
    lost, added = changes.lost, changes.added
    if plural:  # The singular may write its number out, or have it where the source does not.
        added = span_changes(_placeholders(plural), target).added if added else []
        lost = lost if len(lost) > 1 or any(text[0] not in "%{" for text in lost) else []
    for texts, fault in ((lost, "is missing"), (added, "is not in the source")):
        for text, times in Counter(texts).items():
            yield f"{text} {fault}" + (f" ({times} times)" if times > 1 else "")
    if changes.reordered:
        yield "placeholders without a number have changed places"
    if changes.badly_nested:
        yield "the tags are not nested as in the source"


def _placeholders(text: str, source: str = "") -> str:
    """Only those that a program relies on: a translator may adapt a path, or ``<file>``."""
    spans = protected_spans(text)
    paired = {index for pair in tag_pairs(spans).items() for index in pair}
    kept = []
    for index, (_, _, span, kind) in enumerate(spans):
        if kind == "tag":
            is_markup = index in paired or re.search("[/=]", span) or (source and span in source)
            kept += [_TEXT_ATTRIBUTE.sub("", span)] if is_markup else []
        elif kind in ("printf", "braces", "url", "email") and span != "%%":
            kept.append(span)
    return " ".join(kept)
