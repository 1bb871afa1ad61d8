"""Plural forms between bars, as Vue, Laravel, Symfony and Polyglot have them."""

from __future__ import annotations

import re

from leca.documents.formats.messages.plurals import MANY, example_count
from leca.terms.protected import blanked, protected_spans

_BAR = re.compile(r"\{[^{}]*\}|(\|+)")
#: The numbers that a form is for: ``{0}``, ``{1,2}``, ``[2,*]`` or ``]1,Inf[``.
_RANGE = re.compile(
    r"\s*(?:\{ ?(?P<first>\d{1,9})[\d, ]*\}"
    r"|(?P<side>[\[\]]) ?(?P<low>-?\d{1,9}|-Inf|\*) ?, ?(?P<high>\d{1,9}|\+?Inf|\*) ?[\[\]])"
)
#: Without ranges, by the number of forms.
_COUNTS = {2: (1, MANY), 3: (0, 1, MANY)}


def forms_of(text: str) -> list[tuple[str, str, int | None]]:
    """Each form as the syntax before it, its text, and a number that it is for."""
    if "|" not in text:
        return [("", text, None)]
    kept = (span for span in protected_spans(text) if span.kind in ("code", "tag", "braces"))
    bars = [bar.span() for bar in _BAR.finditer(blanked(text, kept)) if bar[1]]
    starts, ends = [(0, 0), *bars], [*(start for start, _ in bars), len(text)]
    ranges = [_RANGE.match(text, start) for _, start in starts]
    # In "{0} file | {0} files", that is a placeholder.
    names = [found[0].strip() for found in ranges if found]
    has_ranges = len(set(names)) == len(names) > 1 or any("," in name for name in names)
    counts, forms = _COUNTS.get(len(starts)), []
    for index, ((bar, start), end, found) in enumerate(zip(starts, ends, ranges, strict=True)):
        count = counts[index] if counts else None
        if found and has_ranges:
            start, count = found.end(), _example(found)
        forms.append((text[bar:start], text[start:end], count))
    return forms


def _example(found: re.Match[str]) -> int:
    if found["first"]:
        return int(found["first"])
    low = int(found["low"]) + (found["side"] == "]") if found["low"].isdecimal() else 0
    high = int(found["high"]) if found["high"].isdecimal() else low + MANY
    numbers = range(low, min(high, low + MANY) + 1)
    # A range of 1 to 9 is worded as a plural.
    return example_count([n for n in numbers if n > 1] or numbers)
