"""An ordered parallel map that holds only a few chunks at a time."""

from __future__ import annotations

import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from itertools import islice
from typing import Any, TypeVar

from leca.errors import STOP_SIGNALS

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_SIZE = 2000
_work: Callable[[Any], Any]


def chunked(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def map_chunks(
    function: Callable[[Item], Result], items: Iterable[Item], workers: int
) -> Iterator[list[Result]]:
    """Yield `function`'s results in order, a chunk at a time.

    `Executor.map` would read all of `items` ahead, so memory would grow with the corpus.
    """
    chunks = chunked(items, CHUNK_SIZE)
    # The first chunk is done here, so that small inputs never start a process.
    for chunk in islice(chunks, None if workers <= 1 else 1):
        yield [function(item) for item in chunk]
    if workers <= 1:
        return
    with ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(function,)) as pool:
        pending: deque[Future[list[Result]]] = deque()
        for chunk in chunks:
            pending.append(pool.submit(_run_chunk, chunk))
            if len(pending) > 2 * workers:
                yield pending.popleft().result()
        for future in pending:
            yield future.result()


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _work
    _work = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent alone reports Ctrl-C.
    for number in STOP_SIGNALS:
        if callable(signal.getsignal(number)):  # The parent's handler, inherited by the fork.
            signal.signal(number, signal.SIG_DFL)


def _run_chunk(chunk: list[Any]) -> list[Any]:
    return [_work(item) for item in chunk]
