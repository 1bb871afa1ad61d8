"""Case prediction: the small decoder that runs beside the word decoder, and both output layers.

With H the source and the earlier words and cases, a step's probability is

    pre           p(c | H) · p(y | c, H)
    pos           p(y | H) · p(c | y, H)
    syn, joint    p(y | H) · p(c | H)        (joint has no decoder of its own)
"""

from __future__ import annotations

import torch
from fairseq.models.transformer import TransformerConfig
from fairseq.modules import SinusoidalPositionalEmbedding
from fairseq.modules.transformer_layer import TransformerDecoderLayerBase
from torch import Tensor, nn

from case_nmt.casing import Case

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
        future = torch.full((steps, steps), -torch.inf).triu(1).to(x)
        x = self.layer(x, memory, padding, self_attn_mask=future)[0]
        return self.output(self.layer_norm(x)).transpose(0, 1)


class CasePredictor(nn.Module):
    """The current case, or word, enters only at the other's output layer, and only by addition.

    So each decoder runs once a step, and the search can score every pair exactly.
    """

    def __init__(self, method: str, word_width: int, encoder_width: int, dropout: float) -> None:
        super().__init__()
        self.decoder = None if method == "joint" else CaseDecoder(encoder_width, dropout)
        self.from_state = nn.Linear(word_width, len(Case))
        self.word_given_case = case_embedding(word_width) if method == "pre" else None
        self.case_given_word = case_embedding(word_width) if method == "pos" else None

    def forward(self, state: Tensor, previous: Tensor, memory: Tensor, padding: Tensor) -> Tensor:
        """The case logits given H. The word decoder's `state` tells them the earlier words."""
        logits = self.from_state(state).float()
        return logits if self.decoder is None else logits + self.decoder(previous, memory, padding)

    def word_state(self, state: Tensor, cases: Tensor) -> Tensor:
        """What the word's output layer reads, given the current `cases`."""
        if self.word_given_case is None:
            return state
        return state + self.word_given_case(cases) * conditioning_scale(state.size(-1))

    def case_log_probs(self, logits: Tensor, word_rows: Tensor) -> Tensor:
        """The current case's distribution, given the current words' rows of the output layer."""
        if self.case_given_word is not None:
            table = self.case_given_word.weight.float() * conditioning_scale(word_rows.size(-1))
            logits = logits + word_rows.float() @ table.t()
        return logits.float().log_softmax(-1)


def conditioning_scale(width: int) -> float:
    """The factor that token embeddings get too, without which these tables would learn slowly."""
    return width**0.5
