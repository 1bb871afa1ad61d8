"""The output layer, in blocks of symbols: the kernels read each one's logits while cached."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor

from leca.inference.layers import Norm
from leca.inference.linear import Linear, make_linear

_BLOCK = 6144  # Smaller ones cost a single sentence more in calls than they save a batch.
_SAMPLED_ROWS = 4096
_LEAST_SIZE = 1e-4


class Block(NamedTuple):
    linear: Linear
    #: Its first column in the whole layer, and the symbol of each of its columns.
    first: int
    symbols: Tensor


class OutputLayer:
    """`norm` is the decoder's last. Logits are right but for a constant in each row.

    The `usual` symbols, if some are named, come first, so that a search can skip the others.
    """

    def __init__(
        self,
        table: Tensor,
        bias: Tensor | None,
        dtype: torch.dtype,
        norm: Norm,
        usual: Tensor | None = None,
    ) -> None:
        self.bias, self.mean, self._balance = bias, table.new_zeros(table.size(1)), None
        if dtype == torch.int8:
            # A few features of T5's last state are hundreds of times the others, and meet columns
            # that barely vary. Rounding would wipe out the others, so the two sides share their
            # range, as in SmoothQuant (Xiao et al. 2023). The norm's gain tells a feature's size.
            spread, self.mean = torch.std_mean(table[:: 1 + len(table) // _SAMPLED_ROWS], 0)
            gain = torch.ones_like(spread)
            if norm.weight is not None and norm.weight.shape == gain.shape:
                gain = norm.weight.abs()
            self._balance = (gain.clamp_min(_LEAST_SIZE) / spread.clamp_min(_LEAST_SIZE)).sqrt()
        self.is_usual = torch.full((len(table),), usual is None, device=table.device)
        if usual is not None:
            self.is_usual[usual] = True
        size = _BLOCK if table.device.type == "cpu" else len(table)
        self.blocks: list[Block] = []
        self._add(self.is_usual, size, table, dtype)
        self.usual_blocks = self.blocks.copy()
        self._add(~self.is_usual, size, table, dtype)
        #: [symbols]
        self.columns = torch.cat([block.symbols for block in self.blocks]).argsort()

    def _add(self, chosen: Tensor, size: int, table: Tensor, dtype: torch.dtype) -> None:
        for symbols in filter(len, chosen.nonzero()[:, 0].split(size)):
            rows, bias = table[symbols], None if self.bias is None else self.bias[symbols]
            if self._balance is not None:
                rows.sub_(self.mean).mul_(self._balance)
            first = sum(len(block.symbols) for block in self.blocks)
            self.blocks.append(Block(make_linear(rows, bias, dtype), first, symbols))

    @property
    def can_skip(self) -> bool:
        return len(self.usual_blocks) < len(self.blocks)

    def input_for(self, state: Tensor) -> Tensor:
        return state if self._balance is None else state / self._balance

    def logits(self, state: Tensor, out: Tensor) -> Tensor:
        x = self.input_for(state)
        for linear, first, symbols in self.blocks:
            if self.can_skip:
                out[:, symbols] = linear(x).float()
            else:
                out[:, first : first + len(symbols)] = linear(x)
        return out


class UnusualLogits:
    """Of the symbols [sentences, count] that a search needs although it skips their blocks.

    `table` has the output layer's rows.
    """

    def __init__(self, output: OutputLayer, table: Tensor, symbols: Tensor) -> None:
        self._rows = (table[symbols] - output.mean).transpose(1, 2)
        bias = torch.zeros(symbols.shape) if output.bias is None else output.bias[symbols]
        self._bias = bias.masked_fill(output.is_usual[symbols], -torch.inf)[:, None]
        self._is_repeat = (symbols[:, :, None] == symbols[:, None]).tril(-1).any(2)[:, None]

    def __call__(self, state: Tensor) -> tuple[Tensor, Tensor]:
        """The logits [sentences, rows, count], -inf for usual symbols, and their logsumexp."""
        logits = torch.baddbmm(self._bias, state.unflatten(0, (len(self._bias), -1)), self._rows)
        return logits, logits.masked_fill(self._is_repeat, -torch.inf).logsumexp(2)

    def keep(self, sentences: Tensor) -> None:
        self._rows, self._bias = self._rows[sentences], self._bias[sentences]
        self._is_repeat = self._is_repeat[sentences]
