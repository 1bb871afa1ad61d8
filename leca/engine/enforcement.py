"""What one sentence asks of its next search, and how that tightens until the text is right."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from leca.engine.batching import Query
from leca.engine.jobs import Job, Output, Packer
from leca.engine.spelling import patterns_against, patterns_for, patterns_in
from leca.errors import LecaError
from leca.search.automaton import Pattern
from leca.search.loop import Hypothesis
from leca.search.options import SearchOptions
from leca.terms.presence import locate, places_of, with_first_capital
from leca.text.codec import Codec
from leca.text.vocabulary import EOS
from leca.text.words import first_present

_MOST_SEARCHES = 12
_NO_TEXT = Output("", Hypothesis([EOS], [0.0], 0.0), [EOS], cut_off=False)


class Enforcement:
    """The state of one sentence. The engine calls `query` and `review` until it has a `result`."""

    def __init__(self, job: Job, packer: Packer, enforce: str, options: SearchOptions) -> None:
        self._job, self._packer, self._enforce, self._options = job, packer, enforce, options
        self._codec: Codec = packer.pipeline.target
        self._terms = list(job.request.terms)
        #: The spelling of each term that the model sees.
        self._shown = packer.first_spellings(job.request)
        #: The model copies what it is shown, so a draft first lets it choose among spellings.
        self._drafting = packer.reads_constraints and any(len(t.target) > 1 for t in self._terms)
        self._uses_grid = enforce == "grid"
        #: What the grid must not say.
        self._bans = patterns_against(job.request.avoid, self._codec)
        self._searches = 0
        self.result: list[Output] | LecaError | None = None
        if not (job.source or self._terms):
            self.result = [_NO_TEXT]
        elif self._terms and enforce == "soft" and not packer.reads_constraints:
            self.result = LecaError(
                "this model was not trained to read constraints: use --enforce hard or grid"
            )

    def query(self) -> Query:
        job, options = self._job, self._options
        shown = [
            None if self._drafting and len(term.spellings) > 1 else spelling
            for term, spelling in zip(self._terms, self._shown, strict=True)
        ]
        patterns: list[Pattern] = []
        if self._uses_grid and not self._drafting:
            forced = [] if self._enforce == "soft" else self._terms
            source_text = self._packer.pipeline.source.decode(job.source)
            patterns = patterns_for(forced, self._codec, source_text) + self._bans
        most_free = int(options.max_len_a * (len(job.source) + 1) + options.max_len_b)
        most_free = max(most_free, options.min_len, len(job.prefix), 1)
        for_terms = sum(pattern.size for pattern in patterns) or sum(
            len(self._codec.encode_term(spelling)) for spelling in shown if spelling
        )
        limit = min(most_free + for_terms, self._packer.longest_target)
        # A prefix that ends the sentence would leave no room for the terms.
        prefix = [symbol for symbol in job.prefix if symbol != EOS or not patterns]
        return Query(self._packer.pack(job, shown), patterns, prefix, most_free, limit)

    def review(self, query: Query, hypotheses: Sequence[Hypothesis]) -> None:
        """The search follows symbols, but the promise is about text, so check that."""
        options = self._options
        # A plain search stands or falls by its best. Of a grid's, any that passes will do.
        count = options.beam if self._uses_grid else options.nbest
        outputs = [self._output(query, hypothesis) for hypothesis in hypotheses[:count]]
        self._searches += 1
        if self._drafting:
            self._drafting = False
            self._show_spellings_of(outputs[0].text if outputs else "")
            return
        passed = [o for o in outputs if not (self._avoided(o.text) or self._missed(o.text))]
        if passed and (self._uses_grid or len(passed) == len(outputs)):
            self.result = passed[: options.nbest]
        elif self._searches < _MOST_SEARCHES:
            self._tighten(outputs)
        else:
            self.result = LecaError("the search found no translation that meets all its conditions")

    def _output(self, query: Query, hypothesis: Hypothesis) -> Output:
        forms = [form for term in self._terms for form in term.spellings + term.capitals]
        text = self._codec.decode(hypothesis.symbols, forms)
        text = with_first_capital(text, self._terms, self._codec.language)
        return Output(text, hypothesis, query.source, len(hypothesis.symbols) > query.limit)

    def _missed(self, text: str) -> set[int]:
        """The indices of the terms that `text` should have, and has not."""
        terms = [] if self._enforce == "soft" else self._terms
        return {i for i, place in enumerate(locate(terms, text, self._codec.language)) if not place}

    def _avoided(self, text: str) -> str | None:
        return first_present(self._job.request.avoid, text, self._codec.unspaced)

    def _show_spellings_of(self, draft: str) -> None:
        for index, term in enumerate(self._terms):
            if place := next(places_of(term, draft, self._codec.language), None):
                self._shown[index] = place.form

    def _tighten(self, outputs: Sequence[Output]) -> None:
        shown_before = list(self._shown)
        for output in outputs:
            for index in self._missed(output.text):
                self._drop_misplaced_capital(index, output.text)
        if self._uses_grid:
            self._ban_more(outputs)
        elif self._shown == shown_before:
            self._uses_grid = True

    def _drop_misplaced_capital(self, index: int, text: str) -> None:
        """The grid lets a term's capitalised form stand anywhere, but it counts only first."""
        term = self._terms[index]
        if first_present(term.capitals, text, self._codec.unspaced):
            self._terms[index] = replace(term, capitalise=False)
            if self._shown[index] in term.capitals:
                self._shown[index] = term.spellings[0]

    def _ban_more(self, outputs: Sequence[Output]) -> None:
        if not outputs:  # Every hypothesis ran into a ban, so rule it out before its boundary.
            self._bans += [replace(ban, anywhere=True) for ban in self._bans]
        for output in outputs:
            if phrase := self._avoided(output.text):
                self._bans += patterns_in(output.hypothesis.symbols, phrase, self._codec)
        self._bans = list(dict.fromkeys(self._bans))
