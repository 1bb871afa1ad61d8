"""The small case decoder that runs beside the word decoder, and what joins the two."""

from __future__ import annotations

from typing import Any

import torch
from fairseq.models.transformer import TransformerConfig
from fairseq.modules import SinusoidalPositionalEmbedding
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase
from torch import Tensor, nn

from case_nmt.casing import Case
from case_nmt.factorisations import FACTORISATIONS, Synchronous

_WIDTH = 32
_FIRST_POSITION = 2  # As in fairseq's own decoders.


def case_embedding(width: int) -> nn.Embedding:
    """A vector for each case. Starting at zero, it disturbs no trained model."""
    embedding = nn.Embedding(len(Case), width)
    nn.init.zeros_(embedding.weight)
    return embedding


class CaseDecoder(nn.Module):
    """One Transformer layer with one head, over the earlier cases and the encoder's states."""

    def __init__(self, encoder_width: int, dropout: float) -> None:
        super().__init__()
        cfg = TransformerConfig(dropout=dropout)
        cfg.encoder.embed_dim = encoder_width
        cfg.decoder.embed_dim = cfg.decoder.ffn_embed_dim = _WIDTH
        cfg.decoder.attention_heads, cfg.decoder.normalize_before = 1, True
        self.embed_cases = nn.Embedding(len(Case), _WIDTH)
        self.layer = TransformerDecoderLayerBase(cfg)
        self.layer_norm = nn.LayerNorm(_WIDTH)
        self.output = nn.Linear(_WIDTH, len(Case), bias=False)

    def forward(self, previous: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        """Case logits [batch, steps, 3]. `memory` is [source, batch, width], as in fairseq."""
        steps = previous.size(1)
        x = self.embed_cases(previous.t())
        table = SinusoidalPositionalEmbedding.get_embedding(_FIRST_POSITION + steps, _WIDTH)
        x = x + table[_FIRST_POSITION:, None].to(x)
        future = x.new_full((steps, steps), -torch.inf).triu(1)
        x = self.layer(x, memory, padding, self_attn_mask=future)[0]
        return self.output(self.layer_norm(x)).transpose(0, 1)


class CaseModel(nn.Module):
    """All the weights that predict case. JP has no case decoder, only a second output layer."""

    def __init__(self, method: str, word_width: int, encoder_width: int, dropout: float) -> None:
        super().__init__()
        self._kind = FACTORISATIONS[method]
        self.decoder = None if method == "joint" else CaseDecoder(encoder_width, dropout)
        self.from_state = nn.Linear(word_width, len(Case))
        if self._kind.table_name:
            self.add_module(self._kind.table_name, case_embedding(word_width))

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        """The case logits given H. The word decoder's `state` tells them the earlier words."""
        logits: Tensor = self.from_state(state).float()
        return logits if self.decoder is None else logits + self.decoder(previous, memory, padding)

    def factorisation(self, output: Tensor) -> Synchronous:
        name = self._kind.table_name
        return self._kind(output, self.get_parameter(f"{name}.weight") if name else None)


class PredictsCase(nn.Module):
    """Mixed into a fairseq Transformer decoder, this makes it read and score (token, case) pairs.

    That decoder must have ``word_log_probs(state, extra)``.
    """

    embed_tokens: nn.Embedding
    output_projection: nn.Linear
    output_embed_dim: int
    word_log_probs: Any

    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        self.embed_cases = case_embedding(embed_tokens.embedding_dim)
        self.case = CaseModel(cfg.case, self.output_embed_dim, cfg.encoder.embed_dim, cfg.dropout)

    def forward(
        self,
        prev_output_tokens: Tensor,
        encoder_out: dict[str, list[Tensor]],
        incremental_state: dict[str, Any] | None = None,
        features_only: bool = False,
        **kwargs: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        """Joint log-probabilities [batch, steps, 3 × vocabulary]. Extras gain ``case_logits``."""
        if incremental_state is not None:
            raise NotImplementedError("only LeCA's own search decodes a model that predicts case")
        size = self.embed_tokens.num_embeddings
        tokens, cases = prev_output_tokens % size, prev_output_tokens // size
        # fairseq's decoder has no other way in for an input feature.
        with self.embed_tokens.register_forward_hook(lambda _, __, x: x + self.embed_cases(cases)):
            state, extra = super().forward(tokens, encoder_out, None, True, **kwargs)
        memory, padding = encoder_out["encoder_out"][0], encoder_out["encoder_padding_mask"][0]
        logits = extra["case_logits"] = self.case(state, cases, memory, padding)
        if features_only:
            return state, extra
        factorisation = self.case.factorisation(self.output_projection.weight)
        states = (factorisation.word_state(state, torch.full_like(cases, case)) for case in Case)
        words = torch.stack([self.word_log_probs(given, extra) for given in states], 2)
        every_token = torch.arange(size, device=state.device)
        of_case = factorisation.case_log_probs(logits[:, :, None], every_token)
        return (words + of_case.mT).flatten(2), extra
