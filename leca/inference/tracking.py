"""Term tracking in a search: each hypothesis's progress, and the bonus in a shortlist."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from leca.inference.layers import KeyBias
from leca.nn.tracking import Layout, Offer, TermState, TermTracking
from leca.search.scorer import Shortlist, Wanted
from leca.text.tracking import TrackedTerm, Tracker
from leca.text.vocabulary import PAD


class TrackedBatch:
    """The terms of `source` [sentences, length], which counts any prefix, as `encoded` does."""

    #: After the last step.
    state: TermState

    def __init__(
        self,
        weights: TermTracking,
        tracker: Tracker,
        terms: Sequence[Sequence[TrackedTerm]],
        source: Tensor,
        encoded: Tensor,
    ) -> None:
        self._weights, self._tracker, self._terms, self._source = weights, tracker, terms, source
        self._layout = Layout.of(source, terms)
        self._keys = weights.keys(encoded.unflatten(0, source.shape))
        self._tables = list(map(weights.attention_table, range(len(weights.attention))))
        #: By sentence, then by hypothesis, then by term.
        self._progress = [[tracker.start(own)] for own in terms]

    def advance(self, last: Tensor, live: Tensor | None) -> KeyBias:
        """Take in each row's `last` token. The end token, which starts a search, has no effect."""
        tokens = (last if live is None else last.masked_fill(~live, -1)).tolist()
        advanced = self._tracker.advanced
        self._progress = [
            [
                advanced(terms, row, token) if terms and token >= 0 else row
                for row, token in zip(rows, own, strict=True)
            ]
            for terms, rows, own in zip(self._terms, self._progress, tokens, strict=True)
        ]
        self.state = self._layout.state(self._progress)
        return KeyBias(self.state.codes, self._tables)

    def offer(self, state: Tensor) -> Offer:
        """`state` is the decoder's: [sentences × rows, width]."""
        state = state.unflatten(0, (len(self._source), -1))
        return self._weights.offer(self.state, self._source, self._keys, state)

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        if sentences is not None:
            kept = sentences.tolist()
            self._terms = [self._terms[index] for index in kept]
            self._progress = [self._progress[index] for index in kept]
            self._layout = Layout(*(part[sentences] for part in self._layout))
            self._source, self._keys = self._source[sentences], self._keys[sentences]
        by_sentence = zip(self._progress, parents.tolist(), strict=True)
        self._progress = [[rows[parent] for parent in own] for rows, own in by_sentence]


def tilt_in_place(offer: Offer, values: Tensor, offset: Tensor | float) -> Tensor:
    """Add the bonus to `values`, which are log-probabilities less `offset`. Returns log Z."""
    tilt = offer.tilt(values.gather(2, offer.symbols) + offset)
    values.scatter_add_(2, offer.symbols, tilt.bonus)
    return tilt.log_total


def tilted_shortlist(
    offer: Offer, wanted: Wanted, penalties: Tensor, shortlist: Callable[[Wanted, int], Shortlist]
) -> Shortlist:
    """`shortlist` is told how many of the last named symbols to leave out of its rankings.

    Those are the offered ones. They join the rankings here, once they have their bonus.
    """
    offered = offer.symbols
    named = offered if wanted.named is None else torch.cat([wanted.named, offered], 2)
    found = shortlist(wanted._replace(named=named), offered.size(2))
    count, has_word_end = offered.size(2), wanted.waiting is not None
    sizes = [wanted.best, named.size(2) - count, count, int(has_word_end)]
    best, own, plain, word_end = map(Shortlist, *(part.split(sizes, 2) for part in found))
    tilt = offer.tilt(plain.log_probs)
    scores = (plain.log_probs + tilt.bonus + penalties[offered]).masked_fill(
        tilt.is_repeat, -torch.inf
    )
    bonus = ((own.symbols[..., None] == offered[:, :, None]) * tilt.bonus[:, :, None]).sum(3)
    parts = [_merged(best, offered, scores), Shortlist(own.symbols, own.log_probs + bonus)]
    if wanted.waiting is not None and wanted.word_ends is not None:
        scores = (scores + wanted.word_ends[offered]).masked_fill(
            ~wanted.waiting[..., None], -torch.inf
        )
        parts.append(_merged(word_end, offered, scores))
    symbols, log_probs = (torch.cat(part, 2) for part in zip(*parts, strict=True))
    return Shortlist(symbols, log_probs.sub_(tilt.log_total))


def _merged(ranking: Shortlist, symbols: Tensor, scores: Tensor) -> Shortlist:
    best, places = torch.cat([ranking.log_probs, scores], 2).topk(ranking.symbols.size(2))
    symbols = torch.cat([ranking.symbols, symbols], 2).gather(2, places)
    return Shortlist(symbols.masked_fill_(best == -torch.inf, PAD), best)
