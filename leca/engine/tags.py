"""Pairs of tags around the right words: checking a model's, and placing them without its help."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import regex

from leca.terms.presence import Place
from leca.terms.protected import Protected, blanked, protected_spans, tag_pairs
from leca.terms.term import Request
from leca.text.edits import Edited
from leca.text.words import HAN, Span

#: The places of the same term or placeholder in a source and in its translation.
Anchor = tuple[Span, Span]

_LETTERS = rf"[[\w\p{{M}}]--[{HAN}]]+"
_TOKEN = regex.compile(rf"{_LETTERS}(?:(?:[.,'’]|(?<=\d)[:\s](?=\d)){_LETTERS})*|\S", regex.V1)
#: Against a likeness of at most 1: for standing at the sentence's other end, and for each term or
#: placeholder on the wrong side of a tag.
_FAR_AWAY, _WRONG_SIDE = 0.3, 2.0
#: This many letters may not shrink to this share.
_SEVERAL_WORDS, _LEAST_SHARE = 10, 0.7


class Pair(NamedTuple):
    opening: str
    closing: str
    #: What it holds in the source, which is without tags, and that part's own translation.
    span: Span
    alone: str
    #: The index of the pair around it.
    parent: int | None


def worded_pairs(text: str, spans: Sequence[Protected]) -> dict[int, int]:
    """Those of `tag_pairs` that hold letters. Any other moves as a whole, like a placeholder."""
    outside = blanked(text, spans)
    return {
        first: last
        for first, last in tag_pairs(spans).items()
        if any(map(str.isalpha, outside[spans[first].end : spans[last].start]))
    }


def anchors_of(request: Request, text: str, places: Sequence[Place | None]) -> list[Anchor]:
    """For a translation `text` that has the terms at `places`. A pair of tags counts as one."""
    terms = zip(request.terms, places, strict=True)
    anchors = [(term.span, place[:2]) for term, place in terms if term.span and place]
    found = defaultdict(list)
    for name, span in reversed(_units(text)):
        found[name].append(span)
    return anchors + [
        (span, found[name].pop()) for name, span in _units(request.text) if found[name]
    ]


def _units(text: str) -> list[tuple[str, Span]]:
    spans = protected_spans(text)
    pairs, worded = tag_pairs(spans), worded_pairs(text, spans)
    others = set(range(len(spans))) - {*worded, *pairs.values()}
    return [(spans[i].text, (spans[i].start, spans[pairs.get(i, i)].end)) for i in sorted(others)]


def holds_its_words(request: Request, text: str, places: Sequence[Place | None]) -> bool:
    """Whether each pair of tags in `text` has words, and the terms and placeholders that it had."""
    anchors = anchors_of(request, text, places)

    def contents(side: int, where: str) -> Counter[tuple[str, tuple[bool, ...]]]:
        spans = protected_spans(where)
        return Counter(
            (spans[a].text, tuple(spans[a].end <= at[side][0] < spans[b].start for at in anchors))
            for a, b in worded_pairs(where, spans).items()
        )

    return contents(0, request.text) == contents(1, text)


def shrinks(source: str, text: str) -> bool:
    """Whether a pair of tags, or the rest, has lost words. Tags tempt a model to skip some."""
    before, after = _letters_by_tag(source), _letters_by_tag(text)
    return any(
        had >= _SEVERAL_WORDS and has < _LEAST_SHARE * had
        for tag, counts in before.items()
        for had, has in zip(sorted(counts), sorted(after[tag]), strict=False)
    )


def _letters_by_tag(text: str) -> defaultdict[str, list[int]]:
    """How many each pair holds, by its opening tag. Those outside all pairs are under ``""``."""
    spans = protected_spans(text)
    letters, counts = list(map(str.isalpha, blanked(text, spans))), defaultdict(list)
    outside = list(letters)
    for first, last in worded_pairs(text, spans).items():
        start, end = spans[first].end, spans[last].start
        counts[spans[first].text].append(sum(letters[start:end]))
        outside[start:end] = [False] * (end - start)
    counts[""].append(sum(outside))
    return counts


def trigrams(text: str) -> list[str]:
    words = (f" {word} " for word in _TOKEN.findall(text.lower()))
    return [word[start : start + 3] for word in words for start in range(len(word) - 2)]


def projected(
    source: str, text: str, pairs: Sequence[Pair], anchors: Sequence[Anchor], fixed: int
) -> str | None:
    """`text` with the tags, none in its first `fixed` characters. None if it has too few words.

    Each pair goes around the words that look most like its own do when translated alone.
    """
    tokens: list[Span] = []
    for start, end in sorted(
        [*(m.span() for m in _TOKEN.finditer(text)), *(a for _, a in anchors)]
    ):
        if tokens and start < tokens[-1][1]:  # No tag cuts an anchor.
            tokens[-1] = tokens[-1][0], max(end, tokens[-1][1])
        elif start >= fixed:
            tokens.append((start, end))
    words = [trigrams(text[start:end]) for start, end in tokens]
    sources = [[a for a, (b, _) in anchors if start <= b < end] for start, end in tokens]
    #: For each token, the innermost pair around it so far.
    owners: list[int | None] = [None] * len(tokens)
    before, after = [""] * len(tokens), [""] * len(tokens)
    # The longer a pair, the surer its place. This also puts a pair before those inside it.
    for index, pair in sorted(enumerate(pairs), key=lambda each: each[1].span[0] - each[1].span[1]):
        start, end = pair.span
        wanted, middle = Counter(trigrams(pair.alone)), (start + end) / 2 / len(source)
        bonus = [sum(_WRONG_SIDE * (1 if start <= a < end else -1) for a, _ in s) for s in sources]
        scored = []
        for first in range(len(tokens)):
            left, shared, size, extra = wanted.copy(), 0, wanted.total(), 0.0
            for last in range(first, len(tokens)):
                if owners[last] != pair.parent:
                    break
                for trigram in words[last]:
                    shared += left[trigram] > 0
                    left[trigram] -= 1
                size, extra = size + len(words[last]), extra + bonus[last]
                held = text[tokens[first][0] : tokens[last][1]]
                distance = abs((tokens[first][0] + tokens[last][1]) / 2 / len(text) - middle)
                if any(map(str.isalnum, held)):
                    scored.append((2 * shared / size + extra - _FAR_AWAY * distance, first, last))
        if not scored:
            return None
        _, first, last = max(scored)
        owners[first : last + 1] = [index] * (last + 1 - first)
        before[first], after[last] = before[first] + pair.opening, pair.closing + after[last]
    marked = zip(tokens, before, after, strict=True)
    return Edited(text, ((a, b, tag + text[a:b] + end) for (a, b), tag, end in marked)).text
