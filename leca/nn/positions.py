"""Segments and positions of a packed source (figure 2 of the LeCA paper), read from its tokens."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from leca.text.vocabulary import PAD

#: fairseq counts positions from one above the padding index.
FIRST_POSITION = PAD + 1


def segment_ids(tokens: Tensor, sep: int) -> Tensor:
    """0 for the source and for padding, i for the i-th constraint and its ``<sep>``.

    The end token belongs to the last segment. Shapes are [batch, length], padded on either side.
    """
    return tokens.eq(sep).cumsum(1) * tokens.ne(PAD)


def steps_since_sep(tokens: Tensor, sep: int) -> Tensor:
    """0 at each ``<sep>``, then 1, 2, … Meaningless before the first one."""
    columns = torch.arange(tokens.size(1), device=tokens.device)
    return columns - (columns * tokens.eq(sep)).cummax(1).values


def sinusoids(first: int, count: int, width: int) -> Tensor:
    """fairseq's embeddings of `count` positions from `first` on, in fp32.

    Its own module takes no positions, and bf16 would round 1025 to 1028 all to 1024.
    """
    half = width // 2
    rates = torch.exp(torch.arange(half, dtype=torch.float32) * -(math.log(10000) / (half - 1)))
    angles = (FIRST_POSITION + first + torch.arange(count, dtype=torch.float32))[:, None] * rates
    return torch.cat([angles.sin(), angles.cos(), torch.zeros(count, width % 2)], 1)
