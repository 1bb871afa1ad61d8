"""The ways of handling case, by the names that ``--case`` takes."""

from __future__ import annotations

#: Each method, and how its target text is stored. Methods that agree on that can share data.
SCHEMES = {
    "none": "cased",
    "lc": "lower",
    "nrc": "lower",
    "tc": "truecased",
    "lct": "markers before",
    "rct": "markers after",
    "pre": "labels",
    "pos": "labels",
    "syn": "labels",
    "joint": "labels",
}
METHODS = tuple(SCHEMES)


def predicts_labels(method: str) -> bool:
    """Whether each step emits a (token, case) pair, numbered ``case × vocabulary size + token``."""
    return SCHEMES[method] == "labels"


def is_lossless(method: str) -> bool:
    return SCHEMES[method] not in ("lower", "truecased")
