"""The `Scorer` of one network, or of an ensemble."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import torch

from leca.inference import compiled, dense
from leca.inference.decoding import Decoding
from leca.inference.network import Network
from leca.search.scorer import Shortlists, Source, Wanted
from leca.text.vocabulary import UNK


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
        self._networks = networks
        self._decodings = list(map(Decoding, networks))

    @torch.inference_mode()
    def admit(self, sources: Sequence[Source]) -> Sequence[int]:
        if len(self._networks) > 1:  # An ensemble's members must score the same symbols.
            sources = [source._replace(skips=False) for source in sources]
        rows = [decoding.admit(sources) for decoding in self._decodings]
        return rows[0]

    @torch.inference_mode()
    def step(self, wanted: Wanted) -> Shortlists:
        steps = [decoding.step(wanted.parents, wanted.symbols) for decoding in self._decodings]
        pairs = list(zip(self._networks, steps, strict=True))
        members = [own.compiled_output.member(step) for own, step in pairs if own.compiled_output]
        if len(members) == len(pairs):
            return compiled.shortlists(members, steps[0].skips, wanted, self._ranking)
        return dense.shortlists([dense.log_probs(*pair) for pair in pairs], wanted, self._ranking)
