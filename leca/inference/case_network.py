"""What `case_nmt.decoder.CasePredictor` computes, for inference and a step at a time."""

from __future__ import annotations

import torch
from torch import Tensor

from leca.inference.layers import Layer, Weights
from leca.nn.positions import sinusoids
from leca.nn.settings import ModelSettings
from leca.nn.stored_model import OUTPUT_TABLE

_CPU_CHUNK_VALUES = 300_000


class CaseNetwork:
    def __init__(self, settings: ModelSettings, weights: Weights) -> None:
        self.method, own = settings.case, weights.under("decoder.case")
        self.from_state = own["from_state.weight"].t(), own["from_state.bias"]
        self.layers: list[Layer] = []
        if self.method != "joint":
            decoder = own.under("decoder")
            self.cases = decoder["embed_cases.weight"]
            self.positions = sinusoids(0, settings.max_target_positions, self.cases.size(1)).to(
                own.device
            )
            self.layers = [Layer(decoder.under("layer"), 1, True, "relu")]
            self.norm, self.output = decoder.norm("layer_norm"), decoder["output.weight"].t()
        if self.method in ("pre", "pos"):
            rows = weights[OUTPUT_TABLE]
            table = own[
                "word_given_case.weight" if self.method == "pre" else "case_given_word.weight"
            ]
            #: [3, vocabulary]: what a case adds to a word's logit, or a word to a case's.
            affinity = table @ rows.t() * rows.size(1) ** 0.5
            self._affinity = affinity - affinity.amax(
                1 if self.method == "pre" else 0, keepdim=True
            )
            self._factors = self._affinity.exp()

    def combine(self, words: Tensor, logits: Tensor, out: Tensor) -> Tensor:
        """Write joint log-probabilities into `out` [rows, 3, vocabulary], and return p(c)'s.

        `words` [rows, vocabulary] is used up. The conditioning is additive,
        so one small product gives each normaliser, and no second softmax is needed.
        """
        cases = logits.log_softmax(-1)
        if self.method not in ("pre", "pos"):
            torch.add(words[:, None], cases[:, :, None], out=out)
            return cases
        # On a CPU a few rows at a time, so that each pass finds the last one's result in the cache.
        rows = max(1, _CPU_CHUNK_VALUES // out[0].numel()) if out.is_cpu else len(out)
        for parts in zip(words.split(rows), cases.split(rows), out.split(rows), strict=True):
            self._condition(*parts)
        return cases

    def _condition(self, words: Tensor, cases: Tensor, out: Tensor) -> None:
        if self.method == "pre":
            torch.add(words[:, None], self._affinity, out=out)
            # `words` is normalised, so this is its exponential, and softmax is the faster kernel.
            cases = cases - _log(self._factors @ torch.softmax(words, -1, out=words).t()).t()
        else:
            words -= _log(cases.exp() @ self._factors)
            torch.add(words[:, None], self._affinity, out=out)
        out += cases[:, :, None]


def _log(sums: Tensor) -> Tensor:
    return sums.clamp_min_(torch.finfo(sums.dtype).tiny).log_()
