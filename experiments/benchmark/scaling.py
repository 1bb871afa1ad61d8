"""Time and memory of the whole ``leca translate`` process as its input grows."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from experiments.benchmark import corpora
from experiments.timing import timed
from leca.errors import LecaError
from leca.terms.term import MAX_TERMS, Request

_SENTENCES_JOINED = 50


def measure() -> dict[str, Any]:
    sample = corpora.with_reference_constraints(corpora.corpus_folder("tatoeba-en-de"), "test")
    joined = next(r for r in sample.joined(_SENTENCES_JOINED).requests if len(r.terms) >= MAX_TERMS)
    crowded = [Request(joined.text, joined.terms[:MAX_TERMS])]
    count = len(sample.requests)
    runs = {
        "no input": _run([]),
        f"{count:,} lines": _run(sample.requests),
        f"{10 * count:,} lines": _run(sample.requests * 10),
        f"one line of {len(joined.text.split())} words with {MAX_TERMS} terms": _run(crowded),
    }
    return {"runs": runs}


def _run(requests: Sequence[Request]) -> dict[str, float]:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "input.tsv")
        lines = (
            "\t".join([r.text, *(term.spellings[0] for term in r.terms)]) + "\n" for r in requests
        )
        path.write_text("".join(lines), "utf-8")
        command = [sys.executable, "-m", "leca", "translate", "--model", "bundled", str(path)]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        (_, process.returncode, usage), seconds = timed(lambda: os.wait4(process.pid, 0))
    if process.returncode:
        raise LecaError("leca translate failed")
    per_megabyte = 2**20 if sys.platform == "darwin" else 2**10
    return {"seconds": seconds, "peak_mb": usage.ru_maxrss // per_megabyte}
