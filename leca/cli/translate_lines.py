"""``leca translate`` for lines: each gets one line, as soon as its batch is done."""

from __future__ import annotations

import json
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from leca.cli.arguments import opened, summary, tell
from leca.cli.translate_direction import Direction
from leca.cli.translate_jobs import Job
from leca.documents.formats.bilingual import Pair
from leca.documents.paragraphs import refuse_dictionaries
from leca.documents.requests import as_they_come, id_of, request_of
from leca.documents.wrapping import joined
from leca.errors import InputError, LecaError, Result
from leca.terms.term import Request
from leca.text.files import STDIN, read_lines
from leca.text.words import counted

if TYPE_CHECKING:
    from leca.translator import Translation

# Enough lines to sort into even batches, and few enough to keep memory flat, or a bar moving.
_LINES_AT_ONCE, _LINES_WITH_A_BAR = 1000, 200


class Lines:
    """Making it reads a file's lines, so that a bad one is reported before the model is loaded."""

    def __init__(self, job: Job, direction: Direction) -> None:
        self._job, self._direction, self._args = job, direction, direction.args
        path, formality = job.source, self._args.formality
        self._parse = partial(
            request_of, form=job.format, languages=direction.languages, formality=formality
        )
        self._file = path if path and (path.is_file() or not path.exists()) else None
        self._total = self._file and _check_lines(
            self._file, len if self._args.json else self._parse
        )

    def _recalled(self, request: Request) -> Pair | None:
        """A line's own wishes may not be those that the memory's translation was made with."""
        if not self._args.memory or request.terms or request.avoid or request.prefix:
            return None
        return self._direction.memory.match(request.text)

    def _check(self, line: str) -> None:
        if not self._recalled(request := self._parse(line)):
            handling = self._direction.glossary, self._args.split, self._args.bare
            self._direction.translator.check_request(request, *handling)

    def _results(
        self, requests: list[Request], reused: Counter[bool]
    ) -> Iterator[Translation | LecaError]:
        from leca.translator import Translation

        pairs = list(map(self._recalled, requests))
        # An answer has as many lines as its source.
        pairs = [p if p and p.target.count("\n") == p.source.count("\n") else None for p in pairs]
        reused.update(map(bool, pairs))
        new = [request for request, pair in zip(requests, pairs, strict=True) if not pair]
        found = iter(self._direction.translated(new, self._args.split))
        return (
            Translation(pair.source, pair.target, 0.0) if pair else next(found) for pair in pairs
        )

    def _groups(self, most: int) -> Iterator[list[str]]:
        args, file = self._args, self._file
        if not args.memory:  # It is ready, or has failed, before anybody types a line.
            self._direction.translator.check_request(Request(""))
        if file and not args.json:
            _check_lines(file, self._check)
        lines = read_lines(self._job.source)
        groups = iter(lambda: list(islice(lines, most)), []) if file else as_they_come(lines, most)
        if self._job.format in (None, "text") and not args.bare and args.split is not False:
            return joined(groups, self._direction.languages[0], most)
        return groups

    def translate(self) -> None:
        from tqdm import tqdm

        args, glossary, form = self._args, self._direction.glossary, self._job.format
        name, shows_bar = self._job.source or STDIN, _shows_bar(self._job.source)
        groups = self._groups(
            max(_LINES_WITH_A_BAR if shows_bar else _LINES_AT_ONCE, args.batch_size)
        )
        number, failures, warnings, terms, reused = 0, 0, 0, Counter[bool](), Counter[bool]()
        with (
            opened(self._job.output) as output,
            tqdm(total=self._total, unit=" lines", leave=False, disable=not shows_bar) as bar,
        ):
            for lines in groups:
                parsed = [_tried(self._parse, line) for line in lines]
                requests = [request for request in parsed if isinstance(request, Request)]
                if glossary and not number:  # Later, output would have begun.
                    refuse_dictionaries(glossary, requests)
                found = self._results(requests, reused)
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
        counts = [f"{reused[True]} reused"] * bool(args.memory)
        if counts := counts + summary(terms if glossary else None, warnings):
            whose = f"{name}: " * self._job.is_one_of_many
            tell(f"{whose}{', '.join(counts)}, in {counted(number, 'line')}")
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
