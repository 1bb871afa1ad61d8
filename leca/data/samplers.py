"""The constraints of one training epoch, as a function of (seed, epoch) alone."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from leca.data.novel_terms import Example, NovelTerms
from leca.data.sampling import Candidates, paper_spans, robust_spans
from leca.data.word_index import Array, Sentences, WordFinder, offsets_of
from leca.text.pipeline import Pipeline

SAMPLERS = ("robust", "paper")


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
        own = slice(*self.offsets[index : index + 2])
        target = self.targets[index]
        terms = [target[a:b] for a, b in zip(self.start[own], self.end[own], strict=True)]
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
    ) -> None:
        self._sources, self._targets, self._seed = sources, targets, seed
        self._words = WordFinder(pipeline.target).index(targets)
        self._frequent = self._words.frequent_types(frequent_words)
        excluded = self._frequent
        self._novel = None
        if name == "robust":
            self._novel = NovelTerms(sources, targets, self._words, pipeline)
            excluded = np.setdiff1d(excluded, self._novel.names)
        self._candidates = Candidates(self._words, ~_is_among(self._words.type, excluded))

    def draw(self, epoch: int) -> Draw:
        rng = np.random.default_rng([self._seed, epoch])
        choose = paper_spans if self._novel is None else robust_spans
        spans = choose(self._words, self._candidates, rng)
        rewritten = {} if self._novel is None else self._novel.rewrite(spans, self._frequent, rng)
        start, end = self._words.start[spans.first], self._words.end[spans.last]
        return Draw(self._sources, self._targets, spans.offsets, start, end, rewritten)


def _is_among(types: Array, few: Array) -> Array:
    """`np.isin` in slices: in one piece it sorts a copy of the whole corpus."""
    parts = np.array_split(types, 1 + len(types) // 2**18)
    return np.concatenate([np.isin(part, few) for part in parts])
