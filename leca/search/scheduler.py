"""Continuous batching: a search joins a batch as soon as there is room, and leaves it as it ends.

Each worker has a batch of its own, because threads that share one would mostly wait for each other.
Which searches run together changes their speed, and none of their results.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import Executor
from dataclasses import dataclass, field
from heapq import heappop, heappush
from itertools import compress, count
from typing import NamedTuple

from leca.search.loop import Search, step
from leca.search.options import SearchOptions
from leca.search.scorer import Scorer, Source
from leca.search.turns import Turns

#: A search of this many rows and source symbols counts as one sentence of a batch.
_ROWS, _SYMBOLS = 5, 48
#: Sources are encoded once this share of a batch is free, so that they share that pass too.
_REFILL_SHARE = 0.2
#: A batch waits while they are encoded, so they have about this many symbols for each place in it.
_SYMBOLS_AT_ONCE = 6


@dataclass(eq=False)
class Client:
    """Whoever waits for some searches. Clients take turns."""

    #: How many sentences a batch may have when one of this client's joins it.
    batch_size: int = SearchOptions.batch_size
    #: Once this is set, its searches are dropped, and never answered.
    has_left: bool = False
    running: int = 0
    #: The longest source comes first, so that no long one is left to run alone at the end.
    waiting: list[tuple[int, int, _Ticket]] = field(default_factory=list)


class _Ticket(NamedTuple):
    client: Client
    source: Source
    search: Search
    #: It gets None once the search has ended, or else the error that ended its batch.
    answer: Callable[[BaseException | None], object]
    load: float


class Scheduler:
    """Runs up to `workers` batches on `pool`. A worker ends when it finds nothing to do."""

    def __init__(self, make_scorer: Callable[[], Scorer], pool: Executor, workers: int) -> None:
        self._make_scorer, self._pool, self._workers = make_scorer, pool, workers
        self._lock, self._numbers, self.turns = threading.Lock(), count(), Turns()
        #: The clients with waiting searches, in the order in which they are served.
        self._queue: dict[Client, None] = {}
        #: The load of all searches that wait or run, and the number of workers that run.
        self._load, self._busy = 0.0, 0
        #: Those of workers that have ended. Their memory is quicker to use again than to get anew.
        self._scorers: list[Scorer] = []

    def submit(
        self,
        client: Client,
        source: Source,
        search: Search,
        answer: Callable[[BaseException | None], object],
    ) -> None:
        load = max(search.most_rows / _ROWS, 0.5) * max(1, len(source.symbols) / _SYMBOLS)
        ticket = _Ticket(client, source, search, answer, load)
        with self._lock:
            heappush(client.waiting, (-len(source.symbols), next(self._numbers), ticket))
            self._queue[client] = None
            self._load += load
            if self._busy < self._workers:
                self._pool.submit(self._work)
                self._busy += 1

    def _work(self) -> None:
        with self.turns:
            self._run_batch()

    def _run_batch(self) -> None:
        with self._lock:
            scorer = self._scorers.pop() if self._scorers else None
        batch: list[_Ticket] = []
        while (new := self._taken(batch, scorer)) is not None:
            batch += new
            error = None
            try:
                scorer = scorer or self._make_scorer()
                rows = scorer.admit([ticket.source for ticket in new]) if new else ()
                for ticket, row in zip(new, rows, strict=True):
                    ticket.search.start(row)
                goes_on = step(scorer, [ticket.search for ticket in batch])
            except BaseException as raised:  # It is raised again in each client's own thread.
                scorer, error, goes_on = None, raised, [False] * len(batch)
            pairs = zip(batch, goes_on, strict=True)
            goes_on = [more and not ticket.client.has_left for ticket, more in pairs]
            if not all(goes_on):
                self._end([t for t, more in zip(batch, goes_on, strict=True) if not more], error)
                batch = list(compress(batch, goes_on))

    def _end(self, tickets: list[_Ticket], error: BaseException | None) -> None:
        with self._lock:
            for ticket in tickets:
                ticket.client.running -= 1
                self._load -= ticket.load
        for ticket in tickets:
            if not ticket.client.has_left:
                ticket.answer(error)

    def _taken(self, batch: list[_Ticket], scorer: Scorer | None) -> list[_Ticket] | None:
        """The searches that join `batch` now, or None if its worker is to end."""
        new: list[_Ticket] = []
        with self._lock:
            for client in [client for client in self._queue if client.has_left]:
                self._load -= sum(ticket.load for *_, ticket in client.waiting)
                del self._queue[client], client.waiting[:]
            load = before = sum(ticket.load for ticket in batch) if self._queue else 0.0
            # With little to do, each worker gets its share.
            share, symbols = self._load / self._workers, 0

            def may_join(client: Client) -> bool:
                if symbols >= _SYMBOLS_AT_ONCE * (size := client.batch_size):
                    return False
                if not client.running:  # It does not wait for other clients' sentences to end.
                    return load < min(share, 2 * size)
                return before <= (1 - _REFILL_SHARE) * size and load < min(share, size)

            while ready := list(filter(may_join, self._queue)):
                client = min(ready, key=lambda each: each.running > 0)
                new.append(ticket := heappop(client.waiting)[-1])
                client.running += 1
                load, symbols = load + ticket.load, symbols + len(ticket.source.symbols)
                del self._queue[client]
                if client.waiting:
                    self._queue[client] = None
            if batch or new:
                return new
            self._busy -= 1
            self._scorers += filter(None, [scorer])
            return None
