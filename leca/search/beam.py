"""Choosing which extensions of a beam live on, when there are no terms: a grid of one bank."""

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

    def choose(self, values: Tensor, base: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        """The extensions that go on and those that end.

        An extension scores ``values[sentence, row, symbol] + base[sentence, row, 0]``.
        `finished` [sentences] counts the hypotheses that have ended so far.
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

    def choose(self, values: Tensor, base: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        best = best_extensions(values, base, 2 * self._size)
        ends = best.symbols == EOS
        going_on = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, : self._size]
        ending = ends & (ends.cumsum(1) + finished[:, None] <= self._size)
        ending[:, self._size :] = False
        return best.only(~ends).take(going_on), best.only(ending)

    def is_done(self, finished: Tensor, overtaken: Tensor) -> Tensor:
        return finished >= self._size

    def keep(self, sentences: Tensor) -> None:
        pass


def best_extensions(values: Tensor, base: Tensor, count: int) -> Choice:
    """The exact best `count` of `values + base` [groups, rows, symbols] in each group, best first.

    They lie in the `count` blocks with the highest maxima, and a maximum costs a fraction
    of a top-k. A block is every n-th symbol, which suits vector instructions.
    """
    groups, rows, symbols = values.shape
    depth = _block_size(symbols)
    stride = symbols // depth
    if depth == 1 or rows * stride <= count:
        scores, flat = (values + base).flatten(1).topk(min(count, rows * symbols))
        return Choice(flat // symbols, flat % symbols, scores)
    maxima = values.view(groups, rows, depth, stride).amax(2).add_(base)
    chosen = maxima.flatten(1).topk(count, sorted=False).indices[:, :, None]
    parents = chosen // stride
    steps = torch.arange(0, symbols, stride, device=values.device)
    members = (parents * symbols + chosen % stride + steps).flatten(1)
    inside = values.flatten(1).gather(1, members).view(groups, count, depth)
    scores, place = inside.add_(base.gather(1, parents)).flatten(1).topk(count)
    flat = members.gather(1, place)
    return Choice(flat // symbols, flat % symbols, scores)


@cache
def _block_size(symbols: int) -> int:
    """A divisor of `symbols`, if possible one that makes the stride whole vectors, or else 1."""
    sizes = [size for size in _BLOCK_SIZES if symbols % size == 0]
    return max(sizes, key=lambda size: (symbols // size % _VECTOR == 0, size), default=1)
