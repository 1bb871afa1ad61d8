"""Making the searches that many sentences ask for."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from queue import SimpleQueue

from leca.engine.jobs import Job, Output, Packer
from leca.engine.letters import LackingLetter
from leca.engine.loop import translated
from leca.engine.plan import Settings
from leca.engine.queries import Query, Ready
from leca.engine.spelling import banned_symbols, symbol_edges
from leca.engine.steps import Result, Steps, Task, apart, caught
from leca.engine.workers import Call, Schedulers
from leca.errors import LecaError
from leca.inference.network import Network
from leca.inference.scorer import NetworkScorer
from leca.search.automaton import Alphabet
from leca.search.beam import Beam
from leca.search.grid import Grid
from leca.search.loop import Hypothesis
from leca.search.matcher import Matcher
from leca.search.options import ENFORCE_MODES, SearchOptions
from leca.search.scorer import Source
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS

_BANNED_REPEAT = 3


def check_mode(enforce: str) -> None:
    if enforce not in ENFORCE_MODES:
        raise LecaError(f"enforce must be one of {', '.join(ENFORCE_MODES)}, not {enforce!r}")


class Engine:
    """Several threads may share one, and their searches then share its batches."""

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
        self._banned = frozenset(banned_symbols(pipeline.target, networks[0].symbol_count))
        self._schedulers = Schedulers(partial(NetworkScorer, networks, self._banned), self.device)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(symbol_edges(self.pipeline.target, self.networks[0].symbol_count))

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

        return self.complete(apart(caught(outputs(job)) for job in jobs), options)

    def begin(self, steps: Steps[Result], options: SearchOptions, call: Call) -> Task[Result]:
        """Submit the first searches, and do not wait. The task goes on as `call` is answered."""
        scheduler = self._schedulers.of(options)

        def ask(asked: Query | Ready, take: Callable[[list[Hypothesis]], None]) -> None:
            ready = self._search(asked, options) if isinstance(asked, Query) else asked
            call.submit(scheduler, options.batch_size, *ready, take)

        return Task(steps, ask)

    def complete(self, steps: Steps[Result], options: SearchOptions) -> Result:
        answers: SimpleQueue[Callable[[], None]] = SimpleQueue()
        with Call(answers.put) as call:
            task = self.begin(steps, options, call)
            while not task.is_done:
                answers.get()()
        return task.result()

    def run(self, searches: Sequence[Ready], options: SearchOptions) -> list[list[Hypothesis]]:
        """Each one's finished hypotheses."""

        def steps() -> Steps[list[list[Hypothesis]]]:
            return list((yield searches))

        return self.complete(steps(), options)

    def _search(self, query: Query, options: SearchOptions) -> Ready:
        if query.given:  # Its own symbols count as spelled, so that int8 skips none of them.
            forced = [[symbol] for symbol in query.given]
            return Source(query.packed, query.given, True), Beam(options, query.limit, forced, 1)
        opening = [[symbol] for symbol in query.prefix]
        if following := [symbol for symbol in query.next_symbols if symbol not in self._banned]:
            opening.append(following)
        spelled = [s for p in query.patterns if not p.avoid for ids in p.spellings for s in ids]
        source = Source(
            query.packed, self._lacking.allowed_with(spelled, query.packed), not opening
        )
        if query.bans_repeats:
            options = replace(options, no_repeat_ngram_size=_BANNED_REPEAT)
        if pruning := query.pruning:
            matcher = Matcher(query.patterns, self._alphabet)
            return source, Grid(options, query.limit, opening, matcher, pruning, query.most_free)
        # Other precisions keep fairseq's search, to the last hypothesis.
        margin = options.beam_margin if self.networks[0].is_int8 else math.inf
        return source, Beam(options, query.limit, opening, options.beam, margin)
