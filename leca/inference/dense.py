"""Log-probabilities and shortlists with torch alone, from a table of all logits."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.casing import Case
from leca.errors import LecaError
from leca.inference.cache import Array, slots_of
from leca.inference.decoding import Step
from leca.inference.linear import OVERFLOW
from leca.inference.network import Network
from leca.nn.devices import to_device
from leca.nn.pointer import copy_weights
from leca.nn.tracking import TermState
from leca.search.scorer import Shortlists, Wanted

_BLOCK_SIZES, _VECTOR = range(4, 33), 16


class Ranking(NamedTuple):
    """What holds for every step's shortlists."""

    #: Symbols, and what is added to their log-probabilities before they are ranked.
    penalised: Array
    penalties: Array
    temperature: float


def gate_logits(network: Network, step: Step) -> Tensor:
    """[rows, 1]: the pointer's, of equation 6."""
    slots = to_device(slots_of(step.source.firsts, step.source.counts)[0], network.device)
    from_context = (step.attention * step.gate_shares[slots, 0]).sum(1)
    return (from_context + step.state @ network.gate_on_state)[:, None]


def log_probs(network: Network, step: Step) -> Tensor:
    """[rows, symbols]"""
    words = network.output.logits(step.state)
    words = torch.log_softmax(words, -1, out=words)
    if network.unlock is not None:
        # An untrained public model can write a character that it lacks only where it is due.
        needed = to_device(step.needed, network.device)
        words.scatter_add_(1, needed, network.unlock[needed])
    if network.case is None or step.cases is None:
        return _with_terms(network, step, words)
    # Only in CP-pre does the predicted part of the mix depend on the case.
    mixes_last = network.settings.case == "pre"
    pairs = words.new_empty(len(words), len(Case), words.size(1))
    words = words if mixes_last else _with_terms(network, step, words)
    network.case.factorisation.score_pairs(words, step.cases, pairs)
    if mixes_last:
        for own, case in zip(pairs.unbind(1), step.cases.split(1, 1), strict=True):
            _with_terms(network, step, own.sub_(case)).add_(case)
    return pairs.flatten(1)


def _with_terms(network: Network, step: Step, words: Tensor) -> Tensor:
    """The log-probabilities `words`, changed in place by the pointer and by tracking."""
    tensor = partial(to_device, device=network.device)
    if not network.settings.pointer and step.terms is None:
        return words
    slots, is_token = slots_of(step.source.firsts, step.source.counts)
    tokens = tensor(step.tokens[slots])
    if network.settings.pointer:
        # Equations 5 and 6, as log(g·p + (1−g)·c) = log g + log(p + c·e^−logit).
        copyable = step.copyable[slots] & is_token & (step.is_due is None or step.is_due)
        gate, weights = gate_logits(network, step), copy_weights(step.attention, tensor(copyable))
        predicted = words.gather(1, tokens)
        # A token's own place in `words` serves to add up its weights.
        copied = words.scatter_(1, tokens, 0.0).scatter_add_(1, tokens, weights).gather(1, tokens)
        words.scatter_(1, tokens, torch.logaddexp(predicted, copied.log_() - gate))
        words += functional.logsigmoid(gate)
    if network.tracking is not None and step.terms is not None:
        keys = step.keys[tensor(slots)]
        terms = TermState(*map(tensor, step.terms))
        offer = network.tracking.offer(terms, tokens, keys, step.state[:, None])
        tilt = offer.tilt(words.gather(1, offer.symbols[:, 0])[:, None])
        words.scatter_add_(1, offer.symbols[:, 0], tilt.bonus[:, 0]).sub_(tilt.log_total[:, 0])
    return words


def shortlists(members: Sequence[Tensor], wanted: Wanted, ranking: Ranking) -> Shortlists:
    """An ensemble gives the mean of its members' probabilities, as in fairseq."""
    values = members[0]
    if len(members) > 1 or ranking.temperature != 1:
        each = [(member / ranking.temperature).log_softmax(-1) for member in members]
        values = torch.stack(each).logsumexp(0) - math.log(len(each))
    tensor = partial(to_device, device=values.device)
    named_rows, named = tensor(np.array([wanted.named_rows, wanted.named], np.int64))
    named = values[named_rows, named]
    values[:, tensor(ranking.penalised)] += tensor(ranking.penalties)
    best, best_values = top_k(values, wanted.best)
    word_ends = values[tensor(np.array(wanted.waiting, np.int64))]
    if wanted.waiting:
        word_ends.masked_fill_(tensor(np.frombuffer(wanted.ends_word, np.uint8) == 0), -torch.inf)
    end_values, ends = word_ends.max(1)
    # One transfer, so that a GPU is waited for once. fp32 holds any symbol's number exactly.
    parts = best, best_values, named, ends, end_values
    flat = torch.cat([part.flatten().float() for part in parts]).cpu()
    if flat.isnan().any():
        raise LecaError(OVERFLOW)
    pieces = zip(flat.split([part.numel() for part in parts]), parts, strict=True)
    found = (own.to(part.dtype).numpy().data for own, part in pieces)
    return Shortlists._make([*found, best.size(1)])


def top_k(values: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """The places and values of each row's best `count` in `values` [rows, symbols], in order.

    They lie in the `count` blocks with the highest maxima, and a maximum costs a fraction
    of a top-k. A block is every n-th symbol, which suits vector instructions.
    """
    rows, symbols = values.shape
    depth = _block_size(symbols)
    stride = symbols // depth
    if depth == 1 or stride <= count:
        best, places = values.topk(min(count, symbols))
        return places, best
    blocks = values.view(rows, depth, stride).amax(1).topk(count, sorted=False).indices
    steps = torch.arange(0, symbols, stride, device=values.device)
    members = (blocks[:, :, None] + steps).flatten(1)
    best, places = values.gather(1, members).topk(count)
    return members.gather(1, places), best


@cache
def _block_size(symbols: int) -> int:
    """A divisor of `symbols`, if possible one that makes the stride whole vectors, or else 1."""
    sizes = [size for size in _BLOCK_SIZES if symbols % size == 0]
    return max(sizes, key=lambda size: (symbols // size % _VECTOR == 0, size), default=1)
