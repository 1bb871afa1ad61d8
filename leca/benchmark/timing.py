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

from leca.benchmark.corpora import Sample
from leca.benchmark.systems import Translate
from leca.evaluation.scores import score


@dataclass(frozen=True)
class Entrant:
    translate: Translate
    sample: Sample

    def seconds(self, batch_size: int) -> float:
        start = perf_counter()
        self.translate(self.sample.requests, batch_size)
        return perf_counter() - start


def best_batch_size(entrant: Entrant, sizes: Sequence[int]) -> tuple[int, float]:
    """The fastest of `sizes`, and its time. Warming up first keeps set-up out of the choice."""
    entrant.translate(entrant.sample.requests[: sizes[0]], sizes[0])
    seconds, size = min((entrant.seconds(size), size) for size in sizes)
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
        print(f"tuning {name}", file=sys.stderr)
        size = best_batch_size(entrant, sizes)[0] if len(sizes) > 1 else sizes[0]
        texts, megabytes = _with_peak_memory(entrant.translate, entrant.sample.requests, size)
        rows[name] = {"batch_size": size, "peak_mb": megabytes}
        if scored:
            scores = score(texts, entrant.sample.references, entrant.sample.terms)
            rows[name].update(bleu=scores["bleu"], term_use=scores["term_use"])
        if latency_sentences:
            alone = [
                Entrant(entrant.translate, Sample([r], []))
                for r in entrant.sample.requests[:latency_sentences]
            ]
            rows[name]["latency_ms"] = 1000 * median(one.seconds(1) for one in alone)
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for run in range(runs):
        print(f"run {run + 1} of {runs}", file=sys.stderr)
        for name, entrant in entrants.items():
            times[name].append(entrant.seconds(rows[name]["batch_size"]))
    for name, entrant in entrants.items():
        rows[name]["sentences_per_second"] = len(entrant.sample.requests) / median(times[name])
        rows[name]["seconds"] = times[name]
    return rows


def _with_peak_memory(
    function: Callable[..., list[str]], *arguments: Any
) -> tuple[list[str], int | None]:
    """The result, and by how many MB the process grew at most. Only Linux with glibc can tell."""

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
