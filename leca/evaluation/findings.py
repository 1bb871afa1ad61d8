"""What is wrong with a translation's terms, placeholders, numbers and meaning. It takes no model.

People translate more freely than the search may, so a term counts in more shapes than there.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from leca.documents.formats.bilingual import Languages, Pair
from leca.documents.formats.document import ICU_CHOICE
from leca.engine.checks import MEANING, changed_quantities, checked
from leca.engine.faults import Draft
from leca.engine.segment import Segment
from leca.terms.avoided import avoided_in
from leca.terms.glossary import Glossary
from leca.terms.leniency import is_rendered, is_required
from leca.terms.protected import blanked, protected_spans, span_changes, tag_pairs
from leca.terms.term import Request, Term
from leca.text.cleaning import cleaned

_TEXT_ATTRIBUTE = re.compile(r"""\s+(?:alt|aria-label|title)=(?:"[^"]*"|'[^']*')""")


class Finding(NamedTuple):
    #: missing-term, forbidden-term, placeholder, empty, or a kind of `leca.engine.checks`.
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
    # A glossary may say that a word stays as it is.
    matches = glossary.matches(source, languages[0]) if glossary else ()
    segment = Segment(Request(source, tuple(Term(m.entry.targets) for m in matches)), languages)
    for fault in checked(segment, Draft(target), (changed_quantities, *MEANING)).faults:
        # The singular of a plural message may do without its count.
        if not (pair.plural and fault.span and source[slice(*fault.span)] == "1"):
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
