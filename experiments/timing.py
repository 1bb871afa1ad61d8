"""The timing harness of the benchmarks and of the papers' speed tables."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from time import perf_counter
from typing import TypeVar

Result = TypeVar("Result")


@dataclass
class Timing:
    #: Of the last run.
    translations: list[str] = field(default_factory=list)
    #: Of each run.
    seconds: list[float] = field(default_factory=list)


def timed(function: Callable[[], Result]) -> tuple[Result, float]:
    """The result, and the seconds that it took."""
    start = perf_counter()
    return function(), perf_counter() - start


def take_turns(systems: Mapping[str, Callable[[], list[str]]], runs: int) -> dict[str, Timing]:
    """Time the systems in turn, run by run, so that a machine that drifts slows them all alike."""
    timings = {name: Timing() for name in systems}
    for run in range(runs):
        for name, timing in timings.items():
            timing.translations, seconds = timed(systems[name])
            timing.seconds.append(seconds)
            print(f"run {run + 1} of {runs}: {name}, {seconds:.1f} s", file=sys.stderr)
    return timings
