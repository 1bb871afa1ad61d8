"""Run a measurement, print its tables and, with --record, keep it. The scripts call this."""

from __future__ import annotations

import json
import logging
import sys
from argparse import ArgumentParser
from importlib import import_module
from pathlib import Path

from experiments.benchmark.corpora import SEED
from experiments.records import write_record
from experiments.report.benchmark_tables import TABLES
from leca.errors import BAD_INPUT_STATUS, LecaError


def main() -> int:
    parser = ArgumentParser("python -m experiments.benchmark", description=__doc__)
    parser.add_argument("what", choices=sorted({name.partition(".")[0] for name in TABLES}))
    parser.add_argument("--model", default="bundled", help="the model whose quality to score")
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--record", type=Path, metavar="FILE")
    parser.add_argument("--command", default="", help="how the user started this, for the record")
    args = parser.parse_args()
    logging.basicConfig(level=logging.WARNING)  # Before fairseq can set up its own chatter.
    arguments = {
        "decoding": (args.quick, args.device),
        "quality": (args.model, args.split),
    }
    try:
        module = import_module(f"experiments.benchmark.{args.what}")
        measured = module.measure(*arguments.get(args.what, ()))
    except LecaError as error:
        print(f"benchmark: error: {error}", file=sys.stderr)
        return BAD_INPUT_STATUS
    if args.record:
        write_record(args.record, args.command, SEED, measured)
    left_out = ["decoding.speeds", *["decoding.growth"] * args.quick]
    if "news" not in measured:
        left_out += "decoding.news", "decoding.interface", "decoding.costs"
    for name, table in TABLES.items():
        if name.startswith(args.what) and name not in left_out:
            print(table(measured), end="\n\n")
    if "ratios" in measured:
        print(json.dumps({name: round(ratio, 2) for name, ratio in measured["ratios"].items()}))
    return 0


if __name__ == "__main__":
    sys.exit(main())
