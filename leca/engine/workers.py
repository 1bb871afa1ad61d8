"""Searching several batches at once on a CPU.

A step is many small operations, so threads that share one batch mostly wait for each other.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import torch

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST_WORKERS = 4  # More would queue for Python's interpreter lock.


def worker_count(device: torch.device) -> int:
    return min(torch.get_num_threads(), _MOST_WORKERS) if device.type == "cpu" else 1


def map_batches(
    function: Callable[[Item], Result], batches: Sequence[Item], device: torch.device
) -> list[Result]:
    """The results in order. torch's threads are divided among the workers."""
    if min(worker_count(device), len(batches)) < 2:
        return [function(batch) for batch in batches]
    return list(_pool(torch.get_num_threads()).map(function, batches))


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    """Kept for the life of the process, because oneDNN caches its kernels for each thread."""
    count = min(threads, _MOST_WORKERS)
    all_started = threading.Barrier(count)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # torch's first call in a thread would undo the next line.
        torch.set_num_threads(threads // count)
        all_started.wait()

    pool = ThreadPoolExecutor(count, "leca-search")
    list(pool.map(take_share, range(count)))
    torch.set_num_threads(threads)  # The last value set is also the default for new threads.
    return pool


def _forget_threads() -> None:
    """A forked child has none of its parent's threads, and would wait for them for ever.

    OpenMP's cannot be started again, so the child computes on one, as torch's own workers do.
    """
    _pool.cache_clear()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(after_in_child=_forget_threads)
