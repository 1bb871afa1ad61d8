"""The table of repairs. The loop takes the first row that is for a draft's faults and has an idea.

A repair gets the attempt and those of its faults that its row lists. It returns a new plan, a
split, finished drafts, or None if it has nothing to try.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

from leca.engine import enforcement, omissions, splits
from leca.engine.attempts import Attempt
from leca.engine.checks import (
    BROKEN_OFF,
    CHANGED_QUANTITY,
    FOREIGN_LETTER,
    LOOP,
    LOST_CODE,
    LOST_NEGATION,
    LOST_PROHIBITION,
    PARTLY_UNTRANSLATED,
    SKIPPED_AT_TAG,
    TOO_FORMAL,
    UNTRANSLATED,
)
from leca.engine.faults import Drafts, Fault, Kind
from leca.engine.masking import Masking
from leca.engine.omissions import DROPPED_WORD
from leca.engine.plan import Plan
from leca.engine.splits import NO_SEARCH_LEFT, TOO_LONG, UNMASKABLE, Split
from leca.engine.term_checks import ECHO, FORCED_WORD, MISSING_TERM, TERM_FAULTS, WRONG_GENDER
from leca.terms.term import Term

Outcome = Plan | Split | Drafts

#: A text of up to this many words is a label or a heading.
_LABEL = 5


class Repair(NamedTuple):
    kinds: Collection[Kind]
    function: Callable[[Attempt, Sequence[Fault]], Outcome | None]
    #: How often one sentence may use it.
    times: int = 1
    #: Whether it needs searches, which the sentence's budget must then have.
    searches: bool = True


def mask_again(attempt: Attempt, faults: Sequence[Fault]) -> Plan:
    """Start over with other stand-ins, which the grid forces. Lost quantities get some too."""
    segment, settings = attempt.segment, attempt.settings
    lost = [fault.span for fault in faults if fault.kind is CHANGED_QUANTITY]
    quantities = tuple(each for each in segment.quantities if (each.start, each.end) in lost)
    masking = Masking(True, quantities, forces=settings.enforce != "soft", adds_stop=True)
    first = Plan.first(segment.request.terms, settings)
    first = first.showing(first.waiting - attempt.plan.waiting, segment.request.terms, settings)
    return replace(first, masking=masking, bans_repeats=any(f.kind is LOOP for f in faults))


def add_full_stop(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """A model is surer of a sentence than of a heading. The stop is taken off again."""
    plan = attempt.plan
    if plan.masking.adds_stop or not (attempt.masked and attempt.masked.can_take_stop):
        return None
    return replace(plan, masking=replace(plan.masking, adds_stop=True))


def lower_case(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """A model takes a word with capitals for a name or a label, and may skip it."""
    plan, segment = attempt.plan, attempt.segment
    if segment.outside.isupper():  # Masking has done this already.
        return None
    words = {span: segment.text[slice(*span)] for span in segment.words}
    is_title = sum(word[0].isupper() for word in words.values()) > len(words) / 2
    lost = [fault.span for fault in faults]
    lowered = tuple(
        span
        for span, word in words.items()
        if not word[span[0] == 0 :].islower()
        and segment.source.listed_lemma(word.lower())
        and (span in lost or (is_title and not segment.source.is_acronym(word)))
    )
    return replace(plan, masking=replace(plan.masking, lowered=lowered)) if lowered else None


def show_terms_otherwise(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """A term may swallow the word next to it, and not if the model sees it in another way."""
    plan, settings = attempt.plan, attempt.settings
    if plan.waiting:
        return plan.showing(plan.waiting, attempt.terms, settings)
    tied = frozenset(index for index, term in enumerate(attempt.terms) if term.span)
    if not (tied and settings.drafts_first and settings.packer.ties and attempt.fits(tied)):
        return None
    return replace(plan, replaced=frozenset() if plan.replaced == tied else tied)


def force_unseen_terms(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """The model translates as it did without its tied terms, and the grid puts them in."""
    plan = attempt.plan
    tied = {index for index, term in enumerate(attempt.terms) if term.span and attempt.shown[index]}
    # Nothing then tells the model which word a term is for, and in a sentence it may pick another.
    if not (tied and attempt.settings.drafts_first and len(attempt.segment.words) <= _LABEL):
        return None
    return replace(plan, hidden=plan.hidden | tied).forcing(tied)


def force_negation(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """The grid forces one more negation, of the kind and in the place that the model prefers."""
    plan, target = attempt.plan, attempt.segment.target
    words = [*target.negators, *(word.capitalize() for word in target.negators)]
    if not words:
        return None
    helpers = (Term(words),) * (len(target.negations(attempt.draft.outside)) + 1)
    new = frozenset(range(len(attempt.terms), len(attempt.terms) + len(helpers)))
    doubt = Fault(FORCED_WORD, "the model lost a negation, which had to be forced")
    plan = replace(plan, helpers=plan.helpers + helpers, doubts=(*plan.doubts, doubt))
    return replace(plan, hidden=plan.hidden | new).forcing(new)


def require_prohibition(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """Tie the target's verb for "must not" to the source's, which is the fault's first word."""
    segment, span = attempt.segment, faults[0].span
    if not (span and segment.target.prohibiting_verb):
        return None
    verb = span[0], span[0] + len(segment.prose[slice(*span)].split()[0])
    return omissions.requiring(attempt, {verb: segment.target.prohibiting_verb})


_GARBLED = {LOST_CODE, CHANGED_QUANTITY, LOOP, BROKEN_OFF, FOREIGN_LETTER, UNTRANSLATED, UNMASKABLE}
_LOST_WORDS = {DROPPED_WORD, LOST_NEGATION, LOST_PROHIBITION, PARTLY_UNTRANSLATED}

REPAIRS = (
    Repair({ECHO}, enforcement.hide_terms, times=3),
    Repair({MISSING_TERM}, enforcement.show_terms, times=3),
    Repair({MISSING_TERM}, enforcement.replace_source_words),
    Repair({*TERM_FAULTS, FOREIGN_LETTER}, enforcement.tighten_grid, times=12),
    Repair({WRONG_GENDER, TOO_FORMAL}, enforcement.tighten_grid, times=2),
    Repair({*_GARBLED, *_LOST_WORDS, SKIPPED_AT_TAG}, splits.project_tags),
    Repair(_GARBLED, mask_again),
    Repair(_LOST_WORDS, add_full_stop),
    Repair(_LOST_WORDS, lower_case),
    Repair({DROPPED_WORD, LOST_NEGATION}, show_terms_otherwise),
    Repair({DROPPED_WORD}, force_unseen_terms),
    Repair({LOST_NEGATION}, force_negation, times=2),
    Repair({LOST_PROHIBITION}, require_prohibition),
    Repair({DROPPED_WORD}, omissions.require_own_translations),
    Repair({LOST_CODE, CHANGED_QUANTITY}, splits.append_codes, searches=False),
    Repair({*_GARBLED, TOO_LONG}, splits.halve),
    Repair({*_GARBLED, TOO_LONG, NO_SEARCH_LEFT}, splits.copy, searches=False),
)
