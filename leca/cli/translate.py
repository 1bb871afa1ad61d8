"""Translate raw text, a line for a line, or a document: PO, XLIFF, JSON, HTML, Markdown, DOCX.

A line is a sentence, then any constraints, between tabs. With --input-format jsonl it is
{"text": "...", "constraints": ["Hund", ["Haus", "Hauses"]], "avoid": ["Hundehaus"]},
where an inner list means any one of these. A constraint may also name the words that it is for,
and be a dictionary form: {"source": "dog", "target": "Köter", "inflect": true}.
"prefix" fixes how the translation begins, and "formality" overrides --formality.
With --input-format text, a tab is just text.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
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
    summary,
    tell,
)
from leca.cli.translate_document import translate_document
from leca.documents.formats.opening import DOCUMENT_FORMATS, format_of
from leca.documents.paragraphs import refuse_dictionaries
from leca.documents.requests import LINE_FORMATS, as_they_come, id_of, request_of
from leca.documents.wrapping import joined
from leca.errors import InputError, LecaError, Result
from leca.loading import load_languages
from leca.search.options import SearchOptions
from leca.terms.term import FORMAL, FORMALITIES, Request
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
        choices=[*LINE_FORMATS, *DOCUMENT_FORMATS],
        help="default: by FILE's extension, or else tsv, unless the tabs look like text",
    )
    add("--json", action="store_true", help="print an object for each line, with each term's fate")
    add("--formality", choices=FORMALITIES, default=FORMAL, help="Sie (the default) or du")
    add_decoding(parser)
    add(
        "--split",
        action=BooleanOptionalAction,
        help="translate a line sentence by sentence (default: unless --bare)",
    )
    add("--bare", action="store_true", help="the model's own output: no cleaning and no checks")
    add("--nbest", type=at_least(1), default=1, metavar="N", help="with --json, add alternatives")
    add_glossary(parser)


def run(args: Namespace) -> None:
    if args.nbest > 1 and not args.json:
        raise LecaError("--nbest needs --json, so that a line still answers a line")
    options = search_options(args, args.nbest)
    path = None if args.file == Path("-") else args.file
    form = args.input_format or format_of(path) or ("tsv" if args.bare else None)
    if form is None or form in LINE_FORMATS:
        _translate_lines(args, path, form, options)
    elif args.bare:
        raise LecaError("--bare is for lines: it would not keep a document's markup")
    else:
        translate_document(args, path, form)


def _translate_lines(
    args: Namespace, path: Path | None, form: str | None, options: SearchOptions
) -> None:
    name, shows_bar = path or STDIN, _shows_bar(path)
    most = max(_LINES_WITH_A_BAR if shows_bar else _LINES_AT_ONCE, args.batch_size)
    languages = load_languages(args.model, args.source_lang, args.target_lang)
    parse = partial(request_of, form=form, languages=languages, formality=args.formality)
    # A file's bad line, or a bad glossary, is reported before the model takes seconds to load.
    file = path if path and (path.is_file() or not path.exists()) else None
    total = file and _check_lines(file, len if args.json else parse)
    glossary = args.glossary and load_glossary(args.glossary, args, languages)
    from tqdm import tqdm

    translator = load_translator(args)
    translator.check_request(Request("", formality=args.formality))
    handling = {"glossary": glossary, "split": args.split, "bare": args.bare}
    if file and not args.json:
        _check_lines(file, lambda line: translator.check_request(parse(line), **handling))
    groups = _groups(file, most) if file else as_they_come(read_lines(path), most)
    if form in (None, "text") and not args.bare and args.split is not False:
        groups = joined(groups, languages[0], most)
    number, failures, warnings, terms = 0, 0, 0, Counter[bool]()
    with (
        opened(args.output) as output,
        tqdm(total=total, unit=" lines", leave=False, disable=not shows_bar) as bar,
    ):
        for lines in groups:
            parsed = [_tried(parse, line) for line in lines]
            requests = [request for request in parsed if isinstance(request, Request)]
            if glossary and not number:  # Later, output would have begun.
                refuse_dictionaries(glossary, requests)
            found = iter(translator.try_requests(requests, args.enforce, options, **handling))
            with bar.external_write_mode():
                for line, request in zip(lines, parsed, strict=True):
                    first, number = number + 1, number + 1 + line.count("\n")
                    result = next(found) if isinstance(request, Request) else request
                    id_ = id_of(line) if args.json and form == "jsonl" else None
                    if isinstance(result, LecaError):
                        if not args.json:
                            raise InputError(name, first, str(result))
                        failures += number + 1 - first
                        tell(f"{name}:{first}: {result}")
                    else:
                        terms.update(constraint.found for constraint in result.constraints)
                        warnings += len(result.warnings)
                        for warning in result.warnings:
                            tell(f"{name}:{first}: warning: {warning.message}")
                    for part in _by_line(result, line.split("\n")):
                        print(_answer(part, id_, args), file=output)
                output.flush()
            bar.update(number - bar.n)
    if counts := summary(terms if glossary else None, warnings):
        tell(f"{', '.join(counts)}, in {counted(number, 'line')}")
    if failures:
        raise InputError(name, None, f"{failures} of {counted(number, 'line')} failed")


def _tried(function: Callable[[str], Result], line: str) -> Result | LecaError:
    try:
        return function(line)
    except LecaError as error:
        return error


def _check_lines(path: Path, check: Callable[[str], object]) -> int:
    """How many lines there are."""
    number = 0
    for number, line in enumerate(read_lines(path), 1):
        if isinstance(error := _tried(check, line), LecaError):
            raise InputError(path, number, str(error))
    return number


def _groups(path: Path, most: int) -> Iterator[list[str]]:
    lines = read_lines(path)
    return iter(lambda: list(islice(lines, most)), [])


def _shows_bar(path: Path | None) -> bool:
    """On a terminal, unless somebody is typing there."""
    return sys.stderr.isatty() and not (path is None and sys.stdin.isatty())


def _by_line(result: Translation | LecaError, lines: list[str]) -> list[Translation | LecaError]:
    """Wrapped prose gets an answer for each of its lines. The first has the terms and warnings."""
    if isinstance(result, LecaError) or len(lines) == 1:
        return [result] * len(lines)

    def part(whole: Translation, index: int) -> Translation:
        others = tuple(part(other, index) for other in whole.alternatives)
        own = replace(whole, constraints=(), warnings=()) if index else whole
        text = whole.text.split("\n")[index]
        return replace(own, source=lines[index], text=text, alternatives=others)

    return [part(result, index) for index in range(len(lines))]


def _answer(result: Translation | LecaError, id_: object, args: Namespace) -> str:
    """On one line, whatever line breaks a text from JSON has."""
    record: dict[str, Any] = {"id": id_}
    if isinstance(result, LecaError):
        record["error"] = str(result)
    elif not args.json:
        return result.text.replace("\r\n", " ").replace("\n", " ")
    else:
        record |= {"source": result.source, **_fields(result)}
        if args.nbest > 1:
            record["alternatives"] = list(map(_fields, result.alternatives))
    return json.dumps(_without_nulls(record), ensure_ascii=False)


def _fields(result: Translation) -> dict[str, Any]:
    terms = ({"text": c.text, "found": c.found, "source": c.source} for c in result.constraints)
    return {
        "translation": result.text,
        "score": round(result.score, 4),
        "constraints": list(map(_without_nulls, terms)),
        "cut_off": result.cut_off,
        "warnings": list(map(asdict, result.warnings)),
    }


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
