"""What is wrong with the terms of a model's output. Unlike other checks, these know the plan."""

from __future__ import annotations

from collections.abc import Iterator

from leca.engine.echoes import echoed
from leca.engine.faults import GUARANTEE, Fault, Kind
from leca.engine.jobs import Output
from leca.engine.plan import Plan, Settings
from leca.terms.avoided import avoided_in, dodges_in
from leca.terms.presence import with_wrong_gender

MISSING_TERM = Kind("missing-term", 10 * GUARANTEE)
AVOIDED_TERM = Kind("forbidden-term", 10 * GUARANTEE)
NOTHING_FOUND = Kind("nothing-found", 100 * GUARANTEE)
WRONG_GENDER = Kind("gender", 15)
#: It was put in without its context, so it may have the wrong sense, form or place.
FORCED_WORD = Kind("forced-word", 6)
ECHO = Kind("repetition", 20)
#: Until these are mended, a draft's other faults do not matter.
TERM_FAULTS = frozenset({MISSING_TERM, AVOIDED_TERM, NOTHING_FOUND})
#: In log-probability, the most that avoiding a word costs if the model knows a synonym.
_SYNONYM_COST = 6.5


def term_faults(output: Output, plan: Plan, settings: Settings, own: int) -> Iterator[Fault]:
    """The first `own` terms are the user's, whom ``soft`` promises nothing."""
    request, text, language = output.job.request, output.text, settings.languages[1]
    for index, (term, place) in enumerate(zip(request.terms, output.places, strict=True)):
        is_required = settings.enforce != "soft" or index >= own
        # A model knows the gender of a word that it chose, but may keep that of one that it lost.
        is_imposed = bool(term.span and term.inflect) and index not in plan.waiting
        wrong = (
            list(with_wrong_gender(term, text, language, is_imposed))
            if settings.drafts_first
            else []
        )
        # Unless a draft may stand, it only tells which spellings to show. Nor does one stand with
        # a wrong gender, which the model can only know once it sees the term.
        must_be_shown = index in plan.waiting and (wrong or not settings.drafts_first)
        if must_be_shown or (is_required and not place):
            yield Fault(MISSING_TERM, f"{term.spellings[0]!r} is missing", index)
        for words in () if must_be_shown else wrong:
            yield Fault(WRONG_GENDER, f"{words!r} is not the term's gender", word=words)
    if request.avoid:
        for word in avoided_in(text, request, language):
            yield Fault(AVOIDED_TERM, f"{word!r} is to be avoided", word=word)
        for word in dodges_in(text, plan.unforced, request, language) if plan.demands else ():
            yield Fault(AVOIDED_TERM, f"{word!r} is no word of the language", word=word)
        if settings.drafts_first and plan.demands and not plan.demands.forced:
            lost = avoided_in(plan.unforced, request, language)
            cost = plan.unforced_log_prob - output.hypothesis.running_scores[-1]
            if lost and cost > _SYNONYM_COST * sum(map(plan.unforced.count, lost)):
                message = f"the model knows no good word in the place of {lost[0]!r}"
                yield Fault(FORCED_WORD, message)
    if settings.mends:
        for index in sorted(echoed(request.terms, text, language) - plan.hidden - plan.waiting):
            message = f"{request.terms[index].spellings[0]!r} stands more often than it was given"
            yield Fault(ECHO, message, index)
