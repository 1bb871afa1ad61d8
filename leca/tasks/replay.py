"""``--replay``: the starting model's own translations, added to the training data."""

from __future__ import annotations

import copy
import logging
import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq.data import ConcatDataset, ListDataset

from leca.data.replay import replay_text
from leca.engine.engine import Engine
from leca.errors import LecaError, each_sentence
from leca.inference.linear import dtype_of
from leca.inference.network import Network
from leca.languages import lost_negation
from leca.loading import load_model
from leca.nn.stored_model import StoredModel
from leca.search.options import SearchOptions
from leca.terms.term import Request
from leca.text.files import read_lines
from leca.text.pipeline import Pipeline
from leca.text.vocabulary import EOS

logger = logging.getLogger(__name__)
_SEARCH = SearchOptions(beam=3).for_text()
#: A model that has learned the informal address replays every n-th sentence in it.
_INFORMAL_EVERY = 5


def with_replay(pairs: Any, teacher: StoredModel, pipeline: Pipeline, cfg: Any) -> Any:
    """fairseq's data set `pairs`, with up to ``cfg.replay`` pairs more."""
    if cfg.replay_text:
        lines = [line for line in read_lines(Path(cfg.replay_text)) if line.strip()]
        lines = random.Random(cfg.seed).sample(lines, min(cfg.replay, len(lines)))
    else:
        lines = replay_text(pipeline.source.language, cfg.replay, cfg.seed)
    its_pipeline = pipeline
    if cfg.replay_model:
        languages = pipeline.source.language, pipeline.target.language
        teacher, its_pipeline = load_model(cfg.replay_model, *languages)
    translated = _translated(lines, teacher, its_pipeline)
    logger.info(f"replaying {len(translated)} translations")
    pairs = copy.copy(pairs)
    for index, (side, codec) in enumerate((("src", pipeline.source), ("tgt", pipeline.target))):
        added = [torch.tensor([*codec.encode(pair[index]), EOS]) for pair in translated]
        sizes = np.array(list(map(len, added)), np.int64)
        parts = [getattr(pairs, side), *([ListDataset(added, sizes)] if added else [])]
        setattr(pairs, side, joined := ConcatDataset(parts))
        setattr(pairs, f"{side}_sizes", joined.sizes)
    pairs.sizes = np.stack([pairs.src_sizes, pairs.tgt_sizes], axis=1)
    return pairs


def _translated(
    lines: Sequence[str], teacher: StoredModel, pipeline: Pipeline
) -> list[tuple[str, str]]:
    """Without the translations that a check shows to be wrong, or that only copy their source."""
    cpu, languages = torch.device("cpu"), (pipeline.source.language, pipeline.target.language)
    engine = Engine([Network.of(teacher, pipeline.target, dtype_of("auto", cpu), cpu)], pipeline)
    requests = [Request(line) for line in lines]
    if teacher.settings.formality:
        requests[::_INFORMAL_EVERY] = (
            Request(line, formality="informal") for line in lines[::_INFORMAL_EVERY]
        )
    results = engine.translate(each_sentence(engine.packer.job, requests), "hard", _SEARCH)
    return [
        (line, best.text)
        for line, outputs in zip(lines, results, strict=True)
        if not isinstance(outputs, LecaError)
        and not (best := outputs[0]).cut_off
        and best.text not in ("", line)
        and not lost_negation(line, best.text, languages)
    ]
