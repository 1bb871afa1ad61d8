"""Sharing batches between the requests that arrive together.

Each worker runs its own batch on its share of torch's threads, so none waits for another's
longest sentence. All else happens in the event loop, and needs no lock.
"""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from leca.terms.term import Request

Key = TypeVar("Key", bound=Hashable)
Result = TypeVar("Result")

#: About 64 sentences of news: a full batch, and the longest that a newcomer waits.
_BATCH_CHARACTERS = 8000
#: What even the shortest text costs, in characters.
_OVERHEAD = 20
#: The clients of one batch come back one by one. A pause this long means that all are in.
_PAUSE_SECONDS, _MOST_PAUSES = 0.003, 8
#: On a busy machine they pause longer. They are awaited for this share of their batch's time.
_PATIENCE, _MOST_PATIENCE_SECONDS = 0.05, 0.1


@dataclass(eq=False)
class _Ticket(Generic[Key, Result]):
    """One client's texts."""

    key: Key
    requests: Sequence[Request]
    #: The indices of those that no worker has taken, the shortest first.
    waiting: deque[int]
    done: asyncio.Future[None]
    results: dict[int, Result] = field(default_factory=dict)

    def next_size(self) -> int:
        return len(self.requests[self.waiting[0]].text) + _OVERHEAD


class Batcher(Generic[Key, Result]):
    """`translate` gives a result for each request. Only requests with equal keys share a call."""

    def __init__(
        self,
        translate: Callable[[Key, list[Request]], Sequence[Result]],
        pool: Executor,
        workers: int,
    ) -> None:
        self._translate, self._pool, self._idle = translate, pool, workers
        self._queue: deque[_Ticket[Key, Result]] = deque()
        self._is_gathering = False
        #: How many clients were just answered, and until when they may yet come back.
        self._awaited, self._deadline = 0, 0.0
        self._running: set[asyncio.Task[None]] = set()  # The loop holds its tasks only weakly.

    async def translate(self, key: Key, requests: Sequence[Request]) -> list[Result]:
        """Cancelling this drops whatever has not begun."""
        if not requests:
            return []
        order = sorted(range(len(requests)), key=lambda index: len(requests[index].text))
        ticket = _Ticket[Key, Result](key, requests, deque(order), asyncio.Future())
        self._queue.append(ticket)
        self._gather()
        await ticket.done
        return [ticket.results[index] for index in range(len(requests))]

    def _gather(self) -> None:
        """Hand out batches once the queue has stopped growing."""

        def look_again(before: int, pauses: int) -> None:
            is_growing = len(self._queue) > before and pauses < _MOST_PAUSES
            if is_growing or (len(self._queue) < self._awaited and loop.time() < self._deadline):
                loop.call_later(_PAUSE_SECONDS, look_again, len(self._queue), pauses + 1)
            else:
                self._is_gathering = False
                self._hand_out()

        if self._idle and not self._is_gathering:
            self._is_gathering, loop = True, asyncio.get_running_loop()
            look_again(-1, 0)

    def _hand_out(self) -> None:
        self._queue = deque(ticket for ticket in self._queue if not ticket.done.done())
        while self._idle and self._queue:
            task = asyncio.create_task(self._work(self._next_batch()))
            self._running.add(task)
            task.add_done_callback(self._running.discard)
            self._idle -= 1

    def _next_batch(self) -> dict[_Ticket[Key, Result], list[int]]:
        """Take an idle worker's share. A ticket that does not fit whole goes to the back."""
        tickets = [ticket for ticket in self._queue if ticket.key == self._queue[0].key]
        count = -(-sum(len(ticket.waiting) for ticket in tickets) // self._idle)
        if self._idle > 1:  # A batch takes as many steps as its longest sentence.
            tickets.sort(key=_Ticket.next_size)
        room, batch = _BATCH_CHARACTERS, {}
        for ticket in tickets:
            if room <= 0 or not count:
                break
            taken = []
            while ticket.waiting and room > 0 and count:
                room, count = room - ticket.next_size(), count - 1
                taken.append(ticket.waiting.popleft())
            batch[ticket] = taken
            self._queue.remove(ticket)
            if ticket.waiting:
                self._queue.append(ticket)
        return batch

    async def _work(self, batch: dict[_Ticket[Key, Result], list[int]]) -> None:
        clock = asyncio.get_running_loop().time
        start = clock()
        await self._run(batch)
        # Nobody who is waiting already is held up.
        self._awaited = 0 if self._queue else len(batch)
        self._deadline = clock() + min(_PATIENCE * (clock() - start), _MOST_PATIENCE_SECONDS)
        self._idle += 1
        self._gather()

    async def _run(self, batch: dict[_Ticket[Key, Result], list[int]]) -> None:
        places = [(ticket, index) for ticket, indices in batch.items() for index in indices]
        first, requests = places[0][0], [ticket.requests[index] for ticket, index in places]
        try:
            call = self._pool.submit(self._translate, first.key, requests)
            results = await asyncio.wrap_future(call)
        except Exception as error:
            if len(batch) > 1:  # Only the client who caused it is to get the error.
                for ticket, indices in batch.items():
                    await self._run({ticket: indices})
            elif not first.done.done():
                first.done.set_exception(error)
            return
        for (ticket, index), result in zip(places, results, strict=True):
            ticket.results[index] = result
            if len(ticket.results) == len(ticket.requests) and not ticket.done.done():
                ticket.done.set_result(None)
