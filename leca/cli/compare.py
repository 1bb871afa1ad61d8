"""Test whether one system's BLEU is above another's, by compare-mt's paired bootstrap."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_target_language, tell
from leca.errors import InputError
from leca.text.files import read_parallel
from leca.text.words import is_chinese, looks_chinese


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("hyp", type=Path, nargs=2, metavar="FILE", help="the translations of systems A and B")
    add("--ref", type=Path, required=True, metavar="FILE")
    add_target_language(parser)
    add("--report", type=Path, metavar="DIR", help="also write compare-mt's HTML report")


def run(args: Namespace) -> None:
    from leca.evaluation.scores import score
    from leca.evaluation.significance import p_values, write_report

    rows = list(read_parallel(args.ref, *args.hyp))
    if len(rows) < 2:
        raise InputError(args.ref, None, "needs at least two lines to resample")
    references, *texts = zip(*rows, strict=True)
    outputs = dict(zip("AB", texts, strict=True))
    chinese = is_chinese(args.target_lang) if args.target_lang else looks_chinese(references)
    found = p_values(outputs, references, chinese)
    for name, other in ("AB", "BA"):
        bleu = score(outputs[name], references, language=args.target_lang)["bleu"]
        print(f"{name}: BLEU {bleu:.1f}, above {other} with p = {found[name][other]:.3f}")
    if args.report:
        write_report(outputs, references, chinese, args.report)
        tell(f"The report is {args.report / 'index.html'}")
