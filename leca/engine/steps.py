"""Running many texts' searches together, while the code for each reads as if it were alone.

That code is a generator. It yields the searches that it needs next, and is sent their results.
"""

from __future__ import annotations

from collections.abc import Generator, Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeVar

from leca.engine.engine import Engine, check_mode
from leca.engine.jobs import Job, Output
from leca.errors import LecaError, SentenceError
from leca.search.options import SearchOptions

Result = TypeVar("Result")

_BANNED_REPEAT = 3


class Search(NamedTuple):
    job: Job
    #: Whether no three symbols in a row may come twice, which ends a loop.
    bans_repeats: bool = False


Found = list[Output] | LecaError
Steps = Generator[Sequence[Search], Sequence[Found], Result]


def together(all_steps: Iterable[Steps[Result]]) -> Steps[list[Result]]:
    """Each one's result, with their searches made side by side."""
    results: dict[int, Result] = {}
    waiting: list[tuple[int, Steps[Result], Sequence[Search]]] = []

    def advance(index: int, steps: Steps[Result], found: Sequence[Found] | None) -> None:
        try:
            waiting.append((index, steps, next(steps) if found is None else steps.send(found)))
        except StopIteration as stop:
            results[index] = stop.value

    for index, steps in enumerate(all_steps):
        advance(index, steps, None)
    while waiting:
        found = iter((yield [search for _, _, searches in waiting for search in searches]))
        asked, waiting[:] = list(waiting), []
        for index, steps, searches in asked:
            advance(index, steps, list(islice(found, len(searches))))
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


def run(steps: Steps[Result], engine: Engine, enforce: str, options: SearchOptions) -> Result:
    check_mode(enforce)  # Even if no text needs a search.
    strict = replace(options, no_repeat_ngram_size=_BANNED_REPEAT)
    try:
        searches = next(steps)
        while True:
            found = [
                iter(
                    engine.translate(
                        [s.job for s in searches if s.bans_repeats == bans], enforce, o
                    )
                )
                for bans, o in enumerate((options, strict))
            ]
            searches = steps.send([next(found[search.bans_repeats]) for search in searches])
    except StopIteration as stop:
        result: Result = stop.value
        return result
