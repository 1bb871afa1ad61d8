"""A Transformer for inference alone, built from fairseq's weights. It needs only torch.

Matrix products run in the chosen precision. The residual stream, attention and
probabilities stay in fp32.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from leca.nn.positions import FIRST_POSITION, segment_ids, sinusoids, steps_since_sep
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import OUTPUT_TABLE
from leca.search.linear import Linear
from leca.text.vocabulary import PAD

PRECISIONS = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

Function = Callable[[Tensor], Tensor]
_TANH_GELU = partial(functional.gelu, approximate="tanh")
_ACTIVATIONS: dict[str, Function] = {
    "gelu": functional.gelu,
    "gelu_accurate": _TANH_GELU,
    "gelu_fast": _TANH_GELU,
    "swish": functional.silu,
    "tanh": torch.tanh,
}


def _unchanged(x: Tensor) -> Tensor:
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
        return self._state[self._prefix + name].detach().to(self.device, torch.float32)

    def linear(self, *names: str, first_scale: float = 1.0, relu: bool = False) -> Linear:
        """One product for several layers that read the same input."""

        def joined(part: str) -> Tensor:
            first, *others = (self[f"{name}.{part}"] for name in names)
            return torch.cat([first * first_scale, *others])

        bias = joined("bias") if f"{names[0]}.bias" in self else None
        return Linear(joined("weight"), bias, self.dtype, relu)

    def norm(self, name: str) -> Function:
        weight, bias = self[f"{name}.weight"], self[f"{name}.bias"]
        return lambda x: torch.layer_norm(x, weight.shape, weight, bias)


def attend(query: Tensor, memory: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """Attention of `query` [batch, heads, rows, width] over keys and values [2, batch, heads, …].

    Returns the context as [batch × rows, heads × width], and the weights.
    """
    weights = (query @ memory[0].mT).add_(mask).softmax(-1)
    batch, _, rows, _ = query.shape
    return (weights @ memory[1]).transpose(1, 2).reshape(batch * rows, -1), weights


def split_heads(x: Tensor, batch: int, parts: int, heads: int) -> Tensor:
    """[batch × rows, parts × heads × width] as a view [parts, batch, heads, rows, width]."""
    return x.view(batch, len(x) // batch, parts, heads, -1).permute(2, 0, 3, 1, 4)


def packed(x: Tensor) -> Tensor:
    """Contiguous and in fp32, with one copy."""
    return torch.empty(x.shape, dtype=torch.float32, device=x.device).copy_(x)


class Residual:
    """The layer norm of a sublayer, on whichever side of it the model has it."""

    def __init__(self, norm: Function, normalize_before: bool) -> None:
        self.enter = norm if normalize_before else _unchanged
        self._leave = _unchanged if normalize_before else norm

    def leave(self, x: Tensor, update: Tensor) -> Tensor:
        return self._leave(x.add_(update))


class Layer:
    """An encoder or decoder layer. States are [batch × rows, width]."""

    def __init__(
        self, weights: Weights, heads: int, normalize_before: bool, activation: str
    ) -> None:
        def residual(name: str) -> Residual:
            return Residual(weights.norm(f"{name}_layer_norm"), normalize_before)

        self.heads = heads
        scale = (len(weights["self_attn.q_proj.bias"]) / heads) ** -0.5
        own = weights.under("self_attn")
        self._self = residual("self_attn")
        self._qkv = own.linear("q_proj", "k_proj", "v_proj", first_scale=scale)
        self._self_out = own.linear("out_proj")
        if "encoder_attn.q_proj.weight" in weights:
            cross = weights.under("encoder_attn")
            self._cross = residual("encoder_attn")
            self._query = cross.linear("q_proj", first_scale=scale)
            self._key_value = cross.linear("k_proj", "v_proj")
            self._cross_out = cross.linear("out_proj")
        self._final = residual("final")
        self._widen = weights.linear("fc1", relu=activation == "relu")
        self._activation = _ACTIVATIONS.get(activation, _unchanged)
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
        hidden = self._activation(self._widen(self._final.enter(x)))
        return self._final.leave(x, self._narrow(hidden))


class Stack:
    """The embeddings, layers and norms of the ``encoder`` or the ``decoder``."""

    def __init__(self, settings: ModelSettings, weights: Weights, side: str, length: int) -> None:
        def setting(name: str) -> int:
            return int(getattr(settings, f"{side}_{name}"))

        weights = weights.under(side)
        self.width, before = setting("embed_dim"), bool(setting("normalize_before"))
        scale = 1.0 if settings.no_scale_embedding else self.width**0.5
        self.tokens = weights["embed_tokens.weight"] * scale
        if "project_in_dim.weight" in weights:
            self.tokens = self.tokens @ weights["project_in_dim.weight"].t()
        if setting("learned_pos") and not settings.no_token_positional_embeddings:
            self.positions = weights["embed_positions.weight"][FIRST_POSITION:]
        else:
            table = sinusoids(0, length, self.width).to(weights.device)
            self.positions = table * (not settings.no_token_positional_embeddings)
        embedding_norm = settings.layernorm_embedding
        self.first_norm = weights.norm("layernorm_embedding") if embedding_norm else _unchanged
        self.layers = [
            Layer(
                weights.under(f"layers.{i}"),
                setting("attention_heads"),
                before,
                settings.activation_fn,
            )
            for i in range(setting("layers"))
        ]
        final = before and not (side == "decoder" and settings.no_decoder_final_norm)
        self.last_norm = weights.norm("layer_norm") if final else _unchanged


class Network:
    def __init__(self, settings: ModelSettings, weights: Weights, sep: int) -> None:
        self.settings, self.sep, self.device = settings, sep, weights.device
        self.encoder = Stack(settings, weights, "encoder", settings.max_source_positions)
        self.decoder = Stack(settings, weights, "decoder", settings.max_target_positions)
        self.segments = weights["encoder.embed_segments.weight"] if settings.segments else None
        self.restarted = None
        if (
            settings.constraint_positions == "restart"
            and not settings.no_token_positional_embeddings
        ):
            span = settings.constraint_position_start, settings.max_source_positions
            self.restarted = sinusoids(*span, self.encoder.width).to(self.device)
        self.project_out: Function = _unchanged
        if "decoder.project_out_dim.weight" in weights:
            self.project_out = weights.linear("decoder.project_out_dim")
        self.output = Linear(weights[OUTPUT_TABLE], None, weights.dtype)
        self.vocabulary_size = len(weights[OUTPUT_TABLE])
        if settings.pointer:
            gate = weights["decoder.gate.weight"][0]
            self.gate_on_context, self.gate_on_state = gate.tensor_split([self.encoder.width])
            self.gate_bias = weights["decoder.gate.bias"]

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Encode [batch, length] tokens, padded on the right.

        Returns the states [batch × length, width], the additive padding mask
        [batch, 1, 1, length] and the last layer's attention [batch, heads, length, length].
        """
        positions = self.encoder.positions[: source.size(1)]
        segments = segment_ids(source, self.sep)
        if self.restarted is not None:
            restarted = functional.embedding(steps_since_sep(source, self.sep), self.restarted)
            positions = torch.where(segments[..., None] > 0, restarted, positions)
        x = functional.embedding(source, self.encoder.tokens).add_(positions)
        if self.segments is not None:
            x += functional.embedding(segments, self.segments)
        x = self.encoder.first_norm(x.flatten(0, 1))
        mask = torch.where(source == PAD, -torch.inf, 0.0)[:, None, None]
        for layer in self.encoder.layers:
            x, attention = layer.self_attention(x, mask, packed)
            x = layer.feed_forward(x)
        return self.encoder.last_norm(x), mask, attention
