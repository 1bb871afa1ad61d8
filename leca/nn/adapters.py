"""Low-rank adapters (Hu et al. 2022): small trained changes to frozen weights.

Beside a frozen ``NAME.weight``, a state dict then has ``NAME.lora_scale`` and either the factors
``NAME.lora_a`` and ``NAME.lora_b``, or ``NAME.lora_rows``: a change to a table's last rows, which
belong to the symbols that the base model never learned.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from leca.text.vocabulary import RESERVED_SYMBOLS

_PARTS = ("lora_a", "lora_b", "lora_rows", "lora_scale")
# Each change is scaled by the size of its weights, so that one learning rate suits them all.
_FACTOR_GAIN, _ROW_GAIN = 2.0, 8.0
_FACTOR_STD = 0.1


def is_adapter_part(key: str) -> bool:
    return key.endswith(_PARTS)


def is_frozen(state: Mapping[str, Tensor], key: str) -> bool:
    return key.endswith(".weight") and key.removesuffix("weight") + "lora_scale" in state


def merged_weight(state: Mapping[str, Tensor], key: str) -> Tensor:
    """``state[key]``, with its adapter's change if it has one."""
    weight, stem = state[key], key.removesuffix("weight")
    if not is_frozen(state, key):
        return weight
    scale = float(state[stem + "lora_scale"])
    if stem + "lora_rows" in state:
        rows, weight = state[stem + "lora_rows"], weight.clone()
        weight[-len(rows) :] += scale * rows
        return weight
    return torch.addmm(weight, state[stem + "lora_b"], state[stem + "lora_a"], alpha=scale)


def merged(state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The same model without adapters."""
    return {key: merged_weight(state, key) for key in state if not is_adapter_part(key)}


def rank_of(state: Mapping[str, Tensor]) -> int:
    return next((len(value) for key, value in state.items() if key.endswith("lora_a")), 0)


def add_adapters(model: Any, rank: int) -> None:
    """Freeze the layers' matrices and the vocabulary's tables, and give them adapters."""
    for stack in (model.encoder, model.decoder):
        for module in stack.layers.modules():
            if type(module) is nn.Linear:
                _freeze(module, AdaptedLinear, _FACTOR_GAIN)
                module.lora_a = nn.Parameter(_FACTOR_STD * torch.randn(rank, module.in_features))
                module.lora_b = nn.Parameter(torch.zeros(module.out_features, rank))
    rows: dict[Tensor, nn.Parameter] = {}  # Tied tables share theirs.
    new_rows = model.cfg.added_symbols + len(RESERVED_SYMBOLS)
    output = model.decoder.output_projection
    for table in (model.encoder.embed_tokens, model.decoder.embed_tokens, output):
        _freeze(table, AdaptedOutput if table is output else AdaptedEmbedding, _ROW_GAIN)
        change = nn.Parameter(torch.zeros(new_rows, table.weight.size(1)))
        table.lora_rows = rows.setdefault(table.weight, change)


def _freeze(module: Any, kind: type, gain: float) -> None:
    module.__class__ = kind
    module.weight.requires_grad_(False)
    if kind is AdaptedOutput and module.bias is not None:
        # Adam would steadily lower the bias of every word that the new data lacks.
        module.bias.requires_grad_(False)
    size = module.weight.detach().square().mean().sqrt()
    # Rounded, so that an adapter stored in fp16 keeps the very same scale.
    module.register_buffer("lora_scale", (gain * size).half().float())


class _Adapted(nn.Module):
    weight: Tensor
    lora_scale: Tensor
    _cast: Tensor | None = None
    _cast_version = -1

    def frozen_weight(self, dtype: torch.dtype) -> Tensor:
        """A copy in `dtype` that is kept until a checkpoint overwrites the weight."""
        weight, cast = self.weight, self._cast
        if cast is None or (cast.dtype, cast.device, self._cast_version) != (
            dtype,
            weight.device,
            weight._version,
        ):
            cast = self._cast = weight.detach().to(dtype, copy=True)
            self._cast_version = weight._version
        return cast


class AdaptedLinear(_Adapted, nn.Linear):
    lora_a: Tensor
    lora_b: Tensor

    def forward(self, x: Tensor) -> Tensor:
        device = x.device.type
        dtype = torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else x.dtype
        weight = self.weight if self.weight.dtype == dtype else self.frozen_weight(dtype)
        a, b = self.lora_a.to(dtype), (self.lora_b * self.lora_scale).to(dtype)
        result = _AdaptedProduct.apply(x.reshape(-1, x.size(-1)).to(dtype), weight, a, b)
        if self.bias is not None:
            result = result + self.bias.to(dtype)
        return result.view(*x.shape[:-1], -1)


class _AdaptedProduct(torch.autograd.Function):
    """``x·(W + B·A)ᵀ``. Each small product adds into the large one, which saves two passes."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, a: Tensor, b: Tensor) -> Tensor:
        low = x @ a.t()
        ctx.save_for_backward(x, weight, a, b, low)
        return (x @ weight.t()).addmm_(low, b.t())

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, Tensor, Tensor]:
        x, weight, a, b, low = ctx.saved_tensors
        gradient = gradients[0].contiguous()
        of_low = gradient @ b
        return (gradient @ weight).addmm_(of_low, a), None, of_low.t() @ x, gradient.t() @ low


class _AdaptedTable(_Adapted):
    lora_rows: Tensor

    def last_rows(self) -> Tensor:
        return self.weight[-len(self.lora_rows) :] + self.lora_scale * self.lora_rows


class AdaptedEmbedding(_AdaptedTable, nn.Embedding):
    def forward(self, tokens: Tensor) -> Tensor:
        row = tokens - (len(self.weight) - len(self.lora_rows))
        change = nn.functional.embedding(row.clamp_min(0), self.lora_rows)
        return super().forward(tokens) + change * (self.lora_scale * (row >= 0))[..., None]


class AdaptedOutput(_AdaptedTable, nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        weight = torch.cat([self.weight[: -len(self.lora_rows)], self.last_rows()])
        return nn.functional.linear(x, weight, self.bias)
