"""``leca_translation``: fairseq's translation task, with constraints."""

# No postponed annotations here: fairseq makes its flags from the fields' real types.
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from fairseq import utils
from fairseq.models import ARCH_MODEL_REGISTRY
from fairseq.tasks import register_task
from fairseq.tasks.translation import TranslationConfig, TranslationTask

from leca import compat
from leca.data.dataset import SampledConstraintsDataset
from leca.data.samplers import SAMPLERS, Sampler
from leca.data.word_index import Sentences, offsets_of
from leca.nn.model import LecaTransformer
from leca.tasks.cpu_training import tune_process
from leca.tasks.dictionary import LecaDictionary
from leca.tasks.optimizer import mark_tables
from leca.text.pipeline import Pipeline
from omegaconf import II


def _option(default: Any, help: str, choices: Any = None) -> Any:
    return field(default=default, metadata={"help": help, "choices": choices})


@dataclass
class LecaTranslationConfig(TranslationConfig):
    sampler: str = _option("robust", "how training draws constraints", list(SAMPLERS))
    frequent_words: int = _option(100, "how many of the most frequent words are not drawn")
    cpu_bf16: str = _option("auto", "train in bf16 on a CPU", ["auto", "on", "off"])
    seed: int = II("common.seed")


@register_task("leca_translation", dataclass=LecaTranslationConfig)
class LecaTranslationTask(TranslationTask):
    @classmethod
    def load_dictionary(cls, filename: str) -> Any:
        return LecaDictionary.load(filename)

    @cached_property
    def pipeline(self) -> Pipeline:
        return Pipeline.load(Path(utils.split_paths(self.cfg.data)[0]))

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        vars(cfg).setdefault("shuffle_segments", self.cfg.sampler == "robust")
        vars(cfg).setdefault("constraint_position_start", self.cfg.max_source_positions)
        model = super().build_model(cfg, from_checkpoint)
        mark_tables(model)
        tune_process()
        return model

    def load_dataset(self, split: str, epoch: int = 1, combine: bool = False, **kwargs: Any) -> None:
        super().load_dataset(split, epoch, combine, **kwargs)
        pairs = self.datasets[split]
        if split == self.cfg.train_subset:
            sides = [Sentences(compat.all_tokens(d), offsets_of(d.sizes)) for d in (pairs.src, pairs.tgt)]
            sampler = Sampler(self.cfg.sampler, *sides, self.pipeline, self.cfg.frequent_words, self.cfg.seed)
            self.datasets[split] = SampledConstraintsDataset(pairs, self.pipeline.target.vocabulary.sep, sampler, self.max_positions())

    def train_step(self, sample: Any, model: Any, criterion: Any, *args: Any, **kwargs: Any) -> Any:
        criterion = torch.autocast("cpu", torch.bfloat16)(criterion)
        return super().train_step(sample, model, criterion, *args, **kwargs)
