"""One plan carried out: its queries, and their hypotheses as checked drafts."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from leca.engine.checks import FORM, GARBLED, LOST_CODE, MEANING, checked
from leca.engine.faults import Draft, Fault
from leca.engine.jobs import Job, Output
from leca.engine.letters import with_listed_letters
from leca.engine.masking import Masked
from leca.engine.plan import Plan, Settings
from leca.engine.prefixes import beginning_with, prefix_cuts
from leca.engine.queries import Query, pruning_of
from leca.engine.segment import Segment
from leca.engine.spelling import forms_of, has_quotes
from leca.engine.steps import Steps
from leca.engine.term_checks import NOTHING_FOUND, TERM_FAULTS, term_faults
from leca.errors import LecaError
from leca.quantities import mends
from leca.search.loop import Hypothesis
from leca.terms.presence import Place, locate, with_first_capital
from leca.terms.protected import blanked, protected_spans
from leca.terms.term import Term
from leca.text.edits import Edited
from leca.text.vocabulary import EOS
from leca.text.words import overlap


class Attempt:
    """Making one raises a `LecaError` if the model cannot take the plan.

    `job` is for a sentence that comes as symbols already, as fairseq's do.
    """

    def __init__(
        self, segment: Segment, plan: Plan, settings: Settings, job: Job | None = None
    ) -> None:
        self.segment, self.plan, self.settings = segment, plan, settings
        self.masked = None if settings.bare else Masked(segment, plan.masking, plan.helpers)
        self.job = job or settings.packer.job((self.masked or segment).request)
        #: The hypotheses from best to worst, and the drafts of those that were looked at.
        self._found: list[tuple[Query, Hypothesis]] = []
        self._drafts: dict[int, Draft] = {}
        #: The place among them of the one that is under judgement.
        self.rank = 0

    @property
    def terms(self) -> Sequence[Term]:
        return self.job.request.terms

    @cached_property
    def spellings(self) -> list[str]:
        first = self.settings.packer.first_spellings(self.job.request)
        return [self.plan.spellings.get(index, spelling) for index, spelling in enumerate(first)]

    @cached_property
    def shown(self) -> list[str | None]:
        """The spelling of each term that the model sees, or None."""
        plan, settings = self.plan, self.settings
        unseen = set(plan.waiting | plan.hidden)
        if settings.enforce == "hard" and not settings.packer.ties:
            # Such a model may put an appended term anywhere, and keep its own word too.
            unseen |= {i for i, term in enumerate(self.terms) if term.span} - plan.replaced
        return [None if i in unseen else spelling for i, spelling in enumerate(self.spellings)]

    def fits(self, replaced: Collection[int]) -> bool:
        """Whether the model can read the sentence with these terms in their words' place."""
        packer = self.settings.packer
        return len(packer.pack(self.job, self.spellings, replaced)) <= packer.longest_source

    @cached_property
    def queries(self) -> list[Query]:
        """One for each way to cut the prefix into symbols."""
        job, plan, packer, options = (
            self.job,
            self.plan,
            self.settings.packer,
            self.settings.options,
        )
        codec, patterns, pruning = packer.pipeline.target, [], None
        if plan.demands:
            quoted = has_quotes(job.symbols, packer.pipeline.source)
            patterns = plan.demands.patterns(job.request, codec, quoted)
        if patterns:
            pruning = pruning_of(patterns, options, self.settings.drafts_first, self.is_lean)
        for_terms = max(
            sum(pattern.size for pattern in patterns),
            sum(len(codec.encode_term(spelling)) for spelling in self.shown if spelling),
        )
        packed, queries = packer.pack(job, self.shown, plan.replaced), []
        switches = plan.bans_repeats, pruning
        for prefix, following in self._openings():
            free = int(options.max_len_a * (len(job.symbols) + 1) + options.max_len_b)
            free = max(free, options.min_len, len(prefix), 1)
            free += len(prefix) * bool(job.request.prefix)  # A user's may be wordy.
            limit = min(free + for_terms, packer.longest_target)
            # A prefix that ends the sentence would leave no room for the terms.
            forced = [symbol for symbol in prefix if symbol != EOS or not patterns]
            queries.append(Query(packed, patterns, forced, free, limit, following, *switches))
        return queries

    @property
    def is_lean(self) -> bool:
        """Whether a grid forces only the terms that were missed, and may have narrow banks."""
        is_simple = not (self.job.request.avoid or any(term.span for term in self.terms))
        return self.settings.mends and is_simple

    def _openings(self) -> Sequence[tuple[Sequence[int], Sequence[int]]]:
        packer = self.settings.packer
        if not self.job.request.prefix:
            return [(self.job.prefix, ())]
        cuts = prefix_cuts(self.job.request.prefix, packer.pipeline.target)
        if (size := len(cuts[0][0])) >= (most := packer.longest_target):
            raise LecaError(f"the prefix has {size} subwords, but the model writes {most}")
        return cuts

    def search(self) -> Steps[None]:
        results = yield self.queries
        found = zip(self.queries, results, strict=True)
        self._found = [
            (q, h) for q, hypotheses in found for h in hypotheses[: self.settings.options.beam]
        ]
        self._found.sort(key=lambda each: -each[1].score)
        if not self._found:
            self.give_up([Fault(NOTHING_FOUND, "every hypothesis ran into a ban")])

    @property
    def draft(self) -> Draft:
        """The one under judgement."""
        return self._draft(self.rank)

    def drafts(self, start: int = 0) -> Iterator[Draft]:
        """A runner-up is decoded and checked only when it is needed."""
        return map(self._draft, range(start, len(self._found)))

    def add_faults(self, faults: Sequence[Fault]) -> None:
        self._drafts[self.rank] = replace(self.draft, faults=(*self.draft.faults, *faults))

    def give_up(self, faults: Sequence[Fault]) -> None:
        """Leave it with an empty draft that has these faults."""
        self._drafts[0] = Draft("", faults=faults)

    def _draft(self, rank: int) -> Draft:
        if rank not in self._drafts:
            self._drafts[rank] = self._checked(self._output(*self._found[rank]))
        return self._drafts[rank]

    def _output(self, query: Query, hypothesis: Hypothesis) -> Output:
        packer, request = self.settings.packer, self.job.request
        codec = packer.pipeline.target
        # A pipeline may lose a term's case or spacing, which decoding gives back to these forms.
        inflected = self.plan.demands is not None or not codec.keeps_case
        forms = [
            form
            for term in self.terms
            for form in (forms_of(term, codec) if inflected else term.spellings + term.capitals)
        ]
        text = codec.decode(hypothesis.symbols, forms)
        given = "\n".join([request.text, *forms])
        text = with_listed_letters(text, packer.added_characters, given, codec.language)
        text = beginning_with(request.prefix, with_first_capital(text, self.terms, codec.language))
        places = locate(self.terms, text, codec.language) if self.terms else ()
        cut_off = len(hypothesis.symbols) > query.limit
        return Output(text, hypothesis, self.job, query.packed, cut_off, places)

    def _checked(self, output: Output) -> Draft:
        """The search follows symbols, but the promises are about text, so that is checked."""
        found, own = output.hypothesis, len(self.segment.request.terms)
        faults = [*term_faults(output, self.plan, self.settings, own), *self.plan.doubts]
        score, log_prob = found.score, found.running_scores[-1]
        draft = Draft(output.text, output.places, score, log_prob, output.cut_off, faults, output)
        if self.masked is None or any(fault.kind in TERM_FAULTS for fault in faults):
            return draft
        text, is_whole = self.masked.restored(output.text, output.places[:own])
        draft = self._mended(self.with_text(draft, text))
        if not is_whole:
            draft = replace(draft, faults=[Fault(LOST_CODE, "a placeholder or tag is lost")])
        draft = checked(self.segment, draft, FORM)
        return checked(self.segment, draft, MEANING) if draft.badness[0] < GARBLED else draft

    def _mended(self, draft: Draft) -> Draft:
        """With the model's guesses at quantities undone, such as a unit that it converted."""
        segment = self.segment
        fixed = [(0, len(segment.request.prefix)), *(place[:2] for place in draft.places if place)]
        edits = [
            (start, end, text.upper() if draft.text.isupper() else text)
            for start, end, text in mends(segment.text, draft.text, segment.languages)
            if not any(overlap((start, end), span) for span in fixed)
        ]
        return self.with_text(draft, Edited(draft.text, edits).text) if edits else draft

    def with_text(self, draft: Draft, text: str) -> Draft:
        """`draft` with its final text, in which the sentence's own terms are located again."""
        segment = self.segment
        terms = segment.request.terms
        places: Sequence[Place | None] = draft.places[: len(terms)]
        if text != draft.text and terms:
            free = {span.text for span in segment.spans}
            outside = blanked(text, (span for span in protected_spans(text) if span.text in free))
            places = locate(terms, outside, segment.languages[1])
        draft = replace(draft, text=text, places=places)
        if self.settings.enforce == "soft" or all(places):
            return draft
        lost = Fault(LOST_CODE, "a term has run into a placeholder or tag")
        return replace(draft, faults=(*draft.faults, lost))
