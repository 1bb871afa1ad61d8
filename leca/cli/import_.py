"""Store a public model as a self-contained model folder.

It reads T5, Marian (OPUS-MT), M2M100, NLLB and FSMT (wmt19), and runs no code from them.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_direction, tell


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="SOURCE", help="hf:OWNER/NAME, perhaps with @COMMIT, or a folder")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")
    add_direction(parser)


def run(args: Namespace) -> None:
    from leca.packing import import_model

    pipeline = import_model(args.source, args.output, args.source_lang, args.target_lang)
    tell(f"imported {pipeline.source.language}-{pipeline.target.language} into {args.output}")
