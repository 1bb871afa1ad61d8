"""Average checkpoints into one self-contained model folder."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_direction, tell


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("checkpoints", nargs="+", type=Path, metavar="CHECKPOINT")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add(
        "--data",
        type=Path,
        metavar="DIR",
        help="with the dictionaries (default: the checkpoint's data, or its own folder)",
    )
    add("--half", action="store_true", help="store the weights in fp16, at half the size")
    add("--adapter", action="store_true", help="store just the adapter, and its base model's name")
    add_direction(parser)
    add(
        "--tokenizer",
        choices=["none", "moses"],
        help="for data from fairseq-preprocess (default: moses if it has &quot; or @-@)",
    )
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
        args.tokenizer,
        args.source_lang,
        args.target_lang,
    )
    tell(f"packed {len(args.checkpoints)} checkpoint(s) into {args.output}")
