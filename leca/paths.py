"""Where the package and its bundled model are."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

# Not resolved: fairseq refuses a --user-dir that it already knows under another spelling.
PACKAGE = Path(__file__).absolute().parent
BUNDLED = "bundled"


def model_path(model: str | PathLike[str] | None) -> Path:
    """None and the word ``bundled`` name the bundled model. Write ``./bundled`` for a folder."""
    return PACKAGE / BUNDLED if model is None or model == BUNDLED else Path(model)
