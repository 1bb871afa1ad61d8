"""A worker's turn at Python, which it keeps from one long computation to the next.

numpy and torch let go of the interpreter's lock in every small operation. Without turns, a worker
would then wait for it many times a step, each time for as long as another thread has work.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


class _Held(threading.local):
    lock: threading.RLock | None = None


_held = _Held()


class Turns:
    """A worker runs inside it."""

    def __init__(self) -> None:
        self._lock = threading.RLock()

    def __enter__(self) -> None:
        self._lock.acquire()
        _held.lock = self._lock

    def __exit__(self, *_: object) -> None:
        _held.lock = None
        self._lock.release()

    def give_way(self) -> None:
        """Other threads call this often, and so run while the workers compute."""
        with self._lock:
            pass


def computed(function: Callable[..., Result], *arguments: Any) -> Result:
    """For a long call that hardly needs the interpreter. Meanwhile it is another's turn."""
    lock, _held.lock = _held.lock, None
    if lock is None:
        return function(*arguments)
    lock.release()
    try:
        return function(*arguments)
    finally:
        lock.acquire()
        _held.lock = lock
