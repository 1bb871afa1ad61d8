"""Models on disk: fairseq's checkpoints, and the model folders that ``leca pack`` makes of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from leca import compat
from leca.errors import InputError, LecaError
from leca.nn.settings import ModelSettings
from leca.text.files import atomic_folder, read_versioned_json, write_json
from leca.text.pipeline import Pipeline

FORMAT_VERSION = 1
SETTINGS_FILE, WEIGHTS_FILE = "model.json", "model.safetensors"
SOURCE_TABLE, TARGET_TABLE, OUTPUT_TABLE = VOCABULARY_TABLES = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)


@dataclass(frozen=True)
class StoredModel:
    settings: ModelSettings
    #: Under fairseq's names.
    weights: dict[str, Tensor]
    #: A checkpoint has none of its own: it names the data folder that it was trained on.
    pipeline: Pipeline | None = None

    def check_fits(self, pipeline: Pipeline, place: Path) -> None:
        """Refuse a vocabulary that the weights were not trained with, as far as can be told."""
        pairs = ((SOURCE_TABLE, pipeline.source), (TARGET_TABLE, pipeline.target))
        for table, codec in pairs:
            rows, vocabulary = len(self.weights[table]), codec.vocabulary
            if rows not in (len(vocabulary), vocabulary.stock_size):
                cause = (
                    f"the model has {rows} symbols, but dict.{codec.language}.txt makes "
                    f"{len(vocabulary)}; use the data it was trained on, or `leca prepare --like`"
                )
                raise InputError(place, None, cause)


def read_checkpoint(path: Path) -> tuple[StoredModel, dict[str, Any]]:
    """The model in a fairseq checkpoint, and its task's settings. No code from the file is run."""
    try:
        with torch.serialization.safe_globals(
            [
                g
                for g in compat.checkpoint_globals()
                if g not in torch.serialization.get_safe_globals()
            ]
        ):
            state = torch.load(path, map_location="cpu", weights_only=True)
        config = state.get("cfg") or {"model": state["args"], "task": state["args"]}
        weights, task = dict(state["model"]), config["task"]
    except OSError as error:
        raise InputError(path, None, f"cannot be read: {error.strerror or error}") from None
    except Exception:  # A broken pickle can raise nearly anything.
        raise InputError(
            path, None, "is not a whole fairseq checkpoint that loads safely"
        ) from None
    if "decoder.layers.0.encoder_attn.k_proj.weight" not in weights or OUTPUT_TABLE not in weights:
        raise InputError(path, None, "does not hold a Transformer from fairseq 0.10 or later")
    weights = {key: value for key, value in weights.items() if not compat.is_build_specific(key)}
    model = StoredModel(ModelSettings.of(config["model"]), weights)
    return model, task if isinstance(task, dict) else vars(task)


def average_checkpoints(paths: Sequence[Path]) -> tuple[StoredModel, dict[str, Any]]:
    first, task = read_checkpoint(paths[0])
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
        sums = {key: value + other.weights[key] for key, value in sums.items()}
    mean = {key: (value / len(paths)).float() for key, value in sums.items()}
    return StoredModel(first.settings, mean), task


def _tied_tables(settings: ModelSettings) -> list[str]:
    """The tables that are the target table under another name, and so are stored once."""
    if settings.share_all_embeddings:
        return [SOURCE_TABLE, OUTPUT_TABLE]
    return [OUTPUT_TABLE] if settings.share_decoder_input_output_embed else []


def write_folder(model: StoredModel, pipeline: Pipeline, folder: Path, half: bool = False) -> None:
    tied = _tied_tables(model.settings)
    dtype = torch.float16 if half else torch.float32
    weights = {k: v.to(dtype).contiguous() for k, v in model.weights.items() if k not in tied}
    for key, value in weights.items():
        if not value.isfinite().all():
            raise LecaError(f"{key} is not finite in {dtype}: the training diverged or overflows")
    with atomic_folder(folder) as staged:
        pipeline.save(staged)
        (staged / WEIGHTS_FILE).write_bytes(safetensors.torch.save(weights))
        content = {"format_version": FORMAT_VERSION, "settings": vars(model.settings)}
        write_json(staged / SETTINGS_FILE, content)


def read_folder(folder: Path) -> tuple[StoredModel, Pipeline]:
    if not (folder / SETTINGS_FILE).is_file():
        cause = f"has no {SETTINGS_FILE}" if folder.is_dir() else "is not a folder"
        raise InputError(
            folder, None, f"{cause}; `leca pack` makes a model folder from checkpoints"
        )
    settings = _read_settings(folder / SETTINGS_FILE)
    pipeline = Pipeline.load(folder).for_method(settings.case)
    try:
        stored = safetensors.torch.load((folder / WEIGHTS_FILE).read_bytes())
        weights = {key: value.float() for key, value in stored.items()}
        weights.update(dict.fromkeys(_tied_tables(settings), weights[TARGET_TABLE]))
        model = StoredModel(settings, weights, pipeline)
        model.check_fits(pipeline, folder)
    except OSError as error:
        raise InputError(folder / WEIGHTS_FILE, None, f"cannot be read: {error.strerror}") from None
    except (SafetensorError, KeyError):
        raise InputError(folder / WEIGHTS_FILE, None, "is cut off or damaged") from None
    return model, pipeline


def _read_settings(path: Path) -> ModelSettings:
    stored = read_versioned_json(path, FORMAT_VERSION).get("settings")
    if not isinstance(stored, dict):
        raise InputError(path, None, "is damaged: it has no settings")
    types = {field.name: type(field.default) for field in fields(ModelSettings)}
    for name, value in stored.items():
        if type(value) is not types.get(name):
            raise InputError(path, None, f"has a setting that LeCA does not know: {name}={value!r}")
    return ModelSettings.of(stored)


def read_model(path: Path) -> StoredModel:
    return read_folder(path)[0] if path.is_dir() else read_checkpoint(path)[0]
