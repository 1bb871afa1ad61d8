"""Systems compared on a sample: speed at the best batch size, latency, memory and scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any

from experiments.benchmark.corpora import Sample
from experiments.benchmark.systems import Translate
from experiments.timing import take_turns, timed
from leca.evaluation.scores import score

_TRIAL_SENTENCES = 256


@dataclass(frozen=True)
class Entrant:
    translate: Translate
    sample: Sample

    def seconds(self, sentences: slice, batch_size: int) -> float:
        return timed(partial(self.translate, self.sample.requests[sentences], batch_size))[1]


def best_batch_size(entrant: Entrant, sizes: Sequence[int]) -> tuple[int, float]:
    """The fastest of `sizes` on the first sentences, and its time, after a warm-up."""
    entrant.seconds(slice(2 * sizes[0]), sizes[0])
    seconds, size = min((entrant.seconds(slice(_TRIAL_SENTENCES), size), size) for size in sizes)
    return size, seconds


def race(
    entrants: dict[str, Entrant],
    sizes: Sequence[int],
    runs: int,
    scored: bool,
    latency_sentences: int = 0,
) -> dict[str, dict[str, Any]]:
    """A row for each entrant, with its median speed at the best of the batch `sizes`."""
    rows: dict[str, dict[str, Any]] = {}
    systems = {}
    for name, entrant in entrants.items():
        size = best_batch_size(entrant, sizes)[0] if len(sizes) > 1 else sizes[0]
        rows[name] = {"batch_size": size}
        systems[name] = partial(entrant.translate, entrant.sample.requests, size)
        if latency_sentences:
            latencies = (entrant.seconds(slice(i, i + 1), 1) for i in range(latency_sentences))
            rows[name]["latency_ms"] = 1000 * median(latencies)
    for name, timing in take_turns(systems, runs, memory=True).items():
        row, sample = rows[name], entrants[name].sample
        row.update(seconds=timing.seconds, peak_mb=timing.peak_mb)
        row["sentences_per_second"] = len(sample.requests) / median(timing.seconds)
        if scored:
            scores = score(timing.translations, sample.references, sample.terms)
            row.update(bleu=scores["bleu"], term_use=scores["term_use"])
    return rows
