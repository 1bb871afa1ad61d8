"""The input of ``leca translate``: its line formats, and reading it as it arrives."""

from __future__ import annotations

import json
import queue
import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from leca.errors import LecaError
from leca.terms.term import Request

_JSON_KEYS = ("id", "text", "constraints", "avoid")
_GATHER_SECONDS = 0.02


def request_of_json(line: str) -> Request:
    if not line.strip():
        return Request("")
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        raise LecaError(f"not JSON: {getattr(error, 'msg', 'too deep or too large')}") from None
    if not isinstance(fields, dict) or "text" not in fields:
        raise LecaError('expected an object such as {"text": "…", "constraints": ["…"]}')
    # A misspelt key would silently cost the user their terms.
    if unknown := sorted(fields.keys() - set(_JSON_KEYS)):
        raise LecaError(f"unknown key {unknown[0]!r}; the keys are {', '.join(_JSON_KEYS)}")
    lists = (() if fields.get(key) is None else fields[key] for key in ("constraints", "avoid"))
    try:
        json.dumps(fields.get("id"), ensure_ascii=False, allow_nan=False).encode()
    except ValueError:
        raise LecaError("its id could not be written back as JSON") from None
    return replace(Request.of(fields["text"], *lists), id=fields.get("id"))


INPUT_FORMATS: dict[str, Callable[[str], Request]] = {
    "tsv": Request.from_tabs,
    "text": Request,
    "jsonl": request_of_json,
}


def as_they_come(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    """Groups of up to `most` lines. A pause in the input closes one, so typing gets answers."""
    waiting: queue.Queue[str | Exception | None] = queue.Queue(most)

    def read() -> None:
        try:
            for line in lines:
                waiting.put(line)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    group: list[str] = []
    while True:
        try:
            item = waiting.get(timeout=_GATHER_SECONDS if group else None)
        except queue.Empty:
            yield group
            group = []
            continue
        if isinstance(item, Exception):
            raise item
        if item is None:
            break
        group.append(item)
        if len(group) == most:
            yield group
            group = []
    if group:
        yield group
