"""Public models, in the Hugging Face hub's layout, as LeCA models. A module for each family."""

from __future__ import annotations

from leca.convert.family import PublicModel
from leca.convert.fsmt import Fsmt
from leca.convert.hub import CONFIG, open_files
from leca.convert.m2m100 import M2M100
from leca.convert.marian import Marian
from leca.convert.t5 import T5
from leca.errors import LecaError

__all__ = ["CONFIG", "PublicModel", "open_public"]

#: By the ``model_type`` of their config.json.
FAMILIES: dict[str, type[PublicModel]] = {
    "fsmt": Fsmt,
    "m2m_100": M2M100,
    "marian": Marian,
    "t5": T5,
}


def open_public(name: str, source: str | None = None, target: str | None = None) -> PublicModel:
    """`name` is ``hf:OWNER/NAME``, perhaps with ``@COMMIT``, or ``hf:FOLDER``.

    Without ``hf:``, it must be on this machine already.
    """
    files = open_files(name)
    kind = files.json(CONFIG).get("model_type", str)
    if kind not in FAMILIES:
        raise LecaError(f"{files.name} is a {kind} model; LeCA reads {', '.join(FAMILIES)}")
    return FAMILIES[kind](files, source, target)
