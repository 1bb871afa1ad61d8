"""The three ways in which the paper factorises a step's word y and case c.

With H the source and the earlier words and cases:

    CP-syn   p(y | H) · p(c | H)
    CP-pre   p(c | H) · p(y | c, H)
    CP-pos   p(y | H) · p(c | y, H)

The current case, or word, enters only at the other's output layer, as a term added to the logit.
So each decoder runs once a step, and the search can score every pair exactly.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional

_CPU_CHUNK_VALUES = 300_000


class Synchronous:
    """CP-syn, and the baseline JP. Neither prediction sees the other.

    `output` [vocabulary, width] is the words' output layer, and `table` [3, width] has a vector
    for each case. Training calls `word_state` and `case_log_probs`, and the search `score_pairs`.
    """

    #: The name under which a model stores `table`, if the method has one.
    table_name: ClassVar[str | None] = None

    def __init__(self, output: Tensor, table: Tensor | None) -> None:
        self._output = output
        # Token embeddings get this factor too. Without it the table would learn slowly.
        self._table = output[:0] if table is None else table * table.size(1) ** 0.5

    def word_state(self, state: Tensor, cases: Tensor) -> Tensor:
        """What the words' output layer reads, given the current `cases`."""
        return state

    def case_log_probs(self, logits: Tensor, tokens: Tensor) -> Tensor:
        """The distribution of the current case, given the current `tokens`. `logits` know H."""
        return logits.float().log_softmax(-1)

    def score_pairs(self, words: Tensor, cases: Tensor, out: Tensor) -> None:
        """Write log p(y, c | H) into `out` [rows, 3, vocabulary].

        `words` [rows, vocabulary] and `cases` [rows, 3] are log-softmaxes of the logits that know
        only H. `words` may be overwritten.
        """
        torch.add(words[:, None], cases[:, :, None], out=out)

    @cached_property
    def shift(self) -> tuple[Tensor, ...]:
        """What `_affinity` gives, for the methods in which one prediction sees the other."""
        return ()

    def _affinity(self, normalised_over: int) -> tuple[Tensor, Tensor]:
        """[3, vocabulary]: what a case and a word add to each other's logit, and e to that."""
        affinity = self._table @ self._output.t()
        affinity = affinity - affinity.amax(normalised_over, keepdim=True)
        return affinity, affinity.exp()


class CaseFirst(Synchronous):
    """CP-pre."""

    table_name = "word_given_case"

    def word_state(self, state: Tensor, cases: Tensor) -> Tensor:
        return state + functional.embedding(cases, self._table)

    @cached_property
    def shift(self) -> tuple[Tensor, ...]:
        return self._affinity(normalised_over=1)

    def score_pairs(self, words: Tensor, cases: Tensor, out: Tensor) -> None:
        affinity, factors = self.shift
        for word_rows, case_rows, out_rows in _chunks(words, cases, out):
            torch.add(word_rows[:, None], affinity, out=out_rows)
            # One small product gives each case's normaliser, so no second softmax is needed.
            # The rows are normalised, so their softmax is their exponential, by a faster kernel.
            normalisers = _log(factors @ torch.softmax(word_rows, -1, out=word_rows).t()).t()
            out_rows += (case_rows - normalisers)[:, :, None]


class WordFirst(Synchronous):
    """CP-pos."""

    table_name = "case_given_word"

    def case_log_probs(self, logits: Tensor, tokens: Tensor) -> Tensor:
        shift = functional.embedding(tokens, self._output).float() @ self._table.float().t()
        return (logits + shift).float().log_softmax(-1)

    @cached_property
    def shift(self) -> tuple[Tensor, ...]:
        return self._affinity(normalised_over=0)

    def score_pairs(self, words: Tensor, cases: Tensor, out: Tensor) -> None:
        affinity, factors = self.shift
        for word_rows, case_rows, out_rows in _chunks(words, cases, out):
            word_rows -= _log(case_rows.exp() @ factors)  # Each word's normaliser over the cases.
            torch.add(word_rows[:, None], affinity, out=out_rows)
            out_rows += case_rows[:, :, None]


FACTORISATIONS = {"syn": Synchronous, "joint": Synchronous, "pre": CaseFirst, "pos": WordFirst}


def _chunks(words: Tensor, cases: Tensor, out: Tensor) -> Iterator[tuple[Tensor, ...]]:
    """On a CPU a few rows at a time, so that each pass finds the last one's result in the cache."""
    rows = max(1, _CPU_CHUNK_VALUES // out[0].numel()) if out.is_cpu else len(out)
    return zip(words.split(rows), cases.split(rows), out.split(rows), strict=True)


def _log(sums: Tensor) -> Tensor:
    return sums.clamp_min_(torch.finfo(sums.dtype).tiny).log_()
