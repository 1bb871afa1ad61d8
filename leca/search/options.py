"""The settings of a search."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from leca.errors import LecaError

ENFORCE_MODES = ("soft", "hard", "grid")
_FULL_BANKS = 64
_GRID_MARGIN, _BEAM_MARGIN = 6.0, 2.0


@dataclass(frozen=True)
class SearchOptions:
    """Named as fairseq's flags are, and with its defaults."""

    beam: int = 5
    nbest: int = 1
    lenpen: float = 1.0
    #: A translation has at most ``max_len_a × source length + max_len_b`` tokens, plus the terms'.
    max_len_a: float = 0.0
    max_len_b: int = 200
    min_len: int = 1
    unkpen: float = 0.0
    temperature: float = 1.0
    no_repeat_ngram_size: int = 0

    #: Stop a sentence once no open hypothesis is ahead of its best finished one. This is faster,
    #: but may change the result, since a longer hypothesis can still raise its mean score.
    early_stop: bool = False
    #: Prune nothing: keep the whole beam, and in every bank of a grid, as Hokamp and Liu do.
    full_grid: bool = False
    #: Sentences searched together. Long sentences and large grids make smaller batches.
    batch_size: int = 64

    def __post_init__(self) -> None:
        for name in ("beam", "nbest", "batch_size"):
            value = getattr(self, name)
            if not isinstance(value, int) or value < 1:
                raise LecaError(f"{name} must be a whole number from 1 up, not {value!r}")
        if self.nbest > self.beam:
            raise LecaError(f"nbest ({self.nbest}) cannot be more than the beam ({self.beam})")
        if self.temperature <= 0:
            raise LecaError("the temperature must be above 0")

    def for_text(self) -> SearchOptions:
        """Without ``<unk>``, and with a limit that suits any language pair but ends loops soon."""
        return replace(self, unkpen=math.inf, max_len_a=3.0, max_len_b=20)

    def bank_width(self, banks: int) -> int:
        """The most hypotheses in each bank of a grid: the beam, as far as memory allows."""
        return max(self.nbest, min(self.beam, self.beam * _FULL_BANKS // banks))

    @property
    def prunes(self) -> bool:
        """Whether a search may drop hypotheses to save time. An n-best list needs them all."""
        return self.nbest == 1 and not self.full_grid

    @property
    def grid_margin(self) -> float:
        """In log-probability, how far behind a hypothesis of the grid may fall."""
        return _GRID_MARGIN if self.prunes else math.inf

    @property
    def beam_margin(self) -> float:
        """The same for a beam in int8."""
        return _BEAM_MARGIN if self.prunes else math.inf
