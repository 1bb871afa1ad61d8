"""Translate one sentence, and draw its attention maps and the pointer's gate."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_enforce, add_model, tell
from leca.errors import InputError
from leca.terms.term import Request

_FORMATS = (".png", ".svg", ".pdf")


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("sentence", help="terms may also follow it after tabs")
    add("terms", nargs="*", metavar="TERM")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=", ".join(_FORMATS))
    add_model(parser)
    add_enforce(parser)
    add("--unmasked", action="store_true", help="also show attention to <sep>, </s> and full stops")
    add("--font", type=Path, metavar="FILE", help="default: installed fonts that have the letters")


def run(args: Namespace) -> None:
    if args.output.suffix.lower() not in _FORMATS:
        raise InputError(args.output, None, f"must end in one of {', '.join(_FORMATS)}")
    request = Request.from_tabs("\t".join([args.sentence, *args.terms]))
    from leca.evaluation.plots import plot
    from leca.translator import Translator

    translator = Translator.load(
        args.model, precision="fp32", source=args.source_lang, target=args.target_lang
    )
    seen = translator.inspect(request.text, request.terms, enforce=args.enforce)
    if missing := plot(seen, args.output, not args.unmasked, args.font):
        tell(
            f"warning: no installed font has {''.join(sorted(missing))}, so code points stand in. "
            "Install one, such as Noto Sans CJK, give --font, or write SVG."
        )
    print(seen.translation)
