"""All that the search knows of a model.

The search emits *symbols*. A symbol is a token or, for a model that predicts case, the pair
``case × vocabulary size + token``, so case is part of the beam's score.

The search says beforehand which few symbols it will look at. A model then need never hand over
the scores of its whole vocabulary.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol


class Source(NamedTuple):
    symbols: Sequence[int]
    #: The symbols that its terms need.
    spelled: Sequence[int] = ()
    #: Whether a model may skip all but those, the source's own and its usual ones.
    skips: bool = False


@dataclass
class Wanted:
    """One step's rows, and what the searches want to know of them. A row is a hypothesis."""

    #: For each row, the row that it continues, and its last symbol.
    parents: list[int] = field(default_factory=list)
    symbols: list[int] = field(default_factory=list)
    #: How many of each row's best symbols.
    best: int = 1
    #: Rows in rising order, each with a symbol to score whatever its rank, and without any ban.
    named_rows: list[int] = field(default_factory=list)
    named: list[int] = field(default_factory=list)
    #: In rising order, the rows that also want their best symbol that ends the word before it.
    waiting: list[int] = field(default_factory=list)
    #: If some do, a byte for each symbol that says whether it is such a one.
    ends_word: bytes = b""


class Shortlists(NamedTuple):
    """In the order of `Wanted`. A log-probability of minus infinity marks an empty place."""

    #: `width` for each row, best first.
    symbols: Sequence[int]
    log_probs: Sequence[float]
    named: Sequence[float]
    word_ends: Sequence[int]
    word_end_log_probs: Sequence[float]
    width: int


class Scorer(Protocol):
    """Scores a batch of rows that sentences may join at any step.

    A sentence has left once no row continues any of its own.
    """

    def admit(self, sources: Sequence[Source]) -> Sequence[int]:
        """For each, a row that the next step may continue with the end token, which starts it."""

    def step(self, wanted: Wanted) -> Shortlists: ...
