"""The LeCA paper's figure 3, with the pointer's gate beside it."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font

from leca.errors import InputError
from leca.text.files import atomic_binary_file

if TYPE_CHECKING:
    from leca.engine.inspection import Inspection

_INCHES_A_SUBWORD, _MOST_SUBWORDS = 0.27, 200
#: As in the paper. They draw so much attention that the rest would be too faint to see.
_MASKED = ("<sep>", "</s>", ".", "。")


def plot(seen: Inspection, path: Path, mask: bool = True, font: Path | None = None) -> set[str]:
    """Returns the characters that no font has. They are drawn as their code points."""
    kind = path.suffix[1:].lower()
    if max(len(seen.source), len(seen.target)) > _MOST_SUBWORDS:
        raise InputError(path, None, f"would be unreadable with over {_MOST_SUBWORDS} subwords")
    families, missing = _fonts_for(set("".join(seen.source + seen.target)), font)
    missing = set() if kind == "svg" else missing  # There the reader's own fonts draw the text.
    stand_ins = {ord(character): f"U+{ord(character):04X}" for character in missing}
    source, target = ([s.translate(stand_ins) for s in side] for side in (seen.source, seen.target))
    hidden = [mask and label in _MASKED for label in seen.source]

    settings: Any = {"font.family": families, "text.parse_math": False, "text.usetex": False}
    with rc_context({**settings, "svg.fonttype": "none", "pdf.fonttype": 42}):
        widths = [len(source)] * 2 + [4] * (seen.gate is not None)
        height = max(len(source), len(target), 6)
        size = 3.5 + _INCHES_A_SUBWORD * sum(widths), 1.7 + _INCHES_A_SUBWORD * height
        figure = Figure(size, dpi=110, layout="constrained")
        panels = figure.subplots(1, len(widths), width_ratios=widths)
        _heat_map(panels[0], "Encoder self-attention", seen.self_attention, source, source, hidden)
        _heat_map(
            panels[1], "Decoder cross-attention", seen.cross_attention, target, source, hidden
        )
        if seen.gate is not None:
            _gate_bars(panels[2], seen.gate)
        with atomic_binary_file(path) as stream, warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(stream, format=kind)
    return missing


def _heat_map(
    axes: Axes,
    title: str,
    weights: Sequence[Sequence[float]],
    rows: Sequence[str],
    columns: Sequence[str],
    hidden: Sequence[bool],
) -> None:
    shown = np.where(hidden, 0.0, np.array(weights))
    axes.imshow(shown, cmap="Blues", vmin=0, aspect="auto", interpolation="nearest")
    axes.set_title(title, fontsize=11)
    axes.set_xticks(range(len(columns)), columns, rotation=90)
    axes.set_yticks(range(len(rows)), rows)
    axes.tick_params(length=0)
    if "<sep>" in columns:
        axes.axvline(columns.index("<sep>") - 0.5, color="grey", linewidth=0.8)


def _gate_bars(axes: Axes, gate: Sequence[float]) -> None:
    axes.barh(range(len(gate)), [1 - g for g in gate], color="tab:orange")
    axes.set(xlim=(0, 1), ylim=(len(gate) - 0.5, -0.5), yticks=[], xticks=[0, 1])
    axes.set_title("Copied, 1 − g", fontsize=11)


def _fonts_for(characters: set[str], first: Path | None) -> tuple[list[str], set[str]]:
    """Font families that cover `characters`, and the characters left over."""
    default = font_manager.findfont("DejaVu Sans")
    # matplotlib's own list is a cache, which misses fonts that were installed after it.
    installed = sorted(font_manager.findSystemFonts())
    paths = [str(path) for path in (first, default, *installed) if path]
    families, missing = [], set(characters)
    for path in paths:
        try:
            face = FT2Font(path)
            covered = {c for c in missing if face.get_char_index(ord(c))}
            if covered or path == default:
                font_manager.fontManager.addfont(path)
                families.append(face.family_name)
                missing -= covered
        except (OSError, RuntimeError):
            if first and path == str(first):
                raise InputError(first, None, "is not a font that can be read") from None
        if not missing and "DejaVu Sans" in families:
            break
    return families, missing
