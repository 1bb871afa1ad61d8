"""Opening a model by any of its names, as ``--model``, ``--like`` and ``--warm-start`` do.

Only a public model, or an adapter's base model, is ever fetched. The functions that need
weights import torch; the others stay quick.
"""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from leca import convert
from leca.errors import InputError
from leca.paths import ADAPTER_FILE, FORMAT_VERSION, PUBLIC, SETTINGS_FILE, ModelName, model_path
from leca.text.files import read_versioned_json
from leca.text.pipeline import Pipeline

if TYPE_CHECKING:
    from leca.nn.stored_model import StoredModel


def load_pipeline(
    name: ModelName, source: str | None = None, target: str | None = None
) -> Pipeline:
    """The text pipeline of a model or of prepared data. The languages choose a public model's."""
    if _is_public(name):
        return convert.open_public(str(name), source, target).pipeline
    folder = model_path(name)
    return _base_of(folder).pipeline if _is_adapter(folder) else Pipeline.load(folder)


def load_model(
    name: ModelName, source: str | None = None, target: str | None = None
) -> tuple[StoredModel, Pipeline]:
    """A model with its pipeline. The languages choose among a public model's directions."""
    from leca.nn.stored_model import read_folder, read_weights

    if _is_public(name):
        public = convert.open_public(str(name), source, target)
        return public.model(), public.pipeline
    folder = model_path(name)
    if not _is_adapter(folder):
        return read_folder(folder)
    adapter, public = read_weights(folder, ADAPTER_FILE), _base_of(folder)
    base = public.model()
    if base.settings.shape() != adapter.settings.shape():
        raise InputError(folder, None, f"does not fit its base model, {adapter.base}")
    weights = base.weights | adapter.weights
    return replace(adapter, weights=weights, pipeline=public.pipeline), public.pipeline


def _is_public(name: ModelName) -> bool:
    return isinstance(name, str) and name.startswith(PUBLIC)


def _is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_FILE).exists()


def _base_of(adapter: Path) -> convert.PublicModel:
    content = read_versioned_json(adapter / SETTINGS_FILE, FORMAT_VERSION)
    match content.get("base"), content.get("languages"):
        case str(base), [str(source), str(target)] if _is_public(base):
            return convert.open_public(base, source, target)
    raise InputError(adapter / SETTINGS_FILE, None, "is damaged: it names no base model")
