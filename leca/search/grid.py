"""Grid beam search (Hokamp and Liu 2017): one beam for each number of term symbols covered."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from leca.search.loop import Node, Offers, Search
from leca.search.matcher import Matcher
from leca.search.options import SearchOptions
from leca.search.scorer import Shortlists, Wanted
from leca.text.vocabulary import EOS

_GRACE_STEPS = 2
#: Where hypotheses of several banks compete for rows, each symbol of a term counts as this much
#: log-probability. With more, they cram terms in early, and with less they put them off.
_SYMBOL_COST = 1.5


class Pruning(NamedTuple):
    #: The most hypotheses in a bank.
    width: int
    #: How far a hypothesis may fall behind the best of its own bank or any higher one.
    margin: float = math.inf
    #: The most hypotheses in all banks together, if that is limited.
    rows: int = 0


class Grid(Search):
    """A hypothesis's bank counts the symbols of the terms it has met and of its best open match.

    Each row offers its best symbols and those that its terms want, so it can rise by one bank with
    every step. Only the last bank may end.

    Terms are often improbable, so padding would raise a hypothesis's mean score. The lowest
    banks therefore close, one a step, once the sentence has passed its natural end or used
    its `most_free` symbols outside terms.
    """

    def __init__(
        self,
        options: SearchOptions,
        limit: int,
        opening: Sequence[Sequence[int]],
        matcher: Matcher,
        pruning: Pruning,
        most_free: int,
    ) -> None:
        super().__init__(options, limit, opening)
        self._matcher, self._pruning, self._most_free = matcher, pruning, most_free
        every_bank = pruning.width * (matcher.last_bank + 1)
        self.most_rows = min(every_bank, pruning.rows or every_bank)
        # Spare offers make up for the end token, and for those that a term to avoid rules out.
        self._offers = pruning.width + 1 + matcher.bans
        #: Steps since the best extension of all, terms aside, was first the end token.
        self._steps_past_end = 0
        self._lowest_open = 0

    def _first_state(self) -> object:
        return self._matcher.start

    def _name(self, wanted: Wanted) -> None:
        """A row that has just spelled a term also wants its best symbol that ends the word."""
        self._first_waiting = len(wanted.waiting)
        wanted.ends_word = self._matcher.alphabet.ends_word
        for row, node in enumerate(self._alive, self._first_row):
            needed, waits = node[4].wants
            wanted.named += needed
            wanted.named_rows += [row] * len(needed)
            if waits:
                wanted.waiting.append(row)

    def _all_offers(
        self, rows: Iterable[tuple[int, Node, Offers]], found: Shortlists
    ) -> Iterator[tuple[int, Node, dict[int, float]]]:
        named, waiting = self._first_named, 0
        for row, node, offers in rows:
            needed, waits = node[4].wants
            own = dict(offers if self._forced else islice(offers, self._offers))
            if self._forced:
                kept = {*islice(own, self._offers), *needed}
                yield row, node, {symbol: own[symbol] for symbol in own if symbol in kept}
                continue
            own.update(zip(needed, found.named[named : named + len(needed)], strict=True))
            named += len(needed)
            if waits:
                place, waiting = self._first_waiting + waiting, waiting + 1
                if found.word_ends[place] != EOS or self._step >= self._options.min_len:
                    own.setdefault(found.word_ends[place], found.word_end_log_probs[place])
            yield row, node, own

    def _choose(
        self, rows: Iterable[tuple[int, Node, Offers]], found: Shortlists
    ) -> tuple[list[Node], list[Node]]:
        last_bank, (width, margin, _) = self._matcher.last_bank, self._pruning
        banks: dict[int, list[Node]] = defaultdict(list)
        best_score, best_symbol = -math.inf, None
        for row, node, offers in self._all_offers(rows, found):
            before, moves, after = node[0], node[4].moves, node[4].after
            for symbol, log_prob in offers.items():
                if (score := before + log_prob) > best_score:
                    best_score, best_symbol = score, symbol
                state = moves.get(symbol) or after(symbol)
                if score > -math.inf and (symbol != EOS or state.covered == last_bank):
                    banks[state.bank].append((score, symbol, row, node, state))
        self._steps_past_end += self._steps_past_end > 0 or best_symbol == EOS
        self._close_banks()
        alive: list[Node] = []
        finishing: list[Node] = []
        least = -math.inf
        for bank in sorted(banks, reverse=True):
            if bank < self._lowest_open:
                break
            (best := banks[bank]).sort(reverse=True)
            # A hypothesis is of no use far behind one that has covered at least as much.
            least = max(least, best[0][0] - margin)
            if bank == last_bank:  # An end token takes no place.
                finishing = [node for node in best[:width] if node[1] == EOS]
                best = [node for node in best if node[1] != EOS]
            alive += [node for node in best[:width] if node[0] >= least]
        if len(alive) > self.most_rows:
            alive.sort(key=lambda node: -node[0] - _SYMBOL_COST * node[4].bank)
        return alive[: self.most_rows], finishing

    def _close_banks(self) -> None:
        """Past the natural end, a beam needs about its width in steps to finish."""
        overdue = self._steps_past_end - self._pruning.width - _GRACE_STEPS
        lowest = max(0, overdue, self._step + 1 - self._most_free)
        if lowest and self._pruning.rows:  # The lowest banks may be empty already.
            lowest = max(lowest, 1 + min(node[4].bank for node in self._alive))
        self._lowest_open = min(lowest, self._matcher.last_bank)

    def _is_done(self, lead: float) -> bool:
        """The first to finish have often crammed the terms in, so a full count is not enough.

        The search goes on while an open hypothesis is ahead, but for no more steps past the
        sentence's natural end than the terms have symbols. Beyond that it would only loop.
        """
        is_late = self._steps_past_end > self._matcher.last_bank
        return len(self._finished) >= self._pruning.width and (lead >= 0 or is_late)
