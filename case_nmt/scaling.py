"""Adaptive scaling (Lin et al. 2018) of the case loss, batch by batch."""

from __future__ import annotations

import torch
from torch import Tensor


def negative_weight(gold_probs: Tensor, positive: Tensor, beta: float = 1.0) -> Tensor:
    """``w = TP / (β²·P + N − TN)``, with expected counts. It is 1 for a batch with no capitals.

    Both arguments have one entry for each real token: its gold case's probability, and
    whether it has capitals.
    """
    positives = positive.sum()
    true_positives = (gold_probs * positive).sum()
    false_positives = ((1 - gold_probs) * ~positive).sum()
    weight = true_positives / (beta**2 * positives.clamp_min(1) + false_positives)
    return torch.where(positives > 0, weight, 1.0)


def scaled_loss(
    gold_log_probs: Tensor, positive: Tensor, beta: float = 1.0, through_weight: bool = False
) -> tuple[Tensor, Tensor]:
    """``−Σ_pos log q − w·Σ_neg log q``, and w. With `through_weight`, w gets a gradient too."""
    weight = negative_weight(gold_log_probs.exp(), positive, beta)
    weight = weight if through_weight else weight.detach()
    return -(gold_log_probs * torch.where(positive, 1.0, weight)).sum(), weight.detach()
