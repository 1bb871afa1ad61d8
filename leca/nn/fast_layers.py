"""Drop-in forms of fairseq's dropout and attention that train faster on a CPU."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from fairseq.modules import FairseqDropout, MultiheadAttention
from torch import Tensor, nn

#: Gives a bias for the scores of attention: [batch, heads, queries, keys]. It is a function, so
#: that ``--checkpoint-activations`` can compute it again, with its gradient.
ScoreBias = Callable[[], Tensor] | None


def use_fast_layers(model: nn.Module) -> None:
    """Switch the modules of `model` in place. They keep their weights and their names."""
    for module in model.modules():
        if type(module) is FairseqDropout:
            module.__class__ = FastDropout
        elif (
            type(module) is MultiheadAttention
            and module.bias_k is None
            and not module.add_zero_attn
        ):
            module.__class__ = FastAttention


class FastDropout(FairseqDropout):
    """torch draws one number for each element, on one thread. We cut each draw into four."""

    def forward(self, x: Tensor, inplace: bool = False) -> Tensor:
        if not (self.training and 0 < self.p < 1 and x.device.type == "cpu"):
            dropped: Tensor = super().forward(x, inplace)
            return dropped
        draws = torch.empty((x.numel() + 3) // 4, dtype=torch.int64).random_(-(2**63), None)
        noise = draws.view(torch.int16)[: x.numel()].view(x.shape)
        kept = (noise >= round(self.p * (2**16 - 1)) - 2**15).view(torch.uint8)
        return x * kept.to(x.dtype).mul_(1 / (1 - self.p))


class FastAttention(MultiheadAttention):
    """Plain matrix products. On a CPU, torch's fused attention is many times slower in bf16."""

    score_bias: ScoreBias = None

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        attn_mask: Tensor | None = None,
        **options: Any,
    ) -> tuple[Tensor, Tensor | None]:
        by_head = options.get("need_head_weights", False)
        fused_is_faster = query.device.type != "cpu" and not by_head
        # The fused form would skip an adapter, or the bias.
        fused_is_faster &= type(self.q_proj) is nn.Linear and self.score_bias is None
        if fused_is_faster or options.get("incremental_state") is not None:
            stock: tuple[Tensor, Tensor | None] = super().forward(
                query, key, value, key_padding_mask=key_padding_mask, attn_mask=attn_mask, **options
            )
            return stock
        steps, batch, width = query.shape
        if query is key and torch.is_autocast_enabled("cpu"):
            query = key = value = query.to(torch.get_autocast_dtype("cpu"))  # Once, not thrice.

        def split_heads(x: Tensor) -> Tensor:
            return x.view(len(x), batch * self.num_heads, self.head_dim).transpose(0, 1)

        scores = split_heads(self.q_proj(query)) @ split_heads(self.k_proj(key)).transpose(1, 2)
        scores = scores.float().view(batch, self.num_heads, steps, -1) * self.scaling
        if self.score_bias is not None:
            scores = scores + self.score_bias()
        if attn_mask is not None:
            scores = scores + attn_mask
        if key_padding_mask is not None:
            scores = scores + torch.where(key_padding_mask, -torch.inf, 0.0)[:, None, None]
        weights = scores.softmax(-1)
        values = split_heads(self.v_proj(value))
        context = self.dropout_module(weights).flatten(0, 1).to(values.dtype) @ values
        output = self.out_proj(context.transpose(0, 1).reshape(steps, batch, width))
        if by_head:
            return output, weights.transpose(0, 1)
        return output, weights.mean(1) if options.get("need_weights", True) else None
