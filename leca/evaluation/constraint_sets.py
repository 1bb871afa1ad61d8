"""The LeCA paper's test constraints, drawn from the words of references, before any subwords."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise

import numpy as np

from leca.data.sampling import PAPER_WORD_COUNTS, Candidates, paper_spans
from leca.data.word_index import WordIndex, offsets_of
from leca.terms.term import MAX_TERMS
from leca.text.tokenizers import JiebaTokenizer
from leca.text.words import first_present, occurrences, word_spans


class WordSplitter:
    def __init__(self, chinese: bool) -> None:
        self.chinese = chinese
        self._jieba = JiebaTokenizer("zh") if chinese else None

    def spans(self, text: str) -> list[tuple[int, int]]:
        if self._jieba is None:
            return list(word_spans(text))
        spans, end = [], 0
        spaced = self._jieba.tokenize(text)
        for word in (spaced[first:last] for first, last in word_spans(spaced)):
            start = text.index(word, end)
            end = start + len(word)
            spans.append((start, end))
        return spans

    def words(self, text: str) -> list[str]:
        return [text[start:end] for start, end in self.spans(text)]

    def most_frequent(self, lines: Iterable[str], count: int) -> set[str]:
        counts = Counter(word for line in lines for word in self.words(line))
        return {word for word, _ in counts.most_common(count)}


def draw_constraints(
    references: Sequence[str],
    splitter: WordSplitter,
    frequent: set[str],
    seed: int,
    drafts: Sequence[str] | None = None,
    word_count: int | None = None,
) -> list[list[str]]:
    """The *reference* set or, given a model's unconstrained `drafts`, the *interactive* set.

    One random stream serves all sentences: seeded anew for each, all would draw the same count.
    The authors' code does that, and always draws two words: `word_count` fixes the count likewise.
    """
    spans = [splitter.spans(text) for text in references]
    allowed: list[bool] = []
    joins_next: list[bool] = []
    for index, (text, text_spans) in enumerate(zip(references, spans, strict=True)):
        drafted = set(splitter.words(drafts[index])) if drafts else set()
        allowed += (text[a:b] not in frequent and text[a:b] not in drafted for a, b in text_spans)
        gaps = (text[end:start] for (_, end), (start, _) in pairwise(text_spans))
        joins_next += (gap in ("", " ") for gap in gaps)
        joins_next += [False] if text_spans else []
    starts, ends = np.array(list(chain(*spans)), np.int64).reshape(-1, 2).T
    offsets = offsets_of(np.array(list(map(len, spans))))
    words = WordIndex(offsets, starts, ends, np.zeros_like(starts), np.array(joins_next, bool))
    chances = PAPER_WORD_COUNTS if word_count is None else [0] * word_count + [1]
    candidates = Candidates(words, np.array(allowed, bool))
    drawn = paper_spans(words, candidates, np.random.default_rng(seed), chances)
    return [
        [text[starts[drawn.first[i]] : ends[drawn.last[i]]] for i in range(*bounds)]
        for text, bounds in zip(references, pairwise(drawn.offsets), strict=True)
    ]


def dictionary_constraints(
    pairs: Iterable[tuple[str, str]],
    dictionary: Iterable[tuple[str, str]],
    splitters: tuple[WordSplitter, WordSplitter],
    seed: int,
    most: int = MAX_TERMS,
) -> list[list[tuple[str, str]]]:
    """The *dictionary* set: entries with their source in the sentence and target in its reference.

    Longer sources win over those that they overlap. Of more than `most`, a sample is kept.
    """
    targets: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for phrase, target in sorted(dictionary, key=lambda entry: (-len(entry[1]), entry)):
        targets[tuple(splitters[0].words(phrase.lower()))].append(target)
    longest, rng, found = max(map(len, targets), default=0), random.Random(seed), []
    for source, reference in pairs:
        spans = splitters[0].spans(source)
        words = [source[start:end].lower() for start, end in spans]
        taken: set[int] = set()
        entries: dict[int, tuple[str, str]] = {}
        for size in range(longest, 0, -1):
            for first in range(len(words) - size + 1):
                known = targets.get(tuple(words[first : first + size]), ())
                present = first_present(known, reference, splitters[1].chinese)
                if present and taken.isdisjoint(range(first, first + size)):
                    taken.update(range(first, first + size))
                    entries[first] = source[spans[first][0] : spans[first + size - 1][1]], present
                    # Blank out the target, so that no second entry claims the same words.
                    start = next(occurrences(present, reference, splitters[1].chinese))[0]
                    reference = f"{reference[:start]}\n{reference[start + len(present) :]}"
        kept = rng.sample(sorted(entries), min(most, len(entries)))
        found.append([entries[first] for first in sorted(kept)])
    return found
