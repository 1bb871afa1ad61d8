"""Rewrites training pairs so that their constraints are words the corpus never had."""

from __future__ import annotations

import random
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from leca.data.made_up_words import WordMaker
from leca.data.sampling import Spans
from leca.data.word_index import Array, Sentences, WordFinder, WordIndex, expand
from leca.errors import LecaError
from leca.text.codec import Codec
from leca.text.pipeline import Pipeline

_REWRITTEN_SHARE = 0.4
# Rewriting is a Python loop. The cap keeps it to seconds on a corpus of any size.
_MOST_REWRITTEN = 50_000
_MOST_WORD_PAIRS = 8_000_000
_LEAST_DICE = 0.1
_MOST_REAL_WORDS = 20_000

Edit = tuple[int, int, list[int]]  # start, end, replacement


@dataclass(frozen=True)
class Example:
    source: list[int]
    target: list[int]
    terms: list[list[int]]


def likely_translations(source: WordIndex, target: WordIndex) -> dict[int, int]:
    """For each target word type, the source type with the highest Dice coefficient."""
    source_counts, target_counts = np.diff(source.offsets), np.diff(target.offsets)
    sentence, rank = expand(source_counts * target_counts)
    source_types, source_ids, source_totals = _numbered(source.type)
    target_types, target_ids, target_totals = _numbered(target.type)
    width = target_counts[sentence]
    left = source_ids[source.offsets[sentence] + rank // width]
    right = target_ids[target.offsets[sentence] + rank % width]
    pairs, together = np.unique(left * len(target_types) + right, return_counts=True)
    left, right = np.divmod(pairs, max(1, len(target_types)))
    dice = 2 * together / (source_totals[left] + target_totals[right])
    dice += 0.2 * (source_types[left] == target_types[right])  # A name is its own translation.
    likely = np.flatnonzero(dice >= _LEAST_DICE)
    best_last = likely[np.argsort(dice[likely], kind="stable")]
    keys, values = target_types[right[best_last]], source_types[left[best_last]]
    return dict(zip(keys.tolist(), values.tolist(), strict=True))


def _numbered(types: Array) -> tuple[Array, Array, Array]:
    return np.unique(types, return_inverse=True, return_counts=True)


def _real_words(sentences: Sentences, words: WordIndex, codec: Codec) -> list[str]:
    _, firsts = np.unique(words.type, return_index=True)
    firsts = firsts[:_MOST_REAL_WORDS]
    bases = sentences.offsets[np.searchsorted(words.offsets, firsts, "right") - 1]
    spans = zip(bases + words.start[firsts], bases + words.end[firsts], strict=True)
    texts = (codec.join(sentences.tokens[start:end].tolist()) for start, end in spans)
    return [text for text in texts if text.isalpha()] or ["word"]


def _edited(ids: list[int], edits: list[Edit]) -> list[int]:
    for start, end, replacement in sorted(edits, reverse=True):
        ids = ids[:start] + replacement + ids[end:]
    return ids


class NovelTerms:
    """Swaps one-word constraints for made-up words, in the constraint and the target alike.

    The source word stays (a rare synonym), becomes another made-up word (a term unknown
    in both languages) or becomes the same one (a name).
    """

    def __init__(
        self, sources: Sentences, targets: Sentences, words: WordIndex, pipeline: Pipeline
    ) -> None:
        self._sources, self._targets, self._words = sources, targets, words
        self._pipeline = pipeline
        self._source_finder = WordFinder(pipeline.source)
        # Short pairs say the most about which word translates which.
        cost = np.diff(words.offsets) ** 2
        sample = np.argsort(cost, kind="stable")
        sample = sample[np.cumsum(cost[sample]) <= _MOST_WORD_PAIRS]
        sides = sources.select(sample), targets.select(sample)
        indexes = self._source_finder.index(sides[0]), WordFinder(pipeline.target).index(sides[1])
        self._translations = likely_translations(*indexes)
        self._real = list(map(_real_words, sides, indexes, (pipeline.source, pipeline.target)))
        #: Word types that are the same in both languages: mostly names and numbers.
        self.names = np.array([t for t, s in self._translations.items() if t == s], np.uint32)

    def rewrite(
        self, spans: Spans, frequent: Array, rng: np.random.Generator
    ) -> dict[int, Example]:
        constrained = np.flatnonzero(np.diff(spans.offsets))
        count = min(_MOST_REWRITTEN, round(_REWRITTEN_SHARE * len(constrained)))
        chosen = rng.choice(constrained, count, replace=False)
        source_words = self._source_finder.index(self._sources.select(chosen))
        dice = random.Random(int(rng.integers(2**63)))
        makers = WordMaker(self._real[0], dice), WordMaker(self._real[1], dice)
        fixed = set(frequent.tolist()) - set(self.names.tolist())
        examples = {}
        for row, index in enumerate(chosen.tolist()):
            own = slice(*source_words.offsets[row : row + 2])
            places: dict[int, tuple[int, int] | None] = {}
            columns = (source_words.type[own], source_words.start[own], source_words.end[own])
            for type_, start, end in zip(*(column.tolist() for column in columns), strict=True):
                # Which of two equal source words is meant cannot be told.
                places[type_] = None if type_ in places else (start, end)
            examples[index] = self._rewrite_pair(index, spans, places, fixed, makers, dice)
        return examples

    def _rewrite_pair(
        self,
        index: int,
        spans: Spans,
        source_places: dict[int, tuple[int, int] | None],
        fixed: set[int],
        makers: tuple[WordMaker, WordMaker],
        dice: random.Random,
    ) -> Example:
        words, target = self._words, self._targets[index]
        own = slice(*spans.offsets[index : index + 2])
        source_edits: list[Edit] = []
        target_edits: list[Edit] = []
        terms = []
        for first, last in zip(spans.first[own].tolist(), spans.last[own].tolist(), strict=True):
            start, end, type_ = (
                int(words.start[first]),
                int(words.end[last]),
                int(words.type[first]),
            )
            term, shown = target[start:end], True
            if first == last and type_ not in fixed and dice.random() < 2 / (2 + len(target_edits)):
                translation = self._translations.get(type_, -1)
                place = source_places.pop(translation, None)
                is_name = translation == type_
                # A vocabulary without byte fallback cannot spell every made-up word.
                with suppress(LecaError):
                    opens = not words.joins_next[first - 1]
                    if swap := self._swap(term, is_name, place is not None, opens, makers, dice):
                        term, source_word = swap
                        target_edits.append((start, end, term))
                        if place and source_word:
                            source_edits.append((*place, source_word))
                        # Unknown names must also come through when nobody lists them.
                        shown = source_word != term or dice.random() < 0.65
            if shown:
                terms.append(term)
        source = _edited(self._sources[index], source_edits)
        return Example(source, _edited(target, target_edits), terms)

    def _swap(
        self,
        ids: list[int],
        is_name: bool,
        in_source: bool,
        opens_sentence: bool,
        makers: tuple[WordMaker, WordMaker],
        dice: random.Random,
    ) -> tuple[list[int], list[int] | None] | None:
        """The new target word and perhaps a new source word, or None to leave the word be."""
        source, target = self._pipeline.source, self._pipeline.target
        word = target.join(ids)
        # A word glued to a quote is cut differently from a term, and would gain a space.
        if not word or target.encode_term(word) != ids:
            return None
        roll = dice.random()
        # Glossaries hold mostly nouns, and a capital inside a sentence is the best sign of one.
        noun_like = word[0].isupper() and not opens_sentence
        if not (is_name or noun_like or (in_source and dice.random() < 0.4)):
            return None
        if is_name or (noun_like and roll < 0.25):
            name = makers[1].name()
            same = in_source and dice.random() < (0.9 if is_name else 0.6)
            return target.encode_term(name), source.encode_term(name) if same else None
        unknown = in_source and dice.random() < 0.45
        return (
            target.encode_term(makers[1].synonym_of(word)),
            source.encode_term(makers[0].synonym_of("word")) if unknown else None,
        )
