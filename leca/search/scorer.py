"""All that the search loop knows of a model, and the scorers for one network and for several.

The loop emits *symbols*. For these scorers a symbol is a token. A model that predicts more
than a token at each step, such as its case, can number the pairs from the vocabulary's size up.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor
from torch.nn import functional

from leca.nn.pointer import copy_weights
from leca.search.cache import TreeCache
from leca.search.network import Network
from leca.text.vocabulary import PAD


class Scores(NamedTuple):
    """A symbol's log-probability is its value plus its row's offset.

    The offset saves a pass over the vocabulary. The loop may overwrite the values.
    """

    values: Tensor  # [sentences, rows, symbols], fp32
    offset: Tensor | float = 0.0  # [sentences, rows, 1]


class Scorer(Protocol):
    """Scores the hypotheses of one batch. It starts with one row for each sentence."""

    def step(self, last: Tensor) -> Scores:
        """Score what may follow each row's `last` symbol [sentences, rows]."""

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        """Keep `sentences` (None: all), whose new rows continue `parents` [sentences, rows]."""


class NetworkScorer:
    def __init__(self, network: Network, source: Tensor) -> None:
        self._network, self._step = network, 0
        encoded, self._source_mask, _ = network.encode(source)
        layers, batch = network.decoder.layers, len(source)
        self._memories = [layer.memory(encoded, batch) for layer in layers]
        heads = layers[0].heads
        self._cache = TreeCache(len(layers), batch, heads, network.decoder.width // heads, encoded)
        self._pointer = _Pointer(network, source, encoded) if network.settings.pointer else None

    def step(self, last: Tensor) -> Scores:
        network, decoder = self._network, self._network.decoder
        x = functional.embedding(last.flatten(), decoder.tokens).add_(decoder.positions[self._step])
        x = decoder.first_norm(x)
        self._step += 1
        self._cache.begin_step()
        past_mask = self._cache.mask[:, None]
        for index, (layer, memory) in enumerate(zip(decoder.layers, self._memories, strict=True)):
            x, _ = layer.self_attention(x, past_mask, partial(self._cache.extend, index))
            x, attention = layer.cross_attention(x, memory, self._source_mask)
            x = layer.feed_forward(x)
        state = network.project_out(decoder.last_norm(x))
        values = network.output(state).float().view(*last.shape, -1)
        torch.log_softmax(values, -1, out=values)
        if self._pointer is None:
            return Scores(values)
        return self._pointer.mixed(values, attention.mean(1), state.float())

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        self._cache.select(sentences, parents)
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            self._memories = [memory.index_select(1, sentences) for memory in self._memories]
            if self._pointer is not None:
                self._pointer.keep(sentences)


class _Pointer:
    """Equations 5 and 6, touching only the source's tokens: the gate just scales all others."""

    def __init__(self, network: Network, source: Tensor, encoded: Tensor) -> None:
        self._network, self._source = network, source
        self._copyable = (source != PAD) & (source != network.sep)
        self._same_token = (source[:, :, None] == source[:, None]).float()
        # Attention sums to 1, so the bias can ride on each position's share of the gate.
        self._gate_shares = (encoded @ network.gate_on_context + network.gate_bias).view(
            *source.shape, 1
        )

    def mixed(self, log_predict: Tensor, attention: Tensor, state: Tensor) -> Scores:
        from_state = (state @ self._network.gate_on_state).view(*attention.shape[:2], 1)
        gate_logit = torch.baddbmm(from_state, attention, self._gate_shares)
        copy = copy_weights(attention, self._copyable) @ self._same_token
        tokens = self._source[:, None].expand_as(copy)
        # log(g·p + (1−g)·c) = log g + log(p + c·e^−logit)
        mixed = torch.logaddexp(log_predict.gather(2, tokens), copy.log_().sub_(gate_logit))
        return Scores(log_predict.scatter_(2, tokens, mixed), functional.logsigmoid(gate_logit))

    def keep(self, sentences: Tensor) -> None:
        self._source, self._copyable = self._source[sentences], self._copyable[sentences]
        self._same_token, self._gate_shares = (
            self._same_token[sentences],
            self._gate_shares[sentences],
        )


class EnsembleScorer:
    """The mean of its members' probabilities, each at `temperature`, as in fairseq."""

    def __init__(self, members: Sequence[Scorer], temperature: float) -> None:
        self._members, self._temperature = members, temperature

    def step(self, last: Tensor) -> Scores:
        each = [(m.step(last).values / self._temperature).log_softmax(-1) for m in self._members]
        return Scores(torch.stack(each).logsumexp(0), -math.log(len(each)))

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        for member in self._members:
            member.select(sentences, parents)


def make_scorer(networks: Sequence[Network], source: Tensor, temperature: float = 1.0) -> Scorer:
    members = [NetworkScorer(network, source) for network in networks]
    return (
        members[0]
        if len(members) == 1 and temperature == 1
        else EnsembleScorer(members, temperature)
    )
