"""A stand-in for a CUDA device, so that a machine without a GPU can test the code for one.

All tensors stay on the CPU. Memory that was asked for on ``cuda`` gets a mark, and so does all
that is computed from it. A marked tensor reports that device, raises where CUDA would, and warns
of each wait for the device, as ``torch.cuda.set_sync_debug_mode("warn")`` does.

It cannot show what CUDA's own kernels do: their rounding, their speed, or a type that they lack.
"""

import sys
import threading
import warnings
from contextlib import ExitStack, contextmanager
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.autograd.function import BackwardCFunction
from torch.overrides import TorchFunctionMode

#: In torch's own warning too.
WAIT = "called a synchronizing CUDA operation"

_REPORTED = {"device": torch.device("cuda", 0), "is_cuda": True, "is_cpu": False, "get_device": 0}
#: Their result, or its shape, depends on values that the host must wait for.
_READS = {
    *("item", "tolist", "__bool__", "__int__", "__float__", "__index__", "__format__", "__repr__"),
    *("__contains__", "equal", "allclose", "nonzero", "argwhere", "masked_select", "bincount"),
    *("unique", "unique_consecutive", "repeat_interleave"),
}
#: These take any device, and compute nothing.
_IGNORED = {"device", "_parse_to", "data=", "_has_compatible_shallow_copy_type"}
_FROM_DATA = {"tensor", "as_tensor", "asarray", "new_tensor"}
_INDEXING = {"__getitem__", "__setitem__"}
#: Functions of `torch.cuda` that fairseq calls, and that need do nothing here.
_IDLE = (
    *("current_device", "set_device", "get_rng_state", "set_rng_state"),
    *("max_memory_allocated", "reset_peak_memory_stats", "is_current_stream_capturing"),
)
_MIXED = "Expected all tensors to be on the same device, but {} found both cuda:0 and cpu"


def _has(tensor, mark):
    """Marks are kept on the storage, so that views and parameters share them."""
    return tensor.layout == torch.strided and hasattr(tensor.untyped_storage(), mark)


def _on_gpu(tensor):
    return _has(tensor, "on_gpu")


def _marked(result):
    for tensor in _tensors(result):
        tensor.untyped_storage().on_gpu = True
    return result


def _tensors(value):
    if isinstance(value, Tensor):
        return [value]
    if isinstance(value, list | tuple):
        return [tensor for item in value for tensor in _tensors(item)]
    return []


def _names_gpu(device):
    return isinstance(device, int) or torch.device(device).type == "cuda"


class _Mode(TorchFunctionMode):
    """Its own calls of torch do not come back to it, so it sees each tensor's real device."""

    warns = False

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), func.__name__
        if name in ("__get__", "__set__"):
            name = getattr(func.__self__, "__name__", "") + "=" * (name == "__set__")
        tensors = _tensors([*args, *kwargs.values()])
        if name == "multi_head_attention_forward":  # fairseq gives it an empty, unused weight.
            tensors = [tensor for tensor in tensors if tensor.numel()]
        uses_gpu = any(map(_on_gpu, tensors))
        if name in _REPORTED and uses_gpu:
            return _REPORTED[name]
        if name in _IGNORED:
            return func(*args, **kwargs)
        if name in ("to", "cuda", "cpu", "type_as"):
            return self._moved(name, *args, **kwargs)
        if name == "pin_memory" and not uses_gpu:
            pinned = args[0].clone()
            pinned.untyped_storage().pinned = True
            return pinned
        if kwargs.get("device") is not None or name in _FROM_DATA:
            return self._made(name, func, args, kwargs, uses_gpu)
        if not uses_gpu:
            return func(*args, **kwargs)
        if name in ("numpy", "__array__", "pin_memory"):
            raise TypeError(f"{name} cannot take a tensor on cuda:0")
        if name == "copy_":
            self._copy(args[1], _on_gpu(args[0]), kwargs.get("non_blocking", False))
            return func(*args, **kwargs)
        if name in _INDEXING:
            self._index(*args)
        elif not name.endswith("_as"):  # Such as expand_as, which reads only a shape.
            # A single number on the CPU may be an operand, but is not written to or stacked.
            writes = name.endswith("_") and not name.endswith("__")
            strict = tensors if name == "stack" else tensors[:writes]
            if not all(map(_on_gpu, [*strict, *(tensor for tensor in tensors if tensor.ndim)])):
                raise RuntimeError(_MIXED.format(name))
        elif not _on_gpu(args[0]):
            return func(*args, **kwargs)
        if name in _READS:
            self._wait(name)
        return _marked(func(*args, **kwargs))

    def _wait(self, cause):
        if self.warns:
            warnings.warn(f"{WAIT}: {cause}", stacklevel=1)

    def _copy(self, source, to_gpu, non_blocking=False):
        """CUDA promises not to wait only for a copy from pinned memory."""
        if _on_gpu(source) != to_gpu and not (non_blocking and _has(source, "pinned")):
            self._wait("a copy")

    def _moved(self, name, tensor, *args, **kwargs):
        to_gpu, dtype, copy = name == "cuda", None, kwargs.pop("copy", False)
        non_blocking = kwargs.get("non_blocking", False)
        if args and isinstance(args[0], Tensor):
            to_gpu, dtype = _on_gpu(args[0]), args[0].dtype
        elif name == "to":
            if isinstance(kwargs.get("device"), int):
                kwargs["device"] = "cuda"
            args = ["cuda" if type(arg) is int else arg for arg in args]
            device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
            to_gpu = _on_gpu(tensor) if device is None else _names_gpu(device)
        self._copy(tensor, to_gpu, non_blocking)
        result = tensor.to(dtype or tensor.dtype, copy=copy or to_gpu != _on_gpu(tensor))
        return _marked(result) if to_gpu else result

    def _made(self, name, func, args, kwargs, uses_gpu):
        device = kwargs.pop("device", None)
        to_gpu = uses_gpu if device is None else _names_gpu(device)
        result = func(*args, **kwargs, device="cpu" if to_gpu else device)
        if name in _FROM_DATA:
            data = args[name == "new_tensor"]
            if to_gpu != (isinstance(data, Tensor) and _on_gpu(data)):
                self._wait("a copy")
                result = result.clone()
        return _marked(result) if to_gpu else result

    def _index(self, tensor, index, value=None):
        parts = index if isinstance(index, tuple) else (index,)
        lists = [torch.as_tensor(p) for p in parts if isinstance(p, Tensor | list | np.ndarray)]
        for part in lists:
            if part.ndim and _on_gpu(part) and not _on_gpu(tensor):
                raise RuntimeError(_MIXED.format("indexing"))
            if part.dtype == torch.bool or _on_gpu(part) != bool(part.ndim):
                self._wait("an index that is a mask, or on the other device")
        if isinstance(value, Tensor):
            if lists and value.ndim and _on_gpu(value) != _on_gpu(tensor):
                raise RuntimeError(_MIXED.format("indexing"))
            self._copy(value, _on_gpu(tensor))
        elif value is not None and lists:
            self._wait("a copy")


@contextmanager
def stand_in():
    """Until it ends, torch has one GPU, also in the threads that start meanwhile."""
    run_thread, run_backward = threading.Thread.run, BackwardCFunction.apply

    def thread(self):
        with _Mode():  # A mode holds in one thread.
            run_thread(self)

    def backward(self, *gradients):
        """Autograd's own steps pass no mode, so ours would get their gradients unmarked."""
        if any(map(_on_gpu, _tensors(self.saved_tensors))):
            _marked(gradients)
        with _Mode():
            return run_backward(self, *gradients)

    properties = SimpleNamespace(name="stand-in", major=8, minor=0, total_memory=2**30)
    of_cuda = {
        "is_available": lambda: True,
        "get_device_properties": lambda _=None: properties,
        "set_sync_debug_mode": lambda mode: setattr(_Mode, "warns", mode == "warn"),
    }
    for name in _IDLE:
        of_cuda[name] = lambda *_: 0
    with ExitStack() as stack:
        stack.enter_context(patch.multiple(torch.cuda, **of_cuda))
        # In a CUDA build of torch, data loaders would ask the driver for pinned memory.
        stack.enter_context(patch.object(torch.accelerator, "is_available", lambda: False))
        stack.enter_context(patch.object(threading.Thread, "run", thread))
        stack.enter_context(patch.object(BackwardCFunction, "apply", backward))
        stack.enter_context(_Mode())
        yield


def cli_main():
    """For `tests.commands.run`: the arguments are one of fairseq's commands."""
    del sys.argv[0]
    with stand_in():
        import_module(sys.argv[0].replace("fairseq-", "fairseq_cli.")).cli_main()
