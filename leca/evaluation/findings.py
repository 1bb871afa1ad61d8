"""What is wrong with a translation's terms, placeholders, numbers and meaning. It takes no model.

People translate more freely than the search may, so a term counts in more shapes than there.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import chain, starmap
from typing import NamedTuple

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.messages import compared
from leca.engine.checks import MEANING, UNTRANSLATED, changed_quantities, checked
from leca.engine.faults import Draft
from leca.engine.segment import Segment
from leca.languages import language_of
from leca.terms.avoided import avoided_in
from leca.terms.glossary import Glossary
from leca.terms.leniency import is_rendered, is_required
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request, Term
from leca.text.cleaning import cleaned
from leca.text.words import WORD

#: Words that begin with a capital, which commands and identifiers do not.
_LABEL = re.compile(r"[A-Z][a-z]+(?: [a-z]+)+\W*")


class Finding(NamedTuple):
    #: missing-term, forbidden-term, empty, or a kind of `compared`, of a `Gap`, of a check.
    kind: str
    message: str


def findings_in(
    pair: Pair, languages: Languages, glossary: Glossary | None, is_strict: bool = False
) -> Iterator[Finding]:
    """With `is_strict`, only a glossary excuses a message that is its source again."""
    source, target = cleaned(pair.source), cleaned(pair.target)
    if source.strip() and not target.strip():
        yield Finding("empty", "the translation is empty")
        return
    faults, sentences = compared(source, target, pair.syntax, languages, pair.plural)
    terms = (_term_findings(*each[:2], languages, glossary) for each in sentences if glossary)
    meaning = (_meaning_findings(*each, languages, glossary) for each in sentences)
    same = (each for each, its, _ in sentences if pair.syntax and each == its)
    is_copy = any(_is_copy(each, languages, glossary, is_strict) for each in same)
    copied = [Finding(UNTRANSLATED.name, "it is the same as its source")] * is_copy
    # The forms of one message often share a fault.
    yield from dict.fromkeys(chain(*terms, starmap(Finding, faults), *meaning, copied))


def _is_copy(text: str, languages: Languages, glossary: Glossary | None, is_strict: bool) -> bool:
    """Whether a label that is the same in both languages should not be.

    The engine's check lets "Save file" pass, since German dictionaries list both words as nouns.
    """
    source, target = map(language_of, languages)
    matches = glossary.matches(text, languages[0]) if glossary else ()
    kept = {word.lower() for m in matches for t in m.entry.targets for word in WORD.findall(t)}
    words = (w for w in WORD.findall(blanked(text, protected_spans(text))) if w.lower() not in kept)
    own = [
        w for w in words if len(w) > 1 and w.isalpha() and not w.isupper() and source.is_listed(w)
    ]
    if is_strict:
        return bool(own)
    is_label = bool(_LABEL.fullmatch(text))
    return is_label and any(word.islower() and not target.listed_lemma(word) for word in own)


def _meaning_findings(
    source: str, target: str, plural: str | None, languages: Languages, glossary: Glossary | None
) -> Iterator[Finding]:
    # A glossary may say that a word stays as it is.
    matches = glossary.matches(source, languages[0]) if glossary else ()
    segment = Segment(Request(source, tuple(Term(m.entry.targets) for m in matches)), languages)
    for fault in checked(segment, Draft(target), (changed_quantities, *MEANING)).faults:
        # The singular of a plural message may do without its count.
        if not (plural and fault.span and source[slice(*fault.span)] == "1"):
            yield Finding(fault.kind.name, fault.message)


def _term_findings(
    source: str, target: str, languages: Languages, glossary: Glossary
) -> Iterator[Finding]:
    source, target = (blanked(text, protected_spans(text)) for text in (source, target))
    request = glossary.applied(Request(source), languages)
    # Once is enough: a translator may say "it" for a term's second mention.
    terms = (t for t in reversed(request.terms) if is_required(t, source, target, languages))
    for term in reversed({term.spellings: term for term in terms}.values()):
        if not is_rendered(term, target, languages[1], glossary.options.exact):
            wanted = " or ".join(map(repr, term.spellings))
            yield Finding("missing-term", f"{term.source!r} is not translated as {wanted}")
    for word in avoided_in(target, request, languages[1]):
        yield Finding("forbidden-term", f"{word!r} is forbidden")
