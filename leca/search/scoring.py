"""How likely a model finds translations that are given."""

from __future__ import annotations

import torch
from torch import Tensor

from leca.search.loop import Hypothesis
from leca.search.scorer import Scorer, Wanted
from leca.text.vocabulary import EOS, PAD


@torch.inference_mode()
def scored(scorer: Scorer, targets: Tensor, symbol_count: int, lenpen: float) -> list[Hypothesis]:
    """`targets` [sentences, steps] has each one's symbols, its end token and then padding."""
    last = torch.full_like(targets[:, :1], EOS)
    same_row, penalties = torch.zeros_like(last), torch.zeros(symbol_count, device=targets.device)
    steps = []
    for symbols in targets.split(1, dim=1):
        live = symbols != PAD
        found = scorer.shortlist(last, live, Wanted(1, symbols[:, :, None]), penalties)
        steps.append(found.log_probs[:, :, 1].masked_fill(~live, 0.0))
        scorer.select(None, same_row)
        last = symbols
    hypotheses = []
    running, lengths = torch.cat(steps, 1).cumsum(1).tolist(), (targets != PAD).sum(1).tolist()
    for row, scores, length in zip(targets.tolist(), running, lengths, strict=True):
        hypotheses.append(Hypothesis(row[:length], scores[:length], scores[-1] / length**lenpen))
    return hypotheses
