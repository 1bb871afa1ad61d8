"""The repairs that enforce terms: from showing a term to the model, to forcing it with the grid."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

from leca.engine.attempts import Attempt
from leca.engine.checks import FOREIGN_LETTER, TOO_FORMAL
from leca.engine.faults import Fault
from leca.engine.plan import Plan
from leca.engine.spelling import forms_of, patterns_in
from leca.engine.term_checks import AVOIDED_TERM, MISSING_TERM, NOTHING_FOUND, WRONG_GENDER
from leca.terms.presence import places_of


def _terms_of(faults: Sequence[Fault]) -> set[int]:
    return {fault.term for fault in faults if fault.term is not None}


def show_terms(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """Show the model the terms that it missed. It sees any other in the spelling that it chose."""
    plan, packer = attempt.plan, attempt.settings.packer
    if plan.waiting.isdisjoint(_terms_of(faults)):
        return None
    codec, spellings = packer.pipeline.target, dict(plan.spellings)
    for index, term in enumerate(attempt.terms):
        for spelling in term.spellings:
            one = replace(term, target=spelling)
            if place := next(places_of(one, attempt.draft.text, codec.language), None):
                # A model with ties inflects by itself. Any other copies the form it sees.
                copies = not packer.ties and place.form in forms_of(one, codec)
                spellings[index] = place.form if copies else spelling
                break
    # If showing one term has cost another, they could go on like that, so it then sees them all.
    has_seen = any(seen and t.span for seen, t in zip(attempt.shown, attempt.terms, strict=True))
    shown = plan.waiting if has_seen else plan.waiting & _terms_of(faults)
    plan = replace(plan, spellings=spellings).showing(shown, attempt.terms, attempt.settings)
    return plan if attempt.fits(plan.replaced) else replace(plan, replaced=attempt.plan.replaced)


def hide_terms(attempt: Attempt, faults: Sequence[Fault]) -> Plan:
    """A model cannot echo a term that it does not see. The grid then forces it, once."""
    return replace(attempt.plan, hidden=attempt.plan.hidden | _terms_of(faults), demands=None)


def replace_source_words(attempt: Attempt, faults: Sequence[Fault]) -> Plan | None:
    """One more beam search, in which the model has nothing to translate but the term."""
    plan = _with_missed_replaced(attempt, faults)
    return plan if plan.replaced != attempt.plan.replaced and not plan.demands else None


def _with_missed_replaced(attempt: Attempt, faults: Sequence[Fault]) -> Plan:
    plan, missed = attempt.plan, _terms_of(faults)
    # A term that the model saw with a capital may have kept it, where it does not count.
    spellings = dict(plan.spellings)
    for index in missed:
        shown, term = attempt.spellings[index], attempt.terms[index]
        if shown in term.capitals and shown in attempt.draft.text:
            spellings[index] = term.spellings[0]
    own = missed & _terms_of(attempt.draft.faults)  # With `nbest`, a runner-up may miss others.
    replaced = plan.replaced | {index for index in own if attempt.terms[index].span}
    if attempt.settings.enforce != "hard" or not attempt.fits(replaced):
        replaced = plan.replaced
    return replace(plan, spellings=spellings, replaced=replaced)


def tighten_grid(attempt: Attempt, faults: Sequence[Fault]) -> Plan:
    """Force the missed terms, and ban the ways in which the model spelled what it must not."""
    settings, before = attempt.settings, attempt.plan.demands
    codec, text = settings.packer.pipeline.target, attempt.draft.text
    missed = [fault for fault in faults if fault.kind is MISSING_TERM]
    plan = _with_missed_replaced(attempt, missed).forcing(())
    if before is None:
        unforced = attempt.draft.output.text if attempt.draft.output else ""
        plan = replace(plan, unforced=unforced, unforced_log_prob=attempt.draft.log_prob)
        if settings.enforce == "hard" and not attempt.is_lean:  # As the paper does.
            plan = plan.forcing([i for i, term in enumerate(attempt.terms) if term.is_plain])
    assert plan.demands is not None
    demands = plan.demands.requiring(_terms_of(missed), attempt.terms, text, codec, bool(before))
    if any(fault.kind is NOTHING_FOUND for fault in faults):
        demands = replace(demands, bans_sooner=True)
    # The first grid bans the usual spellings of a term to avoid. Models find unforeseen ones.
    kinds = [FOREIGN_LETTER, WRONG_GENDER, TOO_FORMAL] + [AVOIDED_TERM] * bool(before)
    bans = [
        ban
        for draft in islice(attempt.drafts(), settings.options.beam)
        for fault in draft.faults
        if fault.kind in kinds and draft.output
        for ban in patterns_in(draft.output.hypothesis.symbols, fault.word, codec)
    ]
    return replace(plan, demands=replace(demands, bans=(*demands.bans, *bans)))
