"""Choosing one form of each word in turn, where the forms differ in length.

After the same number of steps, a hypothesis with longer forms has paid for fewer words. Ranked by
score, it would push out better ones that are further on. So hypotheses are ranked by their lead
over a *guide*: an earlier path's score after the same word.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

from leca.search.loop import Node, Offers, Search
from leca.search.options import SearchOptions
from leca.search.scorer import Shortlists, Wanted
from leca.text.vocabulary import EOS

#: A word's forms, as symbols.
Word = Collection[tuple[int, ...]]


class _Place(NamedTuple):
    word: int
    #: For each form that is still possible, the symbols that it has left.
    rests: Word
    lead: float


class Lattice(Search):
    """`guide` has a score after each of the `words`, and after the end token."""

    def __init__(self, words: Sequence[Word], guide: Sequence[float], size: int) -> None:
        limit = 1 + sum(max(map(len, forms)) for forms in words)
        super().__init__(SearchOptions(lenpen=0.0, min_len=0), limit)
        self._words, self._guide = [*words, [(EOS,)], []], guide
        self.most_rows, self._offers = size, 0

    def _first_state(self) -> object:
        return _Place(0, self._words[0], 0.0)

    def _name(self, wanted: Wanted) -> None:
        for row, node in enumerate(self._alive, self._first_row):
            wanted.named += (rest[0] for rest in node[4].rests)
            wanted.named_rows += [row] * len(node[4].rests)

    def _choose(self, offers: Offers, found: Shortlists) -> tuple[list[Node], list[Node]]:
        best: list[Node] = []
        for row, node in enumerate(self._alive, self._first_row):
            word, rests, before = node[4]
            for first, *rest in rests:
                score = node[0] + found.named[self._first_named + len(best)]
                lead = score - self._guide[word]
                place = _Place(word + 1, self._words[word + 1], lead)
                if rest:  # A word that is not paid for in full cannot raise the lead.
                    place = _Place(word, [tuple(rest)], min(lead, before))
                best.append((score, first, row, node, place))
        best = sorted(best, key=lambda node: -node[4].lead)[: self.most_rows]
        return [n for n in best if n[1] != EOS], [n for n in best if n[1] == EOS]

    def _is_done(self, lead: float) -> bool:
        return lead >= 0  # Without a length penalty, scores only fall.
