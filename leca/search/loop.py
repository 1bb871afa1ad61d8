"""One sentence's search, a step at a time. It has its own count of steps, so any batch can hold it.

A subclass says which extensions of its hypotheses live on.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from leca.search.options import SearchOptions
from leca.search.scorer import Scorer, Shortlists, Wanted
from leca.text.vocabulary import EOS

#: An open hypothesis: its score, its last symbol, the row and the node that this continued, and
#: any state of the search's own. A plain tuple is quick to make, and sorts by its score.
Node = tuple[float, int, int, Any, Any]


class Offers(NamedTuple):
    """From `start` on, `width` symbols for each row, best first. Minus infinity marks a gap."""

    symbols: Sequence[int]
    log_probs: Sequence[float]
    start: int
    width: int


@dataclass(frozen=True)
class Hypothesis:
    #: With the end token.
    symbols: list[int]
    #: The log-probability of the first 1, 2, … symbols.
    running_scores: list[float]
    #: The last of those, over the length to the power of `lenpen`.
    score: float


class Search(ABC):
    """Its first steps may say only the symbols that `opening` lists for each.

    It writes at most `limit` symbols before the end token.
    """

    #: The most rows that it has, and how many of a row's best symbols it looks at.
    most_rows: int
    _offers: int

    def __init__(
        self, options: SearchOptions, limit: int, opening: Sequence[Sequence[int]] = ()
    ) -> None:
        self._options, self._limit, self._opening = options, limit, opening
        self._step, self._best_finished = 0, -math.inf
        self._alive: list[Node] = []
        self._finished: list[Node] = []

    def start(self, row: int) -> None:
        self._alive = [(0.0, EOS, row, None, self._first_state())]

    def ask(self, wanted: Wanted) -> None:
        """Add its rows to a step."""
        step, alive, options = self._step, self._alive, self._options
        first = self._first_row = len(wanted.parents)
        for node in alive:
            wanted.symbols.append(node[1])
            wanted.parents.append(node[2])
        self._forced: Sequence[int] = ()
        self._blocked: Sequence[Collection[int]] = ()
        self._first_named, best = len(wanted.named), self._offers
        if step >= self._limit or step < len(self._opening):
            self._forced = [EOS] if step >= self._limit else self._opening[step]
            for row in range(first, first + len(alive)):
                wanted.named_rows += [row] * len(self._forced)
                wanted.named += self._forced
            return
        if step < options.min_len or options.no_repeat_ngram_size:
            early = {EOS} if step < options.min_len else set()
            self._blocked = [early | _repeats(node, options.no_repeat_ngram_size) for node in alive]
            best += max(map(len, self._blocked))
        if best > wanted.best:
            wanted.best = best
        self._name(wanted)

    def advance(self, found: Shortlists) -> bool:
        """Take in that step's shortlists. Returns whether the search goes on."""
        offers = Offers(found.symbols, found.log_probs, self._first_row * found.width, found.width)
        if self._forced or self._blocked:
            offers = self._restricted(offers, found)
        self._alive, finishing = self._choose(offers, found)
        self._step += 1
        if not (finishing or self._finished):
            return bool(self._alive)
        divisor = self._step**self._options.lenpen
        if finishing:
            self._finished += finishing
            self._best_finished = max(self._best_finished, max(finishing)[0] / divisor)
        if not self._alive:
            return False
        lead = self._best_finished * divisor - max(self._alive)[0]
        options = self._options
        is_early = options.early_stop and lead >= 0 and len(self._finished) >= options.nbest
        return not (is_early or self._is_done(lead))

    def hypotheses(self) -> list[Hypothesis]:
        """Those that have finished, best first."""
        found = []
        for node in self._finished:
            scores, symbols = _history(node)
            score = scores[-1] / len(scores) ** self._options.lenpen
            found.append(Hypothesis(symbols, scores, score))
        return sorted(found, key=lambda hypothesis: -hypothesis.score)

    def _restricted(self, offers: Offers, found: Shortlists) -> Offers:
        """The forced symbols instead, or without those that are blocked."""
        symbols: list[int] = []
        log_probs: list[float] = []
        width = len(self._forced) or offers.width
        for index in range(len(self._alive)):
            if self._forced:
                start = self._first_named + index * width
                own = list(zip(self._forced, found.named[start : start + width], strict=True))
            else:
                start, bans = offers.start + index * width, self._blocked[index]
                own = [
                    (symbol, -math.inf if symbol in bans else offers.log_probs[place])
                    for place, symbol in enumerate(offers.symbols[start : start + width], start)
                ]
            for symbol, log_prob in sorted(own, key=lambda offer: -offer[1]):
                symbols.append(symbol)
                log_probs.append(log_prob)
        return Offers(symbols, log_probs, 0, width)

    def _first_state(self) -> object:
        return None

    def _name(self, wanted: Wanted) -> None:  # noqa: B027
        """Ask for any symbols besides the best."""

    @abstractmethod
    def _choose(self, offers: Offers, found: Shortlists) -> tuple[list[Node], list[Node]]:
        """The extensions that stay alive, and those that finish."""

    @abstractmethod
    def _is_done(self, lead: float) -> bool:
        """`lead` says how far a finished hypothesis is ahead of all open ones.

        That is a log-probability, for which the finished one is scaled to their length.
        """


def step(scorer: Scorer, searches: Sequence[Search]) -> list[bool]:
    """Take each search one symbol further, and say which go on."""
    wanted = Wanted()
    for search in searches:
        search.ask(wanted)
    found = scorer.step(wanted)
    return [search.advance(found) for search in searches]


def _history(node: Node) -> tuple[list[float], list[int]]:
    scores, symbols = [], []
    while node[3] is not None:
        scores.append(node[0])
        symbols.append(node[1])
        node = node[3]
    return scores[::-1], symbols[::-1]


def _repeats(node: Node, size: int) -> set[int]:
    """The symbols that would repeat one of its n-grams."""
    symbols = _history(node)[1] if size else []
    tail = symbols[len(symbols) - size + 1 :]
    ends = islice(enumerate(symbols), max(0, size - 1), None)
    return {symbol for end, symbol in ends if symbols[end - size + 1 : end] == tail}
