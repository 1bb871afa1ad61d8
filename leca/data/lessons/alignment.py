"""Word alignment for the lessons: quick, repeatable, and with no outside program.

It is IBM model 2 with fast_align's preference for the diagonal (Dyer et al. 2013), trained in both
directions at once so that they agree (Liang et al. 2006).
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from leca.data.word_index import Array, expand, offsets_of

_ROUNDS = 5
_TENSION = 2.5  # How much the diagonal is preferred. German moves its verbs far from it.
_NO_LINK = 2e-3  # The weight of translating nothing.
_SAME_WORD_COUNT = 1.0  # A name or number is its own translation, even if it occurs once.
_SMOOTHING = 0.3  # Keeps a rare word from claiming all the words around it.


class Alignment(NamedTuple):
    """For each word of a pair, the place of its translation on the other side, or −1."""

    of_source: list[int]
    of_target: list[int]


def align(sources: Sequence[Sequence[int]], targets: Sequence[Sequence[int]]) -> list[Alignment]:
    """Words are numbers, equal for equal words of either language."""
    sizes = [np.array([len(words) for words in side], np.int64) for side in (sources, targets)]
    offsets = [offsets_of(side) for side in sizes]
    types = [np.fromiter(chain.from_iterable(side), np.int64) for side in (sources, targets)]
    # A cell is a source word and a target word of the same pair.
    pair, rank = expand(sizes[0] * sizes[1])
    places = [place.astype(np.int32) for place in np.divmod(rank, sizes[1][pair])]
    words = [(offsets[side][pair] + places[side]).astype(np.int32) for side in (0, 1)]
    shares = [(places[side] + 0.5) / sizes[side][pair] for side in (0, 1)]
    prior = np.exp(-_TENSION * np.abs(shares[0] - shares[1])).astype(np.float32)
    del pair, rank, shares
    size = 1 + max(int(side.max(initial=0)) for side in types)
    entries, entry = np.unique(types[0][words[0]] * size + types[1][words[1]], return_inverse=True)
    entry_types = np.divmod(entries, size)
    same = _SAME_WORD_COUNT * (entry_types[0] == entry_types[1])

    def posterior(counts: Array, side: int) -> Array:
        """For each cell, the chance that its word of `side` translates the other."""
        given = entry_types[1 - side]
        table = counts / (np.bincount(given, counts)[given] + _SMOOTHING)
        weights = table.astype(np.float32)[entry] * prior
        totals = (np.bincount(words[side], weights) + _NO_LINK).astype(np.float32)
        return np.asarray(weights / totals[words[side]])

    together = np.bincount(entry, prior, len(entries))
    frequencies = [np.bincount(side, minlength=size) for side in types]
    # Start from the Dice coefficient, which a frequent word does not win by frequency alone.
    counts = together**2 / (frequencies[0][entry_types[0]] + frequencies[1][entry_types[1]])
    for _ in range(_ROUNDS):
        chances = [posterior(counts + same, side) for side in (0, 1)]
        counts = np.bincount(entry, chances[0] * chances[1], len(entries))

    best = []
    for side in (0, 1):
        found, likely = np.full(len(types[side]), -1), chances[side] > 0.5
        found[words[side][likely]] = places[1 - side][likely]
        best.append([found[start:end].tolist() for start, end in pairwise(offsets[side])])
    return list(map(Alignment, *best))
