"""All that the search knows of a model.

The search emits *symbols*. A symbol is a token or, for a model that predicts case, the pair
``case × vocabulary size + token``, so case is part of the beam's score.

The search says beforehand which few symbols it will look at. A model then need never hold the
scores of its whole vocabulary.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from torch import Tensor


class Wanted(NamedTuple):
    """What the search wants to know of each row, in the order of a `Shortlist`."""

    #: How many of its best symbols, best first.
    best: int
    #: [sentences, rows, any number]: symbols to score whatever their rank.
    named: Tensor | None = None
    #: [sentences, rows]: the rows that also want their best symbol among `word_ends`.
    waiting: Tensor | None = None
    #: [symbols]: 0 for those that end the word before them, minus infinity for the others.
    word_ends: Tensor | None = None


class Shortlist(NamedTuple):
    """Each [sentences, rows, count]. A log-probability of minus infinity marks an empty place."""

    symbols: Tensor
    log_probs: Tensor


class Scorer(Protocol):
    """Scores the hypotheses of one batch. It starts with one row for each sentence."""

    def shortlist(self, last: Tensor, live: Tensor, wanted: Wanted, penalties: Tensor) -> Shortlist:
        """Score what may follow each row's `last` symbol [sentences, rows].

        Only the rows that `live` marks need be right. `penalties` [symbols] is added to the
        log-probabilities before they are ranked, but not to those of the named symbols.
        """

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        """Keep `sentences` (None: all), whose new rows continue `parents` [sentences, rows]."""
