"""Replacing parts of a text, and following places through that."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence

from leca.text.words import Span

#: A start, an end, and what takes the place between them.
Edit = tuple[int, int, str]


class Edited:
    def __init__(self, original: str, edits: Iterable[Edit]) -> None:
        """No two edits overlap. Insertions at one place keep their order."""
        self._old: list[Span] = []
        self._new: list[Span] = []
        parts: list[str] = []
        done = shift = 0
        for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
            parts += original[done:start], replacement
            self._old.append((start, end))
            self._new.append((start + shift, start + shift + len(replacement)))
            done, shift = end, shift + len(replacement) - (end - start)
        self.text = "".join([*parts, original[done:]])

    def forward(self, span: Span) -> Span:
        """Where a span of the original stands in `text`."""
        return _moved(span, self._old, self._new)

    def back(self, span: Span) -> Span:
        """Where a span of `text` stood in the original."""
        return _moved(span, self._new, self._old)


def _moved(span: Span, old: Sequence[Span], new: Sequence[Span]) -> Span:
    """A span that begins or ends inside an edit takes all of that edit."""
    start, end = span
    if (index := bisect_right(old, start, key=lambda edit: edit[0]) - 1) >= 0:
        start = new[index][0] if start < old[index][1] else start + new[index][1] - old[index][1]
    if (index := bisect_left(old, end, key=lambda edit: edit[0]) - 1) >= 0:
        end = new[index][1] + max(0, end - old[index][1])
    return start, end
