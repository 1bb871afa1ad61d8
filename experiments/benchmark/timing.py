"""Timing systems against each other on a machine whose speed drifts."""

from __future__ import annotations

import ctypes
import gc
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from time import perf_counter
from typing import Any

import torch

from experiments.benchmark.corpora import Sample
from experiments.benchmark.systems import Translate
from leca.evaluation.scores import score

_TRIAL_SENTENCES = 256


@dataclass(frozen=True)
class Entrant:
    translate: Translate
    sample: Sample

    def timed(self, batch_size: int) -> tuple[list[str], float]:
        start = perf_counter()
        return self.translate(self.sample.requests, batch_size), perf_counter() - start

    def seconds(self, batch_size: int) -> float:
        return self.timed(batch_size)[1]


def best_batch_size(entrant: Entrant, sizes: Sequence[int]) -> tuple[int, float]:
    """The fastest of `sizes` on the first sentences, and its time, after a warm-up."""
    trial = Entrant(entrant.translate, entrant.sample.first(_TRIAL_SENTENCES))
    entrant.translate(entrant.sample.requests[: 2 * sizes[0]], sizes[0])
    seconds, size = min((trial.seconds(size), size) for size in sizes)
    return size, seconds


def race(
    entrants: dict[str, Entrant],
    sizes: Sequence[int],
    runs: int,
    scored: bool,
    latency_sentences: int = 0,
) -> dict[str, dict[str, Any]]:
    """Each entrant's median speed at its own best batch size. They take turns, run by run."""
    rows: dict[str, dict[str, Any]] = {}
    for name, entrant in entrants.items():
        size = best_batch_size(entrant, sizes)[0] if len(sizes) > 1 else sizes[0]
        rows[name] = {"batch_size": size, "seconds": []}
        if latency_sentences:
            requests = entrant.sample.requests[:latency_sentences]
            alone = (Entrant(entrant.translate, Sample([r], [])).seconds(1) for r in requests)
            rows[name]["latency_ms"] = 1000 * median(alone)
    for run in range(runs):
        for name, entrant in entrants.items():
            row, sample = rows[name], entrant.sample
            if run:
                seconds = entrant.seconds(row["batch_size"])
            else:
                (texts, seconds), row["peak_mb"] = _with_peak_memory(
                    entrant.timed, row["batch_size"]
                )
                if scored:
                    scores = score(texts, sample.references, sample.terms)
                    row.update(bleu=scores["bleu"], term_use=scores["term_use"])
            row["seconds"].append(seconds)
            row["sentences_per_second"] = len(sample.requests) / median(row["seconds"])
            print(f"run {run + 1} of {runs}: {name}, {seconds:.1f} s", file=sys.stderr)
    return rows


def _with_peak_memory(function: Callable[..., Any], *arguments: Any) -> tuple[Any, int | None]:
    """The result, and by how many MB the process grew at most. Only Linux with glibc can tell.

    A process that has tensors on a GPU is measured there, as far as torch allocates them.
    """
    if torch.cuda.is_initialized() and (held := torch.cuda.memory_allocated()):
        torch.cuda.reset_peak_memory_stats()
        return function(*arguments), (torch.cuda.max_memory_allocated() - held) >> 20

    def megabytes(key: str) -> int:
        return int(re.findall(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1024

    try:
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    except (OSError, AttributeError):
        return function(*arguments), None
    before = megabytes("VmRSS")
    return function(*arguments), megabytes("VmHWM") - before
