"""Whether two systems' scores really differ, by the paired bootstrap (Koehn 2004), and how."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU

from leca.errors import LecaError
from leca.text.files import atomic_folder

#: The test is two-sided, so an interval leaves out half of `LEVEL` at each end.
RESAMPLES, LEVEL = 1000, 0.05


class Difference(NamedTuple):
    """One system's score less another's, with the ends of its interval."""

    value: float
    low: float
    high: float

    @property
    def significant(self) -> bool:
        return self.low > 0 or self.high < 0

    def __neg__(self) -> Difference:
        return Difference(-self.value, -self.high, -self.low)

    def __str__(self) -> str:
        return f"{self.value:+.1f} [{self.low:+.1f}, {self.high:+.1f}]"


def _metric(chinese: bool) -> BLEU:
    return BLEU(tokenize="zh" if chinese else "13a")


def bleu_differences(
    systems: Mapping[str, Sequence[Sequence[str]]],
    references: Sequence[str],
    chinese: bool,
    seed: int = 1,
) -> dict[str, dict[str, Difference]]:
    return differences(systems, references, _metric(chinese), seed)


def differences(
    systems: Mapping[str, Sequence[Sequence[str]]],
    references: Sequence[str],
    metric: Metric,
    seed: int,
) -> dict[str, dict[str, Difference]]:
    """``result[a][b]``, for each system `a` and each later one `b`.

    A system has one or more runs, which each translate all sentences. Its score is their mean.
    """
    runs = [run for system in systems.values() for run in system]
    resampled = iter(_resampled(runs, references, metric, seed))
    scores = {name: np.mean([next(resampled) for _ in s], axis=0) for name, s in systems.items()}
    found: dict[str, dict[str, Difference]] = {}
    for first, second in combinations(systems, 2):
        gaps = scores[first] - scores[second]
        ends = np.quantile(gaps[1:], [LEVEL / 2, 1 - LEVEL / 2]).tolist()
        found.setdefault(first, {})[second] = Difference(float(gaps[0]), *ends)
    return found


def _resampled(
    runs: Sequence[Sequence[str]], references: Sequence[str], metric: Metric, seed: int
) -> NDArray[np.float64]:
    """[runs, 1 + RESAMPLES]: on the test set itself, then on resamples of its full size."""
    rng, size = np.random.default_rng(seed), len(references)

    @cache  # Systems often agree on a sentence.
    def counts(hypothesis: str, reference: str) -> list[int]:
        # sacreBLEU's own bootstrap uses these two methods too.
        return metric._extract_corpus_statistics([hypothesis], [[reference]])[0]

    rows = zip(references, *runs, strict=True)
    table = np.array([[counts(text, row[0]) for text in row[1:]] for row in rows], float)
    # A sample's counts are the sentences' counts, weighted by how often each was drawn.
    weights = (np.bincount(rng.integers(size, size=size), minlength=size) for _ in range(RESAMPLES))
    sums = np.array([table.sum(0), *(np.tensordot(drawn, table, 1) for drawn in weights)], int)
    by_run = sums.swapaxes(0, 1).tolist()
    return np.array([[metric._compute_score_from_stats(s).score for s in run] for run in by_run])


def write_report(
    outputs: Mapping[str, Sequence[str]], references: Sequence[str], chinese: bool, folder: Path
) -> None:
    """compare-mt's HTML report, as ``index.html`` in a new `folder`.

    Its own bootstrap is left out: that resamples only half of the sentences.
    """
    if not (find_spec("compare_mt") and find_spec("six")):
        raise LecaError("the report needs compare-mt: pip install 'leca[reproduce]'")
    tokenize = _metric(chinese).tokenizer
    with tempfile.TemporaryDirectory() as scratch, atomic_folder(folder) as staged:
        files = [os.path.join(scratch, str(index)) for index in range(1 + len(outputs))]
        for path, lines in zip(files, (references, *outputs.values()), strict=True):
            text = "".join(" ".join(tokenize(line).split()) + "\n" for line in lines)
            Path(path).write_text(text, "utf-8")
        command = [sys.executable, "-X", "utf8", "-m", "compare_mt.compare_mt_main", *files]
        command += ["--compare_scores", "score_type=bleu,bootstrap=0", "--seed", "1"]
        command += ["--output_directory", str(staged), "--sys_names", *outputs]
        done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if done.returncode:
            raise LecaError(f"compare-mt failed: {done.stderr.strip().splitlines()[-1]}")
