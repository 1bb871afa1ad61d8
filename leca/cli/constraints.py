"""Draw test constraints from references, as the LeCA paper does.

reference: 0 to 4 words of each reference, with neighbours joined into phrases.
interactive: the same, from the words that the model's own translation (--hyp) lacks.
"""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_output, add_target_language, at_least, opened
from leca.errors import LecaError
from leca.text.files import read_lines, read_parallel
from leca.text.words import is_chinese, looks_chinese


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=["reference", "interactive"])
    add("--ref", type=Path, required=True, metavar="FILE")
    add("--hyp", type=Path, metavar="FILE", help="translations made without constraints")
    add("--train", type=Path, metavar="FILE", help="target text to count words in (default: --ref)")
    add(
        "--frequent-words",
        type=at_least(0),
        default=100,
        metavar="N",
        help="never drawn (default: 100)",
    )
    add_target_language(parser)
    add("--seed", type=at_least(0), default=1, metavar="N")
    add_output(parser)


def run(args: Namespace) -> None:
    from leca.evaluation.constraint_sets import WordSplitter, draw_constraints

    if (args.kind == "interactive") != (args.hyp is not None):
        raise LecaError("--hyp goes with the interactive set, and that set needs it")
    rows = list(read_parallel(args.ref, *filter(None, [args.hyp])))
    references = [row[0] for row in rows]
    drafts = [row[1] for row in rows] if args.hyp else None
    splitter = WordSplitter(
        is_chinese(args.target_lang) if args.target_lang else looks_chinese(references)
    )
    counted = read_lines(args.train) if args.train else references
    frequent = splitter.most_frequent(counted, args.frequent_words)
    with opened(args.output) as output:
        for phrases in draw_constraints(references, splitter, frequent, args.seed, drafts):
            print("\t".join(phrases), file=output)
