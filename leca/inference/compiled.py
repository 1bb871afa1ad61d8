"""Layers on the compiled kernels of ``kernels/``, which do all between two matrix products.

They give what `leca.inference.layers` and `leca.inference.cache` give with torch alone. They skip
padding, and the rows of a beam that are not in use.
"""

from __future__ import annotations

import platform
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from leca import compat
from leca.inference.layers import NO_NORM, KeyBias, Layer, Norm
from leca.inference.linear import Int8Linear, Linear, rounded_up
from leca.inference.output import OutputLayer
from leca.search.scorer import Shortlist, Wanted
from leca.text.vocabulary import PAD

_LANES = 8


@cache
def kernels() -> Any:
    """The module, or None where it was not built or this processor cannot run it."""
    if platform.machine() == "x86_64" and not compat.cpu_has_avx2():
        return None
    try:
        return import_module("leca.inference._kernels")
    except ImportError:
        return None


def can_run(layers: Sequence[Layer], output: Linear) -> bool:
    """The kernels work on whole vectors."""
    widths = [w for one in layers for w in (one.head_width, one.qkv.inputs, one.narrow.inputs)]
    return kernels() is not None and not any(width % _LANES for width in (*widths, output.inputs))


class _Product(NamedTuple):
    values: Tensor | None
    #: In int8, the kernel that reads a product also applies these.
    scales: Tensor | None = None
    bias: Tensor | None = None


class _Keys(NamedTuple):
    """Which slots each row attends to. See ``kernels/layers.h``."""

    firsts: Tensor
    counts: Tensor
    slots: Tensor | None = None
    positions: Tensor | None = None
    codes: Tensor | None = None
    by_code: Tensor | None = None


class _Input(NamedTuple):
    """Room for a kernel to write a linear layer's input."""

    floats: Tensor | None
    bytes: Tensor | None = None
    scales: Tensor | None = None
    zero_point: int = 0

    @classmethod
    def of(cls, linear: Linear, rows: int) -> _Input:
        if isinstance(linear, Int8Linear):
            whole = torch.empty(rounded_up(rows), linear.inputs, dtype=torch.uint8)
            return cls(None, whole, torch.empty(rows), linear.zero_point)
        return cls(torch.empty(rows, linear.inputs))

    def times(self, linear: Any) -> _Product:
        if self.bytes is None:
            return _Product(linear(self.floats).float())
        return _Product(linear.product(self.bytes), self.scales, linear.bias)


def _input_of(linear: Linear, x: Tensor) -> _Input:
    room = _Input.of(linear, len(x))
    kernels().rectify(_Product(x), -torch.inf, room)
    return room


def _new_memory(layers: Sequence[Layer], slots: int) -> list[tuple[Tensor, bool]]:
    """For each layer, room for keys and values. Beside int8 products, bf16 is exact enough."""
    halved = isinstance(layers[0].qkv, Int8Linear)
    width = layers[0].heads * layers[0].head_width * (1 if halved else 2)
    return [(torch.empty(slots, width, dtype=torch.int32), halved) for _ in layers]


class _Stream:
    """The residual stream. A sublayer's update is added as the next one begins, in one pass."""

    def __init__(self, x: Tensor, layer: Layer) -> None:
        """All layers have the shapes of `layer`, and so they share the room for their inputs."""
        self._x, self._rows, self._kernels = x, len(x), kernels()
        self._update, self._after = _Product(None), NO_NORM
        self._normed, self._context, self._hidden = (
            _Input.of(linear, len(x)) for linear in (layer.qkv, layer.self_out, layer.narrow)
        )

    def enter(self, linear: Linear, before: Norm, after: Norm) -> _Product:
        """Begin a sublayer that has these norms, with its first product."""
        self._kernels.add_and_norm(self._x, self._update, self._after, before, self._normed)
        self._after = after
        return self._normed.times(linear)

    def attend(self, output: Linear, *arguments: Any) -> None:
        self._kernels.attend(*arguments, self._context)
        self._update = self._context.times(output)

    def feed_forward(self, layer: Layer) -> None:
        hidden, least = self.enter(layer.widen, *layer.feed_forward_norms), 0.0
        if not layer.is_relu:
            floats = torch.empty(self._rows, layer.widen.outputs)
            self._kernels.rectify(hidden, -torch.inf, _Input(floats))
            hidden, least = _Product(layer.activate(floats)), -torch.inf
        self._kernels.rectify(hidden, least, self._hidden)
        self._update = self._hidden.times(layer.narrow)

    def result(self) -> Tensor:
        result = torch.empty_like(self._x)
        self._kernels.add_and_norm(self._x, self._update, self._after, NO_NORM, _Input(result))
        return result


def _spans(is_token: Tensor) -> tuple[Tensor, Tensor]:
    """Where each sentence begins among the tokens of all, and its length."""
    lengths = is_token.sum(1)
    return lengths.cumsum(0) - lengths, lengths


def encode(
    layers: Sequence[Layer],
    x: Tensor,
    is_token: Tensor,
    by_distance: Tensor | None,
    positions: Tensor,
) -> Tensor:
    """`x` [batch × length, width] after the encoder's layers. The others are [batch, length]."""
    sentences, places = is_token.nonzero(as_tuple=True)
    rows = sentences * is_token.size(1) + places
    firsts, lengths = _spans(is_token)
    keys = _Keys(firsts[sentences], lengths[sentences], None, positions[is_token])
    stream, slots = _Stream(x[rows], layers[0]), torch.arange(len(rows))
    [memory] = _new_memory(layers[:1], len(rows))
    for layer in layers:
        qkv = stream.enter(layer.qkv, *layer.self_norms)
        kernels().remember(qkv, slots, memory)
        stream.attend(layer.self_out, qkv, layer.heads, memory, keys, by_distance, None)
        stream.feed_forward(layer)
    return x.index_copy_(0, rows, stream.result())


class CompiledDecoder:
    """Decoder layers with their caches for one batch.

    Each row lists the slots of its past, so reordering the beam moves no keys and values.
    """

    def __init__(
        self, layers: Sequence[Layer], encoded: Tensor, is_token: Tensor, by_distance: Tensor | None
    ) -> None:
        self._layers, self._by_distance = layers, by_distance
        self._source_length = is_token.size(1)
        self._firsts, self._lengths = _spans(is_token)
        tokens = _input_of(layers[0].key_value, encoded[is_token.flatten()])
        slots = torch.arange(int(self._lengths.sum()))
        self._sources = _new_memory(layers, len(slots))
        for layer, memory in zip(layers, self._sources, strict=True):
            kernels().remember(tokens.times(layer.key_value), slots, memory)
        self._memories = _new_memory(layers, 2 * len(slots))
        #: [sentences, rows, steps]
        self._past = np.zeros((len(is_token), 1, 0), np.int64)

    def step(
        self, x: Tensor, live: Tensor | None, bias: KeyBias | None = None
    ) -> tuple[Tensor, Tensor]:
        """The new states, and the last layer's attention [sentences, heads, rows, source].

        Of `x` [sentences × rows, width], only the `live` rows are worked on (None: all).
        """
        rows = torch.arange(len(x)) if live is None else live.flatten().nonzero()[:, 0]
        sentences, width, steps = self._past.shape
        slots, past = self._extend(rows.numpy())
        counts = torch.full_like(rows, steps + 1)
        own = _Keys(torch.arange(0, past.numel(), steps + 1), counts, past)
        codes = None if bias is None else bias.codes.flatten(0, 1)[rows]
        source = _Keys(self._firsts[rows // width], self._lengths[rows // width], codes=codes)
        weights = torch.zeros(len(rows), self._layers[-1].heads, self._source_length)
        stream = _Stream(x[rows], self._layers[0])
        for index, layer in enumerate(self._layers):
            memory, encoded = self._memories[index], self._sources[index]
            if bias is not None:
                source = source._replace(by_code=bias.tables[index])
            qkv = stream.enter(layer.qkv, *layer.self_norms)
            kernels().remember(qkv, slots, memory)
            stream.attend(layer.self_out, qkv, layer.heads, memory, own, self._by_distance, None)
            query = stream.enter(layer.query, *layer.cross_norms)
            wanted = weights if layer is self._layers[-1] else None
            stream.attend(layer.cross_out, query, layer.heads, encoded, source, None, wanted)
            stream.feed_forward(layer)
        attention = weights.new_zeros(len(x), *weights.shape[1:]).index_copy_(0, rows, weights)
        attention = attention.unflatten(0, (sentences, width)).transpose(1, 2)
        return x.index_copy_(0, rows, stream.result()), attention

    def _extend(self, rows: Any) -> tuple[Tensor, Tensor]:
        """Give each of `rows` a slot that none of them sees. Returns these, and their pasts."""
        sentences, width, steps = self._past.shape
        past = np.zeros((sentences * width, steps + 1), np.int64)
        past[:, :steps] = self._past.reshape(len(past), steps)
        capacity = len(self._memories[0][0])
        is_free = np.ones(capacity + len(rows), bool)
        is_free[past[rows, :steps]] = False
        past[rows, steps] = slots = np.flatnonzero(is_free)[: len(rows)]
        if slots[-1] >= capacity:
            larger = _new_memory(self._layers, 2 * len(is_free))
            for (new, _), (old, _) in zip(larger, self._memories, strict=True):
                new[:capacity] = old
            self._memories = larger
        self._past = past.reshape(sentences, width, -1)
        return torch.from_numpy(slots), torch.from_numpy(past[rows])

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        kept = np.arange(len(parents))
        if sentences is not None:
            kept = sentences.numpy()
            self._firsts, self._lengths = self._firsts[sentences], self._lengths[sentences]
        self._past = self._past[kept[:, None], parents.numpy()]


class Raised(NamedTuple):
    """The symbols [sentences, count] that get more than the output layer gives them."""

    symbols: Tensor
    #: [vocabulary]: added to their log-probabilities.
    boost: Tensor | None
    #: [sentences, rows, source]: the pointer's share of the first of them.
    copied: Tensor | None
    #: If the unusual symbols are to be skipped, what `UnusualLogits` gives for these.
    unusual: tuple[Tensor, Tensor] | None


def shortlist(
    output: OutputLayer,
    state: Tensor,
    live: Tensor,
    wanted: Wanted,
    penalties: Tensor,
    raised: Raised,
    unranked: int = 0,
) -> Shortlist:
    """From `state` [sentences × rows, width], with no table of all logits.

    The last `unranked` of the named symbols are neither among the best, nor the best word end.
    """
    rows = live.flatten().nonzero()[:, 0]
    named = 0 if wanted.named is None else wanted.named.size(2)
    count = wanted.best + named + (wanted.waiting is not None)
    symbols = torch.full((len(rows), count + raised.symbols.size(1)), PAD)
    symbols[:, count:] = raised.symbols[rows // live.size(1)]
    if wanted.named is not None:
        symbols[:, wanted.best : wanted.best + named] = wanted.named[live]
    values = torch.full(symbols.shape, -torch.inf)
    totals = torch.tensor([-torch.inf, 0.0]).repeat(len(rows))
    blocks = output.blocks
    if raised.unusual is not None:
        blocks, totals[1::2] = output.usual_blocks, 1.0
        values[:, count:], totals[::2] = (part[live] for part in raised.unusual)
    word_ends: tuple[Tensor | None, ...] = None, None
    if wanted.waiting is not None and wanted.word_ends is not None:
        word_ends = penalties + wanted.word_ends, wanted.waiting[live]
    sizes = wanted.best, named, unranked, raised.symbols.size(1)
    found = symbols, values, totals, *sizes, penalties, *word_ends
    x = _input_of(blocks[0].linear, output.input_for(state[rows]))
    for block in blocks:
        kernels().scan(x.times(block.linear), block.first, block.symbols, output.columns, found)
    kernels().finish(found, raised.boost, None if raised.copied is None else raised.copied[live])
    result = Shortlist(
        symbols.new_full((live.numel(), count), PAD).index_copy_(0, rows, symbols[:, :count]),
        values.new_full((live.numel(), count), -torch.inf).index_copy_(0, rows, values[:, :count]),
    )
    return Shortlist(*(part.unflatten(0, live.shape) for part in result))
