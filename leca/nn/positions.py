"""Segments and positions of a packed source (figure 2 of the LeCA paper), read from its tokens."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from leca.nn.devices import to_device
from leca.text.vocabulary import EOS, PAD, Marks

#: fairseq counts positions from one above the padding index.
FIRST_POSITION = PAD + 1
#: The values of `tie_roles`.
SOURCE_WORDS, LEMMA, EXACT = 1, 2, 3
#: Neighbouring rows of a sound table differ by a few nats, and those of T5 by 30 to 50.
_STOPPING_BIAS = 20.0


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


def relative_positions(tokens: Tensor, sep: int, apart: int) -> Tensor:
    """Positions for a model that sees only distances. Padding takes no room.

    Restarted positions have no meaning there. Their counterpart is a gap of `apart`, the farthest
    distance that the model tells apart, before each constraint.
    """
    return tokens.ne(PAD).cumsum(1) + apart * tokens.eq(sep).cumsum(1)


def relative_bias(table: Tensor, distances: Tensor, farthest: int, bidirectional: bool) -> Tensor:
    """The row of T5's `table` for each distance.

    In the released decoders the last row, which begins at 113 tokens, has come to mean "stop
    here". It cuts a longer translation off, and is replaced by the row before it.
    """
    if not bidirectional:
        is_stop = (table[-1] - table[-2]).amax() > _STOPPING_BIAS
        table = torch.cat([table[:-1], torch.where(is_stop, table[-2:-1], table[-1:])])
    return table[_relative_buckets(distances, len(table), farthest, bidirectional)]


def _relative_buckets(distances: Tensor, count: int, farthest: int, bidirectional: bool) -> Tensor:
    """T5's row for each key position minus query position.

    Half of a direction's rows are exact distances, and the others grow logarithmically.
    """
    first: Tensor | int = 0
    if bidirectional:
        count //= 2
        first, distances = count * (distances > 0), distances.abs()
    else:
        distances = (-distances).clamp_min(0)
    exact = count // 2
    growth = (distances.clamp_min(exact).float() / exact).log() / math.log(farthest / exact)
    coarse = (exact + (growth * (count - exact)).long()).clamp_max(count - 1)
    return first + torch.where(distances < exact, distances, coarse)


def tie_roles(tokens: Tensor, sep: int) -> Tensor:
    """Each token's part in a term: one of `SOURCE_WORDS`, `LEMMA` and `EXACT`, or else 0.

    The last mark at or before a token decides. `leca.text.packed` shows the marks.
    """
    marks = Marks.after(sep)
    is_mark = (tokens >= marks.tie) & (tokens <= marks.tie_end)
    columns = torch.arange(tokens.size(1), device=tokens.device)
    ends = tokens.eq(sep) | tokens.eq(EOS)
    last = tokens.gather(1, (columns * (is_mark | ends)).cummax(1).values)
    return torch.where((last >= marks.tie) & (last < marks.tie_end), last - marks.tie + 1, 0)


def prefixed(tokens: Tensor, prefix: Sequence[int]) -> Tensor:
    """[batch, length] `tokens` after `prefix`. Left padding may stay between: it takes no room."""
    if not prefix:
        return tokens
    start = to_device(torch.tensor(prefix, dtype=tokens.dtype), tokens.device)
    return torch.cat([start.expand(len(tokens), -1), tokens], 1)
