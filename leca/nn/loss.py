"""Label-smoothed cross entropy that never builds the mixed distribution over the vocabulary."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

from leca.nn.pointer import mix
from leca.nn.positions import segment_ids
from leca.text.vocabulary import EOS, PAD

_CPU_CHUNK_LOGITS = 2**22  # Small enough to stay in the processor's cache between passes.


@dataclass(frozen=True)
class Pointing:
    source: Tensor  # [batch, source]
    copy: Tensor  # [batch, steps, source]
    gate_logit: Tensor  # [batch, steps, 1]


def smoothed_loss(
    state: Tensor,
    weight: Tensor,
    target: Tensor,
    smoothing: float,
    pointing: Pointing | None,
    emphasis: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The summed loss and negative log-likelihood, as fairseq's criterion would give them.

    `state` is [batch, steps, width], and `weight` [vocabulary, width] is the output layer.
    The pointer only scales the tokens that are not in the source, so the smoothing term
    needs the mix at the source's tokens alone. `emphasis` [batch, steps] weighs each step's loss.
    """
    device = state.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else state.dtype
    sentence, step = target.ne(PAD).nonzero(as_tuple=True)
    state, wanted = state[sentence, step], target[sentence, step, None]
    if pointing is not None:
        wanted = torch.cat([wanted, pointing.source[sentence]], 1)
    size = len(weight)
    with torch.autocast(device, enabled=False):
        logits, normalizer = _PickedLogits.apply(state.to(dtype), weight.to(dtype), wanted)
        picked = logits - normalizer[:, None]
        total = state.float() @ weight.float().sum(0) - size * normalizer
        if pointing is not None:
            same = pointing.source[:, :, None] == pointing.source[:, None]
            is_gold = pointing.source[:, None] == target[:, :, None]
            by_token = [
                (pointing.copy * is_gold).sum(-1, keepdim=True),
                pointing.copy @ same.float(),
            ]
            gate_logit = pointing.gate_logit[sentence, step]
            mixed = mix(picked, torch.cat(by_token, -1)[sentence, step], gate_logit)
            log_gate = logsigmoid(gate_logit)
            first_of_its_kind = ~same.tril(-1).any(-1)[sentence]
            gains = (mixed - picked - log_gate)[:, 1:] * first_of_its_kind
            total = total + size * log_gate[:, 0] + gains.sum(-1)
            picked = mixed
    nll, share = -picked[:, 0], smoothing / (size - 1)
    loss = (1 - smoothing - share) * nll - share * total
    return (loss if emphasis is None else loss * emphasis[sentence, step]).sum(), nll.sum()


def spells_a_term(target: Tensor, source: Tensor, sep: int) -> Tensor:
    """Which target tokens [batch, steps] begin a constraint, or follow as they do in one."""
    in_term = (segment_ids(source, sep) > 0) & source.ne(EOS)
    same = (target[:, :, None] == source[:, None]) & in_term[:, None]
    follows = same.roll((1, 1), (1, 2)) | source.eq(sep).roll(1, 1)[:, None]
    return (same & follows).any(2)


class _PickedLogits(torch.autograd.Function):
    """The logits of a few tokens in each row, and the row's log-sum-exp, both in fp32.

    Autograd would keep and walk several fp32 copies of all the logits. This keeps one
    softmax, in the precision of its inputs.
    """

    @staticmethod
    def forward(ctx: Any, state: Tensor, weight: Tensor, wanted: Tensor) -> tuple[Tensor, Tensor]:
        on_cpu = state.device.type == "cpu"
        ctx.rows = max(1, _CPU_CHUNK_LOGITS // len(weight) if on_cpu else len(state))
        picked, normalizers, softmaxes = [], [], []
        for rows, tokens in zip(state.split(ctx.rows), wanted.split(ctx.rows), strict=True):
            logits = rows @ weight.t()
            softmaxes.append(logits.softmax(-1))
            picked.append(logits.gather(1, tokens))
            normalizers.append(logits.amax(-1).float() - softmaxes[-1].amax(-1).float().log())
        ctx.save_for_backward(state, weight, wanted, *softmaxes)
        return torch.cat(picked).float(), torch.cat(normalizers)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, None]:
        state, weight, wanted, *softmaxes = ctx.saved_tensors
        columns = (state, wanted, *(gradient.to(state.dtype) for gradient in gradients))
        state_gradients, weight_gradient = [], torch.zeros_like(weight, dtype=torch.float32)
        for softmax, rows, tokens, of_picked, of_normalizer in zip(
            softmaxes, *(column.split(ctx.rows) for column in columns), strict=True
        ):
            of_logits = softmax * of_normalizer[:, None]
            # Not scatter_add_, which in bf16 copies the whole tensor to fp32 and back.
            row_numbers = torch.arange(len(rows), device=rows.device)[:, None]
            of_logits.index_put_((row_numbers, tokens), of_picked, accumulate=True)
            state_gradients.append(of_logits @ weight)
            weight_gradient += of_logits.t() @ rows
        return torch.cat(state_gradients), weight_gradient.to(weight.dtype), None
