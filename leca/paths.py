"""Where the package and its models are, and what a model's name means."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

# Not resolved: fairseq refuses a --user-dir that it already knows under another spelling.
PACKAGE = Path(__file__).absolute().parent
DEFAULT_MODEL, BUNDLED = "en-de", "bundled"
#: The models whose adapters are in the package.
ADAPTERS_FOLDER, ADAPTERS = PACKAGE / "adapters", ("en-de", "en-de-large", "en-fr")
#: The flag files for fairseq-train.
CONFIGS = PACKAGE / "configs"
#: Begins the name of a public model.
PUBLIC = "hf:"

#: Of a model folder, and its files.
FORMAT_VERSION = 3
SETTINGS_FILE, WEIGHTS_FILE, ADAPTER_FILE = "model.json", "model.safetensors", "adapter.safetensors"
USUAL_SYMBOLS_FILE = "usual_symbols.txt"
#: Of a model folder or of prepared data.
PIPELINE_FILE = "pipeline.json"

ModelName = str | PathLike[str] | None


def model_path(model: str | PathLike[str]) -> Path:
    """The folder or file that a name without ``hf:`` means."""
    # People name their own models and data after the languages too, and theirs come first.
    if model in ADAPTERS and not _holds_model_or_data(Path(model)):
        return ADAPTERS_FOLDER / model
    return PACKAGE / BUNDLED if model == BUNDLED else Path(model)


def _holds_model_or_data(folder: Path) -> bool:
    return any((folder / name).exists() for name in (SETTINGS_FILE, PIPELINE_FILE))
