"""Restore the letter case of translations, given their sources.

This is the case restoration task: the lowercased words are forced, and the model chooses
their case. Score the result with `leca score --restoration`.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_model, add_output, opened
from leca.errors import InputError, SentenceError
from leca.paths import BUNDLED
from leca.text.files import read_parallel


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("source", type=Path, metavar="SOURCE")
    parser.add_argument("target", type=Path, metavar="TARGET", help="its own case is ignored")
    add_model(parser, BUNDLED)
    add_output(parser)


def run(args: Namespace) -> None:
    rows = list(read_parallel(args.source, args.target))
    from leca.translator import Translator

    translator = Translator.load(
        args.model, precision="fp32", source=args.source_lang, target=args.target_lang
    )
    try:
        restored = translator.recase([r[0] for r in rows], [r[1] for r in rows])
    except SentenceError as error:
        raise InputError(f"{args.source} and {args.target}", error.index + 1, error.cause) from None
    with opened(args.output) as output:
        output.writelines(text + "\n" for text in restored)
