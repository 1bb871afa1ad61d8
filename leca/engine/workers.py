"""The threads that search, and a caller's searches on them."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import torch

from leca.search.loop import Hypothesis, Search
from leca.search.options import SearchOptions
from leca.search.scheduler import Client, Scheduler
from leca.search.scorer import Scorer, Source

_MOST_WORKERS = 8  # More would queue for Python's interpreter lock.
#: While a pool starts, a new thread would get a worker's count of threads for torch's own.
_starting = threading.Lock()


class Schedulers:
    """A model's. `make_scorer` takes the two options that its searches cannot apply themselves."""

    def __init__(self, make_scorer: Callable[[float, float], Scorer], device: torch.device) -> None:
        self._make_scorer, self._most = make_scorer, _MOST_WORKERS if device.type == "cpu" else 1
        self._made: dict[object, Scheduler] = {}

    def of(self, options: SearchOptions) -> Scheduler:
        with _starting:
            scoring, threads = (options.unkpen, options.temperature), torch.get_num_threads()
            # A forked child has none of its parent's threads, and would wait for them for ever.
            if (key := (scoring, threads, os.getpid())) not in self._made:
                workers, make = min(threads, self._most), partial(self._make_scorer, *scoring)
                self._made[key] = Scheduler(make, _pool(workers, threads), workers)
            return self._made[key]


def _pool(workers: int, threads: int) -> ThreadPoolExecutor:
    """Its workers divide torch's threads. They are kept, since oneDNN caches kernels for each."""
    all_started = threading.Barrier(workers)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # torch's first call in a thread would undo the next line.
        torch.set_num_threads(threads // workers)
        all_started.wait()

    pool = ThreadPoolExecutor(workers, "leca-search")
    list(pool.map(take_share, range(workers)))
    torch.set_num_threads(threads)  # The last value set is also the default for new threads.
    return pool


class Call:
    """One caller's searches. Those that are left when its block ends are dropped.

    As each ends, a worker gives `post` a function, which the caller runs to take the result in.
    A caller with much Python to run `gives_way` to the workers between searches.
    """

    def __init__(
        self, post: Callable[[Callable[[], None]], object], gives_way: bool = True
    ) -> None:
        self._client, self._post, self._gives_way = Client(), post, gives_way

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.has_left = True

    def submit(
        self,
        scheduler: Scheduler,
        batch_size: int,
        source: Source,
        search: Search,
        take: Callable[[list[Hypothesis]], None],
    ) -> None:
        def taken_in(error: BaseException | None) -> None:
            if error:
                raise error
            self._give_way(scheduler)
            take(search.hypotheses())

        self._client.batch_size = batch_size
        scheduler.submit(self._client, source, search, lambda e: self._post(partial(taken_in, e)))
        self._give_way(scheduler)

    def _give_way(self, scheduler: Scheduler) -> None:
        if self._gives_way:
            scheduler.turns.give_way()


def _in_forked_child() -> None:
    """OpenMP's threads cannot be started again, so it computes on one, as torch's workers do."""
    global _starting
    _starting = threading.Lock()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_forked_child)
