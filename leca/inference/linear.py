"""A linear layer for inference, with its weights laid out once for the fastest kernel at hand."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from leca import compat


class Linear:
    """Takes [rows, features] in any precision, and answers in `dtype`."""

    def __init__(
        self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype, relu: bool = False
    ) -> None:
        self._dtype, self._relu = dtype, relu
        self._bias = None if bias is None else bias.to(dtype)
        weight = weight.to(dtype).contiguous()
        packed = compat.onednn_packed(weight)
        self._packed = packed is not None
        self._weight = weight if packed is None else packed

    def __call__(self, x: Tensor) -> Tensor:
        if not self._packed:
            result = functional.linear(x.to(self._dtype), self._weight, self._bias)
            return result.relu_() if self._relu else result
        rows = len(x)
        padded = _rounded_up(rows)
        if padded == rows:
            return compat.onednn_linear(x.to(self._dtype), self._weight, self._bias, self._relu)
        block = x.new_empty(padded, x.size(1), dtype=self._dtype)
        block[:rows], block[rows:] = x, 0
        return compat.onednn_linear(block, self._weight, self._bias, self._relu)[:rows]


def _rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each new row count, so we use only eight counts an octave."""
    step = 1 << max(0, rows.bit_length() - 4)
    return -(-rows // step) * step
