"""Decoding step by step with torch alone, on the tree that a beam's hypotheses form."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from leca.inference.layers import KeyBias, Layer, padding_mask, with_positions

_SPARE_STEPS = 6


class Buffer:
    """Memory that is used again: fresh pages from the system cost more than filling them does."""

    def __init__(self, like: Tensor) -> None:
        self._flat = like.new_empty(0)

    def shaped(self, *shape: int) -> Tensor:
        """A tensor of arbitrary content. It overwrites the one from the call before."""
        size = math.prod(shape)
        if len(self._flat) < size:
            self._flat = self._flat.new_empty(size * 3 // 2)
        return self._flat[:size].view(shape)


class TreeCache:
    """Hypotheses that share a prefix share its slots, and a mask says which slots each one sees.

    Reordering the beam then touches only the mask, and one matrix product for each sentence
    and head serves all its hypotheses. Slots that nobody sees go when room runs out.
    """

    def __init__(
        self, layers: int, sentences: int, heads: int, head_width: int, like: Tensor
    ) -> None:
        self._memory = Buffer(like)
        self._slots = like.new_empty(layers, 2, sentences, heads, 0, head_width)
        #: [sentences, rows, used slots]: 0 for a row's own past, minus infinity elsewhere.
        self.mask = like.new_zeros(sentences, 1, 0)
        #: [sentences, used slots]: the step at which each slot was filled.
        self._steps = like.new_zeros(sentences, 0, dtype=torch.long)
        self._step = -1

    def distances(self) -> Tensor:
        """[sentences, 1, used slots]: each slot's step minus the present one."""
        return self._steps[:, None] - self._step

    def begin_step(self) -> None:
        """Give each row a new slot."""
        sentences, rows, used = self.mask.shape
        if used + rows > self._slots.size(4):
            self._compact(torch.arange(sentences, device=self.mask.device))
        new_slots = self.mask.new_full((rows, rows), -torch.inf).fill_diagonal_(0)
        self.mask = torch.cat([self.mask, new_slots.expand(sentences, -1, -1)], 2)
        self._step += 1
        self._steps = functional.pad(self._steps, (0, rows), value=self._step)

    def extend(self, layer: int, new: Tensor) -> Tensor:
        """Store `new` [2, sentences, heads, rows, width]. Returns all keys and values so far."""
        _, rows, used = self.mask.shape
        slots = self._slots[layer, :, :, :, :used]
        slots[:, :, :, used - rows :] = new
        return slots

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        mask = self.mask if sentences is None else self.mask[sentences]
        self.mask = mask.gather(1, parents[:, :, None].expand(-1, -1, mask.size(2)))
        if sentences is not None:
            self._compact(sentences)

    def _compact(self, sentences: Tensor) -> None:
        layers, _, before, heads, capacity, width = self._slots.shape
        _, rows, used = self.mask.shape
        unseen = self.mask.amax(1) < 0
        kept = used - int(unseen.sum(1).min())
        order = unseen.to(torch.uint8).argsort(dim=1, stable=True)[:, :kept]
        self.mask = self.mask.gather(2, order[:, None].expand(-1, rows, -1))
        self._steps = self._steps[sentences].gather(1, order)

        planes = torch.arange(layers * 2 * before * heads, device=order.device)
        sources = (
            planes.view(layers, 2, before, heads, 1)[:, :, sentences] * capacity + order[:, None]
        )
        old = self._slots.view(-1, width)
        moved = [old.index_select(0, source.flatten()) for source in sources]
        room = kept + max(rows * _SPARE_STEPS, kept // 4)
        self._slots = self._memory.shaped(layers, 2, len(sentences), heads, room, width)
        for layer, slots in zip(self._slots, moved, strict=True):
            layer[:, :, :, :kept] = slots.view(*sources.shape[1:], width)


class TorchDecoder:
    """Decoder layers with their caches for one batch."""

    def __init__(
        self, layers: Sequence[Layer], encoded: Tensor, is_token: Tensor, by_distance: Tensor | None
    ) -> None:
        self._layers, self._by_distance = layers, by_distance
        self._source_mask = padding_mask(is_token)
        self._memories = [layer.memory(encoded, len(is_token)) for layer in layers]
        heads = layers[0].heads, layers[0].head_width
        self._cache = TreeCache(len(layers), len(is_token), *heads, encoded)

    def step(
        self, x: Tensor, live: Tensor | None, bias: KeyBias | None = None
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the last layer's attention [sentences, heads, rows, source].

        All rows of `x` [sentences × rows, width] are worked on, `live` or not.
        """
        self._cache.begin_step()
        past_mask = self._cache.mask[:, None]
        if self._by_distance is not None:
            past_mask = with_positions(past_mask, self._by_distance, self._cache.distances())
        for index, (layer, memory) in enumerate(zip(self._layers, self._memories, strict=True)):
            x, _ = layer.self_attention(x, past_mask, partial(self._cache.extend, index))
            mask = self._source_mask
            if bias is not None:
                mask = mask + bias.tables[index][bias.codes].permute(0, 3, 1, 2)
            x, attention = layer.cross_attention(x, memory, mask)
            x = layer.feed_forward(x)
        return x, attention

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        self._cache.select(sentences, parents)
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            self._memories = [memory.index_select(1, sentences) for memory in self._memories]
