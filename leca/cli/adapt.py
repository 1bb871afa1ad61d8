"""Fine-tune a model on your translations, and keep it only if it has become better.

MEMORY is any number of TMX, XLIFF and PO files, or a source and a target file with a text a line.
A part of it is held out, and scored before and after. Run the same command again to resume.
"""

from __future__ import annotations

import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from leca.cli.arguments import add_model, tell
from leca.cli.prepare import corpus_of
from leca.errors import LecaError
from leca.loading import is_public, load_languages, model_for
from leca.paths import model_path
from leca.text.files import read_parallel

_MOST_MINUTES = 7 * 24 * 60


def _minutes(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or not 0 < float(text) <= _MOST_MINUTES:
        raise ArgumentTypeError(f"expected a number above 0, up to {_MOST_MINUTES}, not {text!r}")
    return float(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("memory", nargs="+", metavar="MEMORY")
    add_model(parser)
    add("--minutes", type=_minutes, default=10.0, metavar="N", help="for it all (default: 10)")
    add("-o", "--output", type=Path, required=True, metavar="DIR", help="a new folder")


def run(args: Namespace) -> None:
    start = time.monotonic()
    from leca.adapting import Adaptation
    from leca.data.prepare import Memory

    own = load_languages(args.model, args.source_lang, args.target_lang)
    languages = args.source_lang or own[0], args.target_lang or own[1]
    memory = corpus_of("MEMORY", args.memory, *languages)
    if not isinstance(memory, Memory):
        pairs = [tuple(" ".join(text.split()) for text in pair) for pair in read_parallel(*memory)]
        memory = Memory(str(memory[0]), pairs)
    name = model_for(args.model, args.source_lang, args.target_lang)
    model = str(name if is_public(name) else model_path(name))
    scores = Adaptation(memory, model, own, args.minutes, args.output, tell).run(start)
    change = f"{scores.before:.1f} before, {scores.after:.1f} after"
    if scores.after <= scores.before:
        raise LecaError(f"the model got no better (chrF {change}), so nothing was written")
    print(f"chrF on {scores.held_out} held-out texts: {change}. Use it with --model {args.output}")
