"""The output layer, in two parts: the usual symbols, and those that a search may skip."""

from __future__ import annotations

import torch
from torch import Tensor

from leca.inference.layers import Norm
from leca.inference.linear import Int8Linear, make_linear

_SAMPLED_ROWS = 4096
_LEAST_SIZE = 1e-4


class OutputLayer:
    """`norm` is the decoder's last. Logits are right but for a constant in each row.

    Without `usual` symbols, all are. Only int8 may have others.
    """

    def __init__(
        self,
        table: Tensor,
        bias: Tensor | None,
        dtype: torch.dtype,
        norm: Norm,
        usual: Tensor | None = None,
    ) -> None:
        self.balance = mean = None
        if dtype == torch.int8:
            # A few features of T5's last state are hundreds of times the others, and meet columns
            # that barely vary. Rounding would wipe out the others, so the two sides share their
            # range, as in SmoothQuant (Xiao et al. 2023). The norm's gain tells a feature's size.
            spread, mean = torch.std_mean(table[:: 1 + len(table) // _SAMPLED_ROWS], 0)
            gain = torch.ones_like(spread)
            if norm.weight is not None and norm.weight.shape == gain.shape:
                gain = norm.weight.abs()
            self.balance = (gain.clamp_min(_LEAST_SIZE) / spread.clamp_min(_LEAST_SIZE)).sqrt()

        def part(symbols: Tensor) -> tuple[Tensor, Tensor | None]:
            rows = table[symbols]
            if mean is not None and self.balance is not None:
                rows.sub_(mean).mul_(self.balance)
            return rows, None if bias is None else bias[symbols]

        is_usual = torch.full((len(table),), usual is None, device=table.device)
        if usual is not None:
            is_usual[usual] = True
        usual, self.unusual_symbols = is_usual.nonzero()[:, 0], (~is_usual).nonzero()[:, 0]
        #: Each column's symbol, and each symbol's column.
        self.symbols = torch.cat([usual, self.unusual_symbols])
        self.columns = self.symbols.argsort()
        self.usual, self.can_skip = make_linear(*part(usual), dtype), len(usual) < len(table)
        self.unusual = self.unusual_rows = None
        if self.can_skip:
            self.unusual = Int8Linear(*part(self.unusual_symbols), unsigned=False, keeps_rows=True)
            self.unusual_rows = self.unusual.rows

    def logits(self, state: Tensor) -> Tensor:
        x = state if self.balance is None else state / self.balance
        if self.unusual is None:
            return self.usual(x).float()
        return torch.cat([self.usual(x), self.unusual(x)], 1)[:, self.columns]
