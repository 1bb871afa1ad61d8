"""The constraints of one training epoch, as a function of (seed, epoch) alone."""

from __future__ import annotations

import random
from dataclasses import dataclass, field

import numpy as np

from leca.data.lessons import Example, Lessons
from leca.data.lessons.corpus import MOST_ALIGNED_WORDS
from leca.data.sampling import Candidates, paper_spans
from leca.data.word_index import Array, Sentences, WordFinder, offsets_of
from leca.text.pipeline import Pipeline

SAMPLERS = ("robust", "paper")
# Lessons are a Python loop, and alignment compares every word of a pair with every other. These
# limits keep an epoch's draw to a minute or two on a corpus of any size.
_MOST_LESSONS, _MOST_WORD_PAIRS = 250_000, 30_000_000


@dataclass(frozen=True)
class Draw:
    """Constraints as token spans of the targets, and the pairs that were rewritten instead."""

    sources: Sentences
    targets: Sentences
    offsets: Array
    start: Array
    end: Array
    rewritten: dict[int, Example] = field(default_factory=dict)

    def __getitem__(self, index: int) -> Example:
        if index in self.rewritten:
            return self.rewritten[index]
        spans = slice(*self.offsets[index : index + 2])
        target = self.targets[index]
        terms = [target[a:b] for a, b in zip(self.start[spans], self.end[spans], strict=True)]
        return Example(self.sources[index], target, terms)

    def sizes(self) -> tuple[Array, Array]:
        """The lengths of the sources with their constraints, and of the targets."""
        appended = np.diff(offsets_of(self.end - self.start + 1)[self.offsets])
        sources, targets = np.diff(self.sources.offsets) + appended, np.diff(self.targets.offsets)
        for index, example in self.rewritten.items():
            sources[index] = len(example.source) + sum(len(term) + 1 for term in example.terms)
            targets[index] = len(example.target)
        return sources, targets


class Sampler:
    """`name` is ``paper`` (section 3.3 of the LeCA paper) or ``robust`` (ours)."""

    def __init__(
        self,
        name: str,
        sources: Sentences,
        targets: Sentences,
        pipeline: Pipeline,
        frequent_words: int,
        seed: int,
        ties: bool = False,
    ) -> None:
        self._sources, self._targets, self._seed = sources, targets, seed
        self._robust, self._settings = name == "robust", (pipeline, frequent_words, ties)
        self._words = WordFinder(pipeline.target).index(targets)
        frequent = self._words.frequent_types(frequent_words)
        self._candidates = Candidates(self._words, ~_is_among(self._words.type, frequent))
        self._taught: tuple[list[int], Lessons] | None = None

    def draw(self, epoch: int) -> Draw:
        """The paper's constraints, for ``robust`` only in the pairs that get no lesson."""
        rng = np.random.default_rng([self._seed, epoch])
        spans = paper_spans(self._words, self._candidates, rng)
        rewritten = self._with_lessons(rng) if self._robust else {}
        start, end = self._words.start[spans.first], self._words.end[spans.last]
        return Draw(self._sources, self._targets, spans.offsets, start, end, rewritten)

    def _with_lessons(self, rng: np.random.Generator) -> dict[int, Example]:
        order = rng.permutation(len(self._words))[:_MOST_LESSONS]
        sizes = np.diff(self._words.offsets)[order]
        costs = np.where(sizes <= MOST_ALIGNED_WORDS, sizes**2, sizes)
        chosen = sorted(order[np.cumsum(costs) <= _MOST_WORD_PAIRS].tolist())
        if self._taught is None or self._taught[0] != chosen:
            pipeline = self._settings[0]
            texts = [
                (pipeline.source.join(self._sources[i]), pipeline.target.join(self._targets[i]))
                for i in chosen
            ]
            self._taught = chosen, Lessons(texts, *self._settings)
        lessons, dice = self._taught[1], random.Random(int(rng.integers(2**63)))
        examples = ((index, lessons.example(row, dice)) for row, index in enumerate(chosen))
        return {index: example for index, example in examples if example is not None}


def _is_among(types: Array, few: Array) -> Array:
    """`np.isin` in slices: in one piece it sorts a copy of the whole corpus."""
    parts = np.array_split(types, 1 + len(types) // 2**18)
    return np.concatenate([np.isin(part, few) for part in parts])
