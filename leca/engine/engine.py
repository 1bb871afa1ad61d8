"""Making the searches that many sentences ask for, in rounds of batches."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import torch

from leca.engine.batching import Query, batches_of
from leca.engine.jobs import Job, Output, Packer
from leca.engine.letters import LackingLetter
from leca.engine.loop import translated
from leca.engine.plan import Settings
from leca.engine.spelling import banned_symbols, symbol_edges
from leca.engine.steps import Result, Steps, caught, together
from leca.engine.workers import map_batches, worker_count
from leca.errors import LecaError
from leca.inference.network import Network
from leca.inference.scorer import make_scorer
from leca.search.automaton_tables import Alphabet
from leca.search.beam import Beam, Chooser
from leca.search.grid import Grid
from leca.search.loop import Hypothesis, search
from leca.search.options import ENFORCE_MODES, SearchOptions
from leca.search.restrictions import Restrictions, padded
from leca.search.scorer import Scorer
from leca.search.scoring import scored
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS

_BANNED_REPEAT = 3


def check_mode(enforce: str) -> None:
    if enforce not in ENFORCE_MODES:
        raise LecaError(f"enforce must be one of {', '.join(ENFORCE_MODES)}, not {enforce!r}")


class Engine:
    """Holds no state between calls, so several threads may share one."""

    def __init__(self, networks: Sequence[Network], pipeline: Pipeline) -> None:
        if len({(n.settings.reads_constraints, n.symbol_count) for n in networks}) > 1:
            raise LecaError("an ensemble cannot mix LeCA models, plain ones and stock fairseq ones")
        self.networks, self.pipeline, self.device = networks, pipeline, networks[0].device
        settings = [network.settings for network in networks]
        pieces = pipeline.target.vocabulary.pieces
        added = pieces[len(pieces) - settings[0].added_symbols :]
        self.packer = Packer(
            pipeline,
            settings[0].reads_constraints,
            ties=all(s.ties for s in settings),
            longest_source=min(s.max_source_positions for s in settings),
            longest_target=min(s.max_target_positions for s in settings) - 1,
            added_characters="".join(piece for piece in added if len(piece) == 1),
            formality=all(s.formality for s in settings),
        )
        is_untrained = networks[0].unlock is not None
        self._lacking = LackingLetter(pipeline.target, len(added) * is_untrained)
        banned = banned_symbols(pipeline.target, networks[0].symbol_count)
        self._banned = torch.zeros(networks[0].symbol_count, dtype=torch.bool, device=self.device)
        self._banned[banned] = True

    @cached_property
    def _alphabet(self) -> Alphabet:
        edges = symbol_edges(self.pipeline.target, self.networks[0].symbol_count)
        return Alphabet(edges, self.device)

    def translate(
        self, jobs: Sequence[Job], enforce: str, options: SearchOptions
    ) -> list[list[Output] | LecaError]:
        """For each job, up to `options.nbest` outputs with the best first, or why it has none."""
        check_mode(enforce)
        settings = Settings(self.packer, enforce, options, bare=True)

        def outputs(job: Job) -> Steps[list[Output]]:
            if not (job.symbols or job.request.terms or job.request.prefix):
                return [Output("", Hypothesis([EOS], [0.0], 0.0), job, [EOS], cut_off=False)]
            drafts = yield from translated(job.request, settings, job=job)
            return [draft.output for draft in drafts if draft.output]

        return self.complete(together(caught(outputs(job)) for job in jobs), options)

    def complete(self, steps: Steps[Result], options: SearchOptions) -> Result:
        try:
            queries = next(steps)
            while True:
                queries = steps.send(self._search(queries, options))
        except StopIteration as stop:
            result: Result = stop.value
            return result

    def _search(self, queries: Sequence[Query], options: SearchOptions) -> list[list[Hypothesis]]:
        """The finished hypotheses of each query."""
        strict = replace(options, no_repeat_ngram_size=_BANNED_REPEAT)

        def search_batch(indices: list[int]) -> dict[int, list[Hypothesis]]:
            batch = [queries[index] for index in indices]
            if batch[0].given:
                return dict(zip(indices, self._score(batch, options), strict=True))
            sources, patterns, prefixes, most_free, limits, following, *_ = zip(*batch, strict=True)
            # Other precisions keep fairseq's search, to the last hypothesis.
            margin = options.beam_margin if self.networks[0].is_int8 else math.inf
            chooser: Chooser = Beam(options.beam, margin)
            if patterns[0]:
                widths = [query.bank_width(options) for query in batch]
                chooser = Grid(patterns, self._alphabet, widths, most_free, options.grid_margin)
            spelled = [
                [s for p in query.patterns if not p.avoid for ids in p.spellings for s in ids]
                for query in batch
            ]
            spelled = list(map(self._lacking.allowed_with, spelled, sources))
            own = strict if batch[0].bans_repeats else options
            found = self.run(sources, chooser, limits, prefixes, own, spelled, following)
            return dict(zip(indices, found, strict=True))

        batches = batches_of(queries, options, worker_count(self.device))
        results = map_batches(search_batch, batches, self.device)
        by_index = {index: found for batch in results for index, found in batch.items()}
        return [by_index[index] for index in range(len(queries))]

    @torch.inference_mode()
    def run(
        self,
        sources: Sequence[Sequence[int]],
        chooser: Chooser,
        limits: Sequence[int],
        prefixes: Sequence[Sequence[int]],
        options: SearchOptions,
        spelled: Sequence[Sequence[int]] = (),
        next_symbols: Sequence[Sequence[int]] = (),
    ) -> list[list[Hypothesis]]:
        """Search one batch of packed sources. `spelled` has the symbols of each one's terms."""
        scorer = self._scorer(sources, options, spelled, not (any(prefixes) or any(next_symbols)))
        restrictions = Restrictions(self._banned, options, limits, prefixes, next_symbols)
        return search(scorer, chooser, restrictions, options)

    @torch.inference_mode()
    def _score(self, batch: Sequence[Query], options: SearchOptions) -> list[list[Hypothesis]]:
        """A translation's own symbols count as spelled, so that int8 skips none of them."""
        given = [query.given for query in batch]
        scorer = self._scorer([query.packed for query in batch], options, given, skips=True)
        found = scored(scorer, padded(given, self.device), len(self._banned), options.lenpen)
        return [[hypothesis] for hypothesis in found]

    def _scorer(
        self,
        sources: Sequence[Sequence[int]],
        options: SearchOptions,
        spelled: Sequence[Sequence[int]],
        skips: bool,
    ) -> Scorer:
        of_terms = padded(spelled, self.device) if any(spelled) else None
        source = padded(sources, self.device)
        return make_scorer(self.networks, source, options.temperature, of_terms, skips)
