"""A model's settings and weights, and the folders that hold them."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Container
from dataclasses import dataclass, fields, replace
from pathlib import Path
from textwrap import wrap
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from leca.errors import InputError, LecaError
from leca.nn import adapters
from leca.nn.settings import ModelSettings
from leca.paths import ADAPTER_FILE, FORMAT_VERSION, SETTINGS_FILE, USUAL_SYMBOLS_FILE, WEIGHTS_FILE
from leca.text.files import atomic_file, atomic_folder, read_lines, read_versioned_json, write_json
from leca.text.pipeline import Pipeline

SOURCE_TABLE, TARGET_TABLE, OUTPUT_TABLE = VOCABULARY_TABLES = (
    "encoder.embed_tokens.weight",
    "decoder.embed_tokens.weight",
    "decoder.output_projection.weight",
)
OUTPUT_BIAS = "decoder.output_projection.bias"
OTHER_DICTIONARIES = (
    "its dict.*.txt are not those that the model was trained with, line for line; "
    "use the originals, or `leca prepare --like`"
)
#: Under this key, the header of the weights' file says what they were trained with.
_TRAINED_WITH = "trained_with"
_LEAST_SORTED_WORDS = 30


def dictionary_checksum(pipeline: Pipeline) -> str:
    pieces = [codec.vocabulary.pieces for codec in (pipeline.source, pipeline.target)]
    return hashlib.sha256(json.dumps(pieces).encode()).hexdigest()


@dataclass(frozen=True)
class StoredModel:
    settings: ModelSettings
    #: Under fairseq's names, with any adapters not yet merged in.
    weights: dict[str, Tensor]
    #: A checkpoint has none of its own: it names the data folder that it was trained on.
    pipeline: Pipeline | None = None
    #: ``hf:NAME@COMMIT`` if the weights, adapters apart, are those of that public model.
    base: str | None = None
    #: Of the dictionaries that it was trained with. Older models and fairseq's own have none.
    dictionary_checksum: str | None = None
    #: A shipped adapter lists the symbols that its target language needs, copies apart.
    usual_symbols: Tensor | None = None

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
        if self.dictionary_checksum not in (None, dictionary_checksum(pipeline)):
            raise InputError(place, None, OTHER_DICTIONARIES)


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
    weights = adapters.merged(untied(model.weights, model.settings))
    whole = replace(model, weights=weights, dictionary_checksum=dictionary_checksum(pipeline))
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
    # Neither of these shows in the weights' shapes.
    heads = {k: v for k, v in vars(model.settings).items() if k.endswith("attention_heads")}
    trained_with = json.dumps({"settings": heads, "dictionaries": model.dictionary_checksum})
    (folder / name).write_bytes(safetensors.torch.save(weights, {_TRAINED_WITH: trained_with}))
    content = {"format_version": FORMAT_VERSION, **origin, "settings": vars(model.settings)}
    write_json(folder / SETTINGS_FILE, content)


def read_folder(folder: Path) -> tuple[StoredModel, Pipeline]:
    """A folder from `write_folder`."""
    model = read_weights(folder, WEIGHTS_FILE)
    pipeline = Pipeline.load(folder).for_method(model.settings.case)
    if not all(table in model.weights for table in VOCABULARY_TABLES):
        raise InputError(folder / WEIGHTS_FILE, None, "is cut off or damaged")
    _check_layers(model, folder / SETTINGS_FILE)
    model.check_fits(pipeline, folder)
    if model.dictionary_checksum is None:
        _refuse_sorted_dictionaries(pipeline, folder)
    return replace(model, pipeline=pipeline), pipeline


def _check_layers(model: StoredModel, path: Path) -> None:
    """Refuse settings that the weights' names and shapes contradict."""
    settings = vars(model.settings)
    for side in ("encoder", "decoder"):
        query = re.compile(rf"{side}\.layers\.\d+\.self_attn\.q_proj\.weight")
        shapes = [value.shape for key, value in model.weights.items() if query.fullmatch(key)]
        heads = settings[f"{side}_attention_heads"]
        actual = {f"{side}_layers": len(shapes)}
        for rows, width in shapes:
            actual[f"{side}_embed_dim"] = width
            if model.settings.t5_layers:
                actual[f"{side}_attention_heads"] = rows // max(1, model.settings.head_dim)
            elif heads < 1 or rows % heads:
                cause = f"has {side}_attention_heads {heads}, which do not divide the width {rows}"
                raise InputError(path, None, cause)
        _check_settings(model.settings, actual, path)


def _check_settings(settings: ModelSettings, actual: dict[str, int], path: Path) -> None:
    for name, value in actual.items():
        if (given := getattr(settings, name)) != value:
            raise InputError(path, None, f"has {name} {given}, but the weights have {value}")


def _refuse_sorted_dictionaries(pipeline: Pipeline, folder: Path) -> None:
    for codec in (pipeline.source, pipeline.target):
        # Every locale sorts such words alike.
        words = [piece for piece in codec.vocabulary.pieces if re.fullmatch("[a-z]+", piece)]
        if len(words) >= _LEAST_SORTED_WORDS and sorted(words) in (words, words[::-1]):
            cause = "has been sorted, but a symbol's line is its id; restore the original"
            raise InputError(folder / f"dict.{codec.language}.txt", None, cause)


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
        with safe_open(folder / name, "pt") as file:
            trained_with = json.loads((file.metadata() or {}).get(_TRAINED_WITH, "{}"))
    except OSError as error:
        raise InputError(folder / name, None, f"cannot be read: {error.strerror}") from None
    except (SafetensorError, ValueError):
        raise InputError(folder / name, None, "is cut off or damaged") from None
    weights = retied({key: value.float() for key, value in stored.items()}, settings)
    _check_settings(settings, trained_with.get("settings", {}), folder / SETTINGS_FILE)
    checksum = trained_with.get("dictionaries")
    return StoredModel(settings, weights, base=content.get("base"), dictionary_checksum=checksum)


def write_usual_symbols(folder: Path, usual: Container[int], count: int) -> None:
    marks = "".join(str(int(symbol in usual)) for symbol in range(count))
    with atomic_file(folder / USUAL_SYMBOLS_FILE) as file:
        file.write("\n".join(wrap(marks, 100)) + "\n")


def read_usual_symbols(folder: Path, count: int) -> Tensor | None:
    """The file has a 1 for each usual symbol and a 0 for each other, in the order of their ids."""
    path = folder / USUAL_SYMBOLS_FILE
    if not path.exists():
        return None
    marks = "".join(read_lines(path))
    if len(marks) != count or set(marks) != {"0", "1"}:
        raise InputError(path, None, "is cut off or damaged")
    return torch.tensor([symbol for symbol, mark in enumerate(marks) if mark == "1"])


def _settings_of(stored: object, path: Path) -> ModelSettings:
    if not isinstance(stored, dict):
        raise InputError(path, None, "is damaged: it has no settings")
    types = {field.name: type(field.default) for field in fields(ModelSettings)}
    for name, value in stored.items():
        if type(value) is not types.get(name):
            raise InputError(path, None, f"has a setting that LeCA does not know: {name}={value!r}")
    return ModelSettings.of(stored)
