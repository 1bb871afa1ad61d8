"""T5's layers (Raffel et al. 2020), called and named as fairseq's are.

They differ from fairseq's in their RMS norm, in having no biases, and in positions that are
relative and enter as a bias on the attention scores.
"""

from __future__ import annotations

import math
from typing import Any

import torch
from fairseq import utils
from fairseq.modules.checkpoint_activations import checkpoint_wrapper
from torch import Tensor, nn

from leca.nn.fast_layers import FastDropout, ScoreBias
from leca.nn.positions import relative_bias

#: Flan-T5's feed-forward layers give over 100,000, and fp16 ends at 65,504.
_FP16_HEADROOM = 64.0


class RMSNorm(nn.Module):
    def __init__(self, width: int, epsilon: float) -> None:
        super().__init__()
        self.weight, self.epsilon = nn.Parameter(torch.ones(width)), epsilon

    def forward(self, x: Tensor) -> Tensor:
        # In fp32: the squares of T5's activations overflow fp16.
        length = torch.linalg.vector_norm(x, dim=-1, keepdim=True, dtype=torch.float32)
        scale = (length.square() / x.size(-1) + self.epsilon).rsqrt()
        return (x * scale).to(self.weight.dtype) * self.weight


class RelativeBias(nn.Module):
    """One table for all layers of a stack. Fine-tuning leaves it as it is."""

    weight: Tensor

    def __init__(self, cfg: Any, heads: int, bidirectional: bool) -> None:
        super().__init__()
        self.register_buffer("weight", torch.zeros(cfg.relative_buckets, heads))
        self._shape = cfg.relative_distance, bidirectional

    def forward(self, positions: Tensor) -> Tensor:
        """[batch, heads, queries, keys] for `positions` [batch, length]."""
        distances = positions[:, None] - positions[:, :, None]
        return relative_bias(self.weight, distances, *self._shape).permute(0, 3, 1, 2).float()


class _Attention(nn.Module):
    score_bias: ScoreBias = None

    def __init__(self, width: int, heads: int, head_width: int) -> None:
        super().__init__()
        self.heads, self.head_width = heads, head_width
        self.q_proj = nn.Linear(width, heads * head_width, bias=False)
        self.k_proj = nn.Linear(width, heads * head_width, bias=False)
        self.v_proj = nn.Linear(width, heads * head_width, bias=False)
        self.out_proj = nn.Linear(heads * head_width, width, bias=False)

    def forward(self, x: Tensor, memory: Tensor, bias: Tensor) -> tuple[Tensor, Tensor]:
        """States are [length, batch, width]. Also returns weights [batch, heads, queries, keys]."""
        steps, batch, _ = x.shape

        def split_heads(states: Tensor) -> Tensor:
            return states.view(len(states), -1, self.head_width).transpose(0, 1)

        scores = split_heads(self.q_proj(x)) @ split_heads(self.k_proj(memory)).mT
        scores = scores.view(batch, self.heads, steps, -1)
        if self.score_bias is not None:
            bias = bias + self.score_bias()
        weights = torch.add(bias, scores, alpha=self.head_width**-0.5).softmax(-1)
        values = split_heads(self.v_proj(memory))
        context = weights.flatten(0, 1).to(values.dtype) @ values
        return self.out_proj(context.transpose(0, 1).reshape(steps, batch, -1)), weights


class T5Layer(nn.Module):
    """An encoder layer. Its stack sets `self_bias` before each pass."""

    #: [batch, heads, queries, keys]: relative positions, and minus infinity for hidden keys.
    self_bias: Tensor

    def __init__(self, cfg: Any, side: Any) -> None:
        super().__init__()
        width = side.embed_dim
        self.self_attn = _Attention(width, side.attention_heads, cfg.head_dim)
        self.self_attn_layer_norm = RMSNorm(width, cfg.norm_epsilon)
        self.final_layer_norm = RMSNorm(width, cfg.norm_epsilon)
        self.fc1 = nn.Linear(width, side.ffn_embed_dim, bias=False)
        self.fc_gate = nn.Linear(width, side.ffn_embed_dim, bias=False) if cfg.gated_ffn else None
        self.fc2 = nn.Linear(side.ffn_embed_dim, width, bias=False)
        self.activation = utils.get_activation_fn(str(cfg.activation_fn))
        self.dropout_module = FastDropout(cfg.dropout)

    def forward(self, x: Tensor, *_: Any, **__: Any) -> Any:
        return self._feed_forward(self._attend_to_self(x))

    def _attend_to_self(self, x: Tensor) -> Tensor:
        normed = _for_products(self.self_attn_layer_norm(x))
        return x + self.dropout_module(self.self_attn(normed, normed, self.self_bias)[0])

    def _feed_forward(self, x: Tensor) -> Tensor:
        normed = _for_products(self.final_layer_norm(x))
        hidden = self.activation(self.fc1(normed))
        # In fp16 the product is made smaller, and grows back in fp32, where the residual stays.
        if is_fp16 := hidden.dtype == torch.float16:
            hidden = hidden / _FP16_HEADROOM
        if self.fc_gate is not None:
            hidden = hidden * self.fc_gate(normed)
        update = self.dropout_module(self.fc2(hidden))
        return x + (update.float() * _FP16_HEADROOM if is_fp16 else update)

    def upgrade_state_dict_named(self, *_: Any) -> None:
        """fairseq's encoder calls this on each layer."""


class T5DecoderLayer(T5Layer):
    def __init__(self, cfg: Any) -> None:
        super().__init__(cfg, cfg.decoder)
        width = cfg.decoder.embed_dim
        self.encoder_attn = _Attention(width, cfg.decoder.attention_heads, cfg.head_dim)
        self.encoder_attn_layer_norm = RMSNorm(width, cfg.norm_epsilon)

    def forward(self, x: Tensor, *args: Any, **_: Any) -> tuple[Tensor, Tensor, None]:
        """`args` begin with the encoder's states and padding mask. Attention comes heads first."""
        memory, padding = args[:2]
        x = self._attend_to_self(x)
        bias = torch.where(padding, -math.inf, 0.0)[:, None, None]
        normed = _for_products(self.encoder_attn_layer_norm(x))
        update, attention = self.encoder_attn(normed, _for_products(memory), bias)
        return self._feed_forward(x + self.dropout_module(update)), attention.transpose(0, 1), None


def recomputed(layer: nn.Module, cfg: Any) -> nn.Module:
    """`layer`, under fairseq's ``--checkpoint-activations`` if that is on."""
    if cfg.checkpoint_activations:
        layer = checkpoint_wrapper(layer, offload_to_cpu=cfg.offload_activations)
    return layer


def _for_products(x: Tensor) -> Tensor:
    """Cast once here, or autocast would do it for each product that reads `x`."""
    device = x.device.type
    return x.to(torch.get_autocast_dtype(device)) if torch.is_autocast_enabled(device) else x
