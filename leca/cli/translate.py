"""Translate raw text, a line for a line, or a document: PO, XLIFF, JSON, HTML, Markdown, DOCX.

A line is a sentence, then any constraints, between tabs. With --input-format jsonl it is
{"text": "...", "constraints": ["Hund", ["Haus", "Hauses"]], "avoid": ["Hundehaus"]},
where an inner list means any one of these. A constraint may also name the words that it is for,
and be a dictionary form: {"source": "dog", "target": "Köter", "inflect": true}.
With --input-format text, a tab is just text.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leca.cli.arguments import (
    add_decoding,
    add_glossary,
    add_model,
    add_output,
    at_least,
    load_glossary,
    load_translator,
    opened,
    search_options,
    tell,
)
from leca.cli.translate_document import translate_document
from leca.documents.formats.opening import DOCUMENT_FORMATS, format_of
from leca.documents.requests import INPUT_FORMATS, as_they_come
from leca.errors import InputError, LecaError, SentenceError, each_sentence
from leca.loading import load_languages
from leca.text.files import STDIN, read_lines
from leca.text.words import counted

if TYPE_CHECKING:
    from leca.translator import Translation

# Enough lines to sort into even batches, and few enough to keep memory flat, or a bar moving.
_LINES_AT_ONCE, _LINES_WITH_A_BAR = 1000, 200


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", type=Path, metavar="FILE", help="default: standard input")
    add_model(parser)
    add_output(parser)
    add(
        "--input-format",
        choices=[*INPUT_FORMATS, *DOCUMENT_FORMATS],
        help="default: by FILE's extension, or else tsv",
    )
    add("--json", action="store_true", help="print an object for each line, with each term's fate")
    add_decoding(parser)
    add(
        "--split",
        action=BooleanOptionalAction,
        help="translate a line sentence by sentence (default: with --glossary)",
    )
    add("--nbest", type=at_least(1), default=1, metavar="N", help="with --json, add alternatives")
    add_glossary(parser)


def run(args: Namespace) -> None:
    if args.nbest > 1 and not args.json:
        raise LecaError("--nbest needs --json, so that a line still answers a line")
    options = search_options(args, args.nbest)
    path = None if args.file == Path("-") else args.file
    args.input_format = args.input_format or format_of(path) or "tsv"
    if args.input_format not in INPUT_FORMATS:
        translate_document(args, path, args.input_format)
        return
    name, shows_bar = path or STDIN, _shows_bar(path)
    most = max(_LINES_WITH_A_BAR if shows_bar else _LINES_AT_ONCE, args.batch_size)
    groups = as_they_come(read_lines(path), most)
    # A bad file or glossary is reported before the model takes seconds to load.
    if path is not None:
        groups = chain(filter(None, [next(groups, None)]), groups)
    source, target = args.source_lang, args.target_lang
    glossary = args.glossary and load_glossary(
        args.glossary, args, load_languages(args.model, source, target)
    )
    from tqdm import tqdm

    translator = load_translator(args)
    total = sum(1 for _ in read_lines(path)) if shows_bar and path and path.is_file() else None
    done, terms = 0, Counter[bool]()
    with (
        opened(args.output) as output,
        tqdm(total=total, unit=" lines", leave=False, disable=not shows_bar) as bar,
    ):
        for lines in groups:
            if glossary:  # In a document, a tab at the start indents.
                lines = [line.lstrip("\t") for line in lines]
            try:
                requests = each_sentence(INPUT_FORMATS[args.input_format], lines)
                results = translator.translate_requests(
                    requests, args.enforce, options, glossary, args.split
                )
            except SentenceError as error:
                raise InputError(name, done + error.index + 1, error.cause) from None
            with bar.external_write_mode():
                for number, (request, result) in enumerate(
                    zip(requests, results, strict=True), done + 1
                ):
                    if result.cut_off:
                        tell(f"{name}:{number}: warning: the translation ran into the length limit")
                    line = _as_json(result, request.id, args.nbest) if args.json else result.text
                    print(line, file=output)
                    terms.update(constraint.found for constraint in result.constraints)
                output.flush()
            done += len(lines)
            bar.update(len(lines))
    if glossary:
        tell(
            f"{terms[True]} of {counted(terms.total(), 'term')} applied, in {counted(done, 'line')}"
        )


def _shows_bar(path: Path | None) -> bool:
    """On a terminal, unless somebody is typing there."""
    return sys.stderr.isatty() and not (path is None and sys.stdin.isatty())


def _as_json(result: Translation, id_: object, nbest: int) -> str:
    def fields(translation: Translation) -> dict[str, Any]:
        return {
            "translation": translation.text,
            "score": round(translation.score, 4),
            "constraints": [_without_nulls(vars(term)) for term in translation.constraints],
            "cut_off": translation.cut_off,
        }

    record = _without_nulls({"id": id_, "source": result.source, **fields(result)})
    if nbest > 1:
        record["alternatives"] = list(map(fields, result.alternatives))
    return json.dumps(record, ensure_ascii=False)


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
