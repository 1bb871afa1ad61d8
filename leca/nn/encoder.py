"""fairseq's Transformer encoder, with segment embeddings and restarted positions."""

from __future__ import annotations

from typing import Any

import torch
from fairseq.models.transformer import TransformerEncoderBase
from torch import Tensor, nn

from case_nmt.decoder import case_embedding
from case_nmt.methods import predicts_labels
from leca.nn.positions import (
    EXACT,
    prefixed,
    relative_positions,
    segment_ids,
    sinusoids,
    steps_since_sep,
    tie_roles,
)
from leca.nn.settings import ids_of
from leca.nn.t5 import RelativeBias, RMSNorm, T5Layer, recomputed
from leca.terms.term import MAX_TERMS
from leca.text.vocabulary import PAD, SEP_SYMBOL


class LecaEncoder(TransformerEncoderBase):
    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        self.sep = dictionary.index(SEP_SYMBOL)
        width = embed_tokens.embedding_dim
        self.embed_cases = case_embedding(width) if predicts_labels(cfg.case) else None
        self.embed_segments = None
        if cfg.segments:
            # No padding row: every row is a real segment. The source's starts at zero, so that
            # a warm-started model reads a sentence without constraints as it did before.
            self.embed_segments = nn.Embedding(MAX_TERMS + 1, width)
            nn.init.normal_(self.embed_segments.weight, std=0.5)
            nn.init.zeros_(self.embed_segments.weight[0])
        self.embed_ties = None
        if cfg.ties:
            self.embed_ties = nn.Embedding(EXACT + 1, width, padding_idx=0)
            nn.init.normal_(self.embed_ties.weight[1:], std=0.5)
        self.prefix = ids_of(cfg.source_prefix)
        # T5's embeddings are some twenty times the size of fairseq's.
        self._feature_scale = self.embed_scale if cfg.t5_layers else 1.0
        self.relative_bias = None
        if cfg.t5_layers:
            self.layer_norm = RMSNorm(width, cfg.norm_epsilon)
            self.relative_bias = RelativeBias(cfg, cfg.encoder.attention_heads, bidirectional=True)
        # Not a buffer, so that `half()` leaves it in fp32 and checkpoints leave it out.
        self._restarted: Tensor | None = None
        if cfg.constraint_positions == "restart":
            first = cfg.constraint_position_start
            self._restarted = sinusoids(first, cfg.max_source_positions, width)

    def build_encoder_layer(self, cfg: Any) -> nn.Module:
        if not cfg.t5_layers:
            layer: nn.Module = super().build_encoder_layer(cfg)
            return layer
        return recomputed(T5Layer(cfg, cfg.encoder), cfg)

    def max_positions(self) -> int:
        """A prefix uses up rows of a learned table."""
        return int(super().max_positions()) - len(self.prefix) * bool(self.cfg.encoder.learned_pos)

    def forward(self, src_tokens: Tensor, *args: Any, **kwargs: Any) -> dict[str, list[Tensor]]:
        src_tokens = prefixed(src_tokens, self.prefix)
        if self.relative_bias is not None:
            apart = self.cfg.relative_distance * (self.cfg.constraint_positions == "restart")
            bias = self.relative_bias(relative_positions(src_tokens, self.sep, apart))
            bias = bias.masked_fill(src_tokens.eq(PAD)[:, None, None], -torch.inf).contiguous()
            for layer in self.layers:
                layer.self_bias = bias
        encoded: dict[str, list[Tensor]] = super().forward(src_tokens, *args, **kwargs)
        # For the pointer, which copies tokens but not their case, and never the prefix.
        source = src_tokens % self.embed_tokens.num_embeddings
        source[:, : len(self.prefix)] = PAD
        encoded["src_tokens"] = [source]  # fairseq reorders this key.
        return encoded

    def forward_embedding(
        self, src_tokens: Tensor, token_embedding: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Token + position + segment. fairseq's version cannot add anything before its dropout."""
        if token_embedding is None and self.embed_cases is not None:
            size = self.embed_tokens.num_embeddings
            token_embedding = self.embed_tokens(src_tokens % size) + self.embed_cases(
                src_tokens // size
            )
        elif token_embedding is None:
            token_embedding = self.embed_tokens(src_tokens)
        x = embedded = self.embed_scale * token_embedding
        segments = segment_ids(src_tokens, self.sep)
        if self.embed_positions is not None:
            positions = self.embed_positions(src_tokens)
            if self._restarted is not None:
                self._restarted = self._restarted.to(x.device)
                in_constraint = segments > 0
                restarted = self._restarted[steps_since_sep(src_tokens, self.sep) * in_constraint]
                positions = torch.where(in_constraint[..., None], restarted.to(x), positions)
            x = x + positions
        if self.embed_segments is not None:
            if self.training and self.cfg.shuffle_segments:
                segments = _shuffled(segments)
            x = x + self.embed_segments(segments) * self._feature_scale
        if self.embed_ties is not None:
            x = x + self.embed_ties(tie_roles(src_tokens, self.sep)) * self._feature_scale
        if self.layernorm_embedding is not None:
            x = self.layernorm_embedding(x)
        x = self.dropout_module(x)
        return (x if self.quant_noise is None else self.quant_noise(x)), embedded


def _shuffled(segments: Tensor) -> Tensor:
    """Renumber the constraints of half the sentences at random, so that every row is trained."""
    count, device = len(segments), segments.device
    rows = torch.rand(count, MAX_TERMS, device=device).argsort(1) + 1
    renumbered = nn.functional.pad(rows, (1, 0)).gather(1, segments)
    return torch.where(torch.rand(count, 1, device=device) < 0.5, renumbered, segments)
