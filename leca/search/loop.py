"""The one search loop. It runs a batch of sentences, each with a number of rows (hypotheses)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from leca.search.beam import Choice, Chooser
from leca.search.options import SearchOptions
from leca.search.scorer import Scorer
from leca.text.vocabulary import EOS, PAD, UNK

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


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    width = max(map(len, rows))
    table = [[*row, *[PAD] * (width - len(row))] for row in rows]
    return torch.tensor(table, dtype=torch.long, device=device)


@torch.inference_mode()
def search(
    scorer: Scorer,
    chooser: Chooser,
    limits: Sequence[int],
    prefixes: Sequence[Sequence[int]],
    banned: Tensor,
    options: SearchOptions,
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first.

    Sentence i begins with ``prefixes[i]``, and has at most ``limits[i]`` symbols before its end
    token. `banned` lists the symbols never to emit, padding among them.
    """
    device, count = banned.device, len(limits)
    numbers = torch.arange(count, device=device)
    limit, prefix = torch.tensor(limits, device=device), padded(prefixes, device)
    symbols = torch.full((count, 1, 1), EOS, device=device)  # [sentences, rows, 1 + step]
    running = torch.zeros(count, 1, 1, device=device)
    finished = torch.zeros_like(numbers)
    best = torch.full((count,), -torch.inf, device=device)
    ended: list[tuple[Tensor, Tensor, Tensor]] = []

    for step in range(max(limits) + 1):
        values, offset = scorer.step(symbols[:, :, -1])
        forced = None
        if step < prefix.size(1) or step >= min(limits):
            forced = prefix[:, step] if step < prefix.size(1) else torch.full_like(limit, PAD)
            forced = forced.masked_fill(limit <= step, EOS)
        _restrict(values, symbols[:, :, 1:], forced, banned, chooser, options)
        going_on, ending = chooser.choose(values, running[:, :, -1:] + offset, finished)

        divisor = (step + 1) ** options.lenpen
        is_end = ending.scores > -torch.inf
        sentence, place = is_end.nonzero(as_tuple=True)
        if len(sentence):
            parent, score = ending.parents[sentence, place], ending.scores[sentence, place, None]
            scores = torch.cat([running[sentence, parent, 1:], score], 1)
            ended.append((numbers[sentence], symbols[sentence, parent, 1:], scores))
            finished = finished + is_end.sum(1)
            best = torch.maximum(best, ending.scores.amax(1) / divisor)

        best_open = going_on.scores.amax(1)
        overtaken = best >= best_open / divisor
        done = chooser.is_done(finished, overtaken) | (best_open == -torch.inf)
        if options.early_stop:
            done |= overtaken & (finished >= options.nbest)
        done_count = int(done.sum())
        if done_count == len(done):
            break
        going_on, kept = going_on.only(~done[:, None]), None
        if done_count >= _DROP_SHARE * len(done):
            kept = (~done).nonzero()[:, 0]
            chooser.keep(kept)
            going_on = Choice(*(part[kept] for part in going_on))
            numbers, limit, prefix, symbols, running, finished, best = (
                part[kept] for part in (numbers, limit, prefix, symbols, running, finished, best)
            )
        scorer.select(kept, going_on.parents)
        symbols = _extended(symbols, going_on.parents, going_on.symbols)
        running = _extended(running, going_on.parents, going_on.scores)
    return _collected(ended, count, options.lenpen)


def _extended(history: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    inherited = history.gather(1, parents[:, :, None].expand(-1, -1, history.size(2)))
    return torch.cat([inherited, new[:, :, None]], 2)


def _restrict(
    values: Tensor,
    history: Tensor,
    forced: Tensor | None,
    banned: Tensor,
    chooser: Chooser,
    options: SearchOptions,
) -> None:
    """Rule symbols out, in place. `forced` [sentences] is a sentence's only symbol, or padding."""
    if options.unkpen:
        values[:, :, UNK] -= options.unkpen
    if forced is not None:
        bound = (forced != PAD).nonzero()[:, 0]
        forced_values = values[bound, :, forced[bound]]
    values.index_fill_(2, banned, -torch.inf)
    if history.size(2) < options.min_len:
        values[:, :, EOS] = -torch.inf
    if 0 < options.no_repeat_ngram_size <= history.size(2):
        _block_repeats(values, history, options.no_repeat_ngram_size, chooser.needed_symbols())
    if forced is not None:
        values[bound] = -torch.inf
        values[bound, :, forced[bound]] = forced_values


def _block_repeats(values: Tensor, history: Tensor, size: int, needed: Tensor | None) -> None:
    ngrams = history.unfold(2, size, 1)
    tail = history[:, :, None, history.size(2) - size + 1 :]
    repeats = ngrams[..., -1].masked_fill((ngrams[..., :-1] != tail).any(3), PAD)
    if needed is not None:
        repeats = repeats.masked_fill((repeats[..., None] == needed[:, :, None]).any(3), PAD)
    values.scatter_(2, repeats, -torch.inf)


def _collected(
    ended: list[tuple[Tensor, Tensor, Tensor]], count: int, lenpen: float
) -> list[list[Hypothesis]]:
    results: list[list[Hypothesis]] = [[] for _ in range(count)]
    for group in ended:
        for number, symbols, scores in zip(*(part.tolist() for part in group), strict=True):
            score = scores[-1] / len(scores) ** lenpen
            results[number].append(Hypothesis([*symbols, EOS], scores, score))
    return [sorted(own, key=lambda hypothesis: -hypothesis.score) for own in results]
