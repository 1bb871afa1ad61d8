"""The word decoder together with case prediction. It reads and scores (token, case) symbols."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor, nn

from case_nmt.casing import Case
from case_nmt.decoder import CasePredictor, case_embedding
from leca.nn.decoder import LecaDecoder


class CasedDecoder(LecaDecoder):
    def __init__(self, cfg: Any, dictionary: Any, embed_tokens: nn.Embedding) -> None:
        super().__init__(cfg, dictionary, embed_tokens)
        self.embed_cases = case_embedding(embed_tokens.embedding_dim)
        self.case = CasePredictor(
            cfg.case, self.output_embed_dim, cfg.encoder.embed_dim, cfg.dropout
        )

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
        extra["case_logits"] = self.case(state, cases, memory, padding)
        if features_only:
            return state, extra
        states = (self.case.word_state(state, torch.full_like(cases, case)) for case in Case)
        words = torch.stack([self.word_log_probs(own, extra) for own in states], 2)
        of_case = self.case.case_log_probs(
            extra["case_logits"][:, :, None], self.output_projection.weight
        )
        return (words + of_case.mT).flatten(2), extra
