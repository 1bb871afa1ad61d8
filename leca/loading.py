"""Opening a model by any of its names, as ``--model``, ``--like`` and ``--warm-start`` do.

Only a public model, or an adapter's base model, is ever fetched. The functions that need
weights import torch; the others stay quick.

`source` and `target` choose among a public model's directions, or the model if it has no name.
A model that lacks them is refused.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from leca import convert
from leca.convert.languages import SIDE_NAMES, is_one_language, meant
from leca.errors import InputError, LecaError
from leca.paths import (
    ADAPTER_FILE,
    ADAPTERS,
    ADAPTERS_FOLDER,
    BUNDLED,
    DEFAULT_MODEL,
    FORMAT_VERSION,
    PUBLIC,
    SETTINGS_FILE,
    ModelName,
    model_path,
)
from leca.text.files import read_versioned_json
from leca.text.pipeline import Pipeline, stored_languages

if TYPE_CHECKING:
    from leca.nn.stored_model import StoredModel

_BUNDLED_LANGUAGES = ("en", "de")
_USUAL_SOURCE = "en"


def is_public(name: ModelName) -> bool:
    return isinstance(name, str) and name.startswith(PUBLIC)


def load_languages(
    name: ModelName, source: str | None = None, target: str | None = None
) -> tuple[str, str]:
    """The model's own codes for its source and target language."""
    if is_public(name := model_for(name, source, target)):
        pipeline = load_pipeline(name, source, target)
        return pipeline.source.language, pipeline.target.language
    folder = _folder_of(name)
    languages = _origin_of(folder)[1] if _is_adapter(folder) else stored_languages(folder)
    _check_direction(name, languages, source, target)
    return languages


def load_pipeline(
    name: ModelName, source: str | None = None, target: str | None = None
) -> Pipeline:
    """The text pipeline of a model or of prepared data, which serves both directions."""
    if is_public(name := model_for(name, source, target)):
        return convert.open_public(str(name), source, target).pipeline
    folder = _folder_of(name)
    if not _is_adapter(folder):
        return Pipeline.load(folder)
    with _base_of(folder) as public:
        return public.pipeline


def load_model(
    name: ModelName, source: str | None = None, target: str | None = None
) -> tuple[StoredModel, Pipeline]:
    from leca.nn.stored_model import read_folder, read_usual_symbols, read_weights

    if is_public(name := model_for(name, source, target)):
        public = convert.open_public(str(name), source, target)
        return public.model(), public.pipeline
    folder = _folder_of(name)
    if source or target:
        load_languages(name, source, target)
    if not _is_adapter(folder):
        return read_folder(folder)
    adapter = read_weights(folder, ADAPTER_FILE)
    with _base_of(folder) as public:
        base = public.model()
    if base.settings.shape() != adapter.settings.shape():
        raise InputError(folder, None, f"does not fit its base model, {adapter.base}")
    weights, pipeline = base.weights | adapter.weights, public.pipeline
    usual = read_usual_symbols(folder, len(pipeline.target.vocabulary))
    return replace(adapter, weights=weights, pipeline=pipeline, usual_symbols=usual), pipeline


def model_for(name: ModelName, source: str | None, target: str | None) -> str | PathLike[str]:
    """Without a name: the first shipped model for these languages, or else OPUS-MT's."""
    if name is not None:
        return name
    source, target = (None if code in SIDE_NAMES else code for code in (source, target))
    for adapter in sorted(ADAPTERS, key=DEFAULT_MODEL.__ne__):
        sides = zip((source, target), adapter.split("-"), strict=False)
        if all(not given or meant(given, [code]) for given, code in sides):
            return ADAPTERS_FOLDER / adapter
    if not target:
        raise LecaError(f"give the language to translate {source} into with -t")
    if not source and meant(target, [_USUAL_SOURCE]):
        raise LecaError(f"give the language to translate into {target} from with -s")
    from leca.convert.opus_mt import opus_mt

    return opus_mt(source or _USUAL_SOURCE, target)


def _folder_of(name: str | PathLike[str]) -> Path:
    folder = model_path(name)
    if (folder / convert.CONFIG).is_file() and not (
        _is_adapter(folder) or Pipeline.is_stored_in(folder)
    ):
        raise InputError(
            folder, None, f"is no LeCA model; for a public one, write {PUBLIC}{folder}"
        )
    if not folder.exists():
        names = ", ".join((*ADAPTERS, BUNDLED, f"{PUBLIC}OWNER/NAME"))
        raise InputError(folder, None, f"is not a folder, nor one of {names}")
    return folder


def _check_direction(
    name: ModelName, languages: Sequence[str], source: str | None, target: str | None
) -> None:
    for given, code, way in zip((source, target), languages, ("from", "into"), strict=True):
        # Corpora and glossaries may call a side anything, such as src, and that tells nothing.
        if given and not meant(given, [code]) and is_one_language(code) and given not in SIDE_NAMES:
            raise LecaError(f"{name} does not translate {way} {given}, only {'-'.join(languages)}")


def _is_adapter(folder: Path) -> bool:
    return (folder / ADAPTER_FILE).exists()


def _origin_of(adapter: Path) -> tuple[str, tuple[str, str]]:
    """Its base model's name, and its languages."""
    content = read_versioned_json(adapter / SETTINGS_FILE, FORMAT_VERSION)
    match content.get("base"), content.get("languages"):
        case str(base), [str(source), str(target)] if is_public(base):
            return base, (source, target)
    raise InputError(adapter / SETTINGS_FILE, None, "is damaged: it names no base model")


@contextmanager
def _base_of(adapter: Path) -> Iterator[convert.PublicModel]:
    """An error in the base model, here or in reading its weights, says whose base it is."""
    base, languages = _origin_of(adapter)
    try:
        yield convert.open_public(base, *languages)
    except LecaError as error:
        if adapter.parent != ADAPTERS_FOLDER:
            raise InputError(adapter, None, f"needs its base model, but {error}") from None
        way_out = f"; --model {BUNDLED} needs no download" * (languages == _BUNDLED_LANGUAGES)
        raise LecaError(f"{adapter.name} needs its base model, but {error}{way_out}") from None
