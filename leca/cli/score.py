"""Score translations: BLEU, chrF, and how well they use the constraints."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_glossary, add_target_language, load_glossary
from leca.errors import LecaError

_LABELS = {
    "bleu": "BLEU",
    "bleu_uncased": "BLEU, uncased",
    "bleu_tokenized": "tokenized BLEU",
    "bleu_tokenized_uncased": "  uncased",
    "chrf": "chrF",
    "case_precision": "case precision",
    "case_precision_inner": "  inner words",
    "case_recall": "case recall",
    "case_recall_inner": "  inner words",
    "case_f1": "case F1",
    "case_f1_inner": "  inner words",
    "csr": "CSR",
    "echoes": "echoes",
    "window_overlap": "window overlap",
    "term_use": "term use",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--hyp", type=Path, required=True, metavar="FILE", help="translations, as final text")
    add("--ref", type=Path, required=True, metavar="FILE", help="references, line for line")
    add("--constraints", type=Path, metavar="FILE", help="each line's phrases, between tabs")
    add_target_language(parser)
    add("--tokenized", action="store_true", help="add BLEU on Moses tokens, as in the case paper")
    add(
        "--restoration", action="store_true", help="add P, R and F1 for the output of `leca recase`"
    )
    add(
        "--src",
        "--source",
        type=Path,
        metavar="FILE",
        help="the sources, in which --glossary is matched",
    )
    add("-s", "--source-lang", metavar="LANG", help="in the glossary")
    add_glossary(parser)
    add("--json", action="store_true", help="print one JSON object")


def run(args: Namespace) -> None:
    from leca.evaluation.scores import score_files

    if bool(args.glossary) != bool(args.src):
        raise LecaError("--glossary and --src go together: the sources say which terms are due")
    glossary = args.glossary and (load_glossary(args.glossary, args), args.src)
    scores = score_files(
        args.hyp,
        args.ref,
        args.constraints,
        args.target_lang,
        args.tokenized,
        args.restoration,
        glossary,
    )
    if args.json:
        print(json.dumps(scores))
        return
    for key, label in _LABELS.items():
        if scores.get(key) is not None:
            print(f"{label:<15}{scores[key]:6.1f}  {scores['signatures'].get(key, '')}".rstrip())
