"""What a search may not say at each step: bans, prefixes, length limits and repeated n-grams."""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from leca.search.options import SearchOptions
from leca.search.scorer import Scorer, Shortlist, Wanted
from leca.text.vocabulary import EOS, PAD, UNK


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    width = max(map(len, rows))
    table = [[*row, *[PAD] * (width - len(row))] for row in rows]
    return torch.tensor(table, dtype=torch.long, device=device)


class Restrictions:
    """For one batch. `banned` [symbols] marks the symbols never to emit, padding among them.

    Sentence i begins with ``prefixes[i]``, goes on with one of ``next_symbols[i]`` if there are
    any, and has at most ``limits[i]`` symbols before its end token.
    """

    def __init__(
        self,
        banned: Tensor,
        options: SearchOptions,
        limits: Sequence[int],
        prefixes: Sequence[Sequence[int]],
        next_symbols: Sequence[Sequence[int]] = (),
    ) -> None:
        self.limits, self.device, self._options = limits, banned.device, options
        self._penalties = torch.where(banned, -torch.inf, 0.0)
        self._penalties[UNK] -= options.unkpen
        self._before_min_len = self._penalties.clone()
        self._before_min_len[EOS] = -torch.inf
        #: For each sentence and each of its first steps, the only symbols that it may say.
        self._openings = [[[symbol] for symbol in prefix] for prefix in prefixes]
        for opening, symbols in zip(self._openings, next_symbols, strict=False):
            if symbols:
                opening.append([symbol for symbol in symbols if not banned[symbol]])
        self._free_steps = range(max(map(len, self._openings)), min(limits))

    def shortlist(
        self, scorer: Scorer, wanted: Wanted, symbols: Tensor, live: Tensor, sentences: Tensor
    ) -> Shortlist:
        """`symbols` [sentences, rows, 1 + step] has the hypotheses, after their start token."""
        step, ngram = symbols.size(2) - 1, self._options.no_repeat_ngram_size
        penalties = self._before_min_len if step < self._options.min_len else self._penalties
        forced = self._forced(step, sentences)
        # Each earlier symbol may block one of the best, so ask for that many more.
        best = wanted.best + step * (0 < ngram <= step)
        asked = wanted._replace(best=best)
        if forced is not None:
            forced = forced[:, None].expand(-1, symbols.size(1), -1)
            named = [forced] if wanted.named is None else [forced, wanted.named]
            asked = asked._replace(named=torch.cat(named, 2))
        found, log_probs = scorer.shortlist(symbols[:, :, -1], live, asked, penalties)
        first_named = best + (0 if forced is None else forced.size(2))
        if wanted.named is not None:
            log_probs[:, :, first_named:][:, :, : wanted.named.size(2)] += penalties[wanted.named]
        if first_named == wanted.best:
            return Shortlist(found, log_probs)

        blocked = found == PAD
        if best > wanted.best:  # What a term needs next may repeat.
            repeats = _is_among(found, _repeats(symbols[:, :, 1:], ngram))
            blocked |= repeats & ~_is_among(found, found[:, :, best:])
        if forced is not None:
            others = ~_is_among(found, forced)
            others[:, :, :best] = True  # The forced symbols have places of their own.
            blocked |= others & (forced[:, :, :1] != PAD)
        log_probs.masked_fill_(blocked, -torch.inf)
        rest = torch.arange(first_named, found.size(2), device=self.device)
        ranked = log_probs[:, :, :first_named].topk(wanted.best).indices
        columns = torch.cat([ranked, rest.expand(*ranked.shape[:2], -1)], 2)
        return Shortlist(found.gather(2, columns), log_probs.gather(2, columns))

    def _forced(self, step: int, sentences: Tensor) -> Tensor | None:
        """[sentences, count]: each one's only symbols, or padding if it is free."""
        if step in self._free_steps:
            return None
        rows = [
            [EOS] if step >= self.limits[i] else next(iter(self._openings[i][step:]), [])
            for i in sentences.tolist()
        ]
        return padded(rows, self.device) if any(rows) else None


def _repeats(history: Tensor, size: int) -> Tensor:
    """The symbols that would repeat an n-gram of each row, with padding among them."""
    ngrams = history.unfold(2, size, 1)
    tail = history[:, :, None, history.size(2) - size + 1 :]
    return ngrams[..., -1].masked_fill((ngrams[..., :-1] != tail).any(3), PAD)


def _is_among(symbols: Tensor, others: Tensor) -> Tensor:
    """Row by row. It sorts, since a prefix that ends inside a word allows thousands."""
    if not others.size(2):
        return torch.zeros_like(symbols, dtype=torch.bool)
    others = others.sort(2).values.contiguous()
    places = torch.searchsorted(others, symbols).clamp_max_(others.size(2) - 1)
    return others.gather(2, places) == symbols
