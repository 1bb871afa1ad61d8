"""The one search loop. It runs a batch of sentences, each with a number of rows (hypotheses)."""

from __future__ import annotations

from dataclasses import dataclass

import torch
from torch import Tensor

from leca.search.beam import Choice, Chooser
from leca.search.options import SearchOptions
from leca.search.restrictions import Restrictions
from leca.search.scorer import Scorer
from leca.text.vocabulary import EOS

# Dropping sentences copies the caches, so it waits until this share of the batch is done.
_DROP_SHARE = 0.1


@dataclass(frozen=True)
class Hypothesis:
    #: With the end token.
    symbols: list[int]
    #: The log-probability of the first 1, 2, … symbols.
    running_scores: list[float]
    #: The last of those, over the length to the power of `lenpen`.
    score: float


@torch.inference_mode()
def search(
    scorer: Scorer, chooser: Chooser, restrictions: Restrictions, options: SearchOptions
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first."""
    device, count = restrictions.device, len(restrictions.limits)
    indices = torch.arange(count, device=device)
    symbols = torch.full((count, 1, 1), EOS, device=device)  # [sentences, rows, 1 + step]
    running = torch.zeros(count, 1, 1, device=device)  # The score after each of those symbols.
    finished = torch.zeros_like(indices)
    best_finished = torch.full((count,), -torch.inf, device=device)
    # For each step at which some finished: their sentences, symbols and running scores.
    ended: list[tuple[Tensor, Tensor, Tensor]] = []

    for step in range(max(restrictions.limits) + 1):
        row_scores = running[:, :, -1:]
        live = row_scores[:, :, 0] > -torch.inf
        offers, log_probs = restrictions.shortlist(scorer, chooser.wanted(), symbols, live, indices)
        alive, finishing = chooser.choose(offers, log_probs.add_(row_scores), finished)

        divisor = (step + 1) ** options.lenpen
        is_end = finishing.scores > -torch.inf
        sentence, place = is_end.nonzero(as_tuple=True)
        if len(sentence):
            parent = finishing.parents[sentence, place]
            score = finishing.scores[sentence, place, None]
            scores = torch.cat([running[sentence, parent, 1:], score], 1)
            ended.append((indices[sentence], symbols[sentence, parent, 1:], scores))
            finished = finished + is_end.sum(1)
            best_finished = torch.maximum(best_finished, finishing.scores.amax(1) / divisor)

        best_alive = alive.scores.amax(1)
        lead = (best_finished - best_alive / divisor) * divisor
        done = chooser.is_done(finished, lead) | (best_alive == -torch.inf)
        if options.early_stop:
            done |= (lead >= 0) & (finished >= options.nbest)
        done_count = int(done.sum())
        if done_count == len(done):
            break
        alive, kept = alive.only(~done[:, None]), None
        if done_count >= _DROP_SHARE * len(done):
            kept = (~done).nonzero()[:, 0]
            chooser.keep(kept)
            alive = Choice(*(part[kept] for part in alive))
            indices, symbols, running, finished, best_finished = (
                part[kept] for part in (indices, symbols, running, finished, best_finished)
            )
        scorer.select(kept, alive.parents)
        symbols = _extended(symbols, alive.parents, alive.symbols)
        running = _extended(running, alive.parents, alive.scores)
    return _collected(ended, count, options.lenpen)


def _extended(history: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    """The `parents`' rows of `history` [sentences, rows, steps], each with its `new` entry."""
    inherited = history.gather(1, parents[:, :, None].expand(-1, -1, history.size(2)))
    return torch.cat([inherited, new[:, :, None]], 2)


def _collected(
    ended: list[tuple[Tensor, Tensor, Tensor]], count: int, lenpen: float
) -> list[list[Hypothesis]]:
    results: list[list[Hypothesis]] = [[] for _ in range(count)]
    for group in ended:
        for index, symbols, scores in zip(*(part.tolist() for part in group), strict=True):
            score = scores[-1] / len(scores) ** lenpen
            results[index].append(Hypothesis([*symbols, EOS], scores, score))
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in results]
