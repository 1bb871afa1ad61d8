"""All that the search knows of a model.

The search emits *symbols*. A symbol is a token or, for a model that predicts case, the pair
``case × vocabulary size + token``, so case is part of the beam's score.
"""

from __future__ import annotations

from typing import NamedTuple, Protocol

from torch import Tensor


class Scores(NamedTuple):
    """A symbol's log-probability is its value plus its row's offset.

    The offset saves a pass over the vocabulary. The loop may overwrite the values.
    """

    values: Tensor  # [sentences, rows, symbols], fp32
    offset: Tensor | float = 0.0  # [sentences, rows, 1]


class Scorer(Protocol):
    """Scores the hypotheses of one batch. It starts with one row for each sentence."""

    def step(self, last: Tensor) -> Scores:
        """Score what may follow each row's `last` symbol [sentences, rows]."""

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        """Keep `sentences` (None: all), whose new rows continue `parents` [sentences, rows]."""
