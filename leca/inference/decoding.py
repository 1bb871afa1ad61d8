"""One network's decoder on a batch of rows, which sentences join and leave at any step."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from leca.errors import LecaError
from leca.inference.cache import Array, Inputs, Keys, Pool, slots_of
from leca.inference.linear import OVERFLOW
from leca.inference.network import Network
from leca.nn.pointer import is_copyable
from leca.nn.tracking import Layout, TermState
from leca.search.scorer import Source
from leca.text.tracking import Progress, TrackedTerm
from leca.text.vocabulary import PAD


class _Sources(NamedTuple):
    """Arrays with an entry for each slot of the sources."""

    tokens: Array
    copyable: Array
    #: As in tracking's `Layout`.
    term: Array
    part: Array


class Step(NamedTuple):
    """What the output layer, the pointer, tracking and a case model need of each row."""

    state: Tensor
    #: [rows, source]: the last layer's mean. The source counts any prefix.
    attention: Tensor
    source: Keys
    #: Symbols that the row may say although the network skips or locks them, padded with 0.
    needed: Array
    skips: Array
    #: For each slot of the sources: its token, whether the pointer may copy that, what it adds to
    #: the pointer's gate, and tracking's key.
    tokens: Array
    copyable: Array
    gate_shares: Tensor
    keys: Tensor
    #: With `terms`, [rows, source]: False in a term that is written.
    is_due: Array
    terms: TermState | None
    #: The log-probabilities of the cases, before the word is known.
    cases: Tensor | None


class _Rows(NamedTuple):
    """Arrays with an entry for each row, padded with 0."""

    #: Its source's first slot and length, and how many steps it has taken.
    first: Array
    length: Array
    depth: Array
    skips: Array
    past: Array
    needed: Array
    term_starts: Array


class Decoding:
    def __init__(self, network: Network) -> None:
        self._network, self._device = network, network.device
        stacks = [network.decoder.runner]
        if network.case and network.case.runner:
            stacks.append(network.case.runner)
        key_width = network.tracking.from_source.out_features if network.tracking else 0
        self._memories = Pool([stack.shape for stack in stacks], self._device)
        shapes = [*(stack.shape for stack in stacks), (1, 1), (1, key_width)]
        self._stacks, self._sources = stacks, Pool(shapes, self._device)
        empty = np.zeros(0, np.int64)
        self._by_slot = _Sources(empty, empty > 0, empty, empty)
        self._rows: _Rows | None = None
        #: For each row, its source's terms and how far it has got with each.
        self._tracked: list[tuple[Sequence[TrackedTerm], Sequence[Progress]]] = []

    def admit(self, sources: Sequence[Source]) -> range:
        """See `Scorer.admit`."""
        network, prefix = self._network, self._network.encoder.prefix
        lengths = np.array([len(prefix) + len(source.symbols) for source in sources])
        symbols = _padded([[*[PAD] * len(prefix), *source.symbols] for source in sources], PAD)
        is_token = np.arange(symbols.shape[1]) < lengths[:, None]
        first = self._remembered(network.encode(torch.from_numpy(symbols[:, len(prefix) :])))
        tokens, nothing = symbols % network.vocabulary_size, np.zeros_like(symbols)
        copyable, layout = nothing, Layout(nothing, nothing, nothing[:, :0], None)
        if network.settings.pointer:
            ties = network.settings.ties
            copyable = is_copyable(torch.from_numpy(tokens), network.sep, ties).numpy()
        if network.tracking is not None:
            terms = list(map(network.tracker.terms_in, tokens.tolist()))
            layout = Layout.of(tokens, terms)
            self._tracked += ((own, network.tracker.start(own)) for own in terms)
        for kept, values in zip(self._by_slot, (tokens, copyable, *layout[:2]), strict=True):
            kept[first : first + lengths.sum()] = values[is_token]
        needs = network.needs.intersection
        new = _Rows(
            first + lengths.cumsum() - lengths,
            lengths,
            np.zeros_like(lengths),
            np.array([source.skips and network.output.can_skip for source in sources]),
            np.zeros((len(sources), 0), np.int64),
            _padded([sorted(needs([*source.symbols, *source.spelled])) for source in sources], 0),
            layout.first,
        )
        for symbol in network.decoder.prefix[:-1]:  # No search sees these steps.
            new, slots = self._extended(new, self._rows)
            self._run(new, np.full_like(lengths, symbol), slots, self._terms(new, len(sources)))
        before = 0 if self._rows is None else len(self._rows.first)
        self._rows = new if self._rows is None else _Rows(*map(_stacked, self._rows, new))
        return range(before, before + len(sources))

    def _remembered(self, encoded: Tensor) -> int:
        """Put what the decoder reads of these tokens into free slots. Returns the first."""
        network, first = self._network, 0
        if self._rows is not None:
            used = set(zip(self._rows.first.tolist(), self._rows.length.tolist(), strict=True))
            for start, length in sorted(used):
                if start - first >= len(encoded):
                    break
                first = start + length
        self._sources.reserve(end := first + len(encoded))
        *memories, gate_shares, keys = self._sources.tensors
        if spare := keys.size(1) - len(self._by_slot.tokens):
            self._by_slot = _Sources(*(np.pad(kept, (0, spare)) for kept in self._by_slot))
        self._gate_shares, self._keys = gate_shares[0], keys[0]
        for stack, memory in zip(self._stacks, memories, strict=True):
            stack.remember_sources(encoded, memory, first)
        if network.settings.pointer:
            # Add the bias at every position: attention sums to 1, so the gate gets it once.
            shares = (encoded * network.gate_on_context).sum(1) + network.gate_bias
            self._gate_shares[first:end, 0] = shares
        if network.tracking is not None:
            self._keys[first:end] = network.tracking.keys(encoded)
        return first

    def step(self, parents: Sequence[int], symbols: Sequence[int]) -> Step:
        """Each new row continues its parent with its symbol."""
        network, old, index = self._network, self._rows, np.array(parents)
        assert old is not None, "no sentence was admitted"
        rows = _Rows(*(part.take(index, 0) for part in old))
        last, prefix = np.array(symbols), network.decoder.prefix
        if network.tracking is not None:
            # The end token, which starts a search, has no effect on a term.
            advanced, tokens = network.tracker.advanced, (last % network.vocabulary_size).tolist()
            self._tracked = [
                (own[0], advanced(*own, token)) if own[0] else own
                for own, token in zip(map(self._tracked.__getitem__, parents), tokens, strict=True)
            ]
        inputs = np.where(rows.depth < len(prefix), prefix[-1], last) if prefix else last
        rows, slots = self._extended(rows, None)
        self._rows, terms = rows, self._terms(rows, len(last))
        state, attention, source = self._run(rows, inputs, slots, terms)
        if network.project_out is not None:
            state = network.project_out(state).float()
        # Without the kernels, `dense.shortlists` sees this, and need not wait for a GPU to do so.
        if network.is_fp16 and network.is_compiled and not state.isfinite().all():
            raise LecaError(OVERFLOW)
        return Step(
            state,
            attention,
            source,
            rows.needed,
            rows.skips,
            self._by_slot.tokens,
            self._by_slot.copyable,
            self._gate_shares,
            self._keys,
            terms and terms.is_due.numpy()[:, 0],
            terms,
            self._cases(rows, last, slots, state),
        )

    def _extended(self, rows: _Rows, others: _Rows | None) -> tuple[_Rows, Array]:
        """`rows` one step further, and the new slot of each, which nobody has seen yet."""
        count, steps = len(rows.depth), rows.depth.max()
        past = np.zeros((count, steps + 1), np.int64)
        past[:, :steps] = rows.past[:, :steps]
        is_free = np.ones(self._memories.used + count + 1, bool)
        is_free[past] = False
        if others is not None:
            is_free[others.past] = False
        past[np.arange(count), rows.depth] = slots = np.flatnonzero(is_free)[:count]
        self._memories.reserve(slots[-1] + 1)
        return rows._replace(past=past, depth=rows.depth + 1), slots

    def _terms(self, rows: _Rows, count: int) -> TermState | None:
        """For the last `count` rows that are tracked. It stays on the CPU."""
        if not rows.term_starts.any():
            return None
        slots, is_token = slots_of(rows.first, rows.length)
        term, part = self._by_slot.term[slots], self._by_slot.part[slots] * is_token
        layout = Layout(term, part, rows.term_starts, rows.length[:, None] - 1)
        return layout.state([[progress] for _, progress in self._tracked[-count:]])

    def _run(
        self, rows: _Rows, symbols: Array, slots: Array, terms: TermState | None
    ) -> tuple[Tensor, Tensor, Keys]:
        runner, inputs = self._network.decoder.runner, Inputs(symbols, rows.depth - 1, slots)
        codes = None if terms is None else terms.codes.numpy()[:, 0]
        own, source = Keys(None, rows.depth, rows.past), Keys(rows.first, rows.length, codes=codes)
        memories, sources = self._memories.tensors[0], self._sources.tensors[0]
        return *runner.step(inputs, memories, own, sources, source), source

    def _cases(self, rows: _Rows, last: Array, slots: Array, state: Tensor) -> Tensor | None:
        if (case := self._network.case) is None:
            return None
        weight, bias = case.from_state
        logits = torch.addmm(bias, state, weight)
        if case.runner is not None:
            inputs = Inputs(last // self._network.vocabulary_size, rows.depth - 1, slots)
            unseen = len(self._network.decoder.prefix[:-1])
            own = Keys(None, rows.depth - unseen, np.ascontiguousarray(rows.past[:, unseen:]))
            arguments = self._memories.tensors[1], own, self._sources.tensors[1]
            x, _ = case.runner.step(inputs, *arguments, Keys(rows.first, rows.length))
            logits.addmm_(x, case.output)
        return logits.log_softmax(-1)


def _padded(rows: Sequence[Sequence[int]], padding: int) -> Array:
    width = max(map(len, rows))
    return np.array([[*row, *[padding] * (width - len(row))] for row in rows], np.int64)


def _stacked(old: Array, new: Array) -> Array:
    """Without the columns that only the rows of sentences that have left were filling."""
    if old.ndim == 1:
        return np.concatenate([old, new])
    kept = 1 + old.nonzero()[1].max(initial=-1)
    both = np.zeros((len(old) + len(new), max(kept, new.shape[1])), np.int64)
    both[: len(old), :kept], both[len(old) :, : new.shape[1]] = old[:, :kept], new
    return both
