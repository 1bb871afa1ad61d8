"""The repairs that put a translation together from pieces, or copy it from the source."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from leca.documents.paragraphs import Passage, cut_up, free_spans, rewritten
from leca.documents.sentences import passages
from leca.engine.attempts import Attempt
from leca.engine.checks import GUARANTEES, checked
from leca.engine.faults import GUARANTEE, Draft, Drafts, Fault, Kind
from leca.engine.halves import around, halves
from leca.engine.plan import Plan
from leca.engine.segment import Segment
from leca.engine.tags import Pair, anchors_of, projected
from leca.quantities import as_written_in
from leca.terms.avoided import avoided_in
from leca.terms.presence import locate
from leca.terms.protected import enclosing_tags
from leca.terms.term import Request
from leca.text.edits import Edited
from leca.text.words import words_of

#: These three keep a sentence from being searched as it is.
UNMASKABLE = Kind("placeholder", GUARANTEE)
TOO_LONG = Kind("too-long", GUARANTEE)
NO_SEARCH_LEFT = Kind("no-search-left", GUARANTEE)
SPLIT = Kind("split", 5)
COPIED = Kind("copied", 50)

#: Past this length in both symbols and words, models lose their place and invent clauses.
_MOST_SYMBOLS, _MOST_WORDS = 100, 40


class Split(NamedTuple):
    """Texts to translate by themselves, and what to make of their translations."""

    #: Each with the passages of it that are to be translated.
    texts: Sequence[tuple[Request, Sequence[Passage]]]
    then: Callable[[Sequence[Drafts]], Plan | Drafts | None]


def obstacles(attempt: Attempt) -> Iterator[Fault]:
    """Why a sentence's first search is not worth making."""
    segment, masked = attempt.segment, attempt.masked
    if masked is None:
        return
    # A model with ties has had the lessons on tags too.
    if not masked.is_complete or (segment.pairs and not attempt.settings.packer.ties):
        yield Fault(UNMASKABLE, "the model cannot be shown its placeholders and tags")
    is_long = len(attempt.job.symbols) > _MOST_SYMBOLS and len(words_of(segment.text)) > _MOST_WORDS
    if is_long and not segment.request.prefix:
        yield Fault(TOO_LONG, "it is too long to translate in one piece")


def whole(request: Request, language: str) -> tuple[Request, list[Passage]]:
    """One text of a `Split`. It may have white space or protected spans at its ends."""
    all_of_it = [(0, len(request.text))]
    found = passages(request.text, all_of_it, free_spans(request), language)
    return request, cut_up(request, found or all_of_it)


def project_tags(attempt: Attempt, faults: Sequence[Fault]) -> Split | None:
    """Translate without the pairs of tags, and put each around the words most like its own."""
    segment = attempt.segment
    request, spans, pairs = segment.request, segment.spans, segment.pairs
    tags = [spans[index] for pair in pairs.items() for index in pair]
    if not tags or any(tag.text in request.prefix for tag in tags):
        return None
    edited = Edited(request.text, ((tag.start, tag.end, "") for tag in tags))
    plain = rewritten(request, edited)
    held = [edited.forward((spans[a].end, spans[b].start)) for a, b in pairs.items()]
    alone = (next(p for p in cut_up(plain, [span]) if p.end > span[0]).request for span in held)

    def with_tags(translations: Sequence[Drafts]) -> Drafts:
        drafts, *inner = translations
        order: dict[int | None, int] = {first: n for n, first in enumerate(pairs)}
        enclosing = enclosing_tags(spans)
        located = [
            Pair(spans[a].text, spans[b].text, span, best.text, order.get(enclosing[a]))
            for (a, b), span, (best, *_) in zip(pairs.items(), held, inner, strict=True)
        ]
        marked = []
        for draft in drafts:
            anchors = anchors_of(plain, draft.text, draft.places)
            if text := projected(plain.text, draft.text, located, anchors, len(request.prefix)):
                marked.append(checked(segment, attempt.with_text(draft, text), GUARANTEES))
        return marked

    return Split([whole(text, segment.languages[0]) for text in (plain, *alone)], with_tags)


def halve(attempt: Attempt, faults: Sequence[Fault]) -> Split | None:
    """A sentence with a prefix cannot be split: we do not know which words the prefix covers."""
    segment, masked = attempt.segment, attempt.masked
    request, text = segment.request, segment.text
    if request.prefix or masked is None:
        return None
    tags = sorted(segment.spans[index][:2] for pair in segment.pairs.items() for index in pair)
    uncut = [(each.start, each.end) for each in masked.stand_ins]
    uncut += ((each.start, each.end) for each in segment.quantities)
    note = Fault(SPLIT, "a sentence was translated in pieces, which may not fit together")

    def noted(translations: Sequence[Drafts]) -> Drafts:
        [[best, *_]] = translations
        return [replace(best, faults=(note, *best.faults))]

    for pieces in chain([around(text, tags)], halves(text, uncut)):
        parts = cut_up(request, pieces)
        if parts and all(part.end - part.start < len(text) for part in parts):
            return Split([(request, parts)], noted)
    return None


def append_codes(attempt: Attempt, faults: Sequence[Fault]) -> Drafts | None:
    """The last resort after a prefix: what the prefix lacks goes to the sentence's end."""
    draft, masked = attempt.draft, attempt.masked
    if not (attempt.segment.request.prefix and masked and draft.output):
        return None
    text = masked.patched(draft.output.text, draft.output.places).replace("\ufffd", "")
    note = Fault(COPIED, "placeholders, tags or numbers were put at the end")
    patched = attempt.with_text(replace(draft, faults=[note]), text)
    return [checked(attempt.segment, patched, GUARANTEES)]


def copy(attempt: Attempt, faults: Sequence[Fault]) -> Drafts | None:
    if attempt.segment.request.prefix:
        return None
    note = Fault(COPIED, f"the model found no translation of {attempt.segment.text!r}")
    drafts = copied(attempt.segment)
    return [replace(draft, cut_off=attempt.draft.cut_off, faults=[note]) for draft in drafts]


def copied(segment: Segment) -> Drafts:
    """As a name would be, but with its terms, and the target's way of writing numbers.

    There is none if it has a word to avoid.
    """
    text, terms, language = segment.text, segment.request.terms, segment.languages[1]
    edits = [(q.start, q.end, as_written_in(q, segment.languages)) for q in segment.quantities]
    edits += ((*term.span, term.spellings[0]) for term in terms if term.span)
    text = Edited(text, edits).text
    missing = zip(terms, locate(terms, text, language), strict=True)
    text = " ".join([text, *(term.spellings[0] for term, place in missing if not place)])
    if avoided_in(text, segment.request, language):
        return []
    return [Draft(text, locate(terms, text, language))]
