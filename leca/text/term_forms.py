"""Giving terms their exact form in a text whose pipeline may have changed their spacing or case."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from leca.text.words import occurrences

_LOOSE_OPENING = re.compile(r"""(?<!\S)[„‚“‘"'(\[] """)


def closed_up_to_quotes(text: str, terms: Sequence[str]) -> str:
    """A term's first piece carries a space, which a model copies after an opening quote too."""
    openings = list(_LOOSE_OPENING.finditer(text)) if terms else []
    places = [span for term in terms for span in occurrences(term, text)] if openings else []
    for match in reversed(openings):
        space = match.end() - 1
        if any(a == space + 1 for a, _ in places) and not any(a <= space <= b for a, b in places):
            text = text[:space] + text[space + 1 :]
    return text


def finished_around(
    text: str, terms: Sequence[tuple[str, str]], finish: Callable[[str], str], anywhere: bool
) -> str:
    """`finish(text)`, with each (term, its spelling in `text`) coming out as the term.

    Terms that `finish` would alter wait behind plain words meanwhile.
    """

    def count(term: str, where: str) -> int:
        return sum(1 for _ in occurrences(term, where, anywhere))

    plain = finish(text)
    if all(count(term, plain) >= count(spelled, text) for term, spelled in terms):
        return plain
    stem = "term"
    while stem in text.lower():
        stem += "x"
    hidden: list[str] = []

    def hide(term: str, spelled: str) -> bool:
        nonlocal text
        if span := next(occurrences(spelled, text, anywhere), None):
            text = f"{text[: span[0]]}{stem}{len(hidden)}{stem}{text[span[1] :]}"
            hidden.append(term)
        return span is not None

    # One place each first, since two terms may differ in case alone. Then any further places.
    longest_first = sorted(terms, key=lambda pair: -len(pair[1]))
    for pair in longest_first:
        hide(*pair)
    for pair in longest_first:
        while hide(*pair):
            pass
    return re.sub(
        rf"(?i){stem}(\d+){stem}", lambda match: hidden[int(match.group(1))], finish(text)
    )
