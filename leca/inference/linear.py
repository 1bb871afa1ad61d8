"""Linear layers for inference, with their weights laid out once. Only this knows precisions."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from leca import compat
from leca.errors import LecaError
from leca.inference.extension import array, kernels

PRECISIONS = {
    "fp32": torch.float32,
    "bf16": torch.bfloat16,
    "fp16": torch.float16,
    "int8": torch.int8,
}
OVERFLOW = "the model's numbers overflow or are not numbers; if it runs in fp16, use bf16 or fp32"
_LEAST_SCALE = 1e-30
_ROWS_AT_ONCE = 2048

Function = Callable[[Tensor], Tensor]


def dtype_of(precision: str, device: torch.device) -> torch.dtype:
    """``auto`` is the fastest on this processor. On a GPU it is bf16, if that has it."""
    if precision == "auto":
        if device.type == "cuda":  # Before Ampere, bf16 is emulated.
            has_bf16 = torch.cuda.get_device_capability(device)[0] >= 8
            return torch.bfloat16 if has_bf16 else torch.float32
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

    @property
    def fields(self) -> tuple[Any, ...]:
        """As the kernels read it."""
        return as_library(self, self.inputs, self.outputs)

    def __call__(self, x: Tensor) -> Tensor:
        if not self._packed:
            return functional.linear(x.to(self._dtype), self._weight, self._bias)
        return compat.onednn_linear(_padded(x, self._dtype), self._weight, self._bias)[: len(x)]


class Int8Linear:
    """Each row of the weights and of the input has a scale of its own.

    The products of whole numbers are exact, so a row's result does not depend on the others.
    """

    def __init__(
        self, weight: Tensor, bias: Tensor | None, unsigned: bool, keeps_rows: bool = False
    ) -> None:
        self.outputs, self.inputs = weight.shape
        self._bias = weight.new_zeros(self.outputs) if bias is None else bias
        #: The byte that stands for an input of 0.
        self._zero_point = 0 if unsigned else 128
        largest_weight, make_product = _int8_product(weight)
        largest = torch.maximum(weight.amax(1), -weight.amin(1)).clamp_min_(_LEAST_SCALE)
        scales = largest / largest_weight
        whole = torch.empty_like(weight, dtype=torch.int8)
        offsets = scales * -self._zero_point
        for start in range(0, len(weight), _ROWS_AT_ONCE):  # Which lowers the peak of memory.
            part = slice(start, start + _ROWS_AT_ONCE)
            whole[part] = rounded = (weight[part] / scales[part, None]).round_()
            offsets[part] *= rounded.sum(1)
        self.rows = whole if keeps_rows else None
        self._product = make_product and make_product(whole, scales, offsets)
        #: As the kernels read it.
        self.fields: tuple[Any, ...] = ()
        if weight.is_cpu and kernels():
            spare = -self.outputs % kernels().PANEL
            panels = None if self._product else _in_panels(functional.pad(whole, (0, 0, 0, spare)))
            library = _on_buffer(self._product, self.inputs, torch.uint8)
            vectors = (array(functional.pad(v, (0, spare))) for v in (scales, offsets, self._bias))
            self.fields = self.inputs, self.outputs, 1, self._zero_point, library, panels, *vectors

    def __call__(self, x: Tensor) -> Tensor:
        if not self._product:
            result = torch.empty(len(x), self.outputs)
            kernels().apply_linear(self.fields, array(x), result.numpy())
            return result
        scales = x.abs().amax(1, keepdim=True).clamp_min_(_LEAST_SCALE) / (255 - self._zero_point)
        whole = _padded((x / scales).add_(self._zero_point + 0.5), torch.uint8)
        return self._product(whole)[: len(x)].mul_(scales).add_(self._bias)


Linear = FloatLinear | Int8Linear


def _int8_product(weight: Tensor) -> tuple[int, Callable[..., Function] | None]:
    """The largest weight, and what makes a library's product, or None for the kernels' own."""
    if not (weight.is_cpu and compat.cpu_has_fast_int8()):
        return 127, _in_fp64
    # Ours is for AVX-512 with VNNI, and for AVX2 alone. oneDNN knows other instructions too.
    largest = 63 if _sums_overflow() else 127
    is_known = kernels() and largest == kernels().LARGEST_WEIGHT and not compat.cpu_has_amx()
    if is_known and not weight.size(1) % kernels().LANES:
        return largest, None
    return largest, compat.onednn_int8 if largest == 127 else compat.onednn_int8_by_convolution


def _in_panels(whole: Tensor) -> Any:
    """See ``kernels/products.h``."""
    quads = whole.view(torch.int32).unflatten(0, (-1, kernels().PANEL))
    return array(quads.transpose(1, 2)).view("int8")


def as_library(function: Function, inputs: int, outputs: int) -> tuple[Any, ...]:
    """A function of rows of floats, as the kernels read a linear layer."""
    return inputs, outputs, 0, 0, _on_buffer(function, inputs, torch.float32), *[None] * 4


def _on_buffer(function: Any, inputs: int, dtype: torch.dtype) -> Callable[[memoryview], Any]:
    def call(buffer: memoryview) -> Any:
        x = torch.frombuffer(buffer, dtype=dtype).view(-1, inputs)
        return array(function(_padded(x, dtype) if dtype == torch.uint8 else x).float())

    return call


def _in_fp64(weight: Tensor, scales: Tensor, bias: Tensor) -> Function:
    """fp32 would round sums of this size, and differently for each shape of batch."""
    return lambda x: bias.addcmul(functional.linear(x.double(), weight.double()).float(), scales)


@cache
def _sums_overflow() -> bool:
    """Without VNNI, pairs of products are added in 16 bits, which 7-bit weights never overflow."""
    x, weight = torch.full((16, 64), 255, dtype=torch.uint8), torch.full((64, 64), 127).char()
    result = compat.onednn_int8(weight, torch.ones(64), torch.zeros(64))(x)
    return not result.eq(64 * 255 * 127).all()


def _rounded_up(rows: int) -> int:
    """oneDNN compiles a kernel for each new row count, so we use only eight counts an octave."""
    step = 1 << max(0, rows.bit_length() - 4)
    return -(-rows // step) * step


def _padded(x: Tensor, dtype: torch.dtype) -> Tensor:
    rows = len(x)
    if _rounded_up(rows) == rows:
        return x.to(dtype).contiguous()
    block = x.new_empty(_rounded_up(rows), x.size(1), dtype=dtype)
    block[:rows], block[rows:] = x, 0
    return block
