"""Running many texts' searches together, while the code for each reads as if it were alone.

That code is a generator. It yields the queries that it needs next, and is sent their results.
It may also yield other such generators, which then each go on as soon as they can.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Sequence
from functools import partial
from itertools import islice
from typing import Any, Generic, TypeVar

from leca.engine.queries import Query, Ready
from leca.errors import LecaError, SentenceError

Result = TypeVar("Result")

Steps = Generator[Sequence["Query | Ready | Steps[Any]"], Sequence[Any], Result]
#: It gets a query, and the function to call with its hypotheses.
Ask = Callable[[Query | Ready, Callable[[Any], None]], None]


class Task(Generic[Result]):
    """Runs `steps` up to their first queries, and on from there as the answers come."""

    _result: Result

    def __init__(self, steps: Steps[Result], ask: Ask) -> None:
        self._steps, self._ask = steps, ask
        self._when_done: Callable[[Task[Result]], None] | None = None
        self._error: LecaError | None = None
        self.is_done = False
        self._advance(None)

    def result(self) -> Result:
        if self._error:
            raise self._error
        return self._result

    def _advance(self, answers: Sequence[Any] | None) -> None:
        """Of several errors, the first task's is raised, whichever came about first."""
        while True:
            try:
                errors = [each._error for each in answers or () if isinstance(each, Task)]
                if error := next(filter(None, errors), None):
                    asked = self._steps.throw(error)
                elif answers is None:
                    asked = next(self._steps)
                else:
                    asked = self._steps.send(
                        [a._result if isinstance(a, Task) else a for a in answers]
                    )
            except StopIteration as stop:
                self._result = stop.value
                break
            except LecaError as raised:
                self._error = raised
                break
            if (answers := self._started(asked)) is None:
                return
        self.is_done = True
        if self._when_done:
            self._when_done(self)

    def _started(self, asked: Sequence[Query | Ready | Steps[Any]]) -> Sequence[Any] | None:
        """The answers, if there is none to wait for. A task that fails at once ends the waiting."""
        answers: list[Any] = [None] * len(asked)
        awaited: set[int] = set()

        def answer(index: int, found: object) -> None:
            answers[index] = found
            if awaited == {index}:
                self._advance(answers)
            awaited.discard(index)

        for index, each in enumerate(asked):
            if isinstance(each, tuple):
                self._ask(each, partial(answer, index))
            elif not (task := Task(each, self._ask)).is_done:
                task._when_done = partial(answer, index)
            elif task._error:
                awaited.clear()
                return [task]
            else:
                answers[index] = task
                continue
            awaited.add(index)
        return None if awaited else answers


def apart(all_steps: Iterable[Steps[Result]]) -> Steps[list[Result]]:
    """Each one's result. None waits for another's searches."""
    tasks = list(all_steps)
    return [(yield from tasks[0])] if len(tasks) == 1 else list((yield tasks))


def together(all_steps: Iterable[Steps[Result]]) -> Steps[list[Result]]:
    """As `apart`, but in rounds: for those that share a budget, whose order must not vary."""
    results: dict[int, Result] = {}
    waiting: list[tuple[int, Steps[Result], Sequence[Any]]] = []

    def advance(index: int, steps: Steps[Result], found: Sequence[Any] | None) -> None:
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
