"""What the loop asks of the model: one search of one sentence, all in symbols."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from leca.search.automaton import Pattern
from leca.search.grid import Pruning
from leca.search.loop import Search
from leca.search.options import SearchOptions
from leca.search.scorer import Source

#: A search that is set up, as each query's is before it runs.
Ready = tuple[Source, Search]

#: On validation text, a lean grid scored as well with banks of three as of five, but not of two.
_NARROW_BANK = 3
#: The rows of a lean grid for each term, and of any bounded one. With five for a term, that was
#: more often put off to the sentence's end.
_ROWS_A_TERM, _MOST_ROWS = 8, 24
#: For an n-best list, a bounded grid has the rows of this many full banks.
_BANKS_OF_A_LIST = 12


class Query(NamedTuple):
    #: The sentence with the terms that the model is to see.
    packed: list[int]
    #: What the grid must meet and avoid. Without any, the search is a plain beam.
    patterns: Sequence[Pattern]
    prefix: Sequence[int]
    #: The most symbols outside terms, and in all.
    most_free: int
    limit: int
    #: If there are any, one of these must come right after the prefix.
    next_symbols: Sequence[int] = ()
    bans_repeats: bool = False
    #: Of its grid, if it has `patterns`.
    pruning: Pruning | None = None
    #: A translation with its end token, which is then scored, and nothing is searched.
    given: Sequence[int] = ()

    @classmethod
    def scoring(cls, packed: list[int], given: Sequence[int]) -> Query:
        return cls(packed, (), (), len(given), len(given), given=given)


def pruning_of(
    patterns: Sequence[Pattern], options: SearchOptions, bounded: bool, lean: bool
) -> Pruning:
    """A `bounded` grid has no more rows for many terms than for a few. A `lean` one is narrow."""
    width = options.bank_width(1 + sum(pattern.size for pattern in patterns))
    if options.full_grid or not bounded:
        return Pruning(width, options.grid_margin)
    rows = max(_MOST_ROWS, _BANKS_OF_A_LIST * options.nbest, options.beam)
    if lean and options.prunes:
        width, rows = min(width, _NARROW_BANK), min(rows, _ROWS_A_TERM * len(patterns))
    return Pruning(width, options.grid_margin, rows)
