"""Choosing which extensions of a beam live on, when no term is forced: a grid of one bank."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from leca.text.vocabulary import EOS

_BLOCK_SIZES, _VECTOR = range(4, 33), 16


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
    def needed_symbols(self) -> Tensor | None:
        """[sentences, rows, count] symbols that the terms need next, which no ban may block."""

    def choose(
        self, log_probs: Tensor, row_scores: Tensor, finished: Tensor
    ) -> tuple[Choice, Choice]:
        """The extensions that stay alive, and those that finish.

        `log_probs` [sentences, rows, symbols] scores each row's next symbol, and `row_scores`
        [sentences, rows, 1] the row so far; an extension scores their sum. `finished`
        [sentences] counts the hypotheses that have finished before this step.
        """

    def is_done(self, finished: Tensor, overtaken: Tensor) -> Tensor:
        """Which sentences to stop. `overtaken`: a finished hypothesis leads all open ones."""

    def keep(self, sentences: Tensor) -> None:
        """Forget all other sentences."""


class Beam:
    """fairseq's rule: an end token counts among the best `size`, and `size` of them suffice."""

    def __init__(self, size: int) -> None:
        self._size = size

    def needed_symbols(self) -> None:
        return None

    def choose(
        self, log_probs: Tensor, row_scores: Tensor, finished: Tensor
    ) -> tuple[Choice, Choice]:
        best = best_extensions(log_probs, row_scores, 2 * self._size)
        is_eos = best.symbols == EOS
        first_alive = is_eos.to(torch.uint8).argsort(dim=1, stable=True)[:, : self._size]
        finishing = is_eos & (is_eos.cumsum(1) + finished[:, None] <= self._size)
        finishing[:, self._size :] = False
        return best.only(~is_eos).take(first_alive), best.only(finishing)

    def is_done(self, finished: Tensor, overtaken: Tensor) -> Tensor:
        return finished >= self._size

    def keep(self, sentences: Tensor) -> None:
        pass


def best_extensions(log_probs: Tensor, row_scores: Tensor, count: int) -> Choice:
    """Each group's best `count` of `log_probs + row_scores` [groups, rows, symbols], in order.

    They lie in the `count` blocks with the highest maxima, and a maximum costs a fraction
    of a top-k. A block is every n-th symbol, which suits vector instructions.
    """
    groups, rows, symbols = log_probs.shape
    depth = _block_size(symbols)
    stride = symbols // depth
    if depth == 1 or rows * stride <= count:
        scores, flat = (log_probs + row_scores).flatten(1).topk(min(count, rows * symbols))
        return Choice(flat // symbols, flat % symbols, scores)
    maxima = log_probs.view(groups, rows, depth, stride).amax(2).add_(row_scores)
    chosen = maxima.flatten(1).topk(count, sorted=False).indices[:, :, None]
    parents = chosen // stride
    steps = torch.arange(0, symbols, stride, device=log_probs.device)
    members = (parents * symbols + chosen % stride + steps).flatten(1)
    inside = log_probs.flatten(1).gather(1, members).view(groups, count, depth)
    scores, place = inside.add_(row_scores.gather(1, parents)).flatten(1).topk(count)
    flat = members.gather(1, place)
    return Choice(flat // symbols, flat % symbols, scores)


@cache
def _block_size(symbols: int) -> int:
    """A divisor of `symbols`, if possible one that makes the stride whole vectors, or else 1."""
    sizes = [size for size in _BLOCK_SIZES if symbols % size == 0]
    return max(sizes, key=lambda size: (symbols // size % _VECTOR == 0, size), default=1)
