"""A whole model for inference. It needs only torch."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.methods import predicts_labels
from leca.inference.case import CaseWeights
from leca.inference.layers import Function, Layer, Weights, packed, unchanged
from leca.inference.linear import Linear
from leca.nn.positions import (
    FIRST_POSITION,
    prefixed,
    relative_buckets,
    relative_positions,
    segment_ids,
    sinusoids,
    steps_since_sep,
    tie_roles,
)
from leca.nn.settings import UNLEARNED_BIAS, ModelSettings, ids_of
from leca.nn.stored_model import OUTPUT_BIAS, OUTPUT_TABLE
from leca.text.vocabulary import PAD

# A stray byte would break a character, so only the grid should reach for one.
_BYTE_PENALTY = 12.0


class Stack:
    """The embeddings, layers and norms of the ``encoder`` or the ``decoder``."""

    def __init__(self, settings: ModelSettings, weights: Weights, side: str, length: int) -> None:
        def setting(name: str) -> int:
            return int(getattr(settings, f"{side}_{name}"))

        weights = weights.under(side)
        self.prefix = ids_of(
            settings.source_prefix if side == "encoder" else settings.decoder_prefix
        )
        length += len(self.prefix)
        self.width, before = setting("embed_dim"), bool(setting("normalize_before"))
        scale = 1.0 if settings.no_scale_embedding else self.width**0.5
        self.tokens = weights["embed_tokens.weight"] * scale
        if "embed_cases.weight" in weights:  # A row for each (token, case) symbol.
            self.tokens = (self.tokens + weights["embed_cases.weight"][:, None] * scale).flatten(
                0, 1
            )
        if "project_in_dim.weight" in weights:
            self.tokens = self.tokens @ weights["project_in_dim.weight"].t()
        if setting("learned_pos") and not settings.no_token_positional_embeddings:
            table = weights["embed_positions.weight"][FIRST_POSITION:]
            # A prefix pushes the longest sentence past the table's end, so the last row repeats.
            self.positions = torch.cat([table, table[-1:].expand(len(self.prefix), -1)])
        else:
            table = sinusoids(0, length, self.width).to(weights.device)
            self.positions = table * (not settings.no_token_positional_embeddings)
        embedding_norm = settings.layernorm_embedding
        self.first_norm = weights.norm("layernorm_embedding") if embedding_norm else unchanged
        self.layers = [
            Layer(
                weights.under(f"layers.{i}"),
                setting("attention_heads"),
                before,
                settings.activation_fn,
                settings.norm_epsilon,
            )
            for i in range(setting("layers"))
        ]
        final = before and not (side == "decoder" and settings.no_decoder_final_norm)
        self.last_norm = weights.norm("layer_norm", settings.norm_epsilon) if final else unchanged
        self._farthest, self._by_distance = settings.relative_distance, None
        if settings.t5_layers:
            distances = torch.arange(-self._farthest, self._farthest + 1, device=weights.device)
            shape = settings.relative_buckets, self._farthest, side == "encoder"
            table = weights["relative_bias.weight"][relative_buckets(distances, *shape)]
            self._by_distance = table.t().contiguous()

    def with_positions(self, mask: Tensor, distances: Callable[[], Tensor]) -> Tensor:
        """`mask` [batch, 1, …] plus any bias for key minus query positions [batch, rows, keys]."""
        if self._by_distance is None:
            return mask
        places = distances().clamp(-self._farthest, self._farthest) + self._farthest
        return mask + self._by_distance[:, places].transpose(0, 1)


class Network:
    def __init__(self, settings: ModelSettings, weights: Weights, sep: int) -> None:
        self.settings, self.sep, self.device = settings, sep, weights.device
        self.encoder = Stack(settings, weights, "encoder", settings.max_source_positions)
        self.decoder = Stack(settings, weights, "decoder", settings.max_target_positions)
        scale = self.encoder.width**0.5 if settings.t5_layers else 1.0
        self.segments = self.ties = None
        if settings.segments:
            self.segments = weights["encoder.embed_segments.weight"] * scale
        if settings.ties:
            self.ties = weights["encoder.embed_ties.weight"] * scale
        self.restarted = None
        if (
            settings.constraint_positions == "restart"
            and not settings.no_token_positional_embeddings
        ):
            span = settings.constraint_position_start, settings.max_source_positions
            self.restarted = sinusoids(*span, self.encoder.width).to(self.device)
        self.project_out: Function = unchanged
        if "decoder.project_out_dim.weight" in weights:
            self.project_out = weights.linear("decoder.project_out_dim")
        table, bias = weights[OUTPUT_TABLE], weights[OUTPUT_BIAS] if settings.output_bias else None
        self.output, self.vocabulary_size = Linear(table, bias, weights.dtype), len(table)
        #: [vocabulary]: what gives an added symbol of an untrained public model back its logit.
        self.unlock = None
        if bias is not None and settings.added_symbols:
            added = slice(sep - settings.added_symbols, sep)
            if bias[added].eq(UNLEARNED_BIAS).any():
                self.unlock = torch.zeros_like(bias)
                self.unlock[added] = -UNLEARNED_BIAS
                self.unlock[sep - 256 : sep] -= _BYTE_PENALTY
        self.symbol_count = len(self.decoder.tokens)
        self.case = CaseWeights(settings, weights) if predicts_labels(settings.case) else None
        if settings.pointer:
            gate = weights["decoder.gate.weight"][0]
            self.gate_on_context, self.gate_on_state = gate.tensor_split([self.encoder.width])
            self.gate_bias = weights["decoder.gate.bias"]

    def encode(self, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Encode [batch, length] tokens, padded on the right. Below, the length counts any prefix.

        Returns the states [batch × length, width], the additive padding mask
        [batch, 1, 1, length] and the last layer's attention [batch, heads, length, length].
        """
        source = prefixed(source, self.encoder.prefix)
        positions = self.encoder.positions[: source.size(1)]
        segments = segment_ids(source, self.sep)
        if self.restarted is not None:
            restarted = functional.embedding(steps_since_sep(source, self.sep), self.restarted)
            positions = torch.where(segments[..., None] > 0, restarted, positions)
        x = functional.embedding(source, self.encoder.tokens).add_(positions)
        if self.segments is not None:
            x += functional.embedding(segments, self.segments)
        if self.ties is not None:
            x += functional.embedding(tie_roles(source, self.sep), self.ties)
        x = self.encoder.first_norm(x.flatten(0, 1))
        mask = torch.where(source == PAD, -torch.inf, 0.0)[:, None, None]
        bias = self.encoder.with_positions(mask, lambda: self._distances(source))
        for layer in self.encoder.layers:
            x, attention = layer.self_attention(x, bias, packed)
            x = layer.feed_forward(x)
        return self.encoder.last_norm(x), mask, attention

    def _distances(self, source: Tensor) -> Tensor:
        apart = self.settings.relative_distance * (self.settings.constraint_positions == "restart")
        positions = relative_positions(source, self.sep, apart)
        return positions[:, None] - positions[:, :, None]
