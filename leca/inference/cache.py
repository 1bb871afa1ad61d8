"""The keys and values of a changing batch, and decoder layers that read them with torch alone.

Each position has a *slot*, and each row lists the slots of its past. So hypotheses share their
common beginning, and reordering a beam moves no keys and values.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from leca.inference.layers import Embedding, Layer, Norm, padding_mask, with_positions
from leca.nn.devices import to_device

#: A numpy array. What describes rows stays on the CPU, so that no step waits for a GPU to learn it.
Array = Any
_CACHE_LINE = 64
#: Growing touches fresh memory, which is slow. On a CPU, spare room costs nothing until it is used.
_SPARE_SLOTS = 8192


class Keys(NamedTuple):
    """Which slots each row attends to. See ``kernels/attention.h``."""

    firsts: Array
    counts: Array
    lists: Array = None
    positions: Array = None
    codes: Array = None


class Inputs(NamedTuple):
    """Each row's symbol and position, and the slot that its keys and values go to."""

    symbols: Array
    steps: Array
    slots: Array


class Pool:
    """Tensors [layers, slots, width] that grow together. `shapes` has their layers and widths."""

    def __init__(self, shapes: Sequence[tuple[int, int]], device: torch.device) -> None:
        self.tensors = [torch.empty(layers, 0, width, device=device) for layers, width in shapes]
        #: How many slots have ever been in use.
        self.used = 0

    def reserve(self, slots: int) -> None:
        for index, old in enumerate(self.tensors):
            if slots > old.size(1):
                shape = len(old), 2 * slots + _SPARE_SLOTS * old.is_cpu, old.size(2)
                new = _aligned_zeros(shape) if old.is_cpu else old.new_zeros(shape)
                new[:, : self.used] = old[:, : self.used]
                self.tensors[index] = new
        self.used = max(self.used, slots)


def _aligned_zeros(shape: tuple[int, ...]) -> Tensor:
    """numpy asks Linux for huge pages, and leaves those untouched that are never used.

    But it starts within a cache line, where each vector would take two loads.
    """
    size = math.prod(shape)
    room = np.zeros(size + _CACHE_LINE // 4, np.float32)
    return torch.from_numpy(room[-room.ctypes.data % _CACHE_LINE // 4 :][:size]).view(shape)


def slots_of(firsts: Array, counts: Array) -> tuple[Array, Array]:
    """[rows, longest]: the slots of each one's source, and which of them are not padding."""
    steps = np.arange(counts.max())
    is_token = steps < counts[:, None]
    return firsts[:, None] + steps * is_token, is_token


class TorchLayers:
    """`by_distance` is T5's bias, and `by_code` tracking's for each layer's cross-attention."""

    def __init__(
        self,
        layers: Sequence[Layer],
        norms: tuple[Norm, Norm],
        embedding: Embedding,
        by_distance: Tensor | None = None,
        by_code: Sequence[Tensor] = (),
    ) -> None:
        self._layers, self._norms, self._embedding = layers, norms, embedding
        self._by_distance, self._by_code = by_distance, by_code
        #: What it needs of a `Pool`.
        self.shape = len(layers), 2 * layers[0].heads * layers[0].head_width

    def remember_sources(self, encoded: Tensor, sources: Tensor, first: int) -> None:
        for layer, memory in zip(self._layers, sources, strict=True):
            memory[first : first + len(encoded)] = layer.key_value(encoded)

    def step(
        self, inputs: Inputs, memories: Tensor, own: Keys, sources: Tensor, source: Keys
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the last layer's attention [rows, source], as its heads' mean."""
        tensor = partial(to_device, device=memories.device)
        symbols, steps, new_slots = tensor(np.stack(inputs))
        x = self._embedding.of_symbols(symbols).add_(self._embedding.positions[steps])
        distances = tensor(np.arange(own.lists.shape[1]) + 1 - own.counts[:, None])
        past_mask = padding_mask(distances <= 0)
        if self._by_distance is not None:
            past_mask = with_positions(past_mask, self._by_distance, distances[:, None])
        past = tensor(own.lists)

        # A sentence's rows lie side by side, and share one product with its source's keys.
        starts = np.flatnonzero(np.diff(source.firsts, prepend=-1))
        sizes = np.diff(starts, append=len(x))
        members, is_row = slots_of(starts, sizes)
        grouped, ungrouped = tensor(members), tensor(np.flatnonzero(is_row))
        places, is_token = map(tensor, slots_of(source.firsts[starts], source.counts[starts]))
        codes = None if source.codes is None else tensor(source.codes)[grouped]

        x, source_mask = self._norms[0](x), padding_mask(is_token)
        for index, layer in enumerate(self._layers):
            remember = partial(_remembered, memories[index], new_slots, past, layer.heads)
            x, _ = layer.self_attention(x, past_mask, remember)
            mask = source_mask
            if codes is not None:
                mask = mask + self._by_code[index][codes].permute(0, 3, 1, 2)
            memory = _gathered(sources[index], places, layer.heads)
            x, attention = layer.cross_attention(x, memory, mask, grouped, ungrouped)
            x = layer.feed_forward(x)
        return self._norms[1](x), attention.mean(1).flatten(0, 1)[ungrouped]


def _remembered(memory: Tensor, slots: Tensor, past: Tensor, heads: int, new: Tensor) -> Tensor:
    """Store `new` [2, rows, heads, 1, width]. Returns each row's keys and values so far."""
    memory[slots] = new.transpose(0, 1).flatten(1).float()
    return _gathered(memory, past, heads)


def _gathered(memory: Tensor, slots: Tensor, heads: int) -> Tensor:
    """[2, rows, heads, keys, width], gathered in the order in which a product reads them."""
    parts = torch.arange(2 * heads, device=slots.device).view(2, 1, heads, 1)
    pieces = slots[:, None] * (2 * heads) + parts
    return torch.nn.functional.embedding(pieces, memory.view(len(memory) * 2 * heads, -1))
