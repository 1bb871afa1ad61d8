"""Grid beam search (Hokamp and Liu 2017): one beam for each number of term symbols covered."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from leca.search.automaton import Pattern
from leca.search.automaton_tables import Alphabet, Tables
from leca.search.beam import Choice
from leca.search.scorer import Wanted
from leca.text.vocabulary import EOS, PAD

_GRACE_STEPS = 2


class Grid:
    """A hypothesis's bank counts the symbols of the terms it has met and of its best open match.

    Each row offers its best symbols and those that its terms want. Each bank keeps its best
    offers within `margin` of its own best and of any higher bank's, and only the last bank may
    end. The highest bank in use rises with every step, so the last is always reached.

    Terms are often improbable, so padding would raise a hypothesis's mean score. The lowest
    banks therefore close, one a step, once the sentence has passed its natural end or used
    its `most_free` symbols outside terms.
    """

    def __init__(
        self,
        sentences: Sequence[Sequence[Pattern]],
        alphabet: Alphabet,
        widths: Sequence[int],
        most_free: Sequence[int],
        margin: float = math.inf,
    ) -> None:
        self._alphabet, self._tables = alphabet, Tables(sentences, alphabet)
        self._margin = margin
        self._columns = self._tables.columns
        self._states = self._tables.starts[:, None]  # [sentences, rows, patterns]
        # Spare offers make up for the end token, and for those that a term to avoid rules out.
        offers = [
            w + 1 + sum(p.avoid for p in patterns)
            for w, patterns in zip(widths, sentences, strict=True)
        ]
        sizes = [sum(pattern.size for pattern in patterns) for patterns in sentences]
        self._most_offers = max(offers)
        # Each [sentences, 1]. `_free` counts down the symbols that may stand outside terms.
        self._width, self._offers, self._last_bank, self._free = torch.tensor(
            [widths, offers, sizes, most_free], device=alphabet.device
        )[:, :, None]
        #: Steps since the best extension of all, terms aside, was first the end token.
        self._steps_past_end = torch.zeros_like(self._last_bank[:, 0])

    def wanted(self) -> Wanted:
        """A row that has just spelled a term also wants its best symbol that ends the word."""
        needed = self._tables.wanted[self._states].flatten(2)
        waiting = self._tables.awaits.take(self._states).any(2)
        return Wanted(self._most_offers, needed, waiting, self._alphabet.boundary_bias)

    def choose(self, symbols: Tensor, scores: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        """See `Chooser.choose`. Unless a comment says more, a tensor is [sentences, candidates]."""
        candidates = self._candidates(symbols, scores)
        best_symbol = candidates.symbols.gather(1, candidates.scores.argmax(1, keepdim=True))[:, 0]
        self._steps_past_end += (best_symbol == EOS) | (self._steps_past_end > 0)
        self._free = self._free - 1
        states = self._states_after(candidates.symbols)  # [sentences, candidates, patterns]
        banks = self._banks(candidates, states)

        # Sort by bank, highest first, and by score within each bank.
        order = candidates.scores.argsort(dim=1, descending=True, stable=True)
        banks, by_bank = banks.gather(1, order).sort(dim=1, descending=True, stable=True)
        order = order.gather(1, by_bank)
        candidates = candidates.take(order)

        # Each bank keeps its best. An end token, which only the last bank has, takes no place.
        is_eos = candidates.symbols == EOS
        positions = torch.arange(order.size(1), device=order.device)
        bank_start = (positions * (banks != banks.roll(1, 1))).cummax(1).values
        rank = positions - bank_start
        eos_ahead = (is_eos.cumsum(1) - is_eos.long()) * (bank_start == 0)
        finishing = is_eos & (banks >= 0) & (rank < self._width)
        alive = ~is_eos & (banks >= 0) & (rank - eos_ahead < self._width)
        # A hypothesis is of no use far behind one that has covered at least as much.
        to_beat = candidates.scores.masked_fill(banks < 0, -torch.inf).cummax(1).values
        alive &= candidates.scores >= to_beat - self._margin

        # The live candidates move to the front, and are the next step's rows.
        rows = max(1, int(alive.sum(1).max()))
        kept = (~alive).to(torch.uint8).argsort(dim=1, stable=True)[:, :rows]
        self._states = states.take_along_dim(order.gather(1, kept)[:, :, None], 1)
        return candidates.only(alive).take(kept), candidates.only(finishing)

    def _states_after(self, symbols: Tensor) -> Tensor:
        """Each automaton's state after each of `symbols`, which come row by row."""
        columns = self._columns.gather(1, symbols).view(*self._states.shape[:2], -1, 1)
        cells = self._states[:, :, None] * self._tables.column_count + columns
        return self._tables.moves.take(cells).flatten(1, 2)

    def _banks(self, candidates: Choice, states: Tensor) -> Tensor:
        """Each candidate's bank, or -1 if it is banned, ends too soon or is in a closed bank."""
        covered = self._tables.covered.take(states).sum(2)
        banks = covered + self._tables.progress.take(states).amax(2)
        needed = torch.where(candidates.symbols == EOS, self._last_bank, 0)
        # Past the natural end, a beam needs about its width in steps to finish. Then the lowest
        # bank closes at each step, as it does once the symbols outside terms are used up.
        lowest_open = torch.maximum(
            self._steps_past_end[:, None] - self._width - _GRACE_STEPS, -self._free
        )
        is_open = banks >= torch.minimum(lowest_open, self._last_bank)
        valid = (candidates.scores > -torch.inf) & (covered >= needed) & is_open
        return torch.where(valid, banks, -1)

    def _candidates(self, symbols: Tensor, scores: Tensor) -> Choice:
        """Row by row, in the order of their symbols. Repeats score -inf."""
        sentences, rows, count = symbols.shape
        # A sentence offers the same whatever else is in its batch.
        places = torch.arange(count, device=symbols.device)
        beyond = (places >= self._offers) & (places < self._most_offers)
        symbols, order = symbols.masked_fill(beyond[:, None] | (scores == -torch.inf), PAD).sort(2)
        scores = scores.gather(2, order).masked_fill_(symbols == PAD, -torch.inf)
        scores[:, :, 1:].masked_fill_(symbols[:, :, 1:] == symbols[:, :, :-1], -torch.inf)
        parents = torch.arange(rows, device=symbols.device).repeat_interleave(count)
        return Choice(parents.expand(sentences, -1), symbols.flatten(1), scores.flatten(1))

    def is_done(self, finished: Tensor, lead: Tensor) -> Tensor:
        """The first to finish have often crammed the terms in, so a full count is not enough.

        The search goes on while an open hypothesis is ahead, but for no more steps past the
        sentence's natural end than the terms have symbols. Beyond that it would only loop.
        """
        return (finished >= self._width[:, 0]) & (
            (lead >= 0) | (self._steps_past_end > self._last_bank[:, 0])
        )

    def keep(self, sentences: Tensor) -> None:
        self._columns, self._states = self._columns[sentences], self._states[sentences]
        self._width, self._offers = self._width[sentences], self._offers[sentences]
        self._free, self._last_bank = self._free[sentences], self._last_bank[sentences]
        self._steps_past_end = self._steps_past_end[sentences]
