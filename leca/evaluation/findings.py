"""What is wrong with a translation's terms, placeholders, numbers and meaning. It takes no model.

People translate more freely than the search may, so a term counts in more shapes than there.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain, starmap
from typing import NamedTuple

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.messages import compared
from leca.engine.checks import MEANING, changed_quantities, checked
from leca.engine.faults import Draft
from leca.engine.segment import Segment
from leca.terms.avoided import avoided_in
from leca.terms.glossary import Glossary
from leca.terms.leniency import is_rendered, is_required
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Request, Term
from leca.text.cleaning import cleaned


class Finding(NamedTuple):
    #: missing-term, forbidden-term, empty, or a kind of `compared`, of a `Gap`, of a check.
    kind: str
    message: str


def findings_in(pair: Pair, languages: Languages, glossary: Glossary | None) -> Iterator[Finding]:
    source, target = cleaned(pair.source), cleaned(pair.target)
    if source.strip() and not target.strip():
        yield Finding("empty", "the translation is empty")
        return
    faults, sentences = compared(source, target, pair.syntax, languages, pair.plural)
    terms = (_term_findings(*each[:2], languages, glossary) for each in sentences if glossary)
    meaning = (_meaning_findings(*each, languages, glossary) for each in sentences)
    # The forms of one message often share a fault.
    yield from dict.fromkeys(chain(*terms, starmap(Finding, faults), *meaning))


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
