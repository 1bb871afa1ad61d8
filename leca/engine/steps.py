"""Running many texts' searches together, while the code for each reads as if it were alone.

That code is a generator. It yields the searches that it needs next, and is sent their results.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from itertools import islice
from typing import TypeVar

from leca.engine.batching import Query
from leca.errors import LecaError, SentenceError
from leca.search.loop import Hypothesis

Result = TypeVar("Result")

Found = list[Hypothesis]
Steps = Generator[Sequence[Query], Sequence[Found], Result]


def together(all_steps: Iterable[Steps[Result]]) -> Steps[list[Result]]:
    """Each one's result, with their searches made side by side."""
    results: dict[int, Result] = {}
    waiting: list[tuple[int, Steps[Result], Sequence[Query]]] = []

    def advance(index: int, steps: Steps[Result], found: Sequence[Found] | None) -> None:
        try:
            waiting.append((index, steps, next(steps) if found is None else steps.send(found)))
        except StopIteration as stop:
            results[index] = stop.value

    for index, steps in enumerate(all_steps):
        advance(index, steps, None)
    while waiting:
        found = iter((yield [query for _, _, queries in waiting for query in queries]))
        asked, waiting[:] = list(waiting), []
        for index, steps, queries in asked:
            advance(index, steps, list(islice(found, len(queries))))
    return [results[index] for index in range(len(results))]


def caught(steps: Steps[Result]) -> Steps[Result | LecaError]:
    try:
        return (yield from steps)
    except LecaError as error:
        return error


def numbered(index: int, steps: Steps[Result]) -> Steps[Result]:
    """Say in any error which text it was."""
    try:
        return (yield from steps)
    except LecaError as error:
        raise SentenceError(index, str(error)) from None
