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

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from leca.errors import LecaError
from leca.text.files import atomic_folder

RESAMPLES, LEVEL = 1000, 0.05


def _tokenized(lines: Sequence[str], chinese: bool) -> list[list[str]]:
    """As sacreBLEU cuts them, so that compare-mt's BLEU is the one that we report."""
    if not (find_spec("compare_mt") and find_spec("six")):
        raise LecaError("this needs compare-mt: pip install 'leca[reproduce]'")
    tokenizer = BLEU(tokenize="zh" if chinese else "13a").tokenizer
    return [tokenizer(line).split() for line in lines]


def p_values(
    outputs: Mapping[str, Sequence[str]], references: Sequence[str], chinese: bool, seed: int = 1
) -> dict[str, dict[str, float]]:
    """``result[a][b]`` is the share of paired resamples in which `a` does not beat `b`."""
    names = list(outputs)
    directions = list(permutations(range(len(names)), 2))
    texts = [_tokenized(lines, chinese) for lines in (references, *outputs.values())]
    from compare_mt.scorers import BleuScorer
    from compare_mt.sign_utils import eval_with_paired_bootstrap

    state = np.random.get_state()
    np.random.seed(seed)  # compare-mt draws from numpy's global stream.
    try:
        wins, _ = eval_with_paired_bootstrap(
            texts[0], texts[1:], None, BleuScorer(), directions, RESAMPLES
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
    with tempfile.TemporaryDirectory() as scratch, atomic_folder(folder) as staged:
        files = [os.path.join(scratch, str(index)) for index in range(1 + len(outputs))]
        for path, lines in zip(files, (references, *outputs.values()), strict=True):
            text = "".join(" ".join(words) + "\n" for words in _tokenized(lines, chinese))
            Path(path).write_text(text, "utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "compare_mt.compare_mt_main", *files]
        command += ["--compare_scores", f"score_type=bleu,bootstrap={RESAMPLES}", "--seed", "1"]
        command += ["--output_directory", str(staged), "--sys_names", *outputs]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise LecaError(f"compare-mt failed: {done.stderr.strip().splitlines()[-1]}")
