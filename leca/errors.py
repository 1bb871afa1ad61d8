"""The errors that LeCA raises on purpose. Their messages are written for users."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from os import PathLike
from typing import TypeVar

BAD_INPUT_STATUS, INTERRUPTED_STATUS = 2, 130
#: Besides Ctrl-C, these ask a command to stop. Windows has no hang-up, and only it has a break.
STOP_SIGNALS = [
    number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK")
]

Item = TypeVar("Item")
Result = TypeVar("Result")


class LecaError(Exception):
    """Something the user can mend: bad input, a bad setting or an unusable model."""


class InputError(LecaError):
    """Bad input at a known place, shown as ``file:line: cause``."""

    def __init__(self, file: str | PathLike[str], line: int | None, cause: str) -> None:
        super().__init__(file, line, cause)
        self.file, self.line, self.cause = str(file), line, cause

    def __str__(self) -> str:
        place = self.file if self.line is None else f"{self.file}:{self.line}"
        return f"{place}: {self.cause}"


class SentenceError(LecaError):
    """A sentence of a list that cannot be translated. `index` counts from 0."""

    def __init__(self, index: int, cause: str) -> None:
        super().__init__(index, cause)
        self.index, self.cause = index, cause

    def __str__(self) -> str:
        return f"sentence {self.index + 1}: {self.cause}"


@dataclass(frozen=True)
class TranslationWarning:
    """Something that a reviewer should look at, and that no repair could mend."""

    #: Such as ``dropped-word``, ``untranslated`` or ``split``.
    kind: str
    message: str


def each_sentence(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map `function` over `items`, and say in any error which item it was."""
    results: list[Result] = []
    for item in items:
        try:
            results.append(function(item))
        except LecaError as error:
            raise SentenceError(len(results), str(error)) from None
    return results
