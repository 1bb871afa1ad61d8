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
    next_symbols: Sequence[Sequence[int]] = (),
) -> list[list[Hypothesis]]:
    """Each sentence's finished hypotheses, best first.

    Sentence i begins with ``prefixes[i]``, and has at most ``limits[i]`` symbols before its end
    token. `banned` lists the symbols never to emit, padding among them.
    """
    device, count = banned.device, len(limits)
    indices = torch.arange(count, device=device)
    limit, prefix = torch.tensor(limits, device=device), padded(prefixes, device)
    symbols = torch.full((count, 1, 1), EOS, device=device)  # [sentences, rows, 1 + step]
    running = torch.zeros(count, 1, 1, device=device)  # The score after each of those symbols.
    finished = torch.zeros_like(indices)
    best_finished = torch.full((count,), -torch.inf, device=device)
    # For each step at which some finished: their sentences, symbols and running scores.
    ended: list[tuple[Tensor, Tensor, Tensor]] = []

    for step in range(max(limits) + 1):
        log_probs, offset = scorer.step(symbols[:, :, -1])
        forced = None
        if step < prefix.size(1) or step >= min(limits):
            forced = prefix[:, step] if step < prefix.size(1) else torch.full_like(limit, PAD)
            forced = forced.masked_fill(limit <= step, EOS)
        _restrict(log_probs, symbols[:, :, 1:], forced, banned, chooser, options)
        for place, index in enumerate(indices.tolist() if any(next_symbols) else ()):
            if (allowed := list(next_symbols[index])) and step == len(prefixes[index]):
                kept_log_probs = log_probs[place, :, allowed]
                log_probs[place] = -torch.inf
                log_probs[place, :, allowed] = kept_log_probs
        alive, finishing = chooser.choose(log_probs, running[:, :, -1:] + offset, finished)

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
        overtaken = best_finished >= best_alive / divisor
        done = chooser.is_done(finished, overtaken) | (best_alive == -torch.inf)
        if options.early_stop:
            done |= overtaken & (finished >= options.nbest)
        done_count = int(done.sum())
        if done_count == len(done):
            break
        alive, kept = alive.only(~done[:, None]), None
        if done_count >= _DROP_SHARE * len(done):
            kept = (~done).nonzero()[:, 0]
            chooser.keep(kept)
            alive = Choice(*(part[kept] for part in alive))
            indices, limit, prefix, symbols, running, finished, best_finished = (
                part[kept]
                for part in (indices, limit, prefix, symbols, running, finished, best_finished)
            )
        scorer.select(kept, alive.parents)
        symbols = _extended(symbols, alive.parents, alive.symbols)
        running = _extended(running, alive.parents, alive.scores)
    return _collected(ended, count, options.lenpen)


def _extended(history: Tensor, parents: Tensor, new: Tensor) -> Tensor:
    """The `parents`' rows of `history` [sentences, rows, steps], each with its `new` entry."""
    inherited = history.gather(1, parents[:, :, None].expand(-1, -1, history.size(2)))
    return torch.cat([inherited, new[:, :, None]], 2)


def _restrict(
    log_probs: Tensor,
    history: Tensor,
    forced: Tensor | None,
    banned: Tensor,
    chooser: Chooser,
    options: SearchOptions,
) -> None:
    """Rule symbols out, in place. `forced` [sentences] is a sentence's only symbol, or padding."""
    if options.unkpen:
        log_probs[:, :, UNK] -= options.unkpen
    if forced is not None:
        forced_rows = (forced != PAD).nonzero()[:, 0]
        forced_log_probs = log_probs[forced_rows, :, forced[forced_rows]]
    log_probs.index_fill_(2, banned, -torch.inf)
    if history.size(2) < options.min_len:
        log_probs[:, :, EOS] = -torch.inf
    if 0 < options.no_repeat_ngram_size <= history.size(2):
        _block_repeats(log_probs, history, options.no_repeat_ngram_size, chooser.needed_symbols())
    if forced is not None:
        log_probs[forced_rows] = -torch.inf
        log_probs[forced_rows, :, forced[forced_rows]] = forced_log_probs


def _block_repeats(log_probs: Tensor, history: Tensor, size: int, needed: Tensor | None) -> None:
    ngrams = history.unfold(2, size, 1)
    tail = history[:, :, None, history.size(2) - size + 1 :]
    repeats = ngrams[..., -1].masked_fill((ngrams[..., :-1] != tail).any(3), PAD)
    if needed is not None:
        repeats = repeats.masked_fill((repeats[..., None] == needed[:, :, None]).any(3), PAD)
    log_probs.scatter_(2, repeats, -torch.inf)


def _collected(
    ended: list[tuple[Tensor, Tensor, Tensor]], count: int, lenpen: float
) -> list[list[Hypothesis]]:
    results: list[list[Hypothesis]] = [[] for _ in range(count)]
    for group in ended:
        for index, symbols, scores in zip(*(part.tolist() for part in group), strict=True):
            score = scores[-1] / len(scores) ** lenpen
            results[index].append(Hypothesis([*symbols, EOS], scores, score))
    return [sorted(hypotheses, key=lambda hypothesis: -hypothesis.score) for hypotheses in results]
