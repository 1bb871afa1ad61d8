"""Where the words of a binarized corpus are, as arrays, so that sampling needs no Python loop."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from leca.text.codec import Codec
from leca.text.words import is_han, is_word_character

Array = NDArray[Any]
_CHUNK_SENTENCES = 50_000
_HAN_LEAD_BYTES = range(0xE4, 0xEA)


def offsets_of(counts: Array) -> Array:
    """Where each group starts, and at the end the total."""
    return np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])


def expand(counts: Array) -> tuple[Array, Array]:
    """For `counts[i]` members of group i: each member's group, and its rank in it."""
    group = np.repeat(np.arange(len(counts)), counts)
    return group, np.arange(len(group)) - offsets_of(counts)[group]


@dataclass(frozen=True)
class Sentences:
    """Token ids end to end. Every sentence ends in the end token."""

    tokens: Array
    offsets: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> list[int]:
        ids: list[int] = self.tokens[self.offsets[index] : self.offsets[index + 1]].tolist()
        return ids

    def select(self, indices: Array) -> Sentences:
        sizes = self.offsets[indices + 1] - self.offsets[indices]
        group, rank = expand(sizes)
        return Sentences(self.tokens[self.offsets[indices][group] + rank], offsets_of(sizes))


@dataclass(frozen=True)
class WordIndex:
    """The words of sentence i are numbers ``offsets[i]`` to ``offsets[i + 1] - 1``."""

    offsets: Array
    #: Each word's span within its sentence.
    start: Array
    end: Array
    #: Equal for equal words.
    type: Array
    #: Whether the next word follows with no punctuation between, in the same sentence.
    joins_next: Array

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def frequent_types(self, count: int) -> Array:
        types, occurrences = np.unique(self.type, return_counts=True)
        return np.asarray(types[np.argsort(-occurrences, kind="stable")[:count]])


class WordFinder:
    """Finds words among subword ids, by the rule of `leca.text.words.word_spans`."""

    def __init__(self, codec: Codec) -> None:
        surfaces = [surface or b" " for surface in codec.surfaces]
        self._closes = np.array([surface.endswith(b" ") for surface in surfaces])
        self._bare_space = np.array([surface == b" " for surface in codec.surfaces])
        self._closes &= ~self._bare_space
        self._marks_next, self._marks_last = np.zeros((2, len(surfaces)), bool)
        self._marks_next[list(codec.markers_before)] = True
        self._marks_last[list(codec.markers_after)] = True
        markers = self._marks_next | self._marks_last
        self._closes &= ~markers
        self._spells = np.array([_spells_a_word(surface) for surface in surfaces])
        self._opens = np.array([surface.startswith(b" ") for surface in surfaces]) & ~markers
        if codec.unspaced and codec.tokenizer.name == "none":
            # Nothing marks the words of raw Chinese, so every piece counts as one.
            self._opens |= np.array([_starts_han(surface) for surface in surfaces])
        self._hashes = np.random.default_rng(0).integers(0, 2**32, (3, len(surfaces)), np.uint32)

    def index(self, sentences: Sentences) -> WordIndex:
        cuts = [*range(0, max(1, len(sentences)), _CHUNK_SENTENCES), len(sentences)]
        chunks = [
            self._index_chunk(sentences.tokens, sentences.offsets[first : last + 1])
            for first, last in pairwise(cuts)
        ]
        counts, *columns = map(np.concatenate, zip(*chunks, strict=True))
        return WordIndex(offsets_of(counts), *columns)

    def _index_chunk(self, all_tokens: Array, offsets: Array) -> tuple[Array, ...]:
        tokens = all_tokens[offsets[0] : offsets[-1]].astype(np.intp)
        offsets = offsets - offsets[0]
        opens = self._opens[tokens] | np.roll(self._closes[tokens], 1)
        letters = np.flatnonzero(self._spells[tokens])
        unit = np.cumsum(opens)[letters]
        start = letters[np.diff(unit, prepend=-1) != 0]
        end = letters[np.diff(unit, append=-1) != 0] + 1
        start -= self._bare_space[tokens[start - 1]] & ~opens[start]
        start -= self._marks_next[tokens[start - 1]]
        end += self._marks_last[tokens[end]]

        anywhere, first, last = self._hashes
        sums = np.concatenate([np.zeros(1, np.uint32), anywhere[tokens].cumsum(dtype=np.uint32)])
        types = sums[end] - sums[start] + first[tokens[start]] + last[tokens[end - 1]]
        counts = np.diff(np.searchsorted(start, offsets))
        base = np.repeat(offsets[:-1], counts)
        joins_next = end == np.roll(start, -1)
        return (
            counts,
            (start - base).astype(np.int32),
            (end - base).astype(np.int32),
            types,
            joins_next,
        )


def _spells_a_word(surface: bytes) -> bool:
    try:
        return any(map(is_word_character, surface.decode()))
    except UnicodeDecodeError:  # One byte of a rare character.
        return True


def _starts_han(surface: bytes) -> bool:
    return surface[0] in _HAN_LEAD_BYTES or is_han(surface.decode(errors="replace"))
