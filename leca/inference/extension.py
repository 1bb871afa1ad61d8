"""Loading the build of ``kernels/`` that suits this processor."""

from __future__ import annotations

import platform
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

from torch import Tensor

from leca import compat


@cache
def kernels() -> Any:
    """The module, or None where it was not built or this processor cannot run it."""
    if platform.machine() in ("x86_64", "AMD64") and not compat.cpu_has_avx2():
        return None
    for name in ["_kernels_avx512"] * compat.cpu_has_avx512_vnni() + ["_kernels"]:
        with suppress(ImportError):
            return import_module(f"leca.inference.{name}")
    return None


def array(tensor: Tensor | None) -> Any:
    """A tensor as the kernels take it. A contiguous one shares its memory."""
    return None if tensor is None else tensor.contiguous().numpy()
