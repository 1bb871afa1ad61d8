"""Beam search, for when no term is forced."""

from __future__ import annotations

import math
import sys
from collections.abc import Sequence

from leca.search.loop import Node, Offers, Search
from leca.search.options import SearchOptions
from leca.search.scorer import Shortlists
from leca.text.vocabulary import EOS


class Beam(Search):
    """fairseq's rule: an end token counts among the best `size`, and `size` of them suffice.

    With a `margin`, it drops what falls that far behind the best hypothesis, be that open or
    finished (Freitag and Al-Onaizan 2017).
    """

    def __init__(
        self,
        options: SearchOptions,
        limit: int,
        opening: Sequence[Sequence[int]],
        size: int,
        margin: float = math.inf,
    ) -> None:
        super().__init__(options, limit, opening)
        self.most_rows, self._margin = size, margin
        self._offers = size + 1  # One may be the end token.

    def _choose(self, offers: Offers, found: Shortlists) -> tuple[list[Node], list[Node]]:
        size, margin, least = self.most_rows, self._margin, -sys.float_info.max
        symbols, log_probs, start, width = offers
        best: list[Node] = []
        for row, node in enumerate(self._alive, self._first_row):
            before = node[0]
            for place in range(start, start + width):
                if not (score := before + log_probs[place]) >= least:
                    break
                if score - margin > least:
                    least = score - margin
                best.append((score, symbols[place], row, node, None))
            else:
                if width > size:  # This row alone fills the beam.
                    least = score
            start += width
        best.sort(reverse=True)
        while best and best[-1][0] < least:
            best.pop()
        alive = [node for node in best if node[1] != EOS]
        if len(alive) == len(best):
            return alive[:size], []
        finishing = [node for node in best[:size] if node[1] == EOS]
        return alive[:size], finishing[: size - len(self._finished)]

    def _is_done(self, lead: float) -> bool:
        return len(self._finished) >= self.most_rows or lead > self._margin
