"""Average checkpoints into one self-contained model folder."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import tell


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add("--data", type=Path, metavar="DIR", help="the training data (default: the checkpoint's)")
    add("--half", action="store_true", help="store the weights in fp16, at half the size")
    add("--adapter", action="store_true", help="store just the adapter, and its base model's name")
    cutter = parser.add_mutually_exclusive_group()
    for flag in ("--sentencepiece-model", "--bpe-codes"):
        cutter.add_argument(
            flag, type=Path, metavar="FILE", help="for data from fairseq-preprocess"
        )


def run(args: Namespace) -> None:
    from leca.packing import pack

    pack(
        args.checkpoints,
        args.output,
        args.data,
        args.half,
        args.sentencepiece_model,
        args.bpe_codes,
        args.adapter,
    )
    tell(f"packed {len(args.checkpoints)} checkpoint(s) into {args.output}")
