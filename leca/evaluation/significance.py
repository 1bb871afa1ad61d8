"""Whether one system's BLEU is really above another's, and how they differ: by compare-mt."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from leca.errors import LecaError
from leca.text.files import atomic_folder

RESAMPLES, LEVEL = 1000, 0.05


def _metric(chinese: bool) -> BLEU:
    if not (find_spec("compare_mt") and find_spec("six")):
        raise LecaError("this needs compare-mt: pip install 'leca[reproduce]'")
    return BLEU(tokenize="zh" if chinese else "13a", effective_order=True)


class _SacreBleuScorer:
    """sacreBLEU for compare-mt, whose own BLEU overrates a sample in which no 4-gram matches."""

    def __init__(self, metric: BLEU) -> None:
        self._metric = metric

    def cache_stats(self, ref: Sequence[str], out: Sequence[str], src: None) -> list[Any]:
        scores = (self._metric.sentence_score(o, [r]) for o, r in zip(out, ref, strict=True))
        return [np.array([[*s.counts, *s.totals, s.sys_len, s.ref_len] for s in scores])]

    def score_cached_corpus(self, sentences: Any, stats: list[Any]) -> tuple[float, None]:
        sums = stats[0][sentences].sum(0).tolist()
        return BLEU.compute_bleu(sums[:4], sums[4:8], sums[8], sums[9], "exp").score, None


def p_values(
    outputs: Mapping[str, Sequence[str]], references: Sequence[str], chinese: bool, seed: int = 1
) -> dict[str, dict[str, float]]:
    """``result[a][b]`` is the share of paired resamples in which `a` does not beat `b`."""
    names = list(outputs)
    directions = list(permutations(range(len(names)), 2))
    scorer = _SacreBleuScorer(_metric(chinese))
    from compare_mt.sign_utils import eval_with_paired_bootstrap

    state = np.random.get_state()
    np.random.seed(seed)  # compare-mt draws from numpy's global stream.
    try:
        wins, _ = eval_with_paired_bootstrap(
            references, list(outputs.values()), None, scorer, directions, RESAMPLES
        )
    finally:
        np.random.set_state(state)
    result: dict[str, dict[str, float]] = {name: {} for name in names}
    for (first, second), (won, *_) in zip(directions, wins, strict=True):
        result[names[first]][names[second]] = 1 - won
    return result


def write_report(
    outputs: Mapping[str, Sequence[str]], references: Sequence[str], chinese: bool, folder: Path
) -> None:
    """compare-mt's HTML report, as ``index.html`` in a new `folder`."""
    tokenize = _metric(chinese).tokenizer
    with tempfile.TemporaryDirectory() as scratch, atomic_folder(folder) as staged:
        files = [os.path.join(scratch, str(index)) for index in range(1 + len(outputs))]
        for path, lines in zip(files, (references, *outputs.values()), strict=True):
            text = "".join(" ".join(tokenize(line).split()) + "\n" for line in lines)
            Path(path).write_text(text, "utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "compare_mt.compare_mt_main", *files]
        command += ["--compare_scores", f"score_type=bleu,bootstrap={RESAMPLES}", "--seed", "1"]
        command += ["--output_directory", str(staged), "--sys_names", *outputs]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise LecaError(f"compare-mt failed: {done.stderr.strip().splitlines()[-1]}")
