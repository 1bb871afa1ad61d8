"""A whole model for inference. It needs only torch."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.methods import predicts_labels
from leca.inference.case_network import CaseNetwork
from leca.inference.layers import Function, Layer, Weights, packed, unchanged
from leca.inference.linear import Linear
from leca.nn.positions import FIRST_POSITION, segment_ids, sinusoids, steps_since_sep
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import OUTPUT_TABLE
from leca.text.vocabulary import PAD


class Stack:
    """The embeddings, layers and norms of the ``encoder`` or the ``decoder``."""

    def __init__(self, settings: ModelSettings, weights: Weights, side: str, length: int) -> None:
        def setting(name: str) -> int:
            return int(getattr(settings, f"{side}_{name}"))

        weights = weights.under(side)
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
            self.positions = weights["embed_positions.weight"][FIRST_POSITION:]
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
            )
            for i in range(setting("layers"))
        ]
        final = before and not (side == "decoder" and settings.no_decoder_final_norm)
        self.last_norm = weights.norm("layer_norm") if final else unchanged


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
        self.project_out: Function = unchanged
        if "decoder.project_out_dim.weight" in weights:
            self.project_out = weights.linear("decoder.project_out_dim")
        self.output = Linear(weights[OUTPUT_TABLE], None, weights.dtype)
        self.vocabulary_size = len(weights[OUTPUT_TABLE])
        self.symbol_count = len(self.decoder.tokens)
        self.case = CaseNetwork(settings, weights) if predicts_labels(settings.case) else None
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
