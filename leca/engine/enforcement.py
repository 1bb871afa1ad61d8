"""What one sentence asks of its next search, and how that tightens until the text is right.

Under ``hard`` the steps are a beam search; another in which the missed terms replace their source
words; and the grid, which forces them. Only the grid can keep out a term to avoid.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from leca.engine.batching import Query
from leca.engine.demands import Demands
from leca.engine.jobs import Job, Output, Packer
from leca.engine.letters import with_listed_letters
from leca.engine.prefixes import beginning_with
from leca.engine.spelling import forms_of, has_quotes
from leca.engine.steps import Steps
from leca.errors import LecaError
from leca.search.loop import Hypothesis
from leca.search.options import SearchOptions
from leca.terms.avoided import avoided_in, newly_untranslated
from leca.terms.presence import locate, places_of, with_first_capital
from leca.text.vocabulary import EOS

#: Until this search, a misspelling of a term to avoid ("Waser") fails a translation too.
_SEARCHES_AGAINST_DODGES = 9
_MOST_SEARCHES = 14
_NO_TEXT = Output("", Hypothesis([EOS], [0.0], 0.0), [EOS], cut_off=False)


class Enforcement:
    """The state of one sentence. It asks a `query` and has a `review` until it has a `result`."""

    def __init__(self, job: Job, packer: Packer, enforce: str, options: SearchOptions) -> None:
        self._job, self._packer, self._enforce, self._options = job, packer, enforce, options
        self._codec, self._terms = packer.pipeline.target, job.request.terms
        #: The spelling of each term that the model sees.
        self._shown = packer.first_spellings(job.request)
        #: The model copies what it is shown, so a draft first lets it choose among spellings.
        self._drafting = packer.reads_constraints and any(len(t.target) > 1 for t in self._terms)
        #: The indices of the terms that stand in the place of their source words.
        self._replaced: set[int] = set()
        #: What the grid must and must not say, once there is a grid.
        self._demands = self._first_demands() if enforce == "grid" or job.hidden else None
        self._searches = 0
        #: The last translation from before the grid.
        self._unforced = ""
        self.result: list[Output] | LecaError | None = None
        if not (job.symbols or self._terms or job.request.prefix):
            self.result = [_NO_TEXT]
        elif self._terms and enforce == "soft" and not packer.reads_constraints:
            self.result = LecaError(
                "this model was not trained to read constraints: use --enforce hard or grid"
            )

    def steps(self) -> Steps[list[Output] | LecaError]:
        """Up to `nbest` outputs with the best first, or why there are none."""
        while self.result is None:
            query = self.query()
            [hypotheses] = yield [query]
            self.review(query, hypotheses)
        return self.result

    def query(self) -> Query:
        job, options = self._job, self._options
        shown = [None if self._hides(i) else spelling for i, spelling in enumerate(self._shown)]
        patterns = self._demands.patterns() if self._demands and not self._drafting else []
        most_free = int(options.max_len_a * (len(job.symbols) + 1) + options.max_len_b)
        most_free = max(most_free, options.min_len, len(job.prefix), 1)
        most_free += len(job.prefix) * bool(job.request.prefix)  # A user's may be wordy.
        for_terms = max(
            sum(pattern.size for pattern in patterns),
            sum(len(self._codec.encode_term(spelling)) for spelling in shown if spelling),
        )
        limit = min(most_free + for_terms, self._packer.longest_target)
        # A prefix that ends the sentence would leave no room for the terms.
        prefix = [symbol for symbol in job.prefix if symbol != EOS or not patterns]
        source = self._packer.pack(job, shown, self._replaced)
        narrow = job.lean and bool(patterns)
        return Query(
            source, patterns, prefix, most_free, limit, job.next_symbols, narrow, job.bans_repeats
        )

    def _hides(self, index: int) -> bool:
        term = self._terms[index]
        if index in self._job.hidden or (self._drafting and len(term.spellings) > 1):
            return True
        # A model without ties may put an appended term anywhere, and keep its own word too. So it
        # sees a tied term only once that has replaced its source words.
        waits = self._enforce == "hard" and not self._packer.ties and index not in self._replaced
        return waits and term.span is not None

    def review(self, query: Query, hypotheses: Sequence[Hypothesis]) -> None:
        """The search follows symbols, but the promise is about text, so check that."""
        options, skips_grid = self._options, self._job.skips_grid
        # All of a beam's `nbest` must pass. Of a grid's hypotheses, any that pass will do.
        count = options.beam if self._demands else options.nbest
        outputs = [self._output(query, hypothesis) for hypothesis in hypotheses[:count]]
        self._searches += 1
        if outputs and not self._demands:
            self._unforced = outputs[0].text
        if self._drafting:
            self._drafting = False
            self._show_spellings_of(outputs[0].text if outputs else "")
            return
        passed = list(filter(self._passes, outputs))
        if passed and (self._demands or len(passed) == len(outputs)):
            others = (self._output(query, hypothesis) for hypothesis in hypotheses[count:])
            preferred = self._preferred(chain(passed, filter(self._passes, others)))
            self.result = preferred or passed[: options.nbest]
        elif runner_up := self._runner_up(query, outputs, hypotheses[count:]):
            self.result = runner_up
        elif self._lacks_only_untied(outputs) and skips_grid and skips_grid(outputs[0]):
            self.result = outputs[:1]
        elif self._searches < _MOST_SEARCHES:
            self._tighten(outputs)
        else:
            self.result = LecaError("the search found no translation that meets all its conditions")

    def _runner_up(
        self, query: Query, outputs: Sequence[Output], others: Sequence[Hypothesis]
    ) -> list[Output]:
        """One with the plain terms that the beam's best has missed, which saves a grid."""
        # With a tied term, it might have both that and the model's own word.
        if self._options.nbest > 1 or not self._lacks_only_untied(outputs):
            return []
        passed = list(filter(self._passes, (self._output(query, other) for other in others)))
        return self._preferred(iter(passed)) or passed[:1]

    def _lacks_only_untied(self, outputs: Sequence[Output]) -> bool:
        """Whether the best of a beam misses terms, all untied, and has nothing to avoid."""
        if self._demands or not outputs or self._job.request.avoid:
            return False
        missed = self._missed(outputs[0])
        return bool(missed) and not any(self._terms[index].span for index in missed)

    def _passes(self, output: Output) -> bool:
        return not (self._missed(output) or self._avoided(output.text))

    def _preferred(self, outputs: Iterator[Output]) -> list[Output]:
        """The runners-up are decoded only if they are needed."""
        prefers = self._job.prefers
        return list(islice(filter(prefers, outputs), self._options.nbest)) if prefers else []

    def _output(self, query: Query, hypothesis: Hypothesis) -> Output:
        # A pipeline may lose a term's case or spacing, which decoding gives back to these forms.
        inflected = self._demands is not None or not self._codec.keeps_case
        forms = [
            form
            for term in self._terms
            for form in (
                forms_of(term, self._codec) if inflected else term.spellings + term.capitals
            )
        ]
        text = self._codec.decode(hypothesis.symbols, forms)
        given = "\n".join([self._job.request.text, *forms])
        text = with_listed_letters(text, self._packer.added_characters, given, self._codec.language)
        text = with_first_capital(text, self._terms, self._codec.language)
        text = beginning_with(self._job.request.prefix, text)
        places = locate(self._terms, text, self._codec.language) if self._terms else ()
        return Output(text, hypothesis, query.packed, len(hypothesis.symbols) > query.limit, places)

    def _missed(self, output: Output) -> set[int]:
        """The indices of the terms that `output` should have, and has not."""
        places = () if self._enforce == "soft" else output.places
        return {index for index, place in enumerate(places) if not place}

    def _avoided(self, text: str) -> list[str]:
        dodges = self._demands is not None and self._searches <= _SEARCHES_AGAINST_DODGES
        request, language = self._job.request, self._codec.language
        if not request.avoid:
            return []
        found = avoided_in(text, request, language, dodges)
        if dodges and self._unforced:
            found += newly_untranslated(text, self._unforced, request, language)
        return found

    def _show_spellings_of(self, draft: str) -> None:
        for index, term in enumerate(self._terms):
            for spelling in term.spellings:
                one = replace(term, target=spelling)
                if place := next(places_of(one, draft, self._codec.language), None):
                    # A model with ties inflects by itself. Any other copies the form it sees.
                    copies = not self._packer.ties and place.form in forms_of(one, self._codec)
                    self._shown[index] = place.form if copies else spelling
                    break

    def _tighten(self, outputs: Sequence[Output]) -> None:
        judged = outputs[:1] if self._demands else outputs
        missed = {index for output in judged for index in self._missed(output)}
        texts = "\n".join(output.text for output in judged)
        for index in missed:  # A term that the model saw with a capital may have kept it.
            if self._shown[index] in self._terms[index].capitals and self._shown[index] in texts:
                self._shown[index] = self._terms[index].spellings[0]
        was_first_search = not (self._replaced or self._demands)
        self._replaced = self._with_missed_replaced(outputs[0] if outputs else None)
        if was_first_search and self._replaced:
            return  # The beam gets one more try, without the source words.
        if self._demands is None:
            self._demands = self._first_demands()
        elif not outputs:
            self._demands.ban_sooner()
        for output in outputs:
            self._demands.ban(self._avoided(output.text), output.hypothesis.symbols)
        self._demands.require(missed, texts)

    def _with_missed_replaced(self, output: Output | None) -> set[int]:
        """The terms that replace their source words, with the tied ones that `output` missed."""
        if self._enforce != "hard" or output is None:
            return self._replaced
        more = self._replaced | {i for i in self._missed(output) if self._terms[i].span}
        fits = len(self._packer.pack(self._job, self._shown, more)) <= self._packer.longest_source
        return more if fits else self._replaced

    def _first_demands(self) -> Demands:
        """As in the paper, the grid forces every plain term. Any other waits until it is missed."""
        forces_plain = self._enforce == "hard" and not self._job.lean
        forced = {
            index
            for index, term in enumerate(self._terms)
            if self._enforce == "grid" or (forces_plain and term.is_plain)
        }
        quoted = has_quotes(self._job.symbols, self._packer.pipeline.source)
        forced |= self._job.hidden | self._job.missed
        return Demands(self._job.request, self._codec, forced, quoted)
