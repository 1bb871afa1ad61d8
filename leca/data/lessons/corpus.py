"""What the lessons know of the training text: its alignment, and its words."""

from __future__ import annotations

import random
from collections import Counter, defaultdict
from collections.abc import Sequence

from leca.data.lessons.alignment import Alignment, align
from leca.data.lessons.made_up_words import WordMaker
from leca.data.lessons.pair import Link, Pair, Side
from leca.languages import language_of
from leca.text.pipeline import Pipeline

#: A longer pair is not aligned, since that costs the product of its lengths.
MOST_ALIGNED_WORDS = 60
_MOST_COMPOUND_PARTS = 3


class Corpus:
    def __init__(
        self, pairs: Sequence[tuple[str, str]], pipeline: Pipeline, frequent_words: int
    ) -> None:
        codecs = pipeline.source, pipeline.target
        self.languages = pipeline.source.language, pipeline.target.language
        sides = [
            [Side.of(pair[i], codec.unspaced and codec.tokenizer.name == "none") for pair in pairs]
            for i, codec in enumerate(codecs)
        ]
        counts = [Counter(word for text in side for word in text.words) for side in sides]
        self._lemmas = [
            {word: language_of(language).lemma_of(word) for word in words}
            for words, language in zip(counts, self.languages, strict=True)
        ]
        self._pairs = list(map(_linked, *sides, self._alignments(*sides)))

        linked = Counter(pair.words(link) for pair in self._pairs for link in pair.links)
        names = {
            a
            for (a, b), count in linked.items()
            if a == b and 2 * count > counts[1][b] and a.istitle()
        }
        self._frequent = [
            {word.lower() for word, _ in words.most_common(frequent_words) if word not in names}
            for words in counts
        ]
        #: The source and target phrases that usually translate each other.
        self.usual = {
            (a, b) for (a, b), count in linked.items() if count > max(1, 0.3 * counts[0][a])
        }
        #: For each lemma of the target, its forms.
        self.forms: dict[str, list[str]] = defaultdict(list)
        for word, lemma in self._lemmas[1].items():
            self.forms[lemma.lower()].append(word.lower())
        self._real = [[w for w in words if w.isalpha()] or ["word"] for words in counts]
        self._alike: dict[tuple[str, str], list[str]] = defaultdict(list)
        for (source, target), count in linked.items():
            if source.islower() and source.isalpha() and self.are_rare(source, target):
                self._alike[self._kind(source, target)] += [source] * round(count**0.5)

    def _alignments(self, sources: list[Side], targets: list[Side]) -> list[Alignment]:
        numbers: dict[str, int] = {}
        by_word = [
            {word: numbers.setdefault(lemma.lower(), len(numbers)) for word, lemma in side.items()}
            for side in self._lemmas
        ]
        numbered: list[list[list[int]]] = [[], []]
        for pair in zip(sources, targets, strict=True):
            short = max(len(side.words) for side in pair) <= MOST_ALIGNED_WORDS
            for rows, table, side in zip(numbered, by_word, pair, strict=True):
                rows.append([table[word] for word in side.words] if short else [])
        return align(*numbered)

    def pair(self, index: int) -> Pair:
        """A copy, which a lesson may change."""
        pair = self._pairs[index]
        return Pair(pair.source.copy(), pair.target.copy(), list(pair.links))

    def lemma(self, word: str, side: int = 1) -> str:
        """Of a target word or, with `side` 0, a source word. Made-up words stay as they are."""
        lemma = self._lemmas[side].get(word, word)
        return lemma.lower() if word.islower() else lemma

    def is_rare(self, phrase: str, side: int = 1) -> bool:
        """Whether it could be a term. The most frequent words, names apart, are not."""
        return phrase.lower() not in self._frequent[side]

    def are_rare(self, source: str, target: str) -> bool:
        return self.is_rare(source, 0) and self.is_rare(target)

    def maker(self, side: int, rng: random.Random) -> WordMaker:
        return WordMaker(self._real[side], rng)

    def decoy(self, source: str, target: str, rng: random.Random) -> str:
        """Another source word that is likely to be the same part of speech, in the same form."""
        return rng.choice(self._alike.get(self._kind(source, target)) or [source])

    def _kind(self, source: str, target: str) -> tuple[str, str]:
        ending = source.removeprefix(self.lemma(source, 0).rstrip("ey")).lstrip("y")
        lemma = self.lemma(target)
        ending = "s" if ending.endswith("s") else ending[-2:].removesuffix("e")
        return ending, "" if lemma.istitle() else lemma[-2:]


def _linked(source: Side, target: Side, alignment: Alignment) -> Pair:
    """Each target word with its source word and, as in a compound, that word's neighbours."""
    links = []
    of_source = alignment.of_source
    for place, source_place in enumerate(alignment.of_target):
        if source_place >= 0 and of_source[source_place] == place:
            first = last = source_place
            while first > 0 and of_source[first - 1] == place:
                first -= 1
            while last + 1 < len(of_source) and of_source[last + 1] == place:
                last += 1
            words = range(first, last + 1)
            if len(words) <= _MOST_COMPOUND_PARTS and source.is_unbroken(words):
                links.append(Link(words, range(place, place + 1)))
    return Pair(source, target, sorted(links, key=lambda link: link.source[0]))
