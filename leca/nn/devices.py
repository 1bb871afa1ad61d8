"""Copying small inputs to a GPU without waiting for it."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor


def to_device(values: Any, device: torch.device) -> Tensor:
    """`values` is a numpy array or a tensor on the CPU. For the CPU, the result shares its memory.

    A plain copy would first wait for all the work that is queued on the GPU. One from pinned
    memory joins that queue, and torch keeps the pinned block until the copy is done.
    """
    tensor = values if isinstance(values, Tensor) else torch.from_numpy(values)
    if device.type != "cuda":
        return tensor.to(device)
    return tensor.contiguous().pin_memory().to(device, non_blocking=True)
