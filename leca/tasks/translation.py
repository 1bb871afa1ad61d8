"""``leca_translation``: fairseq's translation task, with constraints."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationTask

from case_nmt.methods import predicts_labels
from leca import compat
from leca.data.dataset import GivenConstraintsDataset, GivenTerms, SampledConstraintsDataset
from leca.data.samplers import Sampler
from leca.data.word_index import Sentences, offsets_of
from leca.errors import LecaError
from leca.nn.model import LecaTransformer
from leca.search.generator import Generator
from leca.tasks import generation_flags
from leca.tasks.config import LecaTranslationConfig
from leca.tasks.constraint_input import ConstraintInput
from leca.tasks.cpu_training import tune_process
from leca.tasks.dictionary import LecaDictionary
from leca.tasks.optimizer import mark_tables
from leca.tasks.warm_start import WarmStart
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import UNK

logger = logging.getLogger(__name__)


@register_task("leca_translation", dataclass=LecaTranslationConfig)
class LecaTranslationTask(TranslationTask):
    src_dict: Any
    tgt_dict: Any

    def __init__(self, cfg: Any, src_dict: LecaDictionary, tgt_dict: LecaDictionary) -> None:
        super().__init__(cfg, src_dict, tgt_dict)
        folder = Path(utils.split_paths(cfg.data)[0])
        self.pipeline = Pipeline.of_data(
            folder, cfg.source_lang, cfg.target_lang, cfg.sentencepiece_model, cfg.bpe_codes
        )
        self._takes_raw_text = Pipeline.is_stored_in(folder)
        src_dict.terms = self.pipeline.sep, tgt_dict
        self._sep = self.pipeline.sep
        self._use_case(self.pipeline.casing.method)
        # Every fairseq command builds its model before it loads data.
        self._reads_constraints = True
        self._stock_model = False
        self._training_data = None
        self._typed_terms: list[GivenTerms] = []
        self._limits: tuple[int, int] = self.max_positions()
        self._stock_search_reason: str | None = None
        self._stock_constraints = False

    def _use_case(self, method: str) -> None:
        self.pipeline = self.pipeline.for_method(method)
        self._constraints = ConstraintInput(self.pipeline)
        if self._takes_raw_text:
            self.src_dict.codec, self.tgt_dict.codec = self.pipeline.source, self.pipeline.target

    @classmethod
    def load_dictionary(cls, filename: str) -> LecaDictionary:
        return LecaDictionary.load(filename)

    @contextmanager
    def _dictionaries_of_model(self) -> Iterator[None]:
        """A model of fairseq's own has no rows for our symbols, so it must not be shown them."""
        dictionaries = self.src_dict, self.tgt_dict
        if self._stock_model and isinstance(dictionaries[0], LecaDictionary):
            self.src_dict, self.tgt_dict = (dictionary.stock() for dictionary in dictionaries)
        try:
            yield
        finally:
            self.src_dict, self.tgt_dict = dictionaries

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        architecture = getattr(cfg, "_name", None) or getattr(cfg, "arch", None)
        self._stock_model = ARCH_MODEL_REGISTRY.get(architecture) is not LecaTransformer
        self._reads_constraints = not self._stock_model and cfg.reads_constraints
        method = self.pipeline.casing.method
        if self._stock_model and method != "none":
            raise LecaError(f"data for --case {method} needs one of LeCA's architectures")
        if not self._stock_model:
            self._use_case(vars(cfg).setdefault("case", "none" if from_checkpoint else method))
            vars(cfg).setdefault("shuffle_segments", self.cfg.sampler == "robust")
        warm_start = None
        if self.cfg.warm_start and not from_checkpoint:
            if self._stock_model:
                raise LecaError(
                    "--warm-start needs one of LeCA's architectures, such as leca_transformer"
                )
            warm_start = WarmStart(self.cfg.warm_start, self.pipeline)
            warm_start.shape(cfg)
        with self._dictionaries_of_model():
            model = super().build_model(cfg, from_checkpoint)
        compat.use_portable_encoder_layers(model)
        if warm_start is not None:
            warm_start.fill(model)
        mark_tables(model)
        self._limits = utils.resolve_max_positions(self._limits, model.max_positions())
        return model

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        pairs = self.datasets[split]
        # Only fairseq's commands for trained models pass `task_cfg`.
        if split == self.cfg.train_subset and "task_cfg" not in kwargs:
            if self._reads_constraints:
                self.datasets[split] = self._with_sampled_constraints(pairs)
            self._training_data = self.datasets[split]
        elif path := self.cfg.constraints_file:
            constraints = self._constraints.of_file(path, pairs.src_sizes, self._limits[0])
            self.datasets[split] = GivenConstraintsDataset(pairs, self._sep, constraints)

    def _with_sampled_constraints(self, pairs: Any) -> SampledConstraintsDataset:
        cfg = self.cfg
        if cfg.num_batch_buckets or cfg.load_alignments:
            raise LecaError(
                "sampled constraints work with neither --num-batch-buckets nor --load-alignments"
            )
        sources, targets = (
            Sentences(compat.all_tokens(side), offsets_of(side.sizes))
            for side in (pairs.src, pairs.tgt)
        )
        sampler = Sampler(
            cfg.sampler, sources, targets, self.pipeline, cfg.frequent_words, cfg.seed
        )
        return SampledConstraintsDataset(pairs, self._sep, sampler, self._limits)

    def get_batch_iterator(self, dataset: Any, max_tokens: int | None = None, **kwargs: Any) -> Any:
        if isinstance(dataset, SampledConstraintsDataset) and max_tokens:
            dataset.limits = min(self._limits[0], max_tokens), min(self._limits[1], max_tokens)
        key = "required_batch_size_multiple"
        kwargs[key] = compat.batch_size_multiple(kwargs.get(key, 1), dataset is self._training_data)
        return super().get_batch_iterator(dataset, max_tokens, **kwargs)

    def begin_epoch(self, epoch: int, model: Any) -> None:
        if next(model.parameters()).device.type == "cpu":
            tune_process()

    def train_step(self, sample: Any, model: Any, criterion: Any, *args: Any, **kwargs: Any) -> Any:
        weight = next(model.parameters())
        # torch's own attention, which fairseq's models use, is slower in bf16 than without.
        gains = compat.cpu_has_fast_bf16() and not self._stock_model
        wanted = self.cfg.cpu_bf16 == "on" or (self.cfg.cpu_bf16 == "auto" and gains)
        if wanted and weight.device.type == "cpu" and weight.dtype == torch.float32:
            criterion = torch.autocast("cpu", torch.bfloat16)(criterion)
        return super().train_step(sample, model, criterion, *args, **kwargs)

    def begin_valid_epoch(self, epoch: int, model: Any) -> None:
        if isinstance(generator := getattr(self, "sequence_generator", None), Generator):
            generator.forget_weights()

    def build_generator(self, models: Sequence[Any], args: Any, **kwargs: Any) -> Any:
        cfg = self.cfg
        reason = self._stock_search_reason = generation_flags.reason_for_stock_search(
            models, args, cfg
        )
        enforce = cfg.enforce
        if getattr(args, "constraints", None):
            if self.datasets and not cfg.constraints_file:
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
        return Generator(
            models,
            self.pipeline,
            generation_flags.search_options(args, cfg),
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
            kwargs["constraints"] = None  # The terms' text is for our generator alone.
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
        vocabulary = self.pipeline.source.vocabulary

        def encode(text: str) -> list[int]:
            if self._takes_raw_text:
                return self.pipeline.source.encode(text)
            ids = vocabulary.ids(encode_fn(text).split())
            return [id_ if vocabulary.is_text(id_) else UNK for id_ in ids]

        typed = [self._constraints.of_typed_line(line, encode, self._limits[0]) for line in lines]
        self._typed_terms = [terms for _, terms in typed]
        return [torch.tensor(ids) for ids, _ in typed], [len(ids) for ids, _ in typed]

    def build_dataset_for_inference(
        self, src_tokens: Any, src_lengths: Any, constraints: Any = None
    ) -> Any:
        pairs = super().build_dataset_for_inference(src_tokens, src_lengths, constraints)
        terms, self._typed_terms = self._typed_terms, []
        if not any(own.texts for own in terms):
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
