"""``leca pack`` and ``leca import``: checkpoints or a public model to a model folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from leca import convert
from leca.errors import InputError
from leca.loading import load_model
from leca.nn.checkpoints import average_checkpoints
from leca.nn.stored_model import write_adapter, write_folder
from leca.paths import ADAPTERS
from leca.text.files import refuse_existing
from leca.text.pipeline import Pipeline


def pack(
    checkpoints: Sequence[Path],
    folder: Path,
    data: Path | None = None,
    half: bool = False,
    sentencepiece_model: Path | None = None,
    bpe_codes: Path | None = None,
    adapter: bool = False,
    tokenizer: str | None = None,
    source: str | None = None,
    target: str | None = None,
) -> None:
    """Average `checkpoints` and store them with the pipeline of `data`, by default their own."""
    model, task = average_checkpoints(checkpoints)
    if adapter and model.base is None:
        cause = "has no adapter on a public model: train with --warm-start hf:… and --lora-rank"
        raise InputError(checkpoints[0], None, cause)
    data = data or _data_of(task, checkpoints[0])
    if not data.is_dir():
        raise InputError(data, None, "is not a folder; give the training data's folder with --data")
    if tokenizer and Pipeline.is_stored_in(data):
        raise InputError(data, None, "records its own tokenizer; leave out --tokenizer")
    languages = source or task.get("source_lang"), target or task.get("target_lang")
    pipeline = Pipeline.of_data(data, *languages, sentencepiece_model, bpe_codes, tokenizer)
    pipeline = pipeline.for_method(model.settings.case)
    model.check_fits(pipeline, data)
    (write_adapter if adapter else write_folder)(model, pipeline, folder, half)


def _data_of(task: dict[str, Any], checkpoint: Path) -> Path:
    """The folder that it was trained on or, as in a released model, the dictionaries beside it."""
    named = task.get("data")
    data = Path(str(named[0] if named and isinstance(named, list) else named).split(":")[0])
    found = (folder for folder in (data, checkpoint.parent) if any(folder.glob("dict.*.txt")))
    return next(found, data)


def import_model(
    name: str, folder: Path, source: str | None = None, target: str | None = None
) -> Pipeline:
    """Store one direction of a public model, or one of ours with its adapter merged in."""
    refuse_existing(folder)  # Before the download.
    if name in ADAPTERS:
        model, pipeline = load_model(name, source, target)
    else:
        public = convert.open_public(name, source, target)
        model, pipeline = public.model(), public.pipeline
    write_folder(model, pipeline, folder)
    return pipeline
