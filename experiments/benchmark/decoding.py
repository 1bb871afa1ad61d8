"""The decoding benchmark: the shipped models on news, and a small one on everyday sentences."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from experiments.benchmark import corpora, news, small_model

_NEWS_SENTENCES, _SHORT_SENTENCES = 128, 500


def measure(quick: bool, device: str) -> dict[str, Any]:
    """The `quick` run repeats model-written sentences, and so needs no corpus."""
    if quick:
        long = corpora.written_sample("news.tsv", _NEWS_SENTENCES)
        short = corpora.written_sample("everyday.tsv", _SHORT_SENTENCES)
    else:
        long = corpora.with_reference_constraints(corpora.corpus_folder("wmt-news-en-de"), "test")
        long = long.spread(_NEWS_SENTENCES)
        short = corpora.with_reference_constraints(corpora.corpus_folder("tatoeba-en-de"), "test")
        short = short.spread(_SHORT_SENTENCES)
    runs = 1 if quick else 3
    with TemporaryDirectory() as scratch:
        real = news.measure(long, runs, device, Path(scratch), large=not quick)
        small = small_model.measure(short, runs, device, Path(scratch), extras=not quick)
    return {
        "threads": torch.get_num_threads(),
        "device": device,
        "news": real,
        "small": small,
        "ratios": real.pop("ratios") | small.pop("ratios"),
    }
