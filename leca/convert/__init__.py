"""Public models, in the Hugging Face hub's layout, as LeCA models. A module for each family."""

from __future__ import annotations

from leca.convert.family import PublicModel
from leca.convert.hub import Files
from leca.convert.t5 import T5
from leca.errors import LecaError

__all__ = ["PublicModel", "open_public"]

#: By the ``model_type`` of their config.json.
FAMILIES: dict[str, type[PublicModel]] = {"t5": T5}


def open_public(name: str, source: str | None = None, target: str | None = None) -> PublicModel:
    """`name` is ``hf:OWNER/NAME``, perhaps with ``@COMMIT``, or ``hf:FOLDER``."""
    files = Files(name)
    kind = files.json("config.json").get("model_type")
    if kind not in FAMILIES:
        raise LecaError(f"{name} is a {kind} model; LeCA reads {', '.join(FAMILIES)}")
    return FAMILIES[kind](files, source, target)
