"""Where to cut a sentence that a model cannot translate whole."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from leca.documents.sentences import stripped
from leca.terms.protected import BLANK
from leca.text.words import HAN, Span

#: From the best place to the worst. What a pattern matches stays between the halves.
_CUTS = (
    r"(?<=[.!?])\s+|[;:]\s+|\s+[-–—]+\s+|(?<=[；：])",
    r",\s+|\s+(?=\()|(?<=[，、])",
    rf"(?<={BLANK})\s+|(?<={BLANK}['\"”’)\]])\s+",
    rf"\s+(?=['\"“‘(\[]?{BLANK})",
    r"\s+",
    rf"{BLANK}+",
    rf"(?<=[{HAN}]{{2}})(?=[{HAN}]{{2}})",
)
#: A model would drop it, and join the piece to what stands before it.
_LEADING_MARK = re.compile(r"[,;:.]\s")


def halves(text: str, whole: Sequence[Span]) -> Iterator[list[Span]]:
    """Ways to cut `text` in two, the best first. None cuts into any of `whole`."""
    inside = {place for span in whole for place in range(*span)}
    shape = "".join(BLANK if place in inside else letter for place, letter in enumerate(text))
    for pattern in _CUTS:
        for cut in sorted(
            re.finditer(pattern, shape), key=lambda m: abs(2 * m.start() - len(text))
        ):
            yield around(text, [cut.span()])


def around(text: str, cuts: Sequence[Span]) -> list[Span]:
    """What is left of `text` between `cuts`, which come from left to right."""
    ends = [0, *(place for cut in cuts for place in cut), len(text)]
    pieces = []
    for start, end in zip(ends[::2], ends[1::2], strict=True):
        mark = _LEADING_MARK.match(text, start, end)
        pieces.append(stripped(text, mark.end() if mark else start, end))
    return [(start, end) for start, end in pieces if start < end]
