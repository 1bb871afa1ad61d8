"""A model's settings and weights, and the folders that hold them."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor

from leca.errors import InputError, LecaError
from leca.nn import adapters
from leca.nn.settings import ModelSettings
from leca.paths import ADAPTER_FILE, FORMAT_VERSION, SETTINGS_FILE, WEIGHTS_FILE
from leca.text.files import atomic_folder, read_versioned_json, write_json
from leca.text.pipeline import Pipeline

SOURCE_TABLE, TARGET_TABLE, OUTPUT_TABLE = VOCABULARY_TABLES = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)
OUTPUT_BIAS = "decoder.output_projection.bias"


@dataclass(frozen=True)
class StoredModel:
    settings: ModelSettings
    #: Under fairseq's names, with any adapters not yet merged in.
    weights: dict[str, Tensor]
    #: A checkpoint has none of its own: it names the data folder that it was trained on.
    pipeline: Pipeline | None = None
    #: ``hf:NAME@COMMIT`` if the weights, adapters apart, are those of that public model.
    base: str | None = None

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


def untied(weights: dict[str, Tensor], settings: ModelSettings) -> dict[str, Tensor]:
    """`weights` less the tables that are the target table under another name."""
    copies = _tied_names(weights, settings)
    return {key: value for key, value in weights.items() if key not in copies}


def retied(weights: dict[str, Tensor], settings: ModelSettings) -> dict[str, Tensor]:
    return weights | {copy: weights[key] for copy, key in _tied_names(weights, settings).items()}


def _tied_names(weights: dict[str, Tensor], settings: ModelSettings) -> dict[str, str]:
    """For each other name of the target table or of its adapter, the name that is stored."""
    tables = [SOURCE_TABLE] * settings.share_all_embeddings
    if settings.share_all_embeddings or settings.share_decoder_input_output_embed:
        tables.append(OUTPUT_TABLE)
    stem = TARGET_TABLE.removesuffix("weight")
    return {
        table.removesuffix("weight") + key.removeprefix(stem): key
        for table in tables
        for key in weights
        if key.startswith(stem)
    }


def write_folder(model: StoredModel, pipeline: Pipeline, folder: Path, half: bool = False) -> None:
    """A whole model. It names its base only if it is that very model, as from ``leca import``."""
    unchanged = not half and not adapters.rank_of(model.weights)
    whole = replace(model, weights=adapters.merged(untied(model.weights, model.settings)))
    with atomic_folder(folder) as staged:
        pipeline.save(staged)
        _write(whole, staged, WEIGHTS_FILE, half, base=model.base if unchanged else None)


def write_adapter(model: StoredModel, pipeline: Pipeline, folder: Path, half: bool = False) -> None:
    """All that training has changed, and the name of the public model that has the rest."""
    weights = untied(model.weights, model.settings)
    trained = {k: v for k, v in weights.items() if not adapters.is_frozen(weights, k)}
    languages = [pipeline.source.language, pipeline.target.language]
    with atomic_folder(folder) as staged:
        adapter = replace(model, weights=trained)
        _write(adapter, staged, ADAPTER_FILE, half, base=model.base, languages=languages)


def _write(model: StoredModel, folder: Path, name: str, half: bool, **origin: Any) -> None:
    dtype = torch.float16 if half else torch.float32
    weights = {key: value.to(dtype).contiguous() for key, value in model.weights.items()}
    for key, value in weights.items():
        if not value.isfinite().all():
            raise LecaError(f"{key} is not finite in {dtype}: the training diverged or overflows")
    (folder / name).write_bytes(safetensors.torch.save(weights))
    content = {"format_version": FORMAT_VERSION, **origin, "settings": vars(model.settings)}
    write_json(folder / SETTINGS_FILE, content)


def read_folder(folder: Path) -> tuple[StoredModel, Pipeline]:
    """A folder from `write_folder`."""
    model = read_weights(folder, WEIGHTS_FILE)
    pipeline = Pipeline.load(folder).for_method(model.settings.case)
    if not all(table in model.weights for table in VOCABULARY_TABLES):
        raise InputError(folder / WEIGHTS_FILE, None, "is cut off or damaged")
    model.check_fits(pipeline, folder)
    return replace(model, pipeline=pipeline), pipeline


def read_weights(folder: Path, name: str) -> StoredModel:
    """The settings in `folder`, with the weights of its file `name`."""
    if not (folder / SETTINGS_FILE).is_file():
        cause = f"has no {SETTINGS_FILE}" if folder.is_dir() else "is not a folder"
        raise InputError(
            folder, None, f"{cause}; `leca pack` makes a model folder from checkpoints"
        )
    content = read_versioned_json(folder / SETTINGS_FILE, FORMAT_VERSION)
    settings = _settings_of(content.get("settings"), folder / SETTINGS_FILE)
    try:
        stored = safetensors.torch.load((folder / name).read_bytes())
    except OSError as error:
        raise InputError(folder / name, None, f"cannot be read: {error.strerror}") from None
    except SafetensorError:
        raise InputError(folder / name, None, "is cut off or damaged") from None
    weights = retied({key: value.float() for key, value in stored.items()}, settings)
    return StoredModel(settings, weights, base=content.get("base"))


def _settings_of(stored: object, path: Path) -> ModelSettings:
    if not isinstance(stored, dict):
        raise InputError(path, None, "is damaged: it has no settings")
    types = {field.name: type(field.default) for field in fields(ModelSettings)}
    for name, value in stored.items():
        if type(value) is not types.get(name):
            raise InputError(path, None, f"has a setting that LeCA does not know: {name}={value!r}")
    return ModelSettings.of(stored)
