"""Training speed against stock fairseq, and the time to sample constraints for a large corpus."""

from __future__ import annotations

import json
import re
import subprocess
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from fairseq.data.data_utils import load_indexed_dataset

from experiments.benchmark.corpora import SEED, corpus_folder
from experiments.timing import timed
from leca import compat
from leca.data.prepare import prepare
from leca.data.prepare_settings import PrepareSettings
from leca.data.samplers import SAMPLERS
from leca.data.word_index import Sentences, offsets_of
from leca.errors import LecaError
from leca.paths import PACKAGE
from leca.text.pipeline import Pipeline

_UPDATES, _WARM_UP = 20, 5
_LARGE_CORPUS, _SENTENCES_JOINED = 4_500_000, 3
_SHARED = (
    "--encoder-layers 3 --decoder-layers 3 --encoder-embed-dim 256 --encoder-ffn-embed-dim 1024 "
    "--encoder-attention-heads 4 --decoder-attention-heads 4 --encoder-normalize-before "
    "--decoder-normalize-before --share-all-embeddings --dropout 0.1 --label-smoothing 0.1 "
    "--optimizer adam --lr 5e-4 --max-tokens 4000 --cpu --num-workers 0 --no-save "
    f"--disable-validation --log-format json --log-interval {_WARM_UP} --max-update {_UPDATES}"
)
_LECA = ["--user-dir", str(PACKAGE), "--task", "leca_translation", "--arch", "leca_transformer"]
_LECA += ["--criterion", "leca_cross_entropy"]
_STOCK = ["--arch", "transformer", "--criterion", "label_smoothed_cross_entropy"]
_SYSTEMS = {"stock fairseq, fp32": _STOCK, "LeCA+Ptr, fp32": [*_LECA, "--cpu-bf16", "off"]}
if compat.cpu_has_fast_bf16():  # fairseq's own --bf16 is for TPUs alone.
    _SYSTEMS["LeCA+Ptr, bf16"] = _LECA


def measure() -> dict[str, Any]:
    corpus = corpus_folder("tatoeba-en-de")
    with TemporaryDirectory() as scratch:
        data = Path(scratch, "data")
        prepare(
            {"train": (corpus / "train.en", corpus / "train.de")}, data, PrepareSettings("en", "de")
        )
        speeds = {name: _speed(data, flags) for name, flags in _SYSTEMS.items()}
        sampling = _sampling_seconds(data)
    ours, stock = (max(v for k, v in speeds.items() if k.startswith(s)) for s in ("LeCA", "stock"))
    ratios = {
        "training_vs_fairseq": ours / stock,
        "training_vs_fairseq_fp32": speeds["LeCA+Ptr, fp32"] / speeds["stock fairseq, fp32"],
    }
    return {"target_tokens_per_second": speeds, "ratios": ratios, "sampling": sampling}


def _speed(data: Path, flags: list[str]) -> float:
    command = ["fairseq-train", str(data), "--save-dir", str(data / "unused")]
    command += [*flags, *_SHARED.split()]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise LecaError(f"fairseq-train failed: {done.stderr[-2000:]}")
    lines = re.findall(r'\{"epoch": \d+, "update".*', done.stdout + done.stderr)
    logs = map(json.loads, lines[1:])  # The first interval is the warm-up.
    intervals = [(float(log["wpb"]), float(log["wps"])) for log in logs]
    seconds = sum(tokens / speed for tokens, speed in intervals)
    return sum(tokens for tokens, _ in intervals) / seconds


def _sampling_seconds(data: Path) -> dict[str, Any]:
    """The corpus, repeated and with its sentences run together, stands in for WMT."""

    def enlarged(language: str) -> Sentences:
        dataset = load_indexed_dataset(str(data / f"train.en-de.{language}"))
        needed = _LARGE_CORPUS * _SENTENCES_JOINED
        offsets = offsets_of(np.resize(dataset.sizes, needed))[::_SENTENCES_JOINED]
        return Sentences(np.resize(compat.all_tokens(dataset), offsets[-1]), offsets)

    sources, targets = enlarged("en"), enlarged("de")

    def seconds_of(name: str) -> dict[str, float]:
        pipeline = Pipeline.load(data)
        sampler, once = timed(partial(SAMPLERS[name], sources, targets, pipeline, 100, SEED))
        return {"once": once, "each_epoch": timed(lambda: sampler.draw(1).sizes())[1]}

    seconds = {name: seconds_of(name) for name in SAMPLERS}
    return {"pairs": len(targets), "target_tokens": len(targets.tokens), "seconds": seconds}
