"""The output layer, in blocks of symbols: the kernels read each one's logits while cached."""

from __future__ import annotations

import torch
from torch import Tensor

from leca.inference.layers import Norm
from leca.inference.linear import make_linear

_BLOCK = 2048
_SAMPLED_ROWS = 4096
_LEAST_SIZE = 1e-4


class OutputLayer:
    """`norm` is the decoder's last. Logits are right but for a constant in each row."""

    def __init__(self, table: Tensor, bias: Tensor | None, dtype: torch.dtype, norm: Norm) -> None:
        size, self._balance = _BLOCK if table.device.type == "cpu" else len(table), None
        blocks = iter(table.split(size))
        if dtype == torch.int8:
            # A few features of T5's last state are hundreds of times the others, and meet columns
            # that barely vary. Rounding would wipe out the others, so the two sides share their
            # range, as in SmoothQuant (Xiao et al. 2023). The norm's gain tells a feature's size.
            spread, mean = torch.std_mean(table[:: 1 + len(table) // _SAMPLED_ROWS], 0)
            gain = torch.ones_like(spread)
            if norm.weight is not None and norm.weight.shape == gain.shape:
                gain = norm.weight.abs()
            balance = (gain.clamp_min(_LEAST_SIZE) / spread.clamp_min(_LEAST_SIZE)).sqrt()
            blocks, self._balance = ((block - mean).mul_(balance) for block in blocks), balance
        biases = [None] * -(-len(table) // size) if bias is None else bias.split(size)
        self.blocks = [make_linear(*pair, dtype) for pair in zip(blocks, biases, strict=True)]

    def input_for(self, state: Tensor) -> Tensor:
        return state if self._balance is None else state / self._balance

    def logits(self, state: Tensor, out: Tensor) -> Tensor:
        x = self.input_for(state)
        for block, columns in zip(self.blocks, out.split(self.blocks[0].outputs, 1), strict=True):
            columns.copy_(block(x))
        return out
