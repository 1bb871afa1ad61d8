"""Label-smoothed cross entropy that never builds the mixed distribution over the vocabulary.

With V tokens, smoothing ε and s = ε / (V − 1), fairseq's loss for the gold token y is

    −(1 − ε − s)·log p(y) − s·Σ_v log p(v)

Let q be the softmax of the logits W·z + b, and Z their log-sum-exp. Without a pointer p = q, and

    Σ_v log q(v) = (Σ_v W_v)·z + Σ_v b_v − V·Z

With one, p(v) = g·q(v) + (1 − g)·c(v) (equation 5), where c is 0 outside the source's tokens S. So

    Σ_v log p(v) = Σ_v log q(v) + V·log g + Σ_{v in S} [log p(v) − log q(v) − log g]

That needs only Z, and the logits of y and of S. Tracking's bonus goes to tokens of S too.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from leca.nn.adapters import AdaptedOutput
from leca.nn.pointer import mix
from leca.nn.positions import LEMMA, segment_ids, tie_roles
from leca.nn.tracking import Offer
from leca.text.vocabulary import EOS, PAD, Marks

_CPU_CHUNK_LOGITS = 2**22  # Small enough to stay in the processor's cache between passes.
_LEAST_ROWS = 512


@dataclass(frozen=True)
class Pointing:
    """What raises the tokens of the source: the pointer, tracking, or both."""

    source: Tensor  # [batch, source]
    copy: Tensor | None  # [batch, steps, source]
    gate_logit: Tensor | None  # [batch, steps, 1]
    offer: Offer | None = None


def smoothed_loss(
    state: Tensor,
    output: nn.Linear,
    target: Tensor,
    smoothing: float,
    pointing: Pointing | None,
    emphasis: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """The summed loss and negative log-likelihood, as fairseq's criterion would give them.

    `state` is [batch, steps, width], and `emphasis` [batch, steps] weighs each step's loss.
    """
    device = state.device.type
    dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else state.dtype
    sentence, step = target.ne(PAD).nonzero(as_tuple=True)
    state, wanted = state[sentence, step], target[sentence, step, None]
    if pointing is not None:
        wanted = torch.cat([wanted, pointing.source[sentence]], 1)
    size = output.out_features
    with torch.autocast(device, enabled=False):
        weight, trained = _output_weight(output, dtype)
        bias = None if output.bias is None else output.bias.to(dtype)
        logits, normalizer = _PickedLogits.apply(state.to(dtype), weight, trained, bias, wanted)
        log_probs = logits - normalizer[:, None]
        total = -size * normalizer
        if smoothing:
            row_sum = weight[: size - len(trained)].float().sum(0) + trained.float().sum(0)
            total = total + state.float() @ row_sum + (0 if bias is None else bias.float().sum())
        if pointing is not None and pointing.copy is not None and pointing.gate_logit is not None:
            same = pointing.source[:, :, None] == pointing.source[:, None]
            is_gold = pointing.source[:, None] == target[:, :, None]
            by_token = [
                (pointing.copy * is_gold).sum(-1, keepdim=True),
                pointing.copy @ same.float(),
            ]
            gate_logit = pointing.gate_logit[sentence, step]
            mixed = mix(log_probs, torch.cat(by_token, -1)[sentence, step], gate_logit)
            log_gate = logsigmoid(gate_logit)
            first_of_its_kind = ~same.tril(-1).any(-1)[sentence]
            gains = (mixed - log_probs - log_gate)[:, 1:] * first_of_its_kind
            total = total + size * log_gate[:, 0] + gains.sum(-1)
            log_probs = mixed
        nll = -log_probs[:, 0]
        if pointing is not None and (offer := pointing.offer) is not None:
            of_source = log_probs.new_full((*target.shape, wanted.size(1) - 1), -torch.inf)
            of_source[sentence, step] = log_probs[:, 1:]
            tilt = offer.tilt(of_source.gather(2, offer.terms.places))
            bonus, log_total = tilt.bonus[sentence, step], tilt.log_total[sentence, step, 0]
            is_gold = offer.symbols[sentence, step] == wanted[:, :1]
            nll = nll - (bonus * is_gold).sum(1) + log_total
            total = total + bonus.sum(1) - size * log_total
    share = smoothing / (size - 1)
    loss = (1 - smoothing - share) * nll - share * total
    return (loss if emphasis is None else loss * emphasis[sentence, step]).sum(), nll.sum()


def _output_weight(output: nn.Linear, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """All its rows without a gradient, and those last rows that are trained with theirs."""
    if not isinstance(output, AdaptedOutput):
        trained = output.weight.to(dtype)
        return trained.detach(), trained
    weight, trained = output.frozen_weight(dtype), output.last_rows().to(dtype)
    weight.data[-len(trained) :] = trained.detach()
    return weight, trained


def spells_a_term(target: Tensor, source: Tensor, sep: int) -> Tensor:
    """Which target tokens [batch, steps] begin a constraint, or follow as they do in one."""
    marks, roles = Marks.after(sep), tie_roles(source, sep)
    in_term = ((segment_ids(source, sep) > 0) | (roles >= LEMMA)) & source.ne(EOS)
    opens = source.eq(sep) | source.eq(marks.lemma) | source.eq(marks.exact)
    same = (target[:, :, None] == source[:, None]) & in_term[:, None]
    follows = same.roll((1, 1), (1, 2)) | opens.roll(1, 1)[:, None]
    return (same & follows).any(2)


class _PickedLogits(torch.autograd.Function):
    """The logits of a few tokens in each row, and the row's log-sum-exp, both in fp32.

    Autograd would keep and walk several fp32 copies of all the logits. This keeps one
    softmax, in the precision of its inputs.
    """

    @staticmethod
    def forward(
        ctx: Any,
        state: Tensor,
        weight: Tensor,
        trained: Tensor,
        bias: Tensor | None,
        wanted: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """`trained` is the last rows of `weight` again, and gets their gradient."""
        on_cpu = state.device.type == "cpu"
        # Too few rows at a time, and reading the weights would take longer than multiplying.
        ctx.rows = max(_LEAST_ROWS, _CPU_CHUNK_LOGITS // len(weight)) if on_cpu else len(state)
        picked, normalizers, softmaxes = [], [], []
        for rows, tokens in zip(state.split(ctx.rows), wanted.split(ctx.rows), strict=True):
            logits = nn.functional.linear(rows, weight, bias)
            softmaxes.append(logits.softmax(-1))
            picked.append(logits.gather(1, tokens))
            normalizers.append(logits.amax(-1).float() - softmaxes[-1].amax(-1).float().log())
        ctx.save_for_backward(state, weight, trained, wanted, *softmaxes)
        return torch.cat(picked).float(), torch.cat(normalizers)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        state, weight, trained, wanted, *softmaxes = ctx.saved_tensors
        columns = (state, wanted, *(gradient.to(state.dtype) for gradient in gradients))
        of_states, of_trained = [], torch.zeros_like(trained, dtype=torch.float32)
        of_bias = of_trained.new_zeros(len(weight)) if ctx.needs_input_grad[3] else None
        for softmax, rows, tokens, of_picked, of_normalizer in zip(
            softmaxes, *(column.split(ctx.rows) for column in columns), strict=True
        ):
            of_logits = softmax * of_normalizer[:, None]
            # Not scatter_add_, which in bf16 copies the whole tensor to fp32 and back.
            row_numbers = torch.arange(len(rows), device=rows.device)[:, None]
            of_logits.index_put_((row_numbers, tokens), of_picked, accumulate=True)
            of_states.append(of_logits @ weight)
            of_trained += of_logits[:, -len(trained) :].t() @ rows
            if of_bias is not None:
                of_bias += of_logits.sum(0)
        return torch.cat(of_states), None, of_trained, of_bias, None
