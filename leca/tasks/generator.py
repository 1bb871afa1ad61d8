"""The adapter that lets fairseq's commands and validation use our search."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from fairseq import utils
from fairseq.data.data_utils import collate_tokens
from torch import Tensor

from leca.engine.engine import Decoder, Job, Output
from leca.errors import LecaError, SentenceError
from leca.inference.layers import PRECISIONS, Weights
from leca.inference.network import Network
from leca.nn.settings import ModelSettings
from leca.search.options import SearchOptions
from leca.tasks.dataset import requests_of
from leca.terms.term import Request
from leca.text.packed import pack, unpack
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS, PAD


class Generator:
    """Has the interface of fairseq's `SequenceGenerator`.

    Constraints always arrive appended to the source. For a model that cannot read them, they
    are taken off again.
    """

    eos = EOS

    def __init__(
        self,
        models: Sequence[Any],
        pipeline: Pipeline,
        options: SearchOptions,
        enforce: str,
        precision: str,
        alignment: str | None,
    ) -> None:
        self._models, self._pipeline, self._options = models, pipeline, options
        self._enforce, self._precision, self._alignment = enforce, precision, alignment
        self._decoder: Decoder | None = None

    def forget_weights(self) -> None:
        """The search works on a copy of the weights, which training leaves behind."""
        self._decoder = None

    def _network(self, model: Any) -> Network:
        sample = next(model.parameters())
        halved = sample.is_cuda and sample.dtype == torch.float16
        dtype = sample.dtype if halved else PRECISIONS[self._precision]
        weights = Weights(model.state_dict(), dtype, sample.device)
        return Network(ModelSettings.of(model.cfg), weights, self._pipeline.sep)

    def generate(
        self,
        models: Sequence[Any],
        sample: dict[str, Any],
        prefix_tokens: Tensor | None = None,
        constraints: Tensor | None = None,
    ) -> list[list[dict[str, Any]]]:
        if self._decoder is None:
            self._decoder = Decoder(
                [self._network(model) for model in self._models], self._pipeline
            )
        sources = sample["net_input"]["src_tokens"].tolist()
        prefixes = [[]] * len(sources) if prefix_tokens is None else prefix_tokens.tolist()
        constraints = sample.get("constraints", constraints)
        requests = [None] * len(sources) if constraints is None else requests_of(constraints)
        jobs = list(map(self._job, sources, prefixes, requests))
        try:
            results = self._decoder.decode(jobs, self._enforce, self._options)
        except SentenceError as error:
            text = self._pipeline.source.decode(jobs[error.index].source)
            raise LecaError(f"{error.cause}: {text!r}") from None
        hypotheses = []
        for job, outputs in zip(jobs, results, strict=True):
            own = [self._hypothesis(output) for output in outputs]
            if self._alignment:
                self._add_alignments(job, own, self._decoder.reads_constraints)
            hypotheses.append(own)
        return hypotheses

    def _job(self, packed: list[int], prefix: list[int], request: Request | None) -> Job:
        source, shown = unpack(packed, self._pipeline.sep)
        if request is None:
            request = Request("", tuple((self._pipeline.target.decode(ids),) for ids in shown))
        prefix = [id_ for id_ in prefix if id_ != PAD]
        return Job(source, request.terms, tuple(shown), request.avoid, request.openers, prefix)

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

    def _add_alignments(self, job: Job, hypotheses: list[dict[str, Any]], with_terms: bool) -> None:
        """One more pass over the finished text, so that the search need not keep attention."""
        device = next(self._models[0].parameters()).device
        shown = job.shown if with_terms else ()
        source = torch.tensor(pack(job.source, shown, self._pipeline.sep))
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
