"""The adapter that lets fairseq's commands and validation use our search."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import torch
from fairseq import utils
from fairseq.data.data_utils import collate_tokens
from torch import Tensor

from leca.engine.engine import Engine
from leca.engine.jobs import Job, Output
from leca.errors import LecaError
from leca.inference.layers import Weights
from leca.inference.linear import PRECISIONS
from leca.inference.network import Network
from leca.nn.settings import ModelSettings
from leca.search.options import SearchOptions
from leca.terms.term import Request
from leca.text.packed import unpack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD


class Generator:
    """Has the interface of fairseq's `SequenceGenerator`.

    A batch names its sentences' terms by their numbers in `given`. Without numbers, any terms
    are read from the packed sources.
    """

    eos = EOS

    def __init__(
        self,
        models: Sequence[Any],
        pipeline: Pipeline,
        given: Sequence[Job],
        options: SearchOptions,
        enforce: str,
        precision: str,
        alignment: str | None,
    ) -> None:
        self._models, self._pipeline, self._options = models, pipeline, options
        self._enforce, self._precision, self._alignment = enforce, precision, alignment
        self._given = given
        self._engine: Engine | None = None

    def forget_weights(self) -> None:
        """The search works on a copy of the weights, which training leaves behind."""
        self._engine = None

    def _network(self, model: Any) -> Network:
        sample = next(model.parameters())
        halved = sample.is_cuda and sample.dtype == torch.float16
        dtype = sample.dtype if halved else PRECISIONS[self._precision]
        weights = Weights(model.state_dict(), dtype, sample.device)
        return Network(ModelSettings.of(model.cfg), weights, self._pipeline.target)

    def generate(
        self,
        models: Sequence[Any],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        if self._engine is None:
            self._engine = Engine([self._network(model) for model in self._models], self._pipeline)
        numbers = sample.get("constraints", constraints)
        if numbers is None:
            jobs = list(map(self._unpacked, sample["net_input"]["src_tokens"].tolist()))
        else:
            jobs = [self._given[number] for number in numbers[:, 0].tolist()]
        if prefix_tokens is not None:
            prefixes = (row[row != PAD].tolist() for row in prefix_tokens)
            jobs = [replace(job, prefix=ids) for job, ids in zip(jobs, prefixes, strict=True)]
        results, batch = self._engine.translate(jobs, self._enforce, self._options), []
        for job, outputs in zip(jobs, results, strict=True):
            if isinstance(outputs, LecaError):
                raise LecaError(f"{outputs}: {self._pipeline.source.decode(job.symbols)!r}")
            batch.append([self._hypothesis(output) for output in outputs])
            if self._alignment:
                self._add_alignments(torch.tensor(outputs[0].packed), batch[-1])
        return batch

    def _unpacked(self, packed: list[int]) -> Job:
        source, terms = unpack(packed, self._pipeline.sep)
        return Job(Request.of("", list(map(self._pipeline.target.decode, terms))), source)

    def _hypothesis(self, output: Output) -> dict[str, Any]:
        symbols, running = output.hypothesis.symbols, output.hypothesis.running_scores
        # fairseq prints `dictionary.string(tokens.int().cpu())`, which is this very tensor.
        tokens: Any = torch.tensor(symbols, dtype=torch.int32)
        tokens.final_text = output.text
        return {
            "tokens": tokens,
            "score": torch.tensor(output.hypothesis.score),
            "positional_scores": torch.tensor([b - a for a, b in pairwise([0.0, *running])]),
            "attention": torch.empty(0),
            "alignment": torch.empty(0),
        }

    def _add_alignments(self, source: Tensor, hypotheses: list[dict[str, Any]]) -> None:
        """One more pass over the finished text, so that the search need not keep attention."""
        device = next(self._models[0].parameters()).device
        targets = [hypothesis["tokens"].long() for hypothesis in hypotheses]
        previous = collate_tokens(targets, PAD, EOS, move_eos_to_beginning=True).to(device)
        sources = source.repeat(len(targets), 1).to(device)
        outputs = (model(sources, None, previous, features_only=True) for model in self._models)
        attention = torch.stack([extra["attn"][0] for _, extra in outputs]).float().mean(0).cpu()
        soft = self._alignment == "soft"
        extract = utils.extract_soft_alignment if soft else utils.extract_hard_alignment
        for hypothesis, target, weights in zip(hypotheses, targets, attention, strict=True):
            hypothesis["attention"] = weights[: len(target)].t()
            hypothesis["alignment"] = extract(weights, source, target, PAD, EOS)
