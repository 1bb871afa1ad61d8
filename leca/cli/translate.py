"""Translate raw text, a line for a line.

A line is a sentence, then any constraints, between tabs. With --input-format jsonl it is
{"text": "...", "constraints": ["Hund", ["Haus", "Hauses"]], "avoid": ["Hundehaus"]},
where an inner list means any one of these.
"""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from leca.cli.arguments import add_model, add_output, at_least, opened, tell
from leca.errors import InputError, LecaError, SentenceError
from leca.search.options import ENFORCE_MODES, SearchOptions
from leca.text.files import STDIN, read_lines
from leca.text.requests import INPUT_FORMATS, as_they_come

if TYPE_CHECKING:
    from leca.translator import Translation

# Enough lines to sort into even batches, and few enough to keep memory flat.
_LINES_AT_ONCE = 1000


def add_arguments(parser: ArgumentParser) -> None:
    add, defaults = parser.add_argument, SearchOptions
    add("file", nargs="?", type=Path, metavar="FILE", help="default: standard input")
    add_model(parser)
    add_output(parser)
    add("--input-format", choices=list(INPUT_FORMATS), default="tsv")
    add("--json", action="store_true", help="print an object for each line, with each term's fate")
    add(
        "--enforce",
        choices=ENFORCE_MODES,
        default="hard",
        help="default: hard, which guarantees terms",
    )
    add("--beam", type=at_least(1), default=defaults.beam, metavar="N")
    add("--batch-size", type=at_least(1), default=defaults.batch_size, metavar="N")
    add("--early-stop", action="store_true", help="a faster search that may stop too soon")
    add("--full-grid", action="store_true", help="a slower grid, with a whole beam for each bank")
    add("--precision", choices=["fp32", "bf16", "fp16"], default="fp32")
    add("--device", default="cpu", help="such as cuda:0 (default: cpu)")


def run(args: Namespace) -> None:
    path = None if args.file == Path("-") else args.file
    name = path or STDIN
    groups = as_they_come(read_lines(path), max(_LINES_AT_ONCE, args.batch_size))
    if path is not None:  # A missing file is reported before the model takes seconds to load.
        groups = chain(filter(None, [next(groups, None)]), groups)
    from leca.translator import Translator

    translator = Translator.load(args.model, device=args.device, precision=args.precision)
    options = SearchOptions(
        args.beam, early_stop=args.early_stop, full_grid=args.full_grid, batch_size=args.batch_size
    )
    done = 0
    with opened(args.output) as output:
        for lines in groups:
            requests = []
            for number, line in enumerate(lines, done + 1):
                try:
                    requests.append(INPUT_FORMATS[args.input_format](line))
                except LecaError as error:
                    raise InputError(name, number, str(error)) from None
            try:
                results = translator.translate_requests(requests, args.enforce, options)
            except SentenceError as error:
                raise InputError(name, done + error.index + 1, error.cause) from None
            for number, result in enumerate(results, done + 1):
                if result.cut_off:
                    tell(f"{name}:{number}: warning: the translation ran into the length limit")
                print(_as_json(result) if args.json else result.text, file=output)
            output.flush()
            done += len(lines)


def _as_json(result: Translation) -> str:
    record = {
        "source": result.source,
        "translation": result.text,
        "score": round(result.score, 4),
        "constraints": [vars(constraint) for constraint in result.constraints],
    }
    return json.dumps(record, ensure_ascii=False)
