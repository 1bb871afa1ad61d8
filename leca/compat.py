"""Every difference between the fairseq builds and torch versions that LeCA runs on."""

from __future__ import annotations

import argparse
from typing import Any

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDataset
from fairseq.modules import SinusoidalPositionalEmbedding
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

# Official 0.12.2 keeps copies of an encoder layer's weights for a fused path that fails today.
_FUSED_PATH_PARAMETERS = (
    "in_proj_weight", "in_proj_bias", "out_proj_weight", "out_proj_bias",
    "fc1_weight", "fc1_bias", "fc2_weight", "fc2_bias",
)  # fmt: skip


def allow_fairseq_checkpoints() -> None:
    """Let torch 2.6 and later load fairseq's checkpoints, while still running no code from them."""
    reconstruct, _, _ = np.zeros(0).__reduce__()  # type: ignore[misc]
    scalar, _ = np.float64(0).__reduce__()  # type: ignore[misc]
    dtypes = [type(np.dtype(name)) for name in ("int64", "float64")]
    allowed = [argparse.Namespace, np.ndarray, np.dtype, reconstruct, scalar, *dtypes]
    torch.serialization.add_safe_globals(allowed)


def is_fused_path_key(key: str) -> bool:
    parts = key.split(".")
    return parts[:2] == ["encoder", "layers"] and parts[-1] in _FUSED_PATH_PARAMETERS and len(parts) == 4


def use_portable_encoder_layers(model: torch.nn.Module) -> None:
    """Make the encoder layers of `model` the same in every build."""
    for layer in model.modules():
        if isinstance(layer, TransformerEncoderLayerBase):
            layer.can_use_fastpath = False
            for name in _FUSED_PATH_PARAMETERS:
                if hasattr(layer, name):
                    delattr(layer, name)
            if type(layer) is TransformerEncoderLayerBase:
                layer.__class__ = _PortableEncoderLayer


class _PortableEncoderLayer(TransformerEncoderLayerBase):
    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        for name in _FUSED_PATH_PARAMETERS:
            state_dict.pop(prefix + name, None)
        torch.nn.Module._load_from_state_dict(self, state_dict, prefix, *args)


def is_sinusoid_key(key: str) -> bool:
    """Some builds store a placeholder for the sinusoidal table, and others store nothing."""
    return key.endswith(("embed_positions._float_tensor", "embed_positions.weights"))


def sinusoids(count: int, width: int) -> torch.Tensor:
    """fairseq's position table in fp32. Its module differs between builds; this part does not."""
    table: torch.Tensor = SinusoidalPositionalEmbedding.get_embedding(count, width)
    return table.float()


def all_tokens(dataset: Any) -> Any:
    """The sentences of a fairseq data set, end to end."""
    if isinstance(dataset, MMapIndexedDataset):
        mapped = np.frombuffer(dataset._bin_buffer, dataset._index.dtype, int(dataset.sizes.sum()))
        return mapped.copy()  # The data set unmaps its file when it goes, whoever still reads it.
    return np.concatenate([dataset[index].numpy() for index in range(len(dataset))])


def cpu_has_fast_bf16() -> bool:
    """Whether the processor multiplies in bf16 itself. Emulated, it is slower than fp32."""
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)
