"""Score translations: BLEU, chrF, and how well they use the constraints."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

_LABELS = {
    "bleu": "BLEU",
    "bleu_uncased": "BLEU, uncased",
    "chrf": "chrF",
    "csr": "CSR",
    "window_overlap": "window overlap",
    "term_use": "term use",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--hyp", type=Path, required=True, metavar="FILE", help="translations, as final text")
    add("--ref", type=Path, required=True, metavar="FILE", help="references, line for line")
    add("--constraints", type=Path, metavar="FILE", help="each line's phrases, between tabs")
    add("-t", "--target-lang", metavar="LANG", help="default: Chinese if the references look it")
    add("--json", action="store_true", help="print one JSON object")


def run(args: Namespace) -> None:
    from leca.evaluation.scores import score_files

    scores = score_files(args.hyp, args.ref, args.constraints, args.target_lang)
    if args.json:
        print(json.dumps(scores))
        return
    for key, label in _LABELS.items():
        if scores[key] is not None:
            print(f"{label:<15}{scores[key]:6.1f}  {scores['signatures'].get(key, '')}".rstrip())
