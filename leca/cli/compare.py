"""Test whether two systems differ in BLEU, by the paired bootstrap."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_target_language, tell
from leca.errors import InputError
from leca.text.files import read_parallel
from leca.text.words import is_chinese, looks_chinese

#: Resamples of fewer lines than this are too much alike to show the noise.
_LEAST_LINES = 10


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("hyp", type=Path, nargs=2, metavar="FILE", help="the translations of systems A and B")
    add("--ref", type=Path, required=True, metavar="FILE")
    add_target_language(parser)
    add("--report", type=Path, metavar="DIR", help="also write compare-mt's HTML report")


def run(args: Namespace) -> None:
    from leca.evaluation.scores import score
    from leca.evaluation.significance import LEVEL, bleu_differences, write_report

    rows = list(read_parallel(args.ref, *args.hyp))
    if len(rows) < 2:
        raise InputError(args.ref, None, "needs at least two lines to resample")
    references, *texts = zip(*rows, strict=True)
    outputs = dict(zip("AB", texts, strict=True))
    chinese = is_chinese(args.target_lang) if args.target_lang else looks_chinese(references)
    for name, lines in outputs.items():
        print(f"{name}: BLEU {score(lines, references, language=args.target_lang)['bleu']:.1f}")
    systems = {name: [lines] for name, lines in outputs.items()}
    difference = bleu_differences(systems, references, chinese)["A"]["B"]
    print(f"A - B, with its {1 - LEVEL:.0%} interval: {difference}")
    if len(rows) < _LEAST_LINES:
        print(f"No verdict: that takes at least {_LEAST_LINES} lines.")
    elif difference.significant:
        print(f"{'A' if difference.low > 0 else 'B'} is significantly better.")
    else:
        print("The difference is within noise.")
    if args.report:
        write_report(outputs, references, chinese, args.report)
        tell(f"The report is {args.report / 'index.html'}")
