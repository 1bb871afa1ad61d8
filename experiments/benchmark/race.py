"""Systems compared on a sample: speed at the best batch size, and scores."""

from __future__ import annotations

import gc
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from statistics import median
from typing import Any, TypeVar

from experiments.benchmark.corpora import Sample
from experiments.benchmark.systems import Translate
from experiments.timing import take_turns, timed
from leca.evaluation.scores import score

_WARM_UP_SENTENCES, _LEAST_TRIAL = 4, 32

Key = TypeVar("Key")
#: The figures of each system, by its name.
Rows = dict[str, dict[str, Any]]


@dataclass(frozen=True)
class Entrant:
    translate: Translate
    sample: Sample
    #: If it is not to try several.
    batch_size: int | None = None

    def seconds(self, sentences: slice, batch_size: int) -> float:
        return timed(partial(self.translate, self.sample.requests[sentences], batch_size))[1]


def fastest_of(entrants: Mapping[Key, Entrant], sizes: Sequence[int]) -> tuple[Key, int]:
    """The entrant and the batch size that do the first sentences soonest, after a warm-up."""
    seconds = {}
    for key, entrant in entrants.items():
        entrant.seconds(slice(_WARM_UP_SENTENCES), sizes[0])
        if len(entrants) == len(sizes) == 1:
            return key, sizes[0]
        # Enough for two batches of the largest size, one for each of two threads.
        trial = slice(max(_LEAST_TRIAL, 2 * max(sizes)))
        seconds.update({(key, size): entrant.seconds(trial, size) for size in sizes})
    return min(seconds, key=seconds.__getitem__)


def race(
    entrants: Mapping[str, Entrant], sizes: Sequence[int], runs: int, scored: bool = True
) -> Rows:
    """A row for each entrant, with its median speed at the best of the batch `sizes`."""
    rows: Rows = {}
    systems = {}
    for name, entrant in entrants.items():
        size = fastest_of({name: entrant}, [entrant.batch_size] if entrant.batch_size else sizes)[1]
        rows[name] = {"batch_size": size, "sentences": len(entrant.sample.requests)}
        systems[name] = partial(entrant.translate, entrant.sample.requests, size)
    # As `leca translate` does once it has loaded. Otherwise whichever system sets off Python's
    # cycle collector pays for searching the libraries and models of all the others.
    gc.collect()
    gc.freeze()
    timings = take_turns(systems, runs)
    gc.unfreeze()
    for name, timing in timings.items():
        row, sample = rows[name], entrants[name].sample
        row["seconds"] = timing.seconds
        row["sentences_per_second"] = len(sample.requests) / median(timing.seconds)
        if scored:
            scores = score(timing.translations, sample.references, sample.terms)
            row.update(bleu=scores["bleu"], term_use=scores["term_use"])
    return rows


def ratio(rows: Rows, ours: str, theirs: str) -> float:
    """Our speed over theirs on the same sentences: the median over the runs, each by itself."""
    pairs = zip(rows[ours]["seconds"], rows[theirs]["seconds"], strict=True)
    return float(median(their_time / our_time for our_time, their_time in pairs))
