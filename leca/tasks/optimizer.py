"""``leca_muon``: Muon for the layers' matrices and AdamW for the rest, for short training runs."""

# No postponed annotations here: fairseq makes its flags from the fields' real types.
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, List

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor, nn

from leca import compat
from leca.errors import LecaError

_TABLES = "tables"
_WIDEST_HEAD = 8  # The gate and the case classifier are output layers, which Muon is not for.
# The quintic Newton-Schulz iteration of Muon (Jordan et al. 2024).
_COEFFICIENTS, _ITERATIONS = (3.4445, -4.7750, 2.0315), 5


def mark_tables(model: Any) -> None:
    """Tell the optimizer, which gets no names, which matrices are looked up by row."""
    tables: list[Any] = [module for module in model.modules() if isinstance(module, nn.Embedding)]
    for module in filter(None, [*tables, getattr(model.decoder, "output_projection", None)]):
        for parameter in module.parameters():
            parameter.param_group = _TABLES  # fairseq carries this over to its fp32 copies.


def orthogonalized(matrices: Tensor) -> Tensor:
    """Each of [count, rows, columns] with its singular values brought near 1."""
    tall = matrices.size(1) > matrices.size(2)
    x = matrices / matrices.norm(dim=(1, 2), keepdim=True).clamp_min(1e-12)
    if x.is_cuda or compat.cpu_has_fast_bf16():
        x = x.bfloat16()
    x = x.mT.contiguous() if tall else x
    a, b, c = _COEFFICIENTS
    for _ in range(_ITERATIONS):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x.mT if tall else x


class _Muon(torch.optim.AdamW):
    """One optimizer with one state, as fairseq saves it. torch's Muon takes only matrices."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        matrices: list[Tensor] = []
        others: list[Tensor] = []
        for p in parameters:
            is_matrix = (
                p.ndim == 2
                and min(p.shape) > _WIDEST_HEAD
                and getattr(p, "param_group", "") != _TABLES
            )
            (matrices if is_matrix else others).append(p)
        if not matrices and len(others) == 1:  # fairseq has joined all weights into one vector.
            raise LecaError("with --fp16, --optimizer leca_muon needs --fp16-no-flatten-grads")
        groups = [{"params": others}, {"params": matrices}]
        super().__init__(groups, lr, (0.9, 0.98), weight_decay=weight_decay, fused=True)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[1]
        by_shape = defaultdict(list)
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape[matrix.shape].append(matrix)
        for shape, matrices in by_shape.items():
            updates = orthogonalized(torch.stack([self._nesterov(m) for m in matrices]))
            # This gives the update the size of Adam's, so one learning rate serves both.
            rate = group["lr"] * 0.2 * max(shape) ** 0.5
            for matrix, update in zip(matrices, updates, strict=True):
                matrix.mul_(1 - group["lr"] * group["weight_decay"]).add_(update, alpha=-rate)
                matrix.grad = None  # AdamW passes over what has no gradient.
        return super().step(closure)

    def _nesterov(self, matrix: Any, momentum: float = 0.95) -> Tensor:
        state = self.state[matrix]
        if not state:
            state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
        return torch.lerp(matrix.grad, state["momentum"].lerp_(matrix.grad, 1 - momentum), momentum)


@dataclass
class MuonConfig(FairseqDataclass):
    weight_decay: float = field(default=0.0, metadata={"help": "decoupled weight decay"})
    lr: List[float] = II("optimization.lr")


@register_optimizer("leca_muon", dataclass=MuonConfig)
class LecaMuon(FairseqOptimizer):
    def __init__(self, cfg: Any, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = _Muon(params, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {"lr": self.cfg.lr[0], "weight_decay": self.cfg.weight_decay}
