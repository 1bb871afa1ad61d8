"""Transformer layers for inference alone, built from fairseq's weights.

Matrix products run in the chosen precision. The residual stream and attention stay in fp32.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from leca.inference.linear import Function, Linear, make_linear
from leca.nn.adapters import merged_weight

_VECTOR = 16

_TANH_GELU = partial(functional.gelu, approximate="tanh")
_ACTIVATIONS: dict[str, Function] = {
    "gelu": functional.gelu,
    "gelu_accurate": _TANH_GELU,
    "gelu_fast": _TANH_GELU,
    "relu": torch.relu_,
    "swish": functional.silu,
    "tanh": torch.tanh,
}


def unchanged(x: Tensor) -> Tensor:
    return x


class Norm(NamedTuple):
    """A layer norm, T5's RMS norm if there is no bias, or nothing if there is no weight."""

    weight: Tensor | None = None
    bias: Tensor | None = None
    epsilon: float = 1e-5

    def __call__(self, x: Tensor) -> Tensor:
        if self.weight is None:
            return x
        if self.bias is not None:
            return torch.layer_norm(x, self.weight.shape, self.weight, self.bias, self.epsilon)
        mean_square = torch.linalg.vector_norm(x, dim=-1, keepdim=True).square_() / x.size(-1)
        return (x * mean_square.add_(self.epsilon).rsqrt_()).mul_(self.weight)


NO_NORM = Norm()


class Embedding(NamedTuple):
    """A row of `table`, which may be in fp16, times `scale`, plus a row of `positions`."""

    table: Tensor
    scale: float
    positions: Tensor

    def of_symbols(self, symbols: Tensor) -> Tensor:
        return functional.embedding(symbols, self.table).float().mul_(self.scale)


class Weights:
    """Makes inference modules from the entries of a state dict under one prefix."""

    def __init__(
        self,
        state: Mapping[str, Tensor],
        dtype: torch.dtype,
        device: torch.device,
        prefix: str = "",
    ) -> None:
        self._state, self.dtype, self.device, self._prefix = state, dtype, device, prefix

    def under(self, name: str) -> Weights:
        return Weights(self._state, self.dtype, self.device, f"{self._prefix}{name}.")

    def __contains__(self, name: str) -> bool:
        return self._prefix + name in self._state

    def __getitem__(self, name: str) -> Tensor:
        """A copy, so that no small tensor keeps a whole mapped file in memory."""
        return self.view(name).clone()

    def view(self, name: str) -> Tensor:
        """In fp32, with any adapter merged in. It may share the state dict's memory."""
        weight = merged_weight(self._state, self._prefix + name)
        return weight.detach().to(self.device, torch.float32)

    def linear(
        self, *names: str, first_scale: float = 1.0, unsigned: bool = False, large: bool = False
    ) -> Linear:
        """One product for several layers that read the same input.

        One whose results may be too `large` for fp16 runs in fp32 instead.
        """

        def joined(part: str) -> Tensor:
            parts = [self.view(f"{name}.{part}") for name in names]
            whole = torch.cat(parts)
            whole[: len(parts[0])] *= first_scale
            return whole

        bias = joined("bias") if f"{names[0]}.bias" in self else None
        dtype = torch.float32 if large and self.dtype == torch.float16 else self.dtype
        return make_linear(joined("weight"), bias, dtype, unsigned)

    def norm(self, name: str, rms_epsilon: float = 0.0) -> Norm:
        if f"{name}.bias" in self:
            return Norm(self[f"{name}.weight"], self[f"{name}.bias"])
        return Norm(self[f"{name}.weight"], None, rms_epsilon)

    def rows_of(self, name: str) -> int:
        return len(self._state[self._prefix + name])


def attend(query: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Attention of `query` [batch, heads, rows, width] over keys and values [2, batch, heads, …].

    Returns the context as [batch × rows, heads × width], and the weights.
    """
    weights = _softmax((query @ memory[0].mT).add_(mask))
    batch, _, rows, _ = query.shape
    return (weights @ memory[1]).transpose(1, 2).reshape(batch * rows, -1), weights


def padding_mask(is_token: Tensor) -> Tensor:
    """[batch, 1, 1, length], to add to attention's scores."""
    return torch.where(is_token, 0.0, -torch.inf)[:, None, None]


def with_positions(mask: Tensor, by_distance: Tensor, distances: Tensor) -> Tensor:
    """`mask` [batch, 1, …] plus T5's bias for key minus query positions [batch, rows, keys]."""
    farthest = by_distance.size(1) // 2
    return mask + by_distance[:, distances.clamp(-farthest, farthest) + farthest].transpose(0, 1)


def _softmax(scores: Tensor) -> Tensor:
    if scores.size(-1) >= _VECTOR or scores.device.type != "cpu":
        return scores.softmax(-1)
    # torch's kernel is several times slower on rows shorter than one vector.
    scores.sub_(scores.amax(-1, keepdim=True)).exp_()
    return scores.div_(scores.sum(-1, keepdim=True))


def split_heads(x: Tensor, batch: int, parts: int, heads: int) -> Tensor:
    """[batch × rows, parts × heads × width] as a view [parts, batch, heads, rows, width]."""
    return x.view(batch, len(x) // batch, parts, heads, -1).permute(2, 0, 3, 1, 4)


def packed(x: Tensor) -> Tensor:
    """Contiguous and in fp32, with one copy."""
    return torch.empty(x.shape, dtype=torch.float32, device=x.device).copy_(x)


class Layer:
    """An encoder or decoder layer. States are [batch × rows, width]."""

    def __init__(
        self,
        weights: Weights,
        heads: int,
        normalize_before: bool,
        activation: str,
        rms_epsilon: float = 0.0,
    ) -> None:
        def norms(name: str) -> tuple[Norm, Norm]:
            """Those before and after a sublayer. A model has one of the two."""
            norm = weights.norm(f"{name}_layer_norm", rms_epsilon)
            return (norm, NO_NORM) if normalize_before else (NO_NORM, norm)

        self.heads = heads
        self.head_width = weights.rows_of("self_attn.q_proj.weight") // heads
        scale = self.head_width**-0.5
        attention = weights.under("self_attn")
        self.self_norms = norms("self_attn")
        self.qkv = attention.linear("q_proj", "k_proj", "v_proj", first_scale=scale)
        self.self_out = attention.linear("out_proj")
        self.has_cross_attention = "encoder_attn.q_proj.weight" in weights
        if self.has_cross_attention:
            cross = weights.under("encoder_attn")
            self.cross_norms = norms("encoder_attn")
            self.query = cross.linear("q_proj", first_scale=scale)
            self.key_value = cross.linear("k_proj", "v_proj")
            self.cross_out = cross.linear("out_proj")
        self.feed_forward_norms = norms("final")
        self.activation, self._activation = activation, _ACTIVATIONS.get(activation, unchanged)
        self.is_gated = "fc_gate.weight" in weights
        is_relu = activation == "relu" and not self.is_gated
        self.widen = weights.linear("fc1", *["fc_gate"] * self.is_gated)
        # T5 has no biases. In Flan-T5 this product passes 100,000, and fp16 ends at 65,504.
        self.narrow = weights.linear("fc2", unsigned=is_relu, large="fc2.bias" not in weights)

    def self_attention(self, x: Tensor, mask: Tensor, remember: Function) -> tuple[Tensor, Tensor]:
        """`remember` takes the new keys and values, and gives all those to attend to."""
        before, after = self.self_norms
        qkv = split_heads(self.qkv(before(x)), len(mask), 3, self.heads)
        context, weights = attend(packed(qkv[0]), remember(qkv[1:]), mask)
        return after(x.add_(self.self_out(context))), weights

    def cross_attention(
        self, x: Tensor, memory: Tensor, mask: Tensor, grouped: Tensor, ungrouped: Tensor
    ) -> tuple[Tensor, Tensor]:
        """`grouped` [sentences, most rows] lists each one's rows, and `ungrouped` undoes that."""
        before, after = self.cross_norms
        query = split_heads(self.query(before(x))[grouped.flatten()], len(mask), 1, self.heads)[0]
        context, weights = attend(packed(query), memory, mask)
        return after(x.add_(self.cross_out(context[ungrouped]))), weights

    def activate(self, hidden: Tensor) -> Tensor:
        if not self.is_gated:
            return self._activation(hidden)
        width = self.narrow.inputs
        return self._activation(hidden[:, :width]) * hidden[:, width:].float()

    def feed_forward(self, x: Tensor) -> Tensor:
        before, after = self.feed_forward_norms
        return after(x.add_(self.narrow(self.activate(self.widen(before(x))))))
