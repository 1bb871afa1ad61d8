"""``leca_transformer``, and named architectures for each system at each size."""

from __future__ import annotations

from argparse import Namespace
from functools import partial
from typing import Any

from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import base_architecture

from case_nmt.methods import METHODS
from leca.nn.model import LecaTransformer

MODEL_NAME = "leca_transformer"

_LECA = {
    "reads_constraints": True,
    "pointer": True,
    "segments": True,
    "constraint_positions": "restart",
}
_PLAIN = {
    "reads_constraints": False,
    "pointer": False,
    "segments": False,
    "constraint_positions": "consecutive",
}
_CASE_PAPER = {**_PLAIN, "dropout": 0.1}
SYSTEMS: dict[str, dict[str, Any]] = {
    MODEL_NAME: _LECA,
    "leca_no_pointer": {**_LECA, "pointer": False},
    "plain_transformer": _PLAIN,
    # The rows of the case paper's table 2.
    **{f"case_{'rc' if m == 'none' else m}": {**_CASE_PAPER, "case": m} for m in METHODS},
    **{
        f"case_{method}_as": {**_CASE_PAPER, "case": method, "adaptive_scaling": True}
        for method in ("pre", "pos", "syn")
    },
}


def _size(width: int, hidden: int, layers: int, heads: int) -> dict[str, Any]:
    each_side = {"layers": layers, "attention_heads": heads, "normalize_before": True}
    both = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in each_side.items()}
    return {"encoder_embed_dim": width, "encoder_ffn_embed_dim": hidden, "dropout": 0.1, **both}


SIZES: dict[str, dict[str, Any]] = {
    "": {"dropout": 0.3},  # The LeCA paper's: fairseq's base model.
    "_small": _size(256, 1024, 3, 4),
    "_tiny": _size(64, 128, 2, 2),
}


def _apply(defaults: dict[str, Any], args: Namespace) -> None:
    for name, value in {"share_all_embeddings": True, **defaults}.items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
    base_architecture(args)


register_model(MODEL_NAME)(LecaTransformer)
for _system, _switches in SYSTEMS.items():
    for _suffix, _shape in SIZES.items():
        _defaults = partial(_apply, {**_shape, **_switches})
        register_model_architecture(MODEL_NAME, _system + _suffix)(_defaults)
