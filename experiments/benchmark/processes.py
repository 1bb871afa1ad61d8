"""The start and the peak memory of whole processes."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from experiments import ROOT
from experiments.benchmark.corpora import Sample
from experiments.timing import timed
from leca.errors import LecaError

LECA_TRANSLATE = ("-m", "leca", "translate")
# A child begins with its parent's peak memory, so a small process stands between.
_REPORTER = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Usage(NamedTuple):
    seconds: float
    peak_mb: int


def usage_of(arguments: Sequence[object], lines: Sequence[str] = ()) -> Usage:
    """Of Python with `arguments`, reading `lines`."""
    command = [sys.executable, "-c", _REPORTER, sys.executable, *map(str, arguments)]
    text = "".join(line + "\n" for line in lines).encode()
    done, seconds = timed(
        lambda: subprocess.run(command, input=text, capture_output=True, cwd=ROOT)
    )
    if done.returncode:
        raise LecaError(f"a measured process failed: {done.stderr[-2000:].decode()}")
    return Usage(seconds, int(done.stdout) >> (20 if sys.platform == "darwin" else 10))


def start_and_memory(sample: Sample, runs: int, peer_flags: Sequence[object]) -> dict[str, float]:
    texts = [request.text for request in sample.requests]
    starts = [
        (usage_of(["-c", "import torch"]).seconds, usage_of(LECA_TRANSLATE, texts[:1]).seconds)
        for _ in range(runs)
    ]
    peer = ["-m", "experiments.benchmark.t5_peers", *peer_flags]

    def above(imports: str, arguments: Sequence[object]) -> int:
        return usage_of(arguments, texts).peak_mb - usage_of(["-c", f"import {imports}"]).peak_mb

    return {
        "import_seconds": median(start[0] for start in starts),
        "first_seconds": median(start[1] for start in starts),
        "our_mb": above("leca.translator", LECA_TRANSLATE),
        "ctranslate2_mb": above("ctranslate2, sentencepiece", peer),
    }
