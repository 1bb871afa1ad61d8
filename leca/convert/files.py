"""Reading a public model's settings and weights, and refusing damaged ones. No code is run."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from leca.errors import InputError

if TYPE_CHECKING:
    from torch import Tensor

Value = TypeVar("Value")
_LARGEST_SIZE = 1 << 22


class JsonFile:
    def __init__(self, path: Path) -> None:
        try:
            content = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(path, None, f"cannot be read: {error.strerror}") from None
        except ValueError as error:
            raise InputError(path, None, f"is damaged: {error}") from None
        if not isinstance(content, dict):
            raise InputError(path, None, "is damaged: it holds no JSON object")
        self.path = path
        self.content: dict[str, Any] = content

    def damaged(self, cause: str) -> InputError:
        return InputError(self.path, None, f"is damaged: {cause}")

    def get(self, name: str, kind: type[Value], default: Value | None = None) -> Value:
        """A setting that is null or missing takes `default`, if there is one."""
        value = default if self.content.get(name) is None else self.content[name]
        if not isinstance(value, kind):
            raise self.damaged(f"it has no {name}" if value is None else f"{name} is {value!r}")
        return value

    def size(self, name: str, default: int | None = None) -> int:
        if not 0 < (value := self.get(name, int, default)) < _LARGEST_SIZE:
            raise self.damaged(f"{name} is {value}")
        return value


class TheirWeights:
    """The tensors of safetensors files or of torch's pickles, under transformers' names."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._path = paths[0] if len(paths) == 1 else paths[0].parent
        self._tensors = {
            name.removeprefix("model."): tensor
            for path in paths
            for name, tensor in _tensors_of(path).items()
        }

    def __contains__(self, name: str) -> bool:
        return name in self._tensors

    def misfit(self, cause: str) -> InputError:
        return InputError(self._path, None, f"does not fit config.json: {cause}")

    def get(self, names: str | Sequence[str], *shape: int) -> Tensor:
        """In fp32. Tied tables are stored once, under any of their `names`."""
        names = [names] if isinstance(names, str) else names
        if (name := next(filter(self.__contains__, names), None)) is None:
            raise self.misfit(f"it has no {names[0]}")
        tensor = self._tensors[name]
        if tensor.shape != shape or not tensor.is_floating_point():
            found = f"{tensor.dtype} {list(tensor.shape)}"
            raise self.misfit(f"{name} is {found}, not floating point {list(shape)}")
        return tensor.float()

    def check_depth(self, stem: str, layers: int) -> None:
        """With too few layers, a model would load and then write junk."""
        if any(name.startswith(f"{stem}.{layers}.") for name in self._tensors):
            raise self.misfit(f"it has more than {layers} of {stem}")


def _tensors_of(path: Path) -> dict[str, Tensor]:
    import safetensors.torch
    import torch

    try:
        if path.suffix == ".safetensors":
            return safetensors.torch.load_file(path)
        state = torch.load(path, map_location="cpu", weights_only=True)
        return {str(name): value for name, value in state.items() if torch.is_tensor(value)}
    except PermissionError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror}") from None
    except Exception:  # A broken pickle can raise nearly anything.
        raise InputError(path, None, "is cut off, damaged, or holds more than weights") from None
