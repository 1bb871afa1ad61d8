"""The `Scorer` of one network, or of an ensemble."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import TypeVar

import numpy as np
import torch

from leca.inference import compiled, dense
from leca.inference.decoding import Decoding
from leca.inference.network import Network
from leca.search.scorer import Shortlists, Source, Wanted
from leca.search.turns import computed
from leca.text.vocabulary import UNK

Given = TypeVar("Given")
Result = TypeVar("Result")


class NetworkScorer:
    """`banned` are the symbols that are never among the best. The others are fairseq's flags."""

    def __init__(
        self,
        networks: Sequence[Network],
        banned: Collection[int] = (),
        unkpen: float = 0.0,
        temperature: float = 1.0,
    ) -> None:
        penalties = {UNK: -unkpen} | dict.fromkeys(banned, -np.inf)
        amounts = np.array(list(penalties.values()), np.float32)
        self._ranking = dense.Ranking(np.array(list(penalties)), amounts, temperature)
        self._networks, self._is_compiled = networks, all(n.is_compiled for n in networks)
        self._decodings = list(map(Decoding, networks))

    @torch.inference_mode()
    def admit(self, sources: Sequence[Source]) -> Sequence[int]:
        if len(self._networks) > 1:  # An ensemble's members must score the same symbols.
            sources = [source._replace(skips=False) for source in sources]
        rows = [self._run(decoding.admit, sources) for decoding in self._decodings]
        return rows[0]

    @torch.inference_mode()
    def step(self, wanted: Wanted) -> Shortlists:
        return self._run(self._step, wanted)

    def _run(self, function: Callable[[Given], Result], given: Given) -> Result:
        """Without the kernels, all of torch's work counts as one computation."""
        return function(given) if self._is_compiled else computed(function, given)

    def _step(self, wanted: Wanted) -> Shortlists:
        steps = [decoding.step(wanted.parents, wanted.symbols) for decoding in self._decodings]
        pairs = list(zip(self._networks, steps, strict=True))
        if not self._is_compiled:
            log_probs = [dense.log_probs(*pair) for pair in pairs]
            return dense.shortlists(log_probs, wanted, self._ranking)
        members = [own.compiled_output.member(step) for own, step in pairs if own.compiled_output]
        return compiled.shortlists(members, steps[0].skips, wanted, self._ranking)
