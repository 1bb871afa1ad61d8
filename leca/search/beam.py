"""Choosing which extensions of a beam live on, when no term is forced: a grid of one bank."""

from __future__ import annotations

import math
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from leca.search.scorer import Wanted
from leca.text.vocabulary import EOS


class Choice(NamedTuple):
    """Extensions, each [sentences, count]. A score of minus infinity marks an empty place."""

    parents: Tensor
    symbols: Tensor
    scores: Tensor

    def take(self, columns: Tensor) -> Choice:
        return Choice(*(part.gather(1, columns) for part in self))

    def only(self, wanted: Tensor) -> Choice:
        return self._replace(scores=self.scores.masked_fill(~wanted, -torch.inf))


class Chooser(Protocol):
    def wanted(self) -> Wanted:
        """The symbols among which it will choose next."""

    def choose(self, symbols: Tensor, scores: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        """The extensions that stay alive, and those that finish.

        `symbols` [sentences, rows, count] are those that it wanted, and `scores` those of the
        rows extended by them. `finished` [sentences] counts the hypotheses that have finished.
        """

    def is_done(self, finished: Tensor, lead: Tensor) -> Tensor:
        """Which sentences to stop. `lead`: how far a finished hypothesis is ahead of all open ones.

        That is a log-probability, for which the finished one is scaled to their length.
        """

    def keep(self, sentences: Tensor) -> None:
        """Forget all other sentences."""


class Beam:
    """fairseq's rule: an end token counts among the best `size`, and `size` of them suffice.

    With a `margin`, it drops what falls that far behind the best hypothesis, be that open or
    finished (Freitag and Al-Onaizan 2017).
    """

    def __init__(self, size: int, margin: float = math.inf) -> None:
        self._size, self._margin = size, margin

    def wanted(self) -> Wanted:
        return Wanted(self._size + 1)  # One may be the end token.

    def choose(self, symbols: Tensor, scores: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        scores, places = scores.flatten(1).topk(min(2 * self._size, scores[0].numel()))
        best = Choice(places // symbols.size(2), symbols.flatten(1).gather(1, places), scores)
        if self._margin < math.inf:
            best = best.only(scores >= scores[:, :1] - self._margin)
        is_eos = best.symbols == EOS
        first_alive = is_eos.to(torch.uint8).argsort(dim=1, stable=True)[:, : self._size]
        finishing = is_eos & (is_eos.cumsum(1) + finished[:, None] <= self._size)
        finishing[:, self._size :] = False
        return best.only(~is_eos).take(first_alive), best.only(finishing)

    def is_done(self, finished: Tensor, lead: Tensor) -> Tensor:
        return (finished >= self._size) | (lead > self._margin)

    def keep(self, sentences: Tensor) -> None:
        pass
