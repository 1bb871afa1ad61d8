"""A training pair as words that can be changed without shifting the others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import regex

from leca.text.words import HAN

_NUMBER = r"\d+(?:[.,:]\d+)+"
_WORD = regex.compile(rf"({_NUMBER}|\w+)")
_RAW_CHINESE_WORD = regex.compile(rf"({_NUMBER}|[{HAN}]{{1,2}}|[^\W{HAN}]+)")


@dataclass
class Side:
    words: list[str]
    #: What stands before each word, and after the last.
    gaps: list[str]

    @classmethod
    def of(cls, text: str, raw_chinese: bool) -> Side:
        """Nothing marks the words of raw Chinese, so two characters count as one."""
        parts = (_RAW_CHINESE_WORD if raw_chinese else _WORD).split(text)
        return cls(parts[1::2], parts[::2])

    def copy(self) -> Side:
        return Side(list(self.words), list(self.gaps))

    @property
    def text(self) -> str:
        return "".join(map(str.__add__, self.gaps, self.words)) + self.gaps[-1]

    def phrase(self, places: range) -> str:
        return self.words[places[0]] + "".join(self.gaps[i] + self.words[i] for i in places[1:])

    def span(self, places: range) -> tuple[int, int]:
        """In the characters of `text`."""
        start = sum(map(len, self.gaps[: places[0] + 1] + self.words[: places[0]]))
        return start, start + len(self.phrase(places))

    def is_unbroken(self, places: range) -> bool:
        return all(self.gaps[i] in (" ", "-", "") for i in places[1:])

    def opens_sentence(self, place: int) -> bool:
        return place == 0 or any(mark in self.gaps[place] for mark in '.!?:"„“«')

    def stands_alone(self, place: int) -> bool:
        """Whether it is a whole word, rather than a part of ``don't`` or ``e-mail``."""
        after = self.gaps[place + 1] if place + 1 < len(self.words) else " "
        return not {self.gaps[place] if place else " ", after} & {"-", "'", "’"}

    def enclose(self, places: range, opening: str, closing: str) -> None:
        self.gaps[places[0]] += opening
        self.gaps[places[-1] + 1] = closing + self.gaps[places[-1] + 1]


class Link(NamedTuple):
    """Source words, and the target words that translate them."""

    source: range
    target: range

    @property
    def is_word(self) -> bool:
        return len(self.source) == len(self.target) == 1


@dataclass
class Pair:
    source: Side
    target: Side
    #: In the source's order. None overlaps another.
    links: list[Link]

    def words(self, link: Link) -> tuple[str, str]:
        return self.source.phrase(link.source), self.target.phrase(link.target)

    def is_name(self, link: Link) -> bool:
        """A capitalised word that is the same in both languages."""
        source, target = self.words(link)
        return source == target and source[0].isupper()

    def is_noun(self, place: int) -> bool:
        """Glossaries hold mostly nouns, and a capital inside a sentence is the best sign of one."""
        return self.target.words[place][0].isupper() and not self.target.opens_sentence(place)

    def replace(self, link: Link, source: str, target: str) -> None:
        self.source.words[link.source[0]], self.target.words[link.target[0]] = source, target

    def grown(self, index: int, most: int) -> Link:
        """Link `index` with up to `most` of those before it, as far as both sides have no gap."""
        link = self.links[index]
        for before in reversed(self.links[max(0, index - most) : index]):
            source = range(before.source[0], link.source.stop)
            ends = (*before.target, *link.target)
            target = range(min(ends), max(ends) + 1)
            whole = before.source.stop == link.source[0] and len(target) == len(ends)
            if not (whole and self.source.is_unbroken(source) and self.target.is_unbroken(target)):
                break
            link = Link(source, target)
        return link
