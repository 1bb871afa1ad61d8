"""The scorers that give the search its log-probabilities, for one network and for several."""

from __future__ import annotations

import math
from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from case_nmt.casing import Case
from leca.inference import compiled
from leca.inference.cache import Buffer, TorchDecoder
from leca.inference.case import CaseWeights
from leca.inference.network import Network
from leca.inference.output import UnusualLogits
from leca.inference.tracking import TrackedBatch, tilt_in_place, tilted_shortlist
from leca.nn.pointer import copy_weights, is_copyable
from leca.nn.positions import prefixed
from leca.search.dense import DenseScorer, Scores
from leca.search.scorer import Shortlist, Wanted
from leca.text.vocabulary import PAD

_CPU_CHUNK_ROWS = 192


class NetworkScorer(DenseScorer):
    """`spelled` [sentences, count] adds to the source's symbols those that the terms need.

    If it `skips`, a shortlist has only those, the source's and the network's usual symbols.
    """

    _attention: Tensor

    def __init__(
        self, network: Network, source: Tensor, spelled: Tensor | None = None, skips: bool = False
    ) -> None:
        self._network, self._step = network, -1
        encoded, is_token = network.encode(source)
        decoder = compiled.CompiledDecoder if network.is_compiled else TorchDecoder
        self._words = decoder(
            network.decoder.layers, encoded, is_token, network.decoder.by_distance
        )
        tokens = prefixed(source % network.vocabulary_size, [PAD] * len(network.encoder.prefix))
        self._pointer = _Pointer(network, tokens, encoded) if network.settings.pointer else None
        self._tracked = None
        if (tracking := network.tracking) is not None:
            terms = list(map(network.tracker.terms_in, tokens.tolist()))
            if any(terms):
                self._tracked = TrackedBatch(tracking, network.tracker, terms, tokens, encoded)
        self._cases, case = None, network.case
        if case is not None and case.layers:
            self._cases = decoder(case.layers, encoded, is_token, None)
        self._values, self._joint = Buffer(encoded), Buffer(encoded)
        #: [sentences, count]: the symbols that the pointer can copy, and any that are needed.
        self._raised = source[:, :0] if self._pointer is None else self._pointer.source
        skips = skips and network.is_compiled and network.output.can_skip
        if network.unlock is not None or skips:
            needed = [source if self._pointer is None else self._raised, spelled]
            self._raised = torch.cat([part for part in needed if part is not None], 1)
        self._unusual = None
        if skips:
            self._unusual = UnusualLogits(network.output, network.decoder.table, self._raised)

    @property
    def attention(self) -> Tensor:
        """Of the last step and layer, without any prefix: [sentences, heads, rows, source]."""
        attention = self._attention[..., len(self._network.encoder.prefix) :]
        return attention / attention.sum(-1, keepdim=True)

    def _state(self, last: Tensor, live: Tensor | None) -> Tensor:
        """What the output layer reads after `last`: [sentences × rows, width]."""
        decoder = self._network.decoder
        bias = None
        if self._tracked is not None:
            bias = self._tracked.advance(last % self._network.vocabulary_size, live)
        starts = [torch.full_like(last, symbol) for symbol in decoder.prefix if self._step < 0]
        for symbols in starts or [last]:
            self._step += 1
            x = decoder.embed(symbols.flatten()).add_(decoder.positions[self._step])
            x, self._attention = self._words.step(decoder.first_norm(x), live, bias)
        return self._network.project_out(decoder.last_norm(x)).float()

    def _copied(self, state: Tensor) -> tuple[Tensor | None, Tensor | float]:
        if self._pointer is None:
            return None, 0.0
        is_due = True if self._tracked is None else self._tracked.state.is_due
        return self._pointer.copied(self._attention.mean(1), state, is_due)

    def shortlist(self, last: Tensor, live: Tensor, wanted: Wanted, penalties: Tensor) -> Shortlist:
        network = self._network
        if not network.is_compiled or network.case is not None:
            return super().shortlist(last, live, wanted, penalties)
        state = self._state(last, live)
        copied, offset = self._copied(state)
        unusual = None if self._unusual is None else self._unusual(state)
        raised = compiled.Raised(self._raised, network.unlock, copied, unusual)

        def found(wanted: Wanted, unranked: int = 0) -> Shortlist:
            arguments = network.output, state, live, wanted, penalties, raised, unranked
            symbols, log_probs = compiled.shortlist(*arguments)
            return Shortlist(symbols, log_probs.add_(offset))

        if self._tracked is None:
            return found(wanted)
        return tilted_shortlist(self._tracked.offer(state), wanted, penalties, found)

    def step(self, last: Tensor) -> Scores:
        network, state = self._network, self._state(last, None)
        values = self._predicted(state).view(*last.shape, -1)
        if network.unlock is not None:
            # An untrained public model can write a character that it lacks only where it is due.
            symbols = self._raised[:, None].expand(-1, last.size(1), -1)
            values.scatter_(2, symbols, values.gather(2, symbols) + network.unlock[symbols])
        copied, offset = self._copied(state)
        # Only in CP-pre does the predicted part of the mix depend on the case.
        mixes_last = network.settings.case == "pre"
        if self._pointer is not None and copied is not None and not mixes_last:
            self._pointer.add(values[:, :, None], copied[:, :, None])
        offer = None if self._tracked is None else self._tracked.offer(state)
        if offer is not None and not mixes_last:
            offset = offset - tilt_in_place(offer, values, offset)
        if network.case is None:
            return Scores(values, offset)
        joint, cases = self._with_case(network.case, values, state, last)
        if self._pointer is not None and copied is not None and mixes_last:
            self._pointer.add(joint, copied[:, :, None] + cases[..., None])
        if offer is not None and mixes_last:
            for words, case in zip(joint.unbind(2), cases.split(1, 2), strict=True):
                words.sub_(tilt_in_place(offer, words, offset - case))
        return Scores(joint.flatten(2), offset)

    def _predicted(self, state: Tensor) -> Tensor:
        """On a CPU a few rows at a time, so that the softmax finds the logits in its cache."""
        values = self._values.shaped(len(state), self._network.vocabulary_size)
        rows = _CPU_CHUNK_ROWS if state.device.type == "cpu" else len(state)
        for part, out in zip(state.split(rows), values.split(rows), strict=True):
            torch.log_softmax(self._network.output.logits(part, out), -1, out=out)
        return values

    def _with_case(
        self, case: CaseWeights, words: Tensor, state: Tensor, last: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Log-probabilities of pairs [sentences, rows, 3, vocabulary] and of cases alone."""
        weight, bias = case.from_state
        logits = torch.addmm(bias, state, weight)
        if self._cases is not None:
            x = case.embeddings[last.flatten() // words.size(2)] + case.positions[self._step]
            logits.addmm_(case.norm(self._cases.step(x, None)[0]), case.output)
        joint = self._joint.shaped(len(state), len(Case), words.size(2))
        cases = logits.log_softmax(-1)
        case.factorisation.score_pairs(words.flatten(0, 1), cases, joint)
        return joint.unflatten(0, last.shape), cases.unflatten(0, last.shape)

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        for rows in filter(None, (self._words, self._cases, self._tracked)):
            rows.select(sentences, parents)
        if sentences is not None:
            for part in (self._pointer, self._unusual):
                if part is not None:
                    part.keep(sentences)
            self._raised = self._raised[sentences]


class _Pointer:
    """Equations 5 and 6, touching only the source's tokens: the gate just scales all others.

    That is, ``log(g·p + (1−g)·c) = log g + log(p + c·e^−logit)``.
    """

    def __init__(self, network: Network, source: Tensor, encoded: Tensor) -> None:
        self._network = network
        self.source = source
        self._copyable = is_copyable(source, network.sep, network.settings.ties)[:, None]
        self._same_token = (source[:, :, None] == source[:, None]).float()
        # Add the bias at every source position: attention sums to 1, so the gate gets it once.
        shares = encoded @ network.gate_on_context + network.gate_bias
        self._gate_shares = shares.view(*source.shape, 1)

    def copied(
        self, attention: Tensor, state: Tensor, is_due: Tensor | bool
    ) -> tuple[Tensor, Tensor]:
        """``log(c·e^−logit)`` for the token at each source position, and ``log g``."""
        from_state = (state @ self._network.gate_on_state).view(*attention.shape[:2], 1)
        gate_logit = torch.baddbmm(from_state, attention, self._gate_shares)
        copy = copy_weights(attention, self._copyable & is_due) @ self._same_token
        return copy.log_().sub_(gate_logit), functional.logsigmoid(gate_logit)

    def add(self, values: Tensor, copied: Tensor) -> None:
        """Mix `copied` [sentences, rows, cases, source] into `values` […, vocabulary]."""
        tokens = self.source[:, None, None].expand_as(copied)
        values.scatter_(3, tokens, torch.logaddexp(values.gather(3, tokens), copied))

    def keep(self, sentences: Tensor) -> None:
        self.source, self._copyable, self._same_token, self._gate_shares = (
            part[sentences]
            for part in (self.source, self._copyable, self._same_token, self._gate_shares)
        )


class EnsembleScorer(DenseScorer):
    """The mean of its members' probabilities, each at `temperature`, as in fairseq."""

    def __init__(self, members: Sequence[DenseScorer], temperature: float) -> None:
        self._members, self._temperature = members, temperature

    def step(self, last: Tensor) -> Scores:
        each = [(m.step(last).values / self._temperature).log_softmax(-1) for m in self._members]
        return Scores(torch.stack(each).logsumexp(0), -math.log(len(each)))

    def select(self, sentences: Tensor | None, parents: Tensor) -> None:
        for member in self._members:
            member.select(sentences, parents)


def make_scorer(
    networks: Sequence[Network],
    source: Tensor,
    temperature: float = 1.0,
    spelled: Tensor | None = None,
    skips: bool = False,
) -> DenseScorer:
    members = [NetworkScorer(network, source, spelled, skips) for network in networks]
    return (
        members[0]
        if len(members) == 1 and temperature == 1
        else EnsembleScorer(members, temperature)
    )
