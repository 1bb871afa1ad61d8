"""Linear layers for inference, with their weights laid out once. Only this knows precisions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from leca import compat
from leca.errors import LecaError

PRECISIONS = {
    "fp32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "int8": torch.int8,
}
_LEAST_SCALE = 1e-30


def dtype_of(precision: str, device: torch.device) -> torch.dtype:
    """``auto`` is the fastest on this processor. On a GPU it is fp32."""
    if precision == "auto":
        if device.type == "cpu" and compat.cpu_has_fast_int8():
            return torch.int8
        is_fast = device.type == "cpu" and compat.cpu_has_fast_bf16()
        return torch.bfloat16 if is_fast else torch.float32
    if precision not in PRECISIONS:
        names = ", ".join(["auto", *PRECISIONS])
        raise LecaError(f"precision must be one of {names}, not {precision!r}")
    return PRECISIONS[precision]


def make_linear(
    weight: Tensor, bias: Tensor | None, dtype: torch.dtype, unsigned: bool = False
) -> Linear:
    """`unsigned` promises that no input is negative, which gains int8 a bit."""
    if dtype == torch.int8:
        return Int8Linear(weight, bias, unsigned)
    return FloatLinear(weight, bias, dtype)


class FloatLinear:
    """Takes [rows, inputs] in any precision, and answers in `dtype`."""

    def __init__(self, weight: Tensor, bias: Tensor | None, dtype: torch.dtype) -> None:
        self.outputs, self.inputs = weight.shape
        self._dtype = dtype
        self._bias = None if bias is None else bias.to(dtype)
        weight = weight.to(dtype).contiguous()
        packed = compat.onednn_packed(weight)
        self._packed = packed is not None
        self._weight = weight if packed is None else packed

    def __call__(self, x: Tensor) -> Tensor:
        if not self._packed:
            return functional.linear(x.to(self._dtype), self._weight, self._bias)
        return compat.onednn_linear(_padded(x, self._dtype), self._weight, self._bias)[: len(x)]


class Int8Linear:
    """Each row of the weights and of the input has a scale of its own.

    The products of whole numbers are exact, so a row's result does not depend on the others.
    """

    def __init__(self, weight: Tensor, bias: Tensor | None, unsigned: bool) -> None:
        self.outputs, self.inputs = weight.shape
        self.bias = bias
        #: The byte that stands for an input of 0.
        self.zero_point = 0 if unsigned else 128
        if weight.device.type != "cpu" or not compat.cpu_has_fast_int8():
            largest_weight, make_product = 127, _in_fp64
        elif _sums_overflow():
            largest_weight, make_product = 63, compat.onednn_int8_by_convolution
        else:
            largest_weight, make_product = 127, compat.onednn_int8
        largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_min_(_LEAST_SCALE)
        scales = largest / largest_weight
        whole = (weight / scales[:, None]).round_()
        offsets = whole.sum(1) * scales * -self.zero_point
        self._product = make_product(whole.to(torch.int8), scales, offsets)

    def product(self, x: Tensor) -> Tensor:
        """For contiguous bytes [rows, inputs], the result before the rows' scales and the bias."""
        return self._product(x)

    def __call__(self, x: Tensor) -> Tensor:
        scales = x.abs().amax(1, keepdim=True).clamp_min_(_LEAST_SCALE) / (255 - self.zero_point)
        whole = _padded((x / scales).add_(self.zero_point + 0.5), torch.uint8)
        result = self.product(whole)[: len(x)].mul_(scales)
        return result if self.bias is None else result.add_(self.bias)


Linear = FloatLinear | Int8Linear


def _in_fp64(weight: Tensor, scales: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
    """fp32 would round sums of this size, and differently for each shape of batch."""
    return lambda x: bias.addcmul(functional.linear(x.double(), weight.double()).float(), scales)


@cache
def _sums_overflow() -> bool:
    """Without VNNI, pairs of products are added in 16 bits, which 7-bit weights never overflow."""
    x, weight = torch.full((16, 64), 255, dtype=torch.uint8), torch.full((64, 64), 127).char()
    result = compat.onednn_int8(weight, torch.ones(64), torch.zeros(64))(x)
    return not result.eq(64 * 255 * 127).all()


def rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each new row count, so we use only eight counts an octave."""
    step = 1 << max(0, rows.bit_length() - 4)
    return -(-rows // step) * step


def _padded(x: Tensor, dtype: torch.dtype) -> Tensor:
    rows = len(x)
    if rounded_up(rows) == rows:
        return x.to(dtype).contiguous()
    block = x.new_empty(rounded_up(rows), x.size(1), dtype=dtype)
    block[:rows], block[rows:] = x, 0
    return block
