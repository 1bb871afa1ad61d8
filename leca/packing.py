"""``leca pack``: checkpoints to a self-contained model folder."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from leca.errors import InputError
from leca.nn.stored_model import average_checkpoints, write_adapter, write_folder
from leca.text.pipeline import Pipeline


def pack(
    checkpoints: Sequence[Path],
    folder: Path,
    data: Path | None = None,
    half: bool = False,
    sentencepiece_model: Path | None = None,
    bpe_codes: Path | None = None,
    adapter: bool = False,
) -> None:
    """Average `checkpoints` and store them with the pipeline of `data`, by default their own."""
    model, task = average_checkpoints(checkpoints)
    if adapter and model.base is None:
        cause = "has no adapter on a public model: train with --warm-start hf:… and --lora-rank"
        raise InputError(checkpoints[0], None, cause)
    data = data or Path(str(task.get("data")).split(":")[0])
    if not data.is_dir():
        raise InputError(data, None, "is not a folder; give the training data's folder with --data")
    languages = task.get("source_lang"), task.get("target_lang")
    pipeline = Pipeline.of_data(data, *languages, sentencepiece_model, bpe_codes)
    pipeline = pipeline.for_method(model.settings.case)
    model.check_fits(pipeline, data)
    (write_adapter if adapter else write_folder)(model, pipeline, folder, half)
