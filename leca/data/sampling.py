"""Drawing constraints from references, for a whole corpus at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from leca.data.word_index import Array, WordIndex, offsets_of

#: Section 4.1 of the LeCA paper: the chance of 0, 1, 2, 3 and 4 constrained words.
PAPER_WORD_COUNTS = (0.4, 0.1, 0.2, 0.2, 0.1)


@dataclass(frozen=True)
class Spans:
    """Constraints as word ranges, `first` to `last` inclusive, grouped by sentence and shuffled."""

    offsets: Array
    first: Array
    last: Array

    @classmethod
    def shuffled(
        cls, sentence: Array, first: Array, last: Array, total: int, rng: np.random.Generator
    ) -> Spans:
        order = np.argsort(sentence + rng.random(len(sentence)) / 2, kind="stable")
        return cls(offsets_of(np.bincount(sentence, minlength=total)), first[order], last[order])


class Candidates:
    """The words that a constraint may be drawn from, by sentence."""

    def __init__(self, words: WordIndex, allowed: Array) -> None:
        self.words = np.flatnonzero(allowed)
        self.offsets = np.searchsorted(self.words, words.offsets)
        self.counts = np.diff(self.offsets)


def paper_spans(
    words: WordIndex,
    candidates: Candidates,
    rng: np.random.Generator,
    chances: Sequence[float] = PAPER_WORD_COUNTS,
) -> Spans:
    """Section 3.3: draw k, pick k candidate words, join neighbours into phrases, shuffle."""
    most = len(chances) - 1
    wanted = np.minimum(rng.choice(most + 1, len(words), p=chances), candidates.counts)
    unused = np.iinfo(np.int32).max
    ranks = np.full((len(words), most), unused, np.int32)
    for draw in range(most):
        # Floyd's algorithm: a uniform subset with one draw for each member.
        rows = np.flatnonzero(wanted > draw)
        top = candidates.counts[rows] - wanted[rows] + draw
        rank = rng.integers(0, top + 1)
        ranks[rows, draw] = np.where((ranks[rows, :draw] == rank[:, None]).any(1), top, rank)
    ranks.sort(axis=1)
    sentence = np.repeat(np.arange(len(words)), wanted)
    picked = candidates.words[candidates.offsets[sentence] + ranks[ranks != unused]]
    continues = (np.roll(picked, -1) == picked + 1) & words.joins_next[picked]
    opens = ~np.roll(continues, 1)
    return Spans.shuffled(sentence[opens], picked[opens], picked[~continues], len(words), rng)
