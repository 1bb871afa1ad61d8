"""Sentences and terms in, checked text out: batching, and the three ways to enforce terms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import torch

from leca.engine.spelling import pattern_against, patterns_of, symbol_edges
from leca.engine.workers import map_batches
from leca.errors import LecaError, SentenceError
from leca.inference.network import Network
from leca.inference.scorer import make_scorer
from leca.search.automaton import Pattern
from leca.search.automaton_tables import Alphabet
from leca.search.beam import Beam, Chooser
from leca.search.grid import Grid
from leca.search.loop import Hypothesis, padded, search
from leca.search.options import ENFORCE_MODES, SearchOptions
from leca.terms.term import Request, Term, check_length, first_present, locate, opened
from leca.text.packed import pack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import BOS, EOS, UNK

# The most rows and source tokens in a batch, as multiples of the batch size.
_ROWS_A_SENTENCE, _TOKENS_A_SENTENCE = 10, 48
_MOST_RETRIES = 8


@dataclass(frozen=True)
class Job:
    """A sentence ready for the search."""

    #: Without the end token.
    source: list[int]
    terms: tuple[Term, ...] = ()
    #: The terms as the model sees them: one spelling of each.
    shown: tuple[list[int], ...] = ()
    avoid: tuple[str, ...] = ()
    openers: frozenset[str] = frozenset()
    prefix: Sequence[int] = ()

    def has_choice(self, term: Term) -> bool:
        return len(set(term) - self.openers) > 1


@dataclass(frozen=True)
class Output:
    text: str
    hypothesis: Hypothesis
    #: Whether the length limit ended it, rather than the model.
    cut_off: bool


_EMPTY = Output("", Hypothesis([EOS], [0.0], 0.0), cut_off=False)


class Decoder:
    """Holds no state between calls, so several threads may share one."""

    def __init__(self, networks: Sequence[Network], pipeline: Pipeline) -> None:
        settings = [network.settings for network in networks]
        if len({(n.settings.reads_constraints, n.symbol_count) for n in networks}) > 1:
            raise LecaError("an ensemble cannot mix LeCA models, plain ones and stock fairseq ones")
        self.networks, self.pipeline, self.device = networks, pipeline, networks[0].device
        self.reads_constraints = settings[0].reads_constraints
        self._longest_source = min(s.max_source_positions for s in settings)
        self.longest_target = min(s.max_target_positions for s in settings) - 1
        # Special symbols are not text, and a line break would shift every later line.
        target = pipeline.target
        allowed = {BOS, EOS, *target.markers_before, *target.markers_after}
        banned = [
            symbol
            for symbol, text in enumerate(target.surfaces[: networks[0].symbol_count])
            if (text in (b"", b"\n", b"\r", b"\0") and symbol not in allowed)
            or (text == target.surfaces[UNK] and symbol != UNK)
        ]
        self._banned = torch.tensor(banned, device=self.device)

    @cached_property
    def _alphabet(self) -> Alphabet:
        edges = symbol_edges(self.pipeline.target, self.networks[0].symbol_count)
        return Alphabet(edges, self.device)

    def job(self, request: Request) -> Job:
        """Cut a request into symbols, or refuse one that the model cannot take."""
        target = self.pipeline.target
        terms = request.allowed_terms(target.unspaced)
        spelled = [[target.encode_term(text) for text in term] for term in terms]
        source = self.pipeline.source.encode(request.text.strip())
        longest = [max(map(len, spellings)) for spellings in spelled]
        check_length(len(source) + 1, longest * self.reads_constraints, self._longest_source)
        if sum(longest) >= self.longest_target:
            limit = self.longest_target - 1
            raise LecaError(f"the terms have {sum(longest)} subwords, but the model writes {limit}")
        shown = tuple(spellings[0] for spellings in spelled)
        return Job(source, terms, shown, request.avoid, request.openers)

    def decode(
        self, jobs: Sequence[Job], enforce: str, options: SearchOptions
    ) -> list[list[Output]]:
        """Up to `options.nbest` outputs for each job, best first. An empty sentence stays empty."""
        if enforce not in ENFORCE_MODES:
            raise LecaError(f"enforce must be one of {', '.join(ENFORCE_MODES)}, not {enforce!r}")
        if enforce == "soft" and not self.reads_constraints and any(job.terms for job in jobs):
            raise LecaError(
                "this model was not trained to read constraints: use --enforce hard or grid"
            )
        jobs = self._with_best_spellings_shown(jobs, options)
        pending = {index: job for index, job in enumerate(jobs) if job.source or job.terms}
        results: dict[int, list[Output]] = {}
        while pending:
            results.update(self._enforced(pending, enforce, options))
            narrowed = {i: self._without_misplaced(job, results[i]) for i, job in pending.items()}
            pending = {
                index: job
                for index, job in narrowed.items()
                if not all(self._meets(job, output, enforce) for output in results[index])
            }
        return [results.get(index, [_EMPTY]) for index in range(len(jobs))]

    def _without_misplaced(self, job: Job, outputs: Sequence[Output]) -> Job:
        """The search lets a capitalised opener stand anywhere. Inside a sentence it is no use."""
        request, target = Request("", job.terms, openers=job.openers), self.pipeline.target
        for output in outputs:
            request = request.for_translation(output.text, target.unspaced)
        if request.openers == job.openers:
            return job
        spelled = (list(map(target.encode_term, term)) for term in request.terms)
        shown = (ids if ids in own else own[0] for ids, own in zip(job.shown, spelled, strict=True))
        return replace(job, terms=request.terms, shown=tuple(shown), openers=request.openers)

    def _enforced(
        self, pending: dict[int, Job], enforce: str, options: SearchOptions
    ) -> dict[int, list[Output]]:
        results: dict[int, list[Output]] = {}
        if enforce != "grid":
            results = self._search(pending, dict.fromkeys(pending, ()), options)
            pending = {
                index: job
                for index, job in pending.items()
                if not results[index]
                or not all(self._meets(job, output, enforce) for output in results[index])
            }
        return results | self._search_until_met(pending, enforce, options)

    def _meets(self, job: Job, output: Output, enforce: str) -> bool:
        anywhere = self.pipeline.target.unspaced
        if first_present(job.avoid, output.text, anywhere):
            return False
        return enforce == "soft" or all(locate(job.terms, output.text, anywhere))

    def _with_best_spellings_shown(self, jobs: Sequence[Job], options: SearchOptions) -> list[Job]:
        """The model copies the spelling it is shown, so first see if it picks one by itself."""
        drafts = {
            index: replace(
                job,
                shown=tuple(
                    s for s, t in zip(job.shown, job.terms, strict=True) if not job.has_choice(t)
                ),
            )
            for index, job in enumerate(jobs)
            if self.reads_constraints and any(map(job.has_choice, job.terms))
        }
        chosen, target = list(jobs), self.pipeline.target
        for index, outputs in self._search(drafts, dict.fromkeys(drafts, ()), options).items():
            job, text = jobs[index], outputs[0].text if outputs else ""
            terms = self._without_misplaced(job, outputs[:1]).terms
            texts = (first_present(term, text, target.unspaced) or term[0] for term in terms)
            chosen[index] = replace(job, shown=tuple(map(target.encode_term, texts)))
        return chosen

    def _search_until_met(
        self, jobs: dict[int, Job], enforce: str, options: SearchOptions
    ) -> dict[int, list[Output]]:
        """The grid follows symbols, but the promise is about text, so the text is checked."""
        source, target = self.pipeline.source, self.pipeline.target
        patterns = {
            index: patterns_of(
                () if enforce == "soft" else job.terms, job.avoid, target, source.decode(job.source)
            )
            for index, job in jobs.items()
        }
        results = {}
        for _ in range(_MOST_RETRIES):
            for index, outputs in self._search(jobs, patterns, options, keep=options.beam).items():
                job, own = jobs[index], patterns[index]
                if met := [output for output in outputs if self._meets(job, output, enforce)]:
                    results[index] = met[: options.nbest]
                # If every hypothesis ran into a term to avoid, rule it out before its boundary.
                own += [replace(p, anywhere=True) for p in own if p.avoid and not outputs]
                for output in () if met else outputs:
                    if phrase := first_present(job.avoid, output.text, target.unspaced):
                        own += pattern_against(phrase, output.hypothesis.symbols, target)
                patterns[index] = list(dict.fromkeys(own))
            jobs = {index: job for index, job in jobs.items() if index not in results}
            if not jobs:
                return results
        raise SentenceError(
            min(jobs), "the search found no translation that meets all its conditions"
        )

    def _search(
        self,
        jobs: dict[int, Job],
        patterns: Mapping[int, Sequence[Pattern]],
        options: SearchOptions,
        keep: int | None = None,
    ) -> dict[int, list[Output]]:
        sep = self.pipeline.sep
        sources = {
            index: pack(job.source, job.shown if self.reads_constraints else (), sep)
            for index, job in jobs.items()
        }

        def search_batch(batch: list[int]) -> dict[int, list[Output]]:
            own = [patterns[index] for index in batch]
            free = [_most_free(jobs[index], options) for index in batch]
            chooser: Chooser = Beam(options.beam)
            if own[0]:
                widths = [options.bank_width(_banks(terms)) for terms in own]
                chooser = Grid(own, self._alphabet, widths, free)
            limits = [
                min(count + _room_for_terms(jobs[index], patterns[index]), self.longest_target)
                for count, index in zip(free, batch, strict=True)
            ]
            # A prefix that ends the sentence would leave no room for the terms.
            prefixes = [[s for s in jobs[i].prefix if s != EOS or not patterns[i]] for i in batch]
            found = self.run([sources[i] for i in batch], chooser, limits, prefixes, options)
            return {
                index: self._outputs(jobs[index], hypotheses[: keep or options.nbest], limit)
                for index, limit, hypotheses in zip(batch, limits, found, strict=True)
            }

        # The costliest go first, so that no worker is left with one at the end.
        batches = list(_batches(jobs, sources, patterns, options))[::-1]
        results = map_batches(search_batch, batches, self.device)
        return {index: outputs for batch in results for index, outputs in batch.items()}

    def _outputs(self, job: Job, hypotheses: Sequence[Hypothesis], limit: int) -> list[Output]:
        decode, texts = self.pipeline.target.decode, [text for term in job.terms for text in term]
        return [
            Output(opened(decode(h.symbols, texts), job.openers), h, len(h.symbols) > limit)
            for h in hypotheses
        ]

    @torch.inference_mode()
    def run(
        self,
        sources: Sequence[Sequence[int]],
        chooser: Chooser,
        limits: Sequence[int],
        prefixes: Sequence[Sequence[int]],
        options: SearchOptions,
    ) -> list[list[Hypothesis]]:
        """Search one batch of packed sources."""
        scorer = make_scorer(self.networks, padded(sources, self.device), options.temperature)
        return search(scorer, chooser, limits, prefixes, self._banned, options)


def _banks(patterns: Sequence[Pattern]) -> int:
    return 1 + sum(pattern.size for pattern in patterns)


def _room_for_terms(job: Job, patterns: Sequence[Pattern]) -> int:
    return _banks(patterns) - 1 or sum(map(len, job.shown))


def _most_free(job: Job, options: SearchOptions) -> int:
    """The length limit, which leaves the terms out of its count."""
    limit = int(options.max_len_a * (len(job.source) + 1) + options.max_len_b)
    return max(limit, options.min_len, len(job.prefix), 1)


def _batches(
    jobs: dict[int, Job],
    sources: dict[int, list[int]],
    patterns: Mapping[int, Sequence[Pattern]],
    options: SearchOptions,
) -> Iterator[list[int]]:
    """Group sentences that need about as many rows and steps. Grids and plain beams never mix."""

    def rows(index: int) -> int:
        return _banks(patterns[index]) * options.bank_width(_banks(patterns[index]))

    batch: list[int] = []
    longest = 0
    for has_grid, row_count, _, index in sorted(
        (bool(patterns[i]), rows(i), len(job.source), i) for i, job in jobs.items()
    ):
        longest, count = max(longest, len(sources[index])), len(batch) + 1
        if batch and (
            count > options.batch_size
            or count * row_count > options.batch_size * max(_ROWS_A_SENTENCE, options.beam)
            or count * longest > options.batch_size * _TOKENS_A_SENTENCE
            or has_grid != bool(patterns[batch[0]])
        ):
            yield batch
            batch, longest = [], len(sources[index])
        batch.append(index)
    if batch:
        yield batch
