"""``leca_translation``: the registered task, and its half that decodes."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from typing import Any

import torch
from fairseq.tasks import register_task

from case_nmt.methods import predicts_labels
from leca.data.samplers import SAMPLERS
from leca.errors import LecaError
from leca.tasks import generation_flags
from leca.tasks.config import LecaTranslationConfig
from leca.tasks.dataset import GivenConstraintsDataset, GivenTerms
from leca.tasks.dictionary import LecaDictionary
from leca.tasks.generator import Generator
from leca.tasks.training import TrainingTask
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import UNK

logger = logging.getLogger(__name__)


@register_task("leca_translation", dataclass=LecaTranslationConfig)
class LecaTranslationTask(TrainingTask):
    def __init__(self, cfg: Any, src_dict: LecaDictionary, tgt_dict: LecaDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        #: From `get_interactive_tokens_and_lengths`, for the data set that fairseq builds next.
        self._typed_terms: list[GivenTerms] = []
        self._stock_search_reason: str | None = None
        #: Whether fairseq's own ``--constraints`` is at work, in its own search.
        self._stock_constraints = False

    @classmethod
    def add_args(cls, parser: Any) -> None:
        """fairseq enforces only the choices of an enum, which would be pickled into checkpoints."""
        super().add_args(parser)
        choices = {
            flag.name: flag.metadata.get("choices") for flag in fields(LecaTranslationConfig)
        }
        choices["sampler"] = list(SAMPLERS)  # A --user-dir may have registered more by now.
        for action in parser._actions:
            action.choices = choices.get(action.dest) or action.choices

    def begin_valid_epoch(self, epoch: int, model: Any) -> None:
        if isinstance(generator := getattr(self, "sequence_generator", None), Generator):
            generator.forget_weights()

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        cfg = self.cfg
        reason = generation_flags.reason_for_stock_search(models, args, cfg)
        self._stock_search_reason = reason
        enforce = cfg.enforce
        if getattr(args, "constraints", None):
            if self.datasets and not (cfg.constraints_file or cfg.glossary):
                raise LecaError("--constraints reads no file here: use --constraints-file FILE")
            if self.datasets or reason is None or self._reads_constraints:
                logger.warning("--constraints: LeCA enforces the terms itself, in any order")
                args.constraints = None  # Or fairseq-interactive would take the tabs before us.
                enforce = enforce or ("hard" if self._reads_constraints else "grid")
        self._stock_constraints = bool(getattr(args, "constraints", None))
        if reason is not None:
            if predicts_labels(self.pipeline.casing.method) and reason != "--score-reference":
                raise LecaError(f"{reason} needs fairseq's own search, which cannot predict case")
            tuned = cfg.early_stop or cfg.full_grid or cfg.search_precision != "fp32"
            if enforce in ("hard", "grid") or tuned:
                raise LecaError(
                    f"{reason} needs fairseq's own search, which has no enforced terms, "
                    "--early-stop, --full-grid or --search-precision"
                )
            with self._dictionaries_of_model():
                return super().build_generator(models, args, **kwargs)
        options = generation_flags.search_options(args, cfg)
        if self.pipeline.target.spells_everything:
            options = replace(options, unkpen=math.inf)
        return Generator(
            models,
            self.pipeline,
            self._constraints.jobs,
            options,
            enforce or ("soft" if self._reads_constraints else "grid"),
            cfg.search_precision,
            generation_flags.alignment_kind(args),
        )

    def inference_step(self, generator: Any, models: Any, sample: Any, **kwargs: Any) -> Any:
        unseen = self._stock_search_reason is not None and not self._reads_constraints
        if unseen and sample["net_input"]["src_tokens"].eq(self._sep).any():
            raise LecaError(
                f"this model cannot read constraints, and {self._stock_search_reason} "
                "needs fairseq's own search, which would ignore them"
            )
        if not isinstance(generator, Generator) and not self._stock_constraints:
            kwargs["constraints"] = None  # The jobs' numbers are for our generator alone.
        return super().inference_step(generator, models, sample, **kwargs)

    def build_tokenizer(self, args: Any) -> Any:
        return None if self._takes_raw_text else super().build_tokenizer(args)

    def build_bpe(self, args: Any) -> Any:
        return _Pieces(self.pipeline) if self._takes_raw_text else super().build_bpe(args)

    def get_interactive_tokens_and_lengths(
        self, lines: Sequence[str], encode_fn: Callable[[str], str]
    ) -> tuple[list[torch.Tensor], list[int]]:
        if self.cfg.constraints_file:
            raise LecaError(
                "fairseq-interactive takes constraints after tabs, not --constraints-file"
            )
        codec = self.pipeline.source

        def read(text: str) -> tuple[str, list[int]]:
            if self._takes_raw_text:
                return text, codec.encode(text)
            pieces = encode_fn(text).split()
            if pieces == text.split():  # It was typed in subwords, and a glossary needs words.
                text = b"".join(map(codec.subwords.surface, pieces)).decode(errors="replace")
            ids = codec.vocabulary.ids(pieces)
            return text, [id_ if codec.vocabulary.is_text(id_) else UNK for id_ in ids]

        self._typed_terms = self._constraints.of_typed_lines(lines, read, self._packer)
        sources = [terms.source for terms in self._typed_terms]
        return list(map(torch.tensor, sources)), list(map(len, sources))

    def build_dataset_for_inference(
        self, src_tokens: Any, src_lengths: Any, constraints: Any = None
    ) -> Any:
        pairs = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        terms, self._typed_terms = self._typed_terms, []
        requests = (self._constraints.jobs[number].request for _, number in terms)
        if not any(request.terms or request.avoid for request in requests):
            return pairs
        return GivenConstraintsDataset(pairs, self._sep, terms)


class _Pieces:
    """Stands where fairseq expects ``--bpe``, for a folder that knows its own pipeline."""

    def __init__(self, pipeline: Pipeline) -> None:
        self._codec = pipeline.target

    def encode(self, text: str) -> str:
        """Only fairseq's own ``--constraints`` gets here, to cut a term."""
        return " ".join(self._codec.vocabulary.spell(self._codec.encode_term(text.strip())))

    def decode(self, text: str) -> str:
        return text  # The dictionary has printed the final text already.
