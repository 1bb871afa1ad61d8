"""Transformer layers for inference alone, built from fairseq's weights.

Matrix products run in the chosen precision. The residual stream and attention stay in fp32.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from leca.inference.linear import Linear
from leca.nn.adapters import merged_weight

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

_VECTOR = 16

Function = Callable[[Tensor], Tensor]
_TANH_GELU = partial(functional.gelu, approximate="tanh")
_ACTIVATIONS: dict[str, Function] = {
    "gelu": functional.gelu,
    "gelu_accurate": _TANH_GELU,
    "gelu_fast": _TANH_GELU,
    "swish": functional.silu,
    "tanh": torch.tanh,
}


def unchanged(x: Tensor) -> Tensor:
    return x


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
        return (
            merged_weight(self._state, self._prefix + name).detach().to(self.device, torch.float32)
        )

    def linear(self, *names: str, first_scale: float = 1.0, relu: bool = False) -> Linear:
        """One product for several layers that read the same input."""

        def joined(part: str) -> Tensor:
            first, *others = (self[f"{name}.{part}"] for name in names)
            return torch.cat([first * first_scale, *others])

        bias = joined("bias") if f"{names[0]}.bias" in self else None
        return Linear(joined("weight"), bias, self.dtype, relu)

    def norm(self, name: str, rms_epsilon: float = 0.0) -> Function:
        """A layer norm or, if there is no bias, T5's RMS norm."""
        weight = self[f"{name}.weight"]
        if f"{name}.bias" in self:
            bias = self[f"{name}.bias"]
            return lambda x: torch.layer_norm(x, weight.shape, weight, bias)
        width = len(weight)
        scaled, least = weight * width**0.5, weight.new_tensor((rms_epsilon * width) ** 0.5)
        return lambda x: (x / torch.linalg.vector_norm(x, dim=-1, keepdim=True).hypot(least)).mul_(
            scaled
        )


def attend(query: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Attention of `query` [batch, heads, rows, width] over keys and values [2, batch, heads, …].

    Returns the context as [batch × rows, heads × width], and the weights.
    """
    weights = _softmax((query @ memory[0].mT).add_(mask))
    batch, _, rows, _ = query.shape
    return (weights @ memory[1]).transpose(1, 2).reshape(batch * rows, -1), weights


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


class Residual:
    """The layer norm of a sublayer, on whichever side of it the model has it."""

    def __init__(self, norm: Function, normalize_before: bool) -> None:
        self.enter = norm if normalize_before else unchanged
        self._leave = unchanged if normalize_before else norm

    def leave(self, x: Tensor, update: Tensor) -> Tensor:
        return self._leave(x.add_(update))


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
        def residual(name: str) -> Residual:
            return Residual(weights.norm(f"{name}_layer_norm", rms_epsilon), normalize_before)

        self.heads = heads
        self.head_width = len(weights["self_attn.q_proj.weight"]) // heads
        scale = self.head_width**-0.5
        attention = weights.under("self_attn")
        self._self = residual("self_attn")
        self._qkv = attention.linear("q_proj", "k_proj", "v_proj", first_scale=scale)
        self._self_out = attention.linear("out_proj")
        if "encoder_attn.q_proj.weight" in weights:
            cross = weights.under("encoder_attn")
            self._cross = residual("encoder_attn")
            self._query = cross.linear("q_proj", first_scale=scale)
            self._key_value = cross.linear("k_proj", "v_proj")
            self._cross_out = cross.linear("out_proj")
        self._final = residual("final")
        self._widen = weights.linear("fc1", relu=activation == "relu")
        self._activation = _ACTIVATIONS.get(activation, unchanged)
        self._gate = weights.linear("fc_gate") if "fc_gate.weight" in weights else None
        self._narrow = weights.linear("fc2")

    def self_attention(self, x: Tensor, mask: Tensor, remember: Function) -> tuple[Tensor, Tensor]:
        """`remember` takes the new keys and values, and gives all those to attend to."""
        qkv = split_heads(self._qkv(self._self.enter(x)), len(mask), 3, self.heads)
        context, weights = attend(packed(qkv[0]), remember(qkv[1:]), mask)
        return self._self.leave(x, self._self_out(context)), weights

    def memory(self, encoded: Tensor, batch: int) -> Tensor:
        """The source's keys and values: made once for a sentence, shared by its hypotheses."""
        return packed(split_heads(self._key_value(encoded), batch, 2, self.heads))

    def cross_attention(self, x: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        query = split_heads(self._query(self._cross.enter(x)), len(mask), 1, self.heads)[0]
        context, weights = attend(packed(query), memory, mask)
        return self._cross.leave(x, self._cross_out(context)), weights

    def feed_forward(self, x: Tensor) -> Tensor:
        normed = self._final.enter(x)
        hidden = self._activation(self._widen(normed))
        if self._gate is not None:
            hidden = hidden * self._gate(normed)
        return self._final.leave(x, self._narrow(hidden))
