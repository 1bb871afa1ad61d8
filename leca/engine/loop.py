"""The one loop that every sentence goes through: search, check, repair, and search again.

Its functions are generators that yield queries, so that many sentences share their batches.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from leca.documents.paragraphs import is_worded
from leca.engine.attempts import Attempt
from leca.engine.faults import Draft, Drafts, Fault
from leca.engine.jobs import Job
from leca.engine.omissions import omissions
from leca.engine.plan import Plan, Settings
from leca.engine.prefixes import with_whole_number
from leca.engine.repairs import REPAIRS, Outcome
from leca.engine.segment import Segment
from leca.engine.splits import NO_SEARCH_LEFT, Split, copied, obstacles
from leca.engine.steps import Steps, caught, together
from leca.engine.term_checks import ECHO, MISSING_TERM, TERM_FAULTS
from leca.engine.texts import Texts
from leca.errors import LecaError
from leca.terms.term import Request
from leca.text.words import Span, words_of

#: A sentence's budget: this many searches, and this many more for each word, for its pieces.
_SEARCHES, _SEARCHES_A_WORD = 20, 2


@dataclass
class Budget:
    """The searches that a sentence has left. Its pieces draw on it too."""

    left: int

    @classmethod
    def of(cls, text: str) -> Budget:
        return cls(_SEARCHES + _SEARCHES_A_WORD * len(words_of(text)))


def translated(
    request: Request, settings: Settings, budget: Budget | None = None, job: Job | None = None
) -> Steps[Drafts]:
    """One sentence's best drafts. Their faults are those that no repair could remove."""
    if not settings.bare:
        request = with_whole_number(request, settings.languages)
    segment = Segment(request, settings.languages)
    if not (settings.bare or request.prefix or is_worded(request)) and (copy := copied(segment)):
        return copy
    if request.terms and settings.enforce == "soft" and not settings.packer.reads_constraints:
        raise LecaError(
            "this model was not trained to read constraints: use --enforce hard or grid"
        )
    return (yield from _Loop(segment, settings, budget or Budget.of(request.text), job).run())


class _Loop:
    def __init__(
        self, segment: Segment, settings: Settings, budget: Budget, job: Job | None
    ) -> None:
        self._segment, self._settings, self._budget, self._job = segment, settings, budget, job
        #: How often each row of the table has been used.
        self._uses = Counter[int]()
        #: The source's words that some draft has dropped, with that draft's length.
        self._dropped: dict[Span, int] = {}

    def run(self) -> Steps[Drafts]:
        best = last = self._attempt(Plan.first(self._segment.request.terms, self._settings))
        if blocking := list(self._obstacles(last)):
            last.give_up(blocking)
        else:
            yield from self._search(last)
        while (outcome := self._repair(last, best)) is not None:
            if isinstance(outcome, Split):
                outcome = yield from self._split(outcome)
            if isinstance(outcome, Plan):
                last = (yield from self._tried(outcome)) or best
                best = min(best, last, key=lambda a: (a.draft.badness, len(_faults_to_mend(a))))
            elif usable := [draft for draft in outcome or () if draft.is_usable]:
                # The pieces have been through this loop, so there is nothing more to try.
                if usable[0].badness < best.draft.badness:
                    return usable
                break
        return self._result(best)

    def _attempt(self, plan: Plan) -> Attempt:
        return Attempt(self._segment, plan, self._settings, self._job)

    def _obstacles(self, attempt: Attempt) -> Iterator[Fault]:
        yield from obstacles(attempt)
        if self._budget.left <= 0:
            yield Fault(NO_SEARCH_LEFT, "it has used up its searches")

    def _tried(self, plan: Plan) -> Steps[Attempt | None]:
        """None for a plan that the model cannot take, such as one that makes a text too long."""
        with suppress(LecaError):
            attempt = self._attempt(plan)
            if self._budget.left > 0 and (attempt.masked is None or attempt.masked.is_complete):
                yield from self._search(attempt)
                return attempt
        return None

    def _search(self, attempt: Attempt) -> Steps[None]:
        """Search, and settle on the least faulty of the hypotheses that are worth a look."""
        self._budget.left -= 1
        yield from attempt.search()
        judged: dict[int, Draft] = {}
        for rank, draft in enumerate(attempt.drafts()):
            if judged and draft.badness >= judged[0].badness:
                continue
            attempt.rank = rank
            dropped = yield from omissions(attempt, self._dropped)
            self._dropped = {f.span: len(draft.text) for f in dropped if f.span} | self._dropped
            attempt.add_faults(dropped)
            judged[rank] = attempt.draft
            if not (attempt.draft.faults and _has_runners_up(attempt, judged[0])):
                break
        attempt.rank = min(judged, key=lambda rank: judged[rank].badness, default=0)

    def _repair(self, last: Attempt, best: Attempt) -> Outcome | None:
        """A repair that made things worse is given up, unless only its terms need more work."""
        needs_force = any(f.kind in TERM_FAULTS or f.kind is ECHO for f in _faults_to_mend(last))
        for attempt in (last, best) if needs_force else (best,):
            faults = _faults_to_mend(attempt)
            for index, row in enumerate(REPAIRS):
                is_open = self._uses[index] < row.times and (self._budget.left or not row.searches)
                listed = [fault for fault in faults if fault.kind in row.kinds]
                if is_open and listed and (outcome := row.function(attempt, listed)) is not None:
                    self._uses[index] += 1
                    return outcome
        return None

    def _split(self, split: Split) -> Steps[Plan | Drafts | None]:
        piece = partial(translated, settings=self._settings, budget=self._budget)
        texts = Texts(self._settings, piece, together)
        found = yield from together(caught(texts.translated(*text)) for text in split.texts)
        pieces = [drafts for drafts in found if not isinstance(drafts, LecaError)]
        return split.then(pieces) if len(pieces) == len(found) else None

    def _result(self, best: Attempt) -> Drafts:
        draft = best.draft
        if not draft.is_usable:
            begun = "begins with the prefix and " * bool(self._segment.request.prefix)
            cause = max(draft.faults, key=lambda fault: fault.kind.weight).message
            raise LecaError(
                f"the search found no translation that {begun}meets all its conditions: {cause}"
            )
        others = (d for d in best.drafts() if d is not draft and d.badness <= draft.badness)
        return [draft, *islice(others, self._settings.options.nbest - 1)]


def _faults_to_mend(attempt: Attempt) -> Sequence[Fault]:
    """All of a beam's `nbest` must have the terms. Of a grid's, any that have them will do."""
    count = 0 if attempt.plan.demands else attempt.settings.options.nbest - 1
    others = (fault for draft in islice(attempt.drafts(1), count) for fault in draft.faults)
    return [*attempt.draft.faults, *(fault for fault in others if fault.kind in TERM_FAULTS)]


def _has_runners_up(attempt: Attempt, first: Draft) -> bool:
    """Whether another hypothesis of the search may stand in for a faulty best one."""
    if attempt.plan.demands:
        return True
    unseen = attempt.plan.waiting if attempt.settings.drafts_first else ()
    for fault in first.faults:
        # Where a beam's best lacks a tied term that the model saw, another hypothesis may have
        # both that and the model's own word.
        is_safe = fault.term in unseen or (
            fault.term is not None and not attempt.terms[fault.term].span
        )
        is_easy = fault.kind is MISSING_TERM and is_safe and not attempt.job.request.avoid
        if fault.kind is ECHO or (fault.kind in TERM_FAULTS and not is_easy):
            return False
    return attempt.settings.options.nbest == 1 or first.is_usable
