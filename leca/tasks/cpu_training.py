"""Process settings that make training on a CPU faster."""

from __future__ import annotations

import ctypes
import platform

import torch

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def tune_process() -> None:
    # Tiny probabilities and gradients are common here, and many times slower to multiply.
    torch.set_flush_denormal(True)
    if platform.libc_ver()[0] == "glibc":
        # By default each large tensor is fresh pages from the kernel, faulted in one by one.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
