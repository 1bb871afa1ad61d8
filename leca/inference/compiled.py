"""A network on the compiled kernels of ``kernels/``, which take a whole step in two calls.

They give what `leca.inference.cache` and `leca.inference.dense` give with torch alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from leca.inference.cache import Array, Inputs, Keys
from leca.inference.extension import array, kernels
from leca.inference.layers import Embedding, Layer, Norm
from leca.inference.linear import Int8Linear, as_library
from leca.nn import tracking
from leca.search.scorer import Shortlists, Wanted
from leca.search.turns import computed

if TYPE_CHECKING:
    from leca.inference.decoding import Step
    from leca.inference.dense import Ranking
    from leca.inference.network import Network

#: The values of the kernels' enumerations.
_ACTIVATIONS = {"relu": 1, "swish": 2}
_FACTORISATIONS = {"syn": 1, "joint": 1, "pre": 2, "pos": 3}


def can_run(layers: Sequence[Layer], output_width: int) -> bool:
    """The kernels work on whole vectors."""
    widths = [w for one in layers for w in (one.head_width, one.qkv.inputs, one.narrow.inputs)]
    return bool(kernels()) and not any(w % kernels().LANES for w in (*widths, output_width))


def _norm(norm: Norm) -> tuple[Any, ...]:
    return array(norm.weight), array(norm.bias), norm.epsilon


def _layer(layer: Layer) -> tuple[Any, ...]:
    def sublayer(norms: tuple[Norm, Norm], *linears: Any) -> tuple[Any, ...]:
        return *map(_norm, norms), *(linear.fields for linear in linears)

    cross = key_value = None
    if layer.has_cross_attention:
        cross = sublayer(layer.cross_norms, layer.query, layer.cross_out)
        key_value = layer.key_value.fields
    return (
        layer.heads,
        sublayer(layer.self_norms, layer.qkv, layer.self_out),
        cross,
        sublayer(layer.feed_forward_norms, layer.widen, layer.narrow),
        key_value,
        0 if layer.is_gated else _ACTIVATIONS.get(layer.activation, 0),
        as_library(layer.activate, layer.widen.outputs, layer.narrow.inputs),
    )


def _words(memories: Tensor) -> list[Array]:
    return list(memories.numpy().view(np.uint32))


class CompiledLayers:
    """The twin of `TorchLayers`, which can also be an encoder."""

    def __init__(
        self,
        layers: Sequence[Layer],
        norms: tuple[Norm, Norm],
        embedding: Embedding,
        by_distance: Tensor | None = None,
        by_code: Sequence[Tensor] = (),
    ) -> None:
        # Beside int8 products, bf16 is exact enough for keys and values.
        halved = isinstance(layers[0].qkv, Int8Linear)
        self.shape = len(layers), layers[0].heads * layers[0].head_width * (1 if halved else 2)
        biases = array(by_distance), list(map(array, by_code))
        table = array(embedding.table)
        tables = (None, table.view(np.uint16)) if table.dtype == np.float16 else (table, None)
        embeddings = *tables, embedding.scale, array(embedding.positions)
        self._fields = embeddings, *map(_norm, norms), list(map(_layer, layers)), *biases, halved
        self._width = layers[0].qkv.inputs
        self._stack = kernels().keep_stack(self._fields)

    def encode(self, x: Tensor, lengths: Array, positions: Tensor) -> Tensor:
        """`x` has the tokens of all sentences, one after another, and is overwritten."""
        firsts = lengths.cumsum() - lengths
        keys = Keys(firsts.repeat(lengths), lengths.repeat(lengths), None, array(positions))
        memories = _words(torch.empty(1, len(x), self.shape[1]))
        inputs = Inputs(None, None, np.arange(len(x)))
        computed(
            kernels().run_layers, self._stack, x.numpy(), inputs, memories, keys, [], None, None
        )
        return x

    def remember_sources(self, encoded: Tensor, sources: Tensor, first: int) -> None:
        computed(kernels().remember_sources, self._stack, encoded.numpy(), _words(sources), first)

    def step(
        self, inputs: Inputs, memories: Tensor, own: Keys, sources: Tensor, source: Keys
    ) -> tuple[Tensor, Tensor]:
        x = np.empty((len(inputs.slots), self._width), np.float32)
        attention = np.zeros((len(x), source.counts.max()), np.float32)
        arguments = x, inputs, _words(memories), own, _words(sources), source, attention
        computed(kernels().run_layers, self._stack, *arguments)
        return torch.from_numpy(x), torch.from_numpy(attention)


class CompiledOutput:
    """All that a network has after its last layer."""

    def __init__(self, network: Network) -> None:
        output, weights, case = network.output, network.tracking, network.case
        of_tracking = None
        if weights is not None:
            tensors = [weights.from_state.weight, weights.from_status, weights.from_log_prob]
            tensors += weights.output, weights.bonuses * tracking.GAIN
            limits = tracking.LOG_PROB_SCALE, tracking.LEAST_LOG_PROB, tracking.LEAST_MASS
            of_tracking = *map(array, tensors), *limits
        spare = -network.vocabulary_size % kernels().LANES
        shift = case.factorisation.shift if case else ()
        self._fields = (
            output.usual.fields,
            output.unusual and output.unusual.fields,
            *map(array, (output.unusual_rows, output.symbols, output.columns, output.balance)),
            array(network.unlock),
            array(network.gate_on_state if network.settings.pointer else None),
            of_tracking,
            _FACTORISATIONS[network.settings.case] if case else 0,
            *([array(functional.pad(table, (0, spare))) for table in shift] or (None, None)),
        )
        self._output = kernels().keep_output(self._fields)

    def member(self, step: Step) -> tuple[Any, ...]:
        tensors = step.state, step.attention, step.gate_shares, step.keys, step.cases
        of_terms = (step.terms.status, step.terms.places) if step.terms else (None, None)
        arrays = step.source.firsts, step.source.counts, step.tokens, step.copyable, step.is_due
        return self._output, *map(array, (*tensors, *of_terms)), *arrays, step.needed


def shortlists(members: list[Any], skips: Array, wanted: Wanted, ranking: Ranking) -> Shortlists:
    """`members` has what `CompiledOutput.member` gives for each network of an ensemble."""
    symbols, log_probs = (np.empty((len(skips), wanted.best), t) for t in (np.int64, np.float32))
    named_rows, named, waiting = (
        np.array(part, np.int64) for part in (wanted.named_rows, wanted.named, wanted.waiting)
    )
    scores, ends = np.empty(len(named), np.float32), np.empty_like(waiting)
    end_scores = np.empty(len(waiting), np.float32)
    ends_word = np.frombuffer(wanted.ends_word, np.uint8)
    lists = symbols, log_probs, named_rows, named, scores, waiting, ends_word, ends, end_scores
    computed(kernels().shortlist, members, skips, ranking, lists)
    # A search reads only some of these, so they become Python's numbers as it does.
    found = (part.ravel().data for part in (symbols, log_probs, scores, ends, end_scores))
    return Shortlists._make([*found, wanted.best])
