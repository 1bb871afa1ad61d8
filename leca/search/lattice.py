"""Choosing one form of each word in turn, where the forms differ in length.

After the same number of steps, a hypothesis with longer forms has paid for fewer words. Ranked by
score, it would push out better ones that are further on. So hypotheses are ranked by their lead
over a *guide*: an earlier path's score after the same word.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import torch
from torch import Tensor

from leca.search.beam import Choice
from leca.search.scorer import Wanted
from leca.text.vocabulary import EOS, PAD

#: A word's forms, as symbols.
Word = Collection[tuple[int, ...]]


class Lattice:
    """A sentence is its words, and its guide's score after each of them and after the end token."""

    def __init__(
        self,
        sentences: Sequence[tuple[Sequence[Word], Sequence[float]]],
        size: int,
        device: torch.device,
    ) -> None:
        arcs: list[list[tuple[int, int]]] = [[]]
        starts_word, guide_scores = [True], [0.0]

        def new_state(score: float, is_start: bool, *leaving: tuple[int, int]) -> int:
            arcs.append(list(leaving))
            guide_scores.append(score)
            starts_word.append(is_start)
            return len(arcs) - 1

        starts = []
        for words, guide in sentences:
            following = new_state(guide[-1], True, (EOS, 0))
            for forms, score in zip(reversed(words), reversed(guide[:-1]), strict=True):
                firsts = []
                for first, *rest in forms:
                    state = following
                    for symbol in reversed(rest):
                        state = new_state(score, False, (symbol, state))
                    firsts.append((first, state))
                following = new_state(score, True, *firsts)
            starts.append([following])
        width = max(map(len, arcs))
        table = torch.tensor([row + [(PAD, 0)] * (width - len(row)) for row in arcs], device=device)
        self._symbols, self._targets = table.unbind(2)
        #: For each state, the guide's score after the word that its arcs spell.
        self._guide = torch.tensor(guide_scores, device=device)
        self._starts_word = torch.tensor(starts_word, device=device)
        self._size, self._states = size, torch.tensor(starts, device=device)
        self._leads = torch.zeros(self._states.shape, device=device)

    def wanted(self) -> Wanted:
        return Wanted(1, self._symbols[self._states])

    def choose(self, symbols: Tensor, scores: Tensor, finished: Tensor) -> tuple[Choice, Choice]:
        symbols, scores = symbols[:, :, 1:], scores[:, :, 1:]  # Only the named ones.
        targets = self._targets[self._states]
        leads = scores - self._guide[self._states][:, :, None]
        # A word that is not paid for in full cannot raise the lead.
        unfinished = torch.minimum(leads, self._leads[:, :, None])
        leads = torch.where(self._starts_word[targets], leads, unfinished).flatten(1)
        self._leads, best = leads.topk(min(self._size, leads.size(1)))
        self._states = targets.flatten(1).gather(1, best)
        picked = (part.flatten(1).gather(1, best) for part in (symbols, scores))
        chosen = Choice(best // symbols.size(2), *picked)
        return chosen.only(chosen.symbols != EOS), chosen.only(chosen.symbols == EOS)

    def is_done(self, finished: Tensor, lead: Tensor) -> Tensor:
        return lead >= 0  # Without a length penalty, scores only fall.

    def keep(self, sentences: Tensor) -> None:
        self._states, self._leads = self._states[sentences], self._leads[sentences]
