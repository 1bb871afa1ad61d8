"""Shortlists from a model that scores its whole vocabulary."""

from __future__ import annotations

from abc import ABC, abstractmethod
from functools import cache
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from leca.search.scorer import Shortlist, Wanted
from leca.text.vocabulary import PAD

_BLOCK_SIZES, _VECTOR = range(4, 33), 16


class Scores(NamedTuple):
    """A symbol's log-probability is its value plus its row's offset.

    The offset saves a pass over the vocabulary. A caller may overwrite the values.
    """

    values: Tensor  # [sentences, rows, symbols], fp32
    offset: Tensor | float = 0.0  # [sentences, rows, 1]


class DenseScorer(ABC):
    @abstractmethod
    def step(self, last: Tensor) -> Scores:
        """Score all that may follow each row's `last` symbol [sentences, rows]."""

    @abstractmethod
    def select(self, sentences: Tensor | None, parents: Tensor) -> None: ...

    def shortlist(self, last: Tensor, live: Tensor, wanted: Wanted, penalties: Tensor) -> Shortlist:
        values, offset = self.step(last)
        values = values.flatten(0, 1)
        parts = []
        if wanted.named is not None:
            named = wanted.named.flatten(0, 1)
            parts.append((named, values.gather(1, named)))
        penalised = penalties.nonzero()[:, 0]
        values[:, penalised] += penalties[penalised]
        parts.insert(0, top_k(values, wanted.best))
        if wanted.waiting is not None and wanted.word_ends is not None:
            rows = wanted.waiting.flatten().nonzero()[:, 0]
            ends = last.new_full((len(values), 1), PAD)
            scores = values.new_full(ends.shape, -torch.inf)
            ends[rows], scores[rows] = top_k(values[rows] + wanted.word_ends, 1)
            parts.append((ends, scores))
        symbols, log_probs = (
            torch.cat(part, 1).unflatten(0, last.shape) for part in zip(*parts, strict=True)
        )
        return Shortlist(symbols, log_probs + offset)


def top_k(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The places and values of each row's best `count` in `values` [rows, symbols], in order.

    They lie in the `count` blocks with the highest maxima, and a maximum costs a fraction
    of a top-k. A block is every n-th symbol, which suits vector instructions.
    """
    rows, symbols = values.shape
    depth = _block_size(symbols)
    stride = symbols // depth
    if depth == 1 or stride <= count:
        if count > symbols:
            values = functional.pad(values, (0, count - symbols), value=-torch.inf)
        best, places = values.topk(count)
        return places.masked_fill(places >= symbols, PAD), best
    blocks = values.view(rows, depth, stride).amax(1).topk(count, sorted=False).indices
    steps = torch.arange(0, symbols, stride, device=values.device)
    members = (blocks[:, :, None] + steps).flatten(1)
    best, places = values.gather(1, members).topk(count)
    return members.gather(1, places), best


@cache
def _block_size(symbols: int) -> int:
    """A divisor of `symbols`, if possible one that makes the stride whole vectors, or else 1."""
    sizes = [size for size in _BLOCK_SIZES if symbols % size == 0]
    return max(sizes, key=lambda size: (symbols // size % _VECTOR == 0, size), default=1)
