"""The decoding benchmark: the shipped models on news, and a small one on everyday sentences."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch

from experiments.benchmark import corpora, news, plain_model, small_model
from experiments.benchmark.systems import compute_types
from leca.cli.arguments import tell
from leca.terms.glossary import Glossary
from leca.text.files import read_parallel

_NEWS_SENTENCES, _SHORT_SENTENCES, _STRINGS, _TRAINING_PAIRS = 256, 500, 500, 4000


def measure(quick: bool, device: str) -> dict[str, Any]:
    """The `quick` run repeats model-written sentences, and so needs no corpus."""
    if quick:
        long = corpora.written_sample("news.tsv", _NEWS_SENTENCES // 2)
        short = corpora.written_sample("everyday.tsv", _SHORT_SENTENCES)
        strings = corpora.written_sample("interface.tsv", _STRINGS).without_terms()
        terms, pairs = corpora.EXAMPLES / "interface.csv", plain_model.own_translations()
    else:
        long = corpora.with_reference_constraints(corpora.corpus_folder("wmt-news-en-de"), "test")
        long = long.spread(_NEWS_SENTENCES)
        tatoeba = corpora.corpus_folder("tatoeba-en-de")
        short = corpora.with_reference_constraints(tatoeba, "test").spread(_SHORT_SENTENCES)
        strings = corpora.without_constraints(corpora.corpus_folder("ui-en-de"), "test")
        strings = strings.spread(_STRINGS)
        terms = corpora.corpus_folder("glossaries") / "weblate-de.tbx"
        pairs = list(read_parallel(tatoeba / "train.en", tatoeba / "train.de"))
        pairs = pairs[:: len(pairs) // _TRAINING_PAIRS]
    runs, catalogue = 1 if quick else 3, (strings, Glossary.load(terms, "en", "de"))
    with TemporaryDirectory() as name:
        scratch = Path(name)
        plain = plain_model.trained(pairs, scratch / "training")
        parts = {}
        if compute_types(device):
            parts["news"] = news.measure(long, catalogue, runs, device, scratch, large=not quick)
        else:
            tell(f"CTranslate2 cannot run on {device}, so only the small model is raced")
        parts["small"] = small_model.measure(short, plain, runs, device, scratch, extras=not quick)
    ratios = {key: value for part in parts.values() for key, value in part.pop("ratios").items()}
    return {"threads": torch.get_num_threads(), "device": device, **parts, "ratios": ratios}
