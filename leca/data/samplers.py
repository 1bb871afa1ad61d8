"""The constraints of one training epoch, as a function of (seed, epoch) alone."""

from __future__ import annotations

import random
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np

from leca.data.lessons import Example, Lessons
from leca.data.lessons.corpus import MOST_ALIGNED_WORDS
from leca.data.sampling import Candidates, paper_spans
from leca.data.word_index import Array, Sentences, WordFinder, offsets_of
from leca.errors import LecaError
from leca.terms.term import MAX_TERMS
from leca.text.pipeline import Pipeline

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


@dataclass(eq=False, repr=False)
class Sampler(ABC):
    sources: Sentences
    targets: Sentences
    pipeline: Pipeline
    frequent_words: int
    seed: int
    ties: bool = False
    formality: bool = False

    @abstractmethod
    def draw(self, epoch: int) -> Draw:
        """The same for the same seed and epoch, so that all ranks and a resumed run agree."""


class TextSampler(Sampler):
    """The easy base for a sampler of your own: it sees one pair at a time, as plain text."""

    @abstractmethod
    def terms(self, source: str, target: str, rng: random.Random) -> list[str]:
        """The phrases to append to `source`. Any randomness must come from `rng`."""

    def draw(self, epoch: int) -> Draw:
        rng, rewritten = random.Random(f"{self.seed} {epoch}"), {}
        source_codec, target_codec = self.pipeline.source, self.pipeline.target
        for index in range(len(self.targets)):
            source, target = self.sources[index], self.targets[index]
            terms = self.terms(source_codec.decode(source), target_codec.decode(target), rng)
            if not isinstance(terms, list) or len(terms) > MAX_TERMS:
                name = type(self).__name__
                raise LecaError(f"{name}.terms must return a list of at most {MAX_TERMS} phrases")
            if symbols := [target_codec.encode_term(term) for term in terms if term.strip()]:
                rewritten[index] = Example(source, target, symbols)
        offsets = np.zeros(len(self.targets) + 1, np.int64)
        return Draw(self.sources, self.targets, offsets, offsets[:0], offsets[:0], rewritten)


@dataclass(eq=False, repr=False)
class PaperSampler(Sampler):
    """Section 3.3 of the LeCA paper."""

    def __post_init__(self) -> None:
        self._words = WordFinder(self.pipeline.target).index(self.targets)
        frequent = self._words.frequent_types(self.frequent_words)
        self._candidates = Candidates(self._words, ~_is_among(self._words.type, frequent))

    def draw(self, epoch: int) -> Draw:
        rng = np.random.default_rng([self.seed, epoch])
        spans = paper_spans(self._words, self._candidates, rng)
        start, end = self._words.start[spans.first], self._words.end[spans.last]
        return Draw(self.sources, self.targets, spans.offsets, start, end, self._rewritten(rng))

    def _rewritten(self, rng: np.random.Generator) -> dict[int, Example]:
        return {}


class RobustSampler(PaperSampler):
    """Ours: lessons, and the paper's constraints only in the pairs that get none."""

    _taught: tuple[list[int], Lessons] | None = None

    def _rewritten(self, rng: np.random.Generator) -> dict[int, Example]:
        order = rng.permutation(len(self._words))[:_MOST_LESSONS]
        sizes = np.diff(self._words.offsets)[order]
        costs = np.where(sizes <= MOST_ALIGNED_WORDS, sizes**2, sizes)
        chosen = sorted(order[np.cumsum(costs) <= _MOST_WORD_PAIRS].tolist())
        if self._taught is None or self._taught[0] != chosen:
            pipeline = self.pipeline
            texts = [
                (pipeline.source.join(self.sources[i]), pipeline.target.join(self.targets[i]))
                for i in chosen
            ]
            self._taught = (
                chosen,
                Lessons(texts, pipeline, self.frequent_words, self.ties, self.formality),
            )
        lessons, dice = self._taught[1], random.Random(int(rng.integers(2**63)))
        examples = ((index, lessons.example(row, dice)) for row, index in enumerate(chosen))
        return {index: example for index, example in examples if example is not None}


#: The choices of ``--sampler``.
SAMPLERS: dict[str, type[Sampler]] = {"robust": RobustSampler, "paper": PaperSampler}
_Class = TypeVar("_Class", bound=type[Sampler])


def register_sampler(name: str) -> Callable[[_Class], _Class]:
    """A class decorator that adds ``--sampler NAME``."""

    def register(sampler: _Class) -> _Class:
        if SAMPLERS.setdefault(name, sampler) is not sampler:
            raise LecaError(f"there is a sampler named {name!r} already")
        return sampler

    return register


def _is_among(types: Array, few: Array) -> Array:
    """`np.isin` in slices: in one piece it sorts a copy of the whole corpus."""
    parts = np.array_split(types, 1 + len(types) // 2**18)
    return np.concatenate([np.isin(part, few) for part in parts])
