"""The half of the task that builds models, loads data and trains."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks.translation import TranslationTask

from leca import compat
from leca.data.samplers import SAMPLERS
from leca.data.word_index import Sentences, offsets_of
from leca.engine.jobs import Packer
from leca.errors import InputError, LecaError
from leca.languages import Language, language_of
from leca.nn.adapters import add_adapters
from leca.nn.model import LecaTransformer
from leca.nn.stored_model import OTHER_DICTIONARIES, StoredModel, dictionary_checksum
from leca.tasks.constraint_input import ConstraintInput
from leca.tasks.cpu_training import tune_process
from leca.tasks.dataset import GivenConstraintsDataset, SampledConstraintsDataset
from leca.tasks.dictionary import LecaDictionary
from leca.tasks.optimizer import mark_tables
from leca.tasks.replay import with_replay
from leca.tasks.warm_start import WarmStart
from leca.text.pipeline import Pipeline


class TrainingTask(TranslationTask):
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
        self._model_flags: Any = None
        self._teacher: StoredModel | None = None
        self._limits: tuple[int, int] = self.max_positions()

    def _use_case(self, method: str) -> None:
        self.pipeline = self.pipeline.for_method(method)
        self._constraints = ConstraintInput(self.pipeline, self.cfg)
        if self._takes_raw_text:
            self.src_dict.codec, self.tgt_dict.codec = self.pipeline.source, self.pipeline.target

    @property
    def _packer(self) -> Packer:
        """A batch holds the terms even for a model that cannot read them, so that they print."""
        ties = getattr(self._model_flags, "ties", False)
        return Packer(self.pipeline, True, ties, self._limits[0], self._limits[1] - 1)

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
            method = vars(cfg).setdefault("case", "none" if from_checkpoint else method)
        warm_start = None
        if self.cfg.warm_start and not from_checkpoint:
            if self._stock_model:
                raise LecaError(
                    "--warm-start needs one of LeCA's architectures, such as leca_transformer"
                )
            warm_start = WarmStart(self.cfg.warm_start, self.pipeline, method)
            if self.cfg.sampler != "robust":  # Any other would wear it off.
                vars(cfg).setdefault("formality", False)
            warm_start.shape(cfg)
            self._teacher = warm_start.stored if self.cfg.replay > 0 else None
        elif self.cfg.replay and not from_checkpoint:
            raise LecaError("--replay keeps what a trained model knows: name one with --warm-start")
        elif getattr(cfg, "lora_rank", 0) and not from_checkpoint:
            raise LecaError("--lora-rank adapts a trained model: name one with --warm-start")
        if not self._stock_model:
            self._use_case(method)
            vars(cfg).setdefault("shuffle_segments", self.cfg.sampler == "robust")
            robust = self.cfg.sampler == "robust" and cfg.reads_constraints
            vars(cfg).setdefault("ties", robust and not from_checkpoint)
            if getattr(cfg, "formality", False) and not from_checkpoint:
                self._check_formality_can_be_learned()
            checksum = dictionary_checksum(self.pipeline)
            if vars(cfg).setdefault("dictionary_checksum", checksum) != checksum:
                raise InputError(self.cfg.data, None, OTHER_DICTIONARIES)
            self._model_flags = cfg
        with self._dictionaries_of_model():
            model = super().build_model(cfg, from_checkpoint)
        compat.use_portable_encoder_layers(model)
        if warm_start is not None:
            warm_start.fill(model)
        elif getattr(cfg, "lora_rank", 0):
            add_adapters(model, cfg.lora_rank)
        mark_tables(model)
        self._limits = utils.resolve_max_positions(self._limits, model.max_positions())
        return model

    def _check_formality_can_be_learned(self) -> None:
        if self.cfg.sampler != "robust":
            raise LecaError("only --sampler robust teaches --formality")
        target = language_of(self.pipeline.target.language)
        if type(target).address_of is Language.address_of:
            raise LecaError(
                f"--formality has no rules to tell the informal address in {target.tag}"
            )

    def load_dataset(
        self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any
    ) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        pairs = self.datasets[split]
        # Only fairseq's commands for trained models pass `task_cfg`.
        if split == self.cfg.train_subset and "task_cfg" not in kwargs:
            if self._teacher is not None:
                pairs = with_replay(pairs, self._teacher, self.pipeline, self.cfg)
                self.datasets[split] = pairs
            if self._reads_constraints:
                self.datasets[split] = self._with_sampled_constraints(pairs)
        elif self.cfg.constraints_file or self.cfg.glossary:
            constraints = self._constraints.of_split(split, pairs.src, self._packer)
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
        marks = (getattr(self._model_flags, name, False) for name in ("ties", "formality"))
        sampler = SAMPLERS[cfg.sampler](
            sources, targets, self.pipeline, cfg.frequent_words, cfg.seed, *marks
        )
        return SampledConstraintsDataset(pairs, self._sep, sampler, self._limits)

    def get_batch_iterator(self, dataset: Any, max_tokens: int | None = None, **kwargs: Any) -> Any:
        if isinstance(dataset, SampledConstraintsDataset) and max_tokens:
            dataset.limits = min(self._limits[0], max_tokens), min(self._limits[1], max_tokens)
        return super().get_batch_iterator(dataset, max_tokens, **compat.keeping_every_line(kwargs))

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
