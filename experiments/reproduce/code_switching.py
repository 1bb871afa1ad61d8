"""The code-switching baseline of Song et al. 2019: target phrases stand in for source phrases.

Text is tokenized, with spaces between its words, unless it is called raw.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, combinations
from typing import NamedTuple

from experiments.reproduce.alignment import Links, Pair

_LONGEST_PHRASE = 3
_LEAST_PROBABILITY = 0.1
#: The most sentences in which one phrase pair, or one choice of two, is switched.
_MOST_SENTENCES = {1: 100, 2: 30}


class Switch(NamedTuple):
    """`phrase` takes the place of the source words from `start` up to `end`."""

    start: int
    end: int
    phrase: str

    def entry(self, source: Sequence[str]) -> Pair:
        return " ".join(source[self.start : self.end]), self.phrase


def switched(source: str, switches: Iterable[Switch]) -> str:
    words = source.split()
    for start, end, phrase in sorted(switches, reverse=True):
        words[start:end] = [phrase]
    return " ".join(words)


def switched_raw(raw: str, source: str, switches: Iterable[Switch]) -> str:
    """As `switched`, but in the `raw` text that `source` was tokenized from, with its spacing."""
    letters = [i for i, letter in enumerate(raw) if letter > " " and not letter.isspace()]
    bounds = [0, *accumulate(map(len, source.split()))]
    for start, end, phrase in sorted(switches, reverse=True):
        before, after = raw[: letters[bounds[start]]], raw[letters[bounds[end] - 1] + 1 :]
        # A token such as "'s" may have leant on a word.
        raw = before + " " * before[-1:].isalnum() + phrase + " " * after[:1].isalnum() + after
    return raw


def phrase_pairs(target: Sequence[str], links: Links, frequent: Collection[str]) -> list[Switch]:
    """The phrase pairs that no link leaves (Koehn et al. 2003), with linked words at their ends.

    The target phrase begins and ends with a word that is not `frequent`, as a constraint does.
    """
    ends = sorted(
        {j for _, j in links if target[j] not in frequent and any(map(str.isalnum, target[j]))}
    )
    found = []
    for index, first in enumerate(ends):
        for last in ends[index : index + _LONGEST_PHRASE]:
            linked = [i for i, j in links if first <= j <= last]
            start, end = min(linked), max(linked) + 1
            if max(end - start, last + 1 - first) <= _LONGEST_PHRASE and all(
                first <= j <= last for i, j in links if start <= i < end
            ):
                found.append(Switch(start, end, " ".join(target[first : last + 1])))
    return found


def learn_dictionary(
    pairs: Iterable[Pair], alignments: Iterable[Links], frequent: Collection[str]
) -> set[Pair]:
    """The phrase pairs in which each side is a likely translation of the other."""
    counts: Counter[Pair] = Counter()
    for (source, target), links in zip(pairs, alignments, strict=True):
        words = source.split()
        counts.update(pair.entry(words) for pair in phrase_pairs(target.split(), links, frequent))
    sources: Counter[str] = Counter()
    targets: Counter[str] = Counter()
    for (source, target), count in counts.items():
        sources[source] += count
        targets[target] += count
    return {
        (source, target)
        for (source, target), count in counts.items()
        if count >= _LEAST_PROBABILITY * max(sources[source], targets[target])
    }


def training_switches(
    pairs: Sequence[Pair],
    alignments: Sequence[Links],
    dictionary: Collection[Pair],
    frequent: Collection[str],
    seed: int,
) -> Iterator[tuple[int, tuple[Switch, ...]]]:
    """For extra training pairs: the index of each pair that allows it, and one or two switches."""
    rng = random.Random(seed)
    used: Counter[tuple[Pair, ...]] = Counter()
    # In random order, so that the caps do not favour the start of the corpus.
    for index in rng.sample(range(len(pairs)), len(pairs)):
        source, target = pairs[index]
        words = source.split()
        known = sorted(
            switch
            for switch in phrase_pairs(target.split(), alignments[index], frequent)
            if switch.entry(words) in dictionary
        )
        singles: list[tuple[Switch, ...]] = [(switch,) for switch in known]
        doubles = [(a, b) for a, b in combinations(known, 2) if a.end <= b.start]
        options = [
            [choice for choice in choices if used[_entries(choice, words)] < _MOST_SENTENCES[size]]
            for size, choices in ((1, singles), (2, doubles))
        ]
        if kinds := list(filter(None, options)):
            chosen = rng.choice(rng.choice(kinds))
            used[_entries(chosen, words)] += 1
            yield index, chosen


def _entries(switches: Iterable[Switch], source: Sequence[str]) -> tuple[Pair, ...]:
    return tuple(sorted(switch.entry(source) for switch in switches))


def switches_by_dictionary(source: str, entries: Iterable[Pair]) -> list[Switch]:
    """Each entry's target where its source phrase stands."""
    words, switches = source.lower().split(), list[Switch]()
    for phrase, target in entries:
        spans = _spans(phrase.lower().split(), words)
        _add_first_free(switches, (Switch(*span, target) for span in spans))
    return switches


def switches_by_alignment(reference: str, links: Links, phrases: Iterable[str]) -> list[Switch]:
    """Each phrase of the reference in the place of the source words that are linked to it.

    If those are not neighbours, their longest run is replaced. A phrase with no link is lost.
    """
    words, switches = reference.split(), list[Switch]()
    for phrase in phrases:
        linked = (
            {i for i, j in links if start <= j < end}
            for start, end in _spans(phrase.split(), words)
        )
        runs = (run for places in linked for run in _runs(places))
        _add_first_free(switches, (Switch(*run, phrase) for run in runs))
    return switches


def _spans(phrase: list[str], words: list[str]) -> Iterator[tuple[int, int]]:
    size = len(phrase)
    return ((i, i + size) for i in range(len(words)) if words[i : i + size] == phrase)


def _runs(places: set[int]) -> list[tuple[int, int]]:
    """The stretches of neighbouring places, longest first."""
    starts = sorted(place for place in places if place - 1 not in places)
    ends = sorted(place + 1 for place in places if place + 1 not in places)
    return sorted(zip(starts, ends, strict=True), key=lambda run: run[0] - run[1])


def _add_first_free(switches: list[Switch], candidates: Iterable[Switch]) -> None:
    for new in candidates:
        if all(new.end <= old.start or old.end <= new.start for old in switches):
            switches.append(new)
            return
