"""The translations of a run so far, kept beside its output so that it can go on after a stop."""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leca.errors import InputError, LecaError, TranslationWarning
from leca.terms.term import Request

if TYPE_CHECKING:
    from leca.translator import Translation

    Results = list[Translation | LecaError]


class Journal:
    """Without a `path` it keeps nothing. A run of a single batch never makes the file."""

    def __init__(self, path: Path | None) -> None:
        self.path, self.resumed = path, 0
        self._was_there = bool(path and path.exists())
        self._database: sqlite3.Connection | None = None
        self._unsaved: dict[bytes, Translation] = {}

    def results(
        self,
        settings: str,
        requests: Sequence[Request],
        translate: Callable[[list[Request]], Results],
    ) -> Results:
        """`settings` is all else that a translation depends on."""
        if self.path is None:
            return translate(list(requests))
        keys = [hashlib.sha256(ascii((settings, each)).encode()).digest() for each in requests]
        found: dict[bytes, Translation | LecaError] = {}
        if self._unsaved or self._database or self._was_there:
            with self._opened(self.path) as database:
                rows = (
                    (key, json.dumps(each, default=vars)) for key, each in self._unsaved.items()
                )
                database.executemany("INSERT OR REPLACE INTO done VALUES (?, ?)", rows)
                for key in keys:
                    for (row,) in database.execute("SELECT value FROM done WHERE key = ?", [key]):
                        found[key] = _translation(json.loads(row))
        self.resumed += len(found) * self._was_there
        new = {key: each for key, each in zip(keys, requests, strict=True) if key not in found}
        results = dict(zip(new, translate(list(new.values())), strict=True))
        self._unsaved = {k: each for k, each in results.items() if not isinstance(each, LecaError)}
        return list(map((found | results).__getitem__, keys))

    @contextmanager
    def _opened(self, path: Path) -> Iterator[sqlite3.Connection]:
        try:
            if self._database is None:
                path.parent.mkdir(parents=True, exist_ok=True)
                self._database = sqlite3.connect(path)
                self._database.execute("CREATE TABLE IF NOT EXISTS done (key PRIMARY KEY, value)")
            with self._database:
                yield self._database
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            cause = f"cannot hold this run's progress ({error}); delete it to start anew"
            raise InputError(path, None, cause) from None

    def discard(self) -> None:
        if self._database:
            self._database.close()
        if self.path:
            self.path.unlink(missing_ok=True)


def _translation(fields: dict[str, Any]) -> Translation:
    from leca.translator import ConstraintResult, Translation

    parts: dict[str, Any] = {
        "constraints": tuple(ConstraintResult(**each) for each in fields["constraints"]),
        "alternatives": tuple(map(_translation, fields["alternatives"])),
        "warnings": tuple(TranslationWarning(**each) for each in fields["warnings"]),
    }
    return Translation(**fields | parts)
