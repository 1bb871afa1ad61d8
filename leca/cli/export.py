"""Convert a model without pointer or case prediction for CTranslate2."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_model, tell
from leca.paths import BUNDLED


def add_arguments(parser: ArgumentParser) -> None:
    add_model(parser, BUNDLED)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder"
    )
    parser.add_argument(
        "--quantization", choices=["int8", "float16", "bfloat16"], help="default: keep fp32"
    )


def run(args: Namespace) -> None:
    from leca.export import export_ctranslate2

    export_ctranslate2(
        args.model, args.output, args.quantization, args.source_lang, args.target_lang
    )
    tell(f"exported to {args.output}")
