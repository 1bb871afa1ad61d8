"""Every difference between the fairseq builds and torch versions that LeCA runs on.

fairseq is imported inside the functions, because translating with a packed model needs only torch.
"""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

# Official 0.12.2 keeps copies of an encoder layer's weights for a fused path that fails today.
_FUSED_PATH_PARAMETERS = (
    "in_proj_weight", "in_proj_bias", "out_proj_weight", "out_proj_bias",
    "fc1_weight", "fc1_bias", "fc2_weight", "fc2_bias",
)  # fmt: skip
_NO_ZERO_POINT = torch.zeros(1, dtype=torch.long)
# A result's scale, zero point and type, and no further operation on it.
_PLAIN_FP32 = 1.0, 0, torch.float32, "none", (), ""


class _Meter:
    """Stands in for a pickled timer or average of fairseq 0.9 and before. Nothing reads it."""


def checkpoint_globals() -> list[Any]:
    """The harmless classes in fairseq's checkpoints that torch 2.6 and later refuse to load."""
    constructors: list[Any] = [value.__reduce__()[0] for value in (np.zeros(0), np.float64(0))]
    named = [
        (constructor, f"numpy.{core}.multiarray.{constructor.__name__}")
        for constructor in constructors
        for core in ("core", "_core")  # In numpy 1, and in numpy 2.
    ]
    named += [(_Meter, f"fairseq.meters.{kind}Meter") for kind in ("Average", "Stopwatch", "Time")]
    dtypes = [type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")]
    return [argparse.Namespace, np.ndarray, np.dtype, *named, *dtypes]


def use_portable_encoder_layers(model: Any) -> None:
    """Make the encoder layers of `model` the same in every build."""
    portable = _portable_encoder_layer()
    for layer in model.modules():
        if type(layer) is portable.__base__:
            layer.__class__ = portable
            layer.can_use_fastpath = False
            for name in _FUSED_PATH_PARAMETERS:
                if hasattr(layer, name):
                    delattr(layer, name)


@cache
def _portable_encoder_layer() -> Any:
    from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

    class PortableEncoderLayer(TransformerEncoderLayerBase):
        def _load_from_state_dict(self, state: dict[str, Any], prefix: str, *args: Any) -> None:
            for name in _FUSED_PATH_PARAMETERS:
                state.pop(prefix + name, None)
            torch.nn.Module._load_from_state_dict(self, state, prefix, *args)

    return PortableEncoderLayer


def mend_swish(model: Any) -> None:
    """For ``--activation-fn swish``, fairseq gives its layers a class in place of a function."""
    for layer in model.modules():
        for name, value in vars(layer).items():
            if value is torch.nn.SiLU:
                setattr(layer, name, torch.nn.functional.silu)


def is_build_specific(key: str) -> bool:
    """Whether only some builds keep this entry of a state dict. No trained weight is one."""
    *owner, name = key.split(".")
    if owner[-1:] == ["embed_positions"]:
        return name in ("_float_tensor", "weights")
    return owner[:-1] == ["encoder", "layers"] and name in _FUSED_PATH_PARAMETERS


def all_tokens(dataset: Any) -> Any:
    """The sentences of a fairseq data set, end to end."""
    from fairseq.data.indexed_dataset import MMapIndexedDataset

    if isinstance(dataset, MMapIndexedDataset):
        mapped = np.frombuffer(dataset._bin_buffer, dataset._index.dtype, int(dataset.sizes.sum()))
        return mapped.copy()  # The data set unmaps its file when it goes, whoever still reads it.
    return np.concatenate([dataset[index].numpy() for index in range(len(dataset))])


def cpu_has_fast_bf16() -> bool:
    """Whether the processor multiplies in bf16 itself. Emulated, it is slower than fp32."""
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def onednn_packed(weight: Tensor) -> Tensor | None:
    """`weight` in oneDNN's own layout, or None where this torch or processor has no such thing."""
    if weight.device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return None
    try:
        packed: Tensor = torch.ops.mkldnn._reorder_linear_weight(weight, 320)
        onednn_linear(weight[:1], packed, None)
    except (AttributeError, RuntimeError):
        return None
    return packed


def onednn_linear(x: Tensor, packed: Tensor, bias: Tensor | None) -> Tensor:
    result: Tensor = torch.ops.mkldnn._linear_pointwise.default(x, packed, bias, "none", [], "")
    return result


def cpu_has_avx2() -> bool:
    return torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")


def cpu_has_avx512_vnni() -> bool:
    has_vnni = getattr(torch.cpu, "_is_vnni_supported", bool)()
    return has_vnni and torch.backends.cpu.get_cpu_capability() == "AVX512"


def cpu_has_amx() -> bool:
    return bool(getattr(torch.cpu, "_is_amx_tile_supported", bool)())


def cpu_has_fast_int8() -> bool:
    """Whether the next two functions have kernels of oneDNN's behind them."""
    return cpu_has_avx2() and torch.backends.mkldnn.is_available()


def onednn_int8(weight: Tensor, scales: Tensor, bias: Tensor) -> Callable[[Tensor], Tensor]:
    """``x·weightᵀ × scales + bias`` in fp32. `x` must be unsigned: signed bytes have no kernel."""
    packed = torch.ops.onednn.qlinear_prepack(weight, [320, weight.size(1)])
    multiply = torch.ops.onednn.qlinear_pointwise.default
    rest = 1.0, 0, packed, scales, _NO_ZERO_POINT, bias, *_PLAIN_FP32
    return lambda x: multiply(x, *rest)


def onednn_int8_by_convolution(
    weight: Tensor, scales: Tensor, bias: Tensor
) -> Callable[[Tensor], Tensor]:
    """The same, as a 1 × 1 convolution of an image whose pixels are the rows.

    With AVX2 alone, oneDNN's linear layer lays its weights out again in each call, and this does
    not. With AVX-512 it is the other way round, and a few rows take hundreds of times as long.
    """
    has_avx512 = torch.backends.cpu.get_cpu_capability() == "AVX512"
    if has_avx512 or not hasattr(torch.ops.onednn, "qconv_pointwise"):
        return onednn_int8(weight, scales, bias)
    outputs = len(weight)
    geometry = [1, 1], [0, 0], [1, 1], 1  # Stride, padding, dilation and groups.
    filters, image = weight[:, :, None, None], [1, weight.size(1), 1, 320]
    packed = torch.ops.onednn.qconv_prepack(filters, scales, 1.0, 0, *geometry, image)
    convolve = torch.ops.onednn.qconv_pointwise.default
    rest = 1.0, 0, packed, scales, _NO_ZERO_POINT, bias, *geometry, *_PLAIN_FP32

    def multiply(x: Tensor) -> Tensor:
        rows, inputs = x.shape
        pixels = x.as_strided((1, inputs, 1, rows), (rows * inputs, 1, rows * inputs, inputs))
        result: Tensor = convolve(pixels, *rest).as_strided((rows, outputs), (outputs, 1))
        return result

    return multiply


def copy_checkpoints_whole() -> None:
    """fairseq saves one checkpoint atomically, but copies it to its other names in place.

    A run that was killed just then could not resume from ``checkpoint_last.pt``.
    And on Windows, fairseq's renaming fails once there is a checkpoint of that name.
    """
    from fairseq.file_io import PathManager

    copy_in_place = PathManager.copy

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> Any:
        if not (overwrite and PathManager.supports_rename(dst_path)):
            return copy_in_place(src_path, dst_path, overwrite)
        if copied := copy_in_place(src_path, f"{dst_path}.tmp", overwrite):
            PathManager.rename(f"{dst_path}.tmp", dst_path)
        return copied

    PathManager.copy, PathManager.rename = staticmethod(copy), staticmethod(os.replace)


def keeping_every_line(batching: dict[str, Any]) -> dict[str, Any]:
    """Builds from fairseq's main branch silently drop a last batch that is no such multiple."""
    return {**batching, "required_batch_size_multiple": 1}
