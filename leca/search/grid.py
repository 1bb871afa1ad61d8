"""Grid beam search (Hokamp and Liu 2017): one beam for each number of term symbols covered."""

from __future__ import annotations

import math
from bisect import insort
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from leca.search.loop import Node, Offers, Search
from leca.search.matcher import Matcher
from leca.search.options import SearchOptions
from leca.search.scorer import Shortlists, Wanted
from leca.text.vocabulary import EOS

_GRACE_STEPS, _ROUNDING = 2, 1e-9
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
        self._lowest_open = self._last_named = 0

    def _first_state(self) -> object:
        return self._matcher.start

    def _name(self, wanted: Wanted) -> None:
        """A row that has just spelled a term also wants its best symbol that ends the word."""
        self._first_waiting = len(wanted.waiting)
        wanted.ends_word = self._matcher.ends_word
        for row, node in enumerate(self._alive, self._first_row):
            needed, waits = self._matcher.wants(node[4])
            wanted.named += needed
            wanted.named_rows += [row] * len(needed)
            if waits:
                wanted.waiting.append(row)
        self._last_named = len(wanted.named)

    def _choose(self, offers: Offers, found: Shortlists) -> tuple[list[Node], list[Node]]:
        (width, margin, _), last_bank = self._pruning, self._matcher.last_bank
        banks, ends = self._extensions(offers, found)
        self._close_banks()
        alive: list[Node] = []
        finishing: list[Node] = []
        least = -math.inf
        if ends:  # An end token takes no place.
            best = sorted(ends + banks[last_bank], reverse=True)[:width]
            finishing, least = [node for node in best if node[1] == EOS], best[0][0] - margin
        for kept in reversed(banks[self._lowest_open :]):
            if kept:
                # A hypothesis is of no use far behind one that has covered at least as much.
                least = max(least, kept[-1][0] - margin)
                alive += [node for node in reversed(kept) if node[0] >= least]
        if len(alive) > self.most_rows:
            bank_of = self._matcher.banks
            alive.sort(key=lambda node: -node[0] - _SYMBOL_COST * bank_of[node[4]])
        return alive[: self.most_rows], finishing

    def _extensions(self, offers: Offers, found: Shortlists) -> tuple[list[list[Node]], list[Node]]:
        """Each bank's best, worst first, and apart from them those that end the sentence."""
        matcher, (width, margin, _), forced = self._matcher, self._pruning, self._forced
        last_bank, kinds, own_symbols = matcher.last_bank, matcher.kinds, matcher.readers.keys()
        bank_of, covered = matcher.banks, matcher.covered
        symbols, log_probs, start, stride = offers
        banks: list[list[Node]] = [[] for _ in range(last_bank + 1)]
        ends: list[Node] = []
        #: For each bank so far, the score below which an extension cannot stay.
        floors = [-math.inf] * (last_bank + 1)
        named = iter(found.named[self._first_named : self._last_named])
        word_ends, count = self._word_ends(found), min(stride, self._offers)
        best_score, best_symbol = -math.inf, None
        for row, node in enumerate(self._alive, self._first_row):
            before, origin, end = node[0], node[4], start + count
            (needed, waits), moves = matcher.wants(origin), matcher.moves[origin]
            # Any symbol but a term's leads to this bank, unless it ends a term's word.
            floor, own = -math.inf if waits else floors[covered[origin]], {}
            for place in range(start, end):
                log_prob = log_probs[place]
                if before + log_prob <= floor and own_symbols.isdisjoint(symbols[place:end]):
                    break
                own[symbols[place]] = log_prob
            if forced:
                rest = range(end, start + stride)
                own.update((symbols[i], log_probs[i]) for i in rest if symbols[i] in needed)
            else:
                own.update(zip(needed, named))  # noqa: B905
                if waits:
                    own.setdefault(*next(word_ends))
            start += stride
            for symbol, log_prob in own.items():
                if (score := before + log_prob) > best_score:
                    best_score, best_symbol = score, symbol
                key = symbol if symbol in own_symbols else kinds[symbol]
                state = moves.get(key) or matcher.after(origin, key)
                if (bank := bank_of[state]) < 0 or not score > floors[bank]:
                    continue
                if symbol == EOS:
                    if covered[state] == last_bank:
                        ends.append((score, symbol, row, node, state))
                    continue
                insort(kept := banks[bank], (score, symbol, row, node, state))
                if len(kept) >= width:
                    del kept[:-width]
                    floors[bank] = max(floors[bank], kept[0][0] - _ROUNDING)
                # The last bank's places also decide which hypotheses finish.
                if score - margin > floors[bank] and bank < last_bank:
                    floors[bank] = score - margin - _ROUNDING
        self._steps_past_end += self._steps_past_end > 0 or best_symbol == EOS
        return banks, ends

    def _word_ends(self, found: Shortlists) -> Iterator[tuple[int, float]]:
        for place in range(self._first_waiting, len(found.word_ends)):
            is_early = found.word_ends[place] == EOS and self._step < self._options.min_len
            yield found.word_ends[place], -math.inf if is_early else found.word_end_log_probs[place]

    def _close_banks(self) -> None:
        """Past the natural end, a beam needs about its width in steps to finish."""
        overdue = self._steps_past_end - self._pruning.width - _GRACE_STEPS
        lowest = max(0, overdue, self._step + 1 - self._most_free)
        if lowest and self._pruning.rows:  # The lowest banks may be empty already.
            lowest = max(lowest, 1 + min(self._matcher.banks[node[4]] for node in self._alive))
        self._lowest_open = min(lowest, self._matcher.last_bank)

    def _is_done(self, lead: float) -> bool:
        """The first to finish have often crammed the terms in, so a full count is not enough.

        The search goes on while an open hypothesis is ahead, but for no more steps past the
        sentence's natural end than the terms have symbols. Beyond that it would only loop.
        """
        is_late = self._steps_past_end > self._matcher.last_bank
        return len(self._finished) >= self._pruning.width and (lead >= 0 or is_late)
