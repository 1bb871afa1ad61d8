"""The threads that search, and a caller's wait for them."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue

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
    """One caller's searches. The thread that waits for them also takes their answers in."""

    def __init__(self) -> None:
        self._client = Client()
        self._answers: SimpleQueue[Callable[[], None] | BaseException] = SimpleQueue()

    def __enter__(self) -> Call:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    def submit(
        self,
        scheduler: Scheduler,
        batch_size: int,
        source: Source,
        search: Search,
        take: Callable[[list[Hypothesis]], None],
    ) -> None:
        def answer(error: BaseException | None) -> None:
            self._answers.put(error or (lambda: take(search.hypotheses())))

        self._client.batch_size = batch_size
        scheduler.submit(self._client, source, search, answer)

    def wait(self, scheduler: Scheduler, is_done: Callable[[], bool]) -> None:
        while not is_done():
            if isinstance(answer := self._answers.get(), BaseException):
                raise answer
            scheduler.turns.give_way()
            answer()

    def cancel(self) -> None:
        """Drop what is left. Any thread may call this, and `wait` then raises `CancelledError`."""
        self._client.has_left = True
        self._answers.put(CancelledError())


def _in_forked_child() -> None:
    """OpenMP's threads cannot be started again, so it computes on one, as torch's workers do."""
    global _starting
    _starting = threading.Lock()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_forked_child)
