"""The timing harness of the benchmarks and of the papers' speed tables."""

from __future__ import annotations

import ctypes
import gc
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import TypeVar

Result = TypeVar("Result")


@dataclass
class Timing:
    #: Of the last run.
    translations: list[str] = field(default_factory=list)
    #: Of each run.
    seconds: list[float] = field(default_factory=list)
    #: Of the first run, if it was measured.
    peak_mb: int | None = None


def timed(function: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the seconds that it took."""
    start = perf_counter()
    return function(), perf_counter() - start


def take_turns(
    systems: Mapping[str, Callable[[], list[str]]], runs: int, memory: bool = False
) -> dict[str, Timing]:
    """Time the systems in turn, run by run, so that a machine that drifts slows them all alike."""
    timings = {name: Timing() for name in systems}
    for run in range(runs):
        for name, timing in timings.items():
            translate = partial(timed, systems[name])
            if memory and run == 0:
                (timing.translations, seconds), timing.peak_mb = _with_peak_memory(translate)
            else:
                timing.translations, seconds = translate()
            timing.seconds.append(seconds)
            print(f"run {run + 1} of {runs}: {name}, {seconds:.1f} s", file=sys.stderr)
    return timings


def _with_peak_memory(function: Callable[[], Result]) -> tuple[Result, int | None]:
    """The result, and by how many MB the process grew at most. Only Linux with glibc can tell.

    A process that has tensors on a GPU is measured there, as far as torch allocates them.
    """
    import torch  # Not at the top: it would add to the peak memory of child processes.

    if torch.cuda.is_initialized() and (held := torch.cuda.memory_allocated()):
        torch.cuda.reset_peak_memory_stats()
        return function(), (torch.cuda.max_memory_allocated() - held) >> 20

    def megabytes(key: str) -> int:
        return int(re.findall(rf"{key}:\s+(\d+)", Path("/proc/self/status").read_text())[0]) // 1024

    try:
        gc.collect()
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    except (OSError, AttributeError):
        return function(), None
    before = megabytes("VmRSS")
    return function(), megabytes("VmHWM") - before
