"""The scorers that give the search its log-probabilities, for one network and for several."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.casing import Case
from leca.inference.cache import Buffer, TreeCache
from leca.inference.case_network import CaseNetwork
from leca.inference.layers import Layer
from leca.inference.network import Network
from leca.nn.pointer import copy_weights
from leca.search.scorer import Scorer, Scores
from leca.text.vocabulary import PAD

_CPU_CHUNK_ROWS = 192


class _RunningLayers:
    """Decoder layers with their caches for one batch."""

    def __init__(self, layers: Sequence[Layer], width: int, encoded: Tensor, mask: Tensor) -> None:
        self._layers, self._source_mask, heads = layers, mask, layers[0].heads
        self._memories = [layer.memory(encoded, len(mask)) for layer in layers]
        self._cache = TreeCache(len(layers), len(mask), heads, width // heads, encoded)

    def step(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The new states, and the last layer's attention [sentences, heads, rows, source]."""
        self._cache.begin_step()
        past_mask = self._cache.mask[:, None]
        for index, (layer, memory) in enumerate(zip(self._layers, self._memories, strict=True)):
            x, _ = layer.self_attention(x, past_mask, partial(self._cache.extend, index))
            x, attention = layer.cross_attention(x, memory, self._source_mask)
            x = layer.feed_forward(x)
        return x, attention

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        self._cache.select(sentences, parents)
        if sentences is not None:
            self._source_mask = self._source_mask[sentences]
            self._memories = [memory.index_select(1, sentences) for memory in self._memories]


class NetworkScorer:
    #: Of the last step and layer: [sentences, heads, rows, source].
    attention: Tensor

    def __init__(self, network: Network, source: Tensor) -> None:
        self._network, self._step = network, -1
        encoded, mask, _ = network.encode(source)
        self._words = _RunningLayers(network.decoder.layers, network.decoder.width, encoded, mask)
        self._pointer = _Pointer(network, source, encoded) if network.settings.pointer else None
        self._cases, case = None, network.case
        if case is not None and case.layers:
            self._cases = _RunningLayers(case.layers, case.cases.size(1), encoded, mask)
        self._values, self._joint = Buffer(encoded), Buffer(encoded)

    def step(self, last: Tensor) -> Scores:
        network, decoder = self._network, self._network.decoder
        self._step += 1
        x = functional.embedding(last.flatten(), decoder.tokens).add_(decoder.positions[self._step])
        x, self.attention = self._words.step(decoder.first_norm(x))
        state = network.project_out(decoder.last_norm(x)).float()
        values = self._predicted(state).view(*last.shape, -1)
        copied = None
        offset: Tensor | float = 0.0
        if self._pointer is not None:
            copied, offset = self._pointer.copied(self.attention.mean(1), state)
        # Only in CP-pre does the predicted part of the mix depend on the case.
        mixes_last = network.case is not None and network.case.method == "pre"
        if self._pointer is not None and copied is not None and not mixes_last:
            self._pointer.add(values[:, :, None], copied[:, :, None])
        if network.case is None:
            return Scores(values, offset)
        joint, cases = self._with_case(network.case, values, state, last)
        if self._pointer is not None and copied is not None and mixes_last:
            self._pointer.add(joint, copied[:, :, None] + cases[..., None])
        return Scores(joint.flatten(2), offset)

    def _predicted(self, state: Tensor) -> Tensor:
        """On a CPU a few rows at a time, so that the softmax finds the logits in its cache."""
        values = self._values.shaped(len(state), self._network.vocabulary_size)
        rows = _CPU_CHUNK_ROWS if state.device.type == "cpu" else len(state)
        for part, out in zip(state.split(rows), values.split(rows), strict=True):
            logits = self._network.output(part)
            torch.log_softmax(
                logits if logits.dtype == out.dtype else out.copy_(logits), -1, out=out
            )
        return values

    def _with_case(
        self, case: CaseNetwork, words: Tensor, state: Tensor, last: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Log-probabilities of pairs [sentences, rows, 3, vocabulary] and of cases alone."""
        weight, bias = case.from_state
        logits = torch.addmm(bias, state, weight)
        if self._cases is not None:
            x = case.cases[last.flatten() // words.size(2)] + case.positions[self._step]
            logits.addmm_(case.norm(self._cases.step(x)[0]), case.output)
        joint = self._joint.shaped(len(state), len(Case), words.size(2))
        cases = case.combine(words.flatten(0, 1), logits, joint)
        return joint.unflatten(0, last.shape), cases.unflatten(0, last.shape)

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        for layers in filter(None, (self._words, self._cases)):
            layers.select(sentences, parents)
        if sentences is not None and self._pointer is not None:
            self._pointer.keep(sentences)


class _Pointer:
    """Equations 5 and 6, touching only the source's tokens: the gate just scales all others.

    That is, ``log(g·p + (1−g)·c) = log g + log(p + c·e^−logit)``.
    """

    def __init__(self, network: Network, source: Tensor, encoded: Tensor) -> None:
        self._network = network
        self._source = source = source % network.vocabulary_size
        self._copyable = (source != PAD) & (source != network.sep)
        self._same_token = (source[:, :, None] == source[:, None]).float()
        # Attention sums to 1, so the bias can ride on each position's share of the gate.
        shares = encoded @ network.gate_on_context + network.gate_bias
        self._gate_shares = shares.view(*source.shape, 1)

    def copied(self, attention: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """``log(c·e^−logit)`` for the token at each source position, and ``log g``."""
        from_state = (state @ self._network.gate_on_state).view(*attention.shape[:2], 1)
        gate_logit = torch.baddbmm(from_state, attention, self._gate_shares)
        copy = copy_weights(attention, self._copyable) @ self._same_token
        return copy.log_().sub_(gate_logit), functional.logsigmoid(gate_logit)

    def add(self, values: Tensor, copied: Tensor) -> None:
        """Mix `copied` [sentences, rows, cases, source] into `values` […, vocabulary]."""
        tokens = self._source[:, None, None].expand_as(copied)
        values.scatter_(3, tokens, torch.logaddexp(values.gather(3, tokens), copied))

    def keep(self, sentences: Tensor) -> None:
        self._source, self._copyable, self._same_token, self._gate_shares = (
            part[sentences]
            for part in (self._source, self._copyable, self._same_token, self._gate_shares)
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
