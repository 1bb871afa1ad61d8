"""Grid beam search (Hokamp and Liu 2017): one beam for each number of term symbols covered."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from leca.search.automaton import Pattern
from leca.search.automaton_tables import Alphabet, Tables
from leca.search.beam import Choice, best_extensions
from leca.text.vocabulary import EOS, PAD

_GRACE_STEPS = 2


class Grid:
    """A hypothesis's bank counts the symbols of the terms it has met and of its best open match.

    Each row offers its best symbols and those that its terms want. Each bank keeps its best
    offers, and only the last bank may end. The highest bank in use rises with every step,
    so the last is always reached.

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
    ) -> None:
        self._alphabet, self._tables = alphabet, Tables(sentences, alphabet)
        self._letters = self._tables.letters
        self._states = self._tables.starts[:, None]  # [sentences, rows, patterns]
        # Spare offers make up for the end token, and for those that a term to avoid rules out.
        offers = [
            w + 1 + sum(p.avoid for p in own) for w, own in zip(widths, sentences, strict=True)
        ]
        sizes = [sum(pattern.size for pattern in patterns) for patterns in sentences]
        self._most_offers = max(offers)
        self._width, self._offers, self._last_bank, self._free = torch.tensor(
            [widths, offers, sizes, most_free], device=alphabet.device
        )[:, :, None]
        #: Steps since the best extension of all, terms aside, was first the end token.
        self._overtime = torch.zeros_like(self._last_bank[:, 0])

    def needed_symbols(self) -> Tensor:
        return self._tables.wanted[self._states].flatten(2)

    def choose(self, values: Tensor, base: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        tables = self._tables
        offers = self._offered(values, base)
        wants_to_end = offers.symbols.gather(1, offers.scores.argmax(1, keepdim=True))[:, 0] == EOS
        self._overtime += wants_to_end | (self._overtime > 0)

        sentences, rows, patterns = self._states.shape
        letters = self._letters.gather(1, offers.symbols).view(sentences, rows, -1, 1)
        states = tables.moves.take(
            self._states[:, :, None] * tables.letter_count + letters
        ).flatten(1, 2)
        covered = tables.covered.take(states).sum(2)
        ends = offers.symbols == EOS
        valid = (offers.scores > -torch.inf) & (covered >= torch.where(ends, self._last_bank, 0))
        banks = covered + tables.progress.take(states).amax(2)
        self._free = self._free - 1
        lowest = torch.maximum(self._overtime[:, None] - self._width - _GRACE_STEPS, -self._free)
        banks = torch.where(valid & (banks >= torch.minimum(lowest, self._last_bank)), banks, -1)

        # Bank by bank from the last, and best first within each.
        order = offers.scores.argsort(dim=1, descending=True, stable=True)
        banks, by_bank = banks.gather(1, order).sort(dim=1, descending=True, stable=True)
        order = order.gather(1, by_bank)
        offers, ends = offers.take(order), ends.gather(1, order)
        places = torch.arange(order.size(1), device=order.device)
        bank_start = (places * (banks != banks.roll(1, 1))).cummax(1).values
        rank = places - bank_start
        ends_before = (ends.cumsum(1) - ends.long()) * (bank_start == 0)  # Only the first can end.
        ending = ends & (banks >= 0) & (rank < self._width)
        going_on = ~ends & (banks >= 0) & (rank - ends_before < self._width)

        count = max(1, int(going_on.sum(1).max()))
        kept = (~going_on).to(torch.uint8).argsort(dim=1, stable=True)[:, :count]
        self._states = states.gather(1, order.gather(1, kept)[:, :, None].expand(-1, -1, patterns))
        return offers.only(going_on).take(kept), offers.only(ending)

    def _offered(self, values: Tensor, base: Tensor) -> Choice:
        sentences, rows, size = values.shape
        best = best_extensions(values.view(-1, 1, size), base.reshape(-1, 1, 1), self._most_offers)
        free = best.symbols.view(sentences, rows, -1)
        # A sentence offers the same whatever else is in its batch.
        beyond = torch.arange(free.size(2), device=free.device) >= self._offers
        free = free.masked_fill(beyond[:, None], PAD)
        symbols = torch.cat([free, self.needed_symbols(), self._best_boundary(values)], 2)
        symbols = symbols.sort(2).values
        scores = values.gather(2, symbols).add_(base)
        scores[:, :, 1:].masked_fill_(symbols[:, :, 1:] == symbols[:, :, :-1], -torch.inf)
        parents = torch.arange(rows, device=values.device).repeat_interleave(symbols.size(2))
        return Choice(parents.expand(sentences, -1), symbols.flatten(1), scores.flatten(1))

    def _best_boundary(self, values: Tensor) -> Tensor:
        """For a row that has just spelled a term, its best symbol that ends the word there."""
        sentences, rows, size = values.shape
        waiting = self._tables.awaits.take(self._states).any(2).flatten().nonzero()[:, 0]
        symbols = torch.full((sentences * rows,), PAD, device=values.device)
        if len(waiting):
            own = values.view(-1, size).index_select(0, waiting).add_(self._alphabet.boundary_bias)
            symbols[waiting] = best_extensions(
                own[:, None], own.new_zeros(len(own), 1, 1), 1
            ).symbols[:, 0]
        return symbols.view(sentences, rows, 1)

    def is_done(self, finished: Tensor, overtaken: Tensor) -> Tensor:
        """The first to finish have often crammed the terms in, so a full count is not enough.

        The search goes on while an open hypothesis is ahead, but for no more steps past the
        sentence's natural end than the terms have symbols. Beyond that it would only loop.
        """
        return (finished >= self._width[:, 0]) & (
            overtaken | (self._overtime > self._last_bank[:, 0])
        )

    def keep(self, sentences: Tensor) -> None:
        self._letters, self._states = self._letters[sentences], self._states[sentences]
        self._width, self._offers = self._width[sentences], self._offers[sentences]
        self._free = self._free[sentences]
        self._last_bank, self._overtime = self._last_bank[sentences], self._overtime[sentences]
