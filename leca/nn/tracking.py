"""Term tracking: the decoder knows which terms are open, begun and written.

`leca.text.tracking` finds each term's status. It acts in two places. Cross-attention gets a bias
on the term's positions. At the output, the term's next symbol and the end token each get a bonus
δ, and the distribution is normalised again:

    p'(v) = p(v)·e^δ(v) / Z,    Z = 1 + Σ_v p(v)·(e^δ(v) − 1)

The sum has only those few symbols. Unlike the pointer's gate, a bonus leaves the model's own
opinion in force, so it picks a place where the term fits. Training and the search share all this.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from leca.text.tracking import Progress, Status, TrackedTerm
from leca.text.vocabulary import EOS

#: A source position's code is 0 outside terms, or else 1 + part + 3 × its term's status.
_TIED_WORDS, _TERM, _NEXT_SYMBOL, _PARTS = range(4)
CODES = 1 + _PARTS * len(Status)
_FIRST_WRITTEN_CODE = 1 + _PARTS * Status.WRITTEN
#: The status of the padding after a sentence's last term.
_NO_TERM = len(Status)
_HIDDEN = 64
#: For each status, the first bonus of the next symbol and of the end token.
_FIRST_BONUSES = ((2.0, -3.0), (4.0, -3.0), (0.0, 0.0), (0.0, 0.0))
#: These weights must move by whole nats in a short run at a gentle rate.
GAIN = 8.0
LOG_PROB_SCALE, LEAST_LOG_PROB, LEAST_MASS = 5.0, -30.0, 1e-6


class Layout(NamedTuple):
    """Where the terms stand in a batch of packed sources. It holds numpy's arrays."""

    #: [batch, source]: the term that each position belongs to, and 1 + its part, or 0 for none.
    term: Any
    part: Any
    #: [batch, terms]: each term's first symbol, padded with 0. [batch, 1]: the end token.
    first: Any
    end: Any

    @classmethod
    def of(cls, source: Any, terms: Sequence[Sequence[TrackedTerm]]) -> Layout:
        owner, part = np.zeros((2, *source.shape), np.int64)
        first = np.zeros((len(terms), max(1, *map(len, terms))), np.int64)
        for row, found in enumerate(terms):
            for index, term in enumerate(found):
                stop, first[row, index] = term.first + len(term.symbols), term.first
                owner[row, term.tied_from : stop] = index
                part[row, term.tied_from : term.first] = 1 + _TIED_WORDS
                part[row, term.first : stop] = 1 + _TERM
        return cls(owner, part, first, (source == EOS).argmax(1)[:, None])

    def state(self, progress: Sequence[Sequence[Sequence[Progress]]]) -> TermState:
        """`progress` is by sentence, then by step, then by term. The result is on the CPU."""
        shape = len(progress), len(progress[0]), self.first.shape[1]
        is_term = np.broadcast_to(self.first[:, None] > 0, shape)
        flat = [each for steps in progress for step in steps for each in step]
        status, following = (
            np.full(shape, _NO_TERM),
            np.broadcast_to(self.end[:, None], shape).copy(),
        )
        status[is_term] = [each.status for each in flat]
        firsts = np.broadcast_to(self.first[:, None], shape)[is_term]
        following[is_term] = firsts + np.array([each.matched for each in flat], np.int64)
        owner, part = self.term[:, None], self.part[:, None]
        is_next = np.take_along_axis(following, owner, 2) == np.arange(owner.shape[2])
        codes = (
            part + is_next * (_NEXT_SYMBOL - _TERM) + _PARTS * np.take_along_axis(status, owner, 2)
        )
        places = np.concatenate([self.end[:, None].repeat(shape[1], 1), following], 2)
        return TermState(*map(torch.from_numpy, (status, places, codes * (part > 0))))


class TermState(NamedTuple):
    """Each is [batch, rows, …]. A row is a step in training, and a hypothesis in a search."""

    #: For each term.
    status: Tensor
    #: The source positions of the symbols that get a bonus: the end token, then each term's next.
    places: Tensor
    #: For each source position.
    codes: Tensor

    @property
    def is_due(self) -> Tensor:
        """For each source position: False in a term that is written."""
        return self.codes < _FIRST_WRITTEN_CODE


class Tilt(NamedTuple):
    """Add `bonus` to the log-probabilities of the symbols, and take `log_total` from all."""

    #: [batch, rows, 1 + terms]. A symbol that comes again in its row has a bonus of 0 there.
    bonus: Tensor
    is_repeat: Tensor
    #: [batch, rows, 1]
    log_total: Tensor


class TermTracking(nn.Module):
    def __init__(self, layers: int, heads: int, source_width: int, state_width: int) -> None:
        super().__init__()
        self.attention = nn.Parameter(torch.zeros(layers, CODES - 1, heads))
        self.from_source = nn.Linear(source_width, _HIDDEN, bias=False)
        self.from_state = nn.Linear(state_width, _HIDDEN, bias=False)
        self.from_status = nn.Parameter(torch.zeros(len(Status), _HIDDEN))
        self.from_log_prob = nn.Parameter(torch.randn(2, _HIDDEN))
        self.output = nn.Parameter(torch.zeros(2, _HIDDEN))
        self.bonuses = nn.Parameter(torch.tensor(_FIRST_BONUSES) / GAIN)

    def attention_table(self, layer: int) -> Tensor:
        """[codes, heads]: the bias of that layer's cross-attention."""
        return nn.functional.pad(self.attention[layer].float() * GAIN, (0, 0, 1, 0))

    def attention_bias(self, layer: int, terms: TermState) -> Tensor:
        """[batch, heads, rows, source]"""
        return nn.functional.embedding(terms.codes, self.attention_table(layer)).permute(0, 3, 1, 2)

    def keys(self, encoded: Tensor) -> Tensor:
        """What the bonus reads of the encoder's states [batch, source, width]."""
        return _projected(encoded, self.from_source)

    def offer(self, terms: TermState, source: Tensor, keys: Tensor, state: Tensor) -> Offer:
        """`source` is [batch, source], and `state` the decoder's [batch, rows, width]."""
        sentence = torch.arange(len(source), device=source.device)[:, None, None]
        hidden = (
            keys[sentence, terms.places[..., 1:]] + _projected(state, self.from_state)[:, :, None]
        )
        return Offer(self, terms, source[sentence, terms.places], hidden)


class Offer(NamedTuple):
    """The symbols [batch, rows, 1 + terms] that get a bonus, and all that it depends on."""

    weights: TermTracking
    terms: TermState
    symbols: Tensor
    hidden: Tensor

    def tilt(self, log_probs: Tensor) -> Tilt:
        """`log_probs` are those of `symbols`, in fp32."""
        weights, is_term = self.weights, self.terms.status != _NO_TERM
        status = self.terms.status * is_term
        seen = log_probs.detach().clamp_min(LEAST_LOG_PROB)[..., None] / LOG_PROB_SCALE
        of_next, of_end = weights.from_log_prob.float()
        hidden = self.hidden + nn.functional.embedding(status, weights.from_status.float())
        hidden = (hidden + seen[:, :, 1:] * of_next + seen[:, :, :1] * of_end).tanh()
        both = nn.functional.embedding(status, weights.bonuses.float()) * GAIN
        both = (both + hidden @ weights.output.float().t()) * is_term[..., None]
        for_next = both[..., 0].masked_fill(~is_term, -torch.inf)
        offered = torch.cat([both[..., 1].sum(2, keepdim=True), for_next], 2)
        # Where terms want the same symbol, the keenest decides.
        same = self.symbols[..., None] == self.symbols[:, :, None]
        is_repeat = same.tril(-1).any(3)
        bonus = offered[:, :, None].masked_fill(~same, -torch.inf).amax(3).masked_fill(is_repeat, 0)
        own = log_probs.masked_fill(is_repeat, -torch.inf)
        others = (1 - own.exp().sum(2, keepdim=True)).clamp_min(LEAST_MASS).log()
        log_total = torch.cat([others, own + bonus], 2).logsumexp(2, keepdim=True)
        return Tilt(bonus, is_repeat, log_total * is_term[..., :1])

    def tilted(self, log_probs: Tensor) -> Tensor:
        """For `log_probs` [batch, rows, vocabulary]."""
        tilt = self.tilt(log_probs.gather(2, self.symbols))
        return log_probs.scatter_add(2, self.symbols, tilt.bonus) - tilt.log_total


def _projected(states: Tensor, linear: nn.Linear) -> Tensor:
    """Normalised first, since the size of a state differs widely between models."""
    normed = nn.functional.layer_norm(states.float(), states.shape[-1:])
    return normed @ linear.weight.float().t()
