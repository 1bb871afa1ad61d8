"""The work of ``scripts/gpu.sh``. A stage that fails is recorded, and the others still run."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import torch

from experiments import ROOT
from experiments.records import write_record
from experiments.reproduce.datasets import SEED
from experiments.reproduce.results import Results
from experiments.timing import timed
from leca.cli.arguments import tell
from leca.errors import BAD_INPUT_STATUS, INTERRUPTED_STATUS

_RESULTS = "results/gpu"
ROWS = ("leca-en-de/leca_ptr", "case-en-de/pre_as")
#: Each ends with a line that sums it up. The rows have their own `--runs`, or a model that a CPU
#: had trained there would count as done.
STAGES = {
    "tests": "python -m pytest -q tests/test_gpu.py",
    "benchmark": "bash scripts/benchmark.sh --quick --device cuda",
    "corpora": "bash scripts/download.sh multi30k ntrex news-terms",
    "rows": "bash scripts/reproduce.sh --scale cpu --device cuda --runs runs/gpu "
    f"--results {_RESULTS} {' '.join(ROWS)}",
}


def _run(command: str, root: Path) -> dict[str, Any]:
    tell(f"\n$ {command}")
    last = ""
    with subprocess.Popen(
        shlex.split(command), cwd=root, stdout=subprocess.PIPE, encoding="utf-8", errors="replace"
    ) as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            last = line.strip() or last
    try:
        summary = json.loads(last)
    except ValueError:
        summary = last
    return {"command": command, "status": process.returncode, "summary": summary}


def _scores(results: Results, row: str) -> str:
    if (record := results.get(row)) is None:
        return "not run"
    if "sets" not in record:
        return f"BLEU {record['bleu']:.1f}"
    return "BLEU {bleu:.1f}, CSR {csr:.1f}".format(**record["sets"]["reference"])


def main(root: Path = ROOT) -> int:
    if not torch.cuda.is_available():  # The tests would pass on their stand-in.
        tell(f"gpu.sh: error: torch {torch.__version__} finds no GPU")
        return BAD_INPUT_STATUS
    if not os.environ.get("LECA_DATA"):
        tell("gpu.sh: error: set LECA_DATA to the folder that holds the corpora, or is to")
        return BAD_INPUT_STATUS
    os.environ["LECA_DATA"] = os.path.abspath(os.environ["LECA_DATA"])
    on_gpu, on_cpu, stages = Results(root / _RESULTS), Results(root / "results"), {}
    for name, command in STAGES.items():
        outcome, seconds = timed(partial(_run, command, root))
        stages[name] = {**outcome, "seconds": seconds}
        write_record(on_gpu.path("stages"), "bash scripts/gpu.sh", SEED, {"stages": stages})
    for row in ROWS:
        print(f"{row}: {_scores(on_gpu, row)} (on a CPU: {_scores(on_cpu, row)})")
    failed = [name for name, stage in stages.items() if stage["status"]]
    print(json.dumps({"failed": failed}))
    return int(bool(failed))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED_STATUS)
