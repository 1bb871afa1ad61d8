"""What people type into a translation's cell that is no part of the translation.

A mark counts only if the source lacks it: ``input / output`` is ``Eingabe / Ausgabe``.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

#: Any annotation has one of these, so most rows need no closer look.
MARK = re.compile(r"[\[({/;,|#=]")
#: Typed where the translation is still missing.
FILLERS = frozenset(("-", "--", "---", "–", "—", "?", "??", "???", "n/a", "N/A", "TBD", "TODO"))

_SPREADSHEET_ERROR = re.compile(r"#[A-ZÄÖÜ/0]+[!?]|#N/[AD]|#NV|=([\w.]+\(|[$A-Z]+\d|.*!).*")
#: Round brackets hold a note only at the end. Elsewhere they are part of the term.
_NOTES = {
    "[": re.compile(r" \[[^\[\]]*\](?!\w)|^\[[^\[\]]*\] "),
    "{": re.compile(r" \{[a-z.]+\}$"),
    "(": re.compile(r" \([^()]+\)$"),
}
_BETWEEN_SYNONYMS = {
    "/": re.compile("(?<!-) / "),  # After a hyphen, the parts share an ending: "Ein- / Ausgabe".
    ";": re.compile("; "),
    "|": re.compile(r" \| "),
    # Before a single word. Several are rather a clause or a list: "Hals-, Nasen- und Ohrenarzt".
    ",": re.compile(r"(?<!-), (?=[^\W\d_]{4}[\w-]*(?:,| \(|$))"),
}
_DOUBTFUL = (", ", "/", "; ", "[", "(")


def has_spreadsheet_error(terms: Sequence[str]) -> bool:
    """An error's code, or a formula that was saved without its result."""
    return any(map(_SPREADSHEET_ERROR.fullmatch, terms))


def synonyms(target: str, source: str) -> list[str]:
    found = [target]
    for mark, between in _BETWEEN_SYNONYMS.items():
        if mark not in source:
            found = [synonym for text in found for synonym in between.split(text)]
    return found


def bare(targets: Sequence[str], source: str, part: bool) -> tuple[str, ...]:
    """`targets` without their notes and, with `part`, with each synonym by itself."""
    if part:
        targets = [synonym for target in targets for synonym in synonyms(target, source)]
    for mark, note in _NOTES.items():
        if mark not in source:
            targets = [note.sub("", target) for target in targets]
    return tuple(filter(None, map(str.strip, targets)))


def are_unlike(source: str, target: str) -> bool:
    """Whether one side still has a mark that may part synonyms or hold a note."""
    return any((mark in source) != (mark in target) for mark in _DOUBTFUL)
