"""The pointer of the LeCA paper (equations 5 and 6), in fp32 and in log space."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from leca.nn.positions import SOURCE_WORDS, tie_roles
from leca.text.vocabulary import PAD, Marks

# The log of a mass of exactly zero, as padding gives, would turn gradients into NaN.
_LEAST_MASS = 1e-20


def is_copyable(source: Tensor, sep: int, ties: bool) -> Tensor:
    """Not padding, ``<sep>`` and the other marks, nor the source words that a term replaces."""
    copyable = source.ne(PAD) & source.ne(sep)
    if ties:
        marks = Marks.after(sep)
        copyable &= (source < marks.tie) | (source > marks.informal)
        copyable &= tie_roles(source, sep).ne(SOURCE_WORDS)
    return copyable


def copy_weights(attention: Tensor, copyable: Tensor) -> Tensor:
    """Attention [batch, steps, source] over the `copyable` positions, summing to 1.

    Those are [batch, steps, source] too, or the same for all steps.
    """
    kept = attention.float() * copyable
    return kept / kept.sum(-1, keepdim=True).clamp_min(_LEAST_MASS)


def mix(log_predict: Tensor, copy: Tensor, gate_logit: Tensor) -> Tensor:
    """Equation 5, ``log(g·p_predict + (1−g)·p_copy)``, for any set of tokens."""
    log_copy = copy.clamp_min(_LEAST_MASS).log()
    return torch.logaddexp(logsigmoid(gate_logit) + log_predict, logsigmoid(-gate_logit) + log_copy)


def mix_vocabulary(logits: Tensor, weights: Tensor, source: Tensor, gate_logit: Tensor) -> Tensor:
    """Equation 5 for every token: [batch, steps, vocabulary] log-probabilities."""
    log_predict = logits.log_softmax(-1, dtype=torch.float32)
    copy = torch.zeros_like(log_predict).scatter_add(
        -1, source[:, None].expand_as(weights), weights
    )
    return mix(log_predict, copy, gate_logit)
