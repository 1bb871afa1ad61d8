"""Reading fairseq's checkpoints, back to those of its released models, without fairseq."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from leca import compat
from leca.errors import InputError
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import OUTPUT_TABLE, TARGET_TABLE, StoredModel

_NORMS = {
    "encoder": ("self_attn_layer_norm", "final_layer_norm"),
    "decoder": ("self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"),
}
_NUMBERED_NORM = re.compile(r"((encoder|decoder)\.layers\.\d+)\.layer_norms\.(\d)\.(\w+)")
_PROJECTION = re.compile(r"(.+_attn)\.(in|q|k|v)_proj_(weight|bias)")
# Below this version, fairseq drops a stack's final norm as it loads the weights.
_STACK_VERSION = 3.0
# Runs that began from different random weights have nearly orthogonal matrices.
_PROBE, _LEAST_SIMILARITY = "decoder.layers.0.fc1.weight", 0.05


def read_checkpoint(path: Path) -> tuple[StoredModel, dict[str, Any]]:
    """The model in a fairseq checkpoint, and its task's settings. No code from the file is run."""
    # Leaving the context would take back what the plugin has allowed for fairseq's own loading.
    allowed = torch.serialization.get_safe_globals()
    try:
        with torch.serialization.safe_globals(
            [entry for entry in compat.checkpoint_globals() if entry not in allowed]
        ):
            state = torch.load(path, map_location="cpu", weights_only=True)
        config = state.get("cfg") or {"model": state["args"], "task": state["args"]}
        weights, task = _in_todays_layout(state["model"]), config["task"]
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror or error}") from None
    except Exception as error:  # A broken pickle can raise nearly anything.
        held = re.search(r"GLOBAL (\S+)", str(error))
        cause = "is not a whole fairseq checkpoint that loads safely"
        raise InputError(path, None, f"{cause}: it holds a {held[1]}" if held else cause) from None
    if not all(
        f"decoder.layers.0.{name}_attn.k_proj.weight" in weights for name in ("self", "encoder")
    ):
        raise InputError(path, None, "does not hold fairseq's Transformer")
    settings = ModelSettings.of(config["model"])
    if settings.share_all_embeddings or settings.share_decoder_input_output_embed:
        weights.setdefault(OUTPUT_TABLE, weights[TARGET_TABLE])
    if settings.decoder_normalize_before and "decoder.layer_norm.weight" not in weights:
        settings = replace(settings, no_decoder_final_norm=True)
    needed = [OUTPUT_TABLE] + ["encoder.layer_norm.weight"] * settings.encoder_normalize_before
    if missing := [name for name in needed if name not in weights]:
        raise InputError(path, None, f"holds a Transformer without {missing[0]}")
    base, checksum = (
        getattr(config["model"], name, None) for name in ("base_model", "dictionary_checksum")
    )
    model = StoredModel(settings, weights, base=base, dictionary_checksum=checksum)
    return model, task if isinstance(task, dict) else vars(task)


def _in_todays_layout(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """fairseq 0.7 joined the projections of attention, numbered its norms, and had `embed_out`."""
    weights = {}
    for key, value in stored.items():
        if compat.is_build_specific(key):
            continue
        if match := _PROJECTION.fullmatch(key):
            owner, which, part = match.groups()
            names = "qkv" if which == "in" else which
            for name, rows in zip(names, value.chunk(len(names)), strict=True):
                weights[f"{owner}.{name}_proj.{part}"] = rows.clone()
        elif match := _NUMBERED_NORM.fullmatch(key):
            owner, side, number, part = match.groups()
            weights[f"{owner}.{_NORMS[side][int(number)]}.{part}"] = value
        elif key in ("encoder.version", "decoder.version"):
            weights[key] = torch.full_like(value, _STACK_VERSION)
        else:
            weights[OUTPUT_TABLE if key == "decoder.embed_out" else key] = value
    return weights


def average_checkpoints(paths: Sequence[Path]) -> tuple[StoredModel, dict[str, Any]]:
    first, task = read_checkpoint(paths[0])
    if len(paths) == 1:
        return replace(first, weights={k: v.float() for k, v in first.weights.items()}), task
    sums = {key: value.double() for key, value in first.weights.items()}
    shapes = {key: value.shape for key, value in sums.items()}
    for path in paths[1:]:
        other, _ = read_checkpoint(path)
        if other.settings != first.settings or shapes != {
            k: v.shape for k, v in other.weights.items()
        }:
            raise InputError(
                path, None, f"is another model than {paths[0]}, so they have no average"
            )
        ours, theirs = (model.weights[_PROBE].float().flatten() for model in (first, other))
        if torch.cosine_similarity(ours, theirs, 0) < _LEAST_SIMILARITY:
            cause = f"is from another run than {paths[0]}, so their average could not translate"
            raise InputError(path, None, cause)
        sums = {key: value + other.weights[key] for key, value in sums.items()}
    mean = {key: (value / len(paths)).float() for key, value in sums.items()}
    return replace(first, weights=mean), task
