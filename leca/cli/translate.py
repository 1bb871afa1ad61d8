"""Translate raw text, a line for a line, or documents and folders of them.

A document is PO, XLIFF, JSON, Android XML, YAML, .properties, HTML, Markdown or DOCX. An output in
one of the first six is updated: its translations stay, and only what is new is translated.

A line is a sentence, then any constraints, between tabs. With --input-format jsonl it is
{"text": "...", "constraints": ["Hund", ["Haus", "Hauses"]], "avoid": ["Hundehaus"]},
where an inner list means any one of these. A constraint may also name the words that it is for,
and be a dictionary form: {"source": "dog", "target": "Köter", "inflect": true}.
"prefix" fixes how the translation begins, and "formality" overrides --formality.
With --input-format text, a tab is just text.
"""

from __future__ import annotations

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from leca.cli.arguments import add_decoding, add_glossary, add_model, at_least, search_options, tell
from leca.cli.translate_direction import Direction
from leca.cli.translate_document import Documents
from leca.cli.translate_jobs import Job, Named, is_stream, jobs_of
from leca.cli.translate_journal import Journal
from leca.cli.translate_lines import Lines
from leca.convert.languages import meant
from leca.documents.formats.opening import DOCUMENT_FORMATS, KEY_VALUE_FORMATS
from leca.documents.requests import LINE_FORMATS
from leca.errors import LecaError
from leca.paths import DEFAULT_MODEL
from leca.terms.term import FORMAL, FORMALITIES
from leca.text.words import counted

_PROGRESS = ".leca-progress"
_USUAL_TARGET = DEFAULT_MODEL.split("-")[1]


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="or a folder (default: standard input)")
    add_model(parser)
    add(
        "-o", "--output", metavar="PATH", help="a file, or for several the folder that mirrors them"
    )
    add("--overwrite", action="store_true", help="translate anew, whatever the output holds")
    add(
        "--previous",
        type=Path,
        metavar="PATH",
        help="the source that the output was made from, to tell which keys have changed",
    )
    add(
        "--memory",
        type=Path,
        action="append",
        metavar="FILE",
        help="TMX, XLIFF or PO, whose translations are reused; of several, the later wins",
    )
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
    search_options(args, args.nbest)
    jobs = jobs_of(args)
    _check_flags(args, jobs)
    journal, tasks = Journal(_journal_path(args, jobs[0])), list[Documents | Lines]()
    for languages, own in _by_direction(jobs, args).items():
        if languages[1] and not (args.target_lang or meant(languages[1], [_USUAL_TARGET])):
            tell(f"translating into {languages[1]}, as a file or its name says; -t overrides that")
        direction = Direction(args, *languages, journal)
        tasks.append(Documents([job for job in own if job.is_document], direction))
        tasks += (Lines(job, direction) for job in own if not job.is_document)
    while tasks:  # A direction's model is let go when its files are done.
        tasks.pop(0).translate()
    if journal.resumed:
        tell(f"{counted(journal.resumed, 'translation')} came from the run that was stopped")
    journal.discard()


def _by_direction(jobs: Sequence[Job], args: Namespace) -> dict[Named, list[Job]]:
    """A file that names no language goes with the others, if those agree."""
    named = [job.direction(args) for job in jobs]
    sources, targets = ({each for each in side if each} for side in zip(*named, strict=True))
    usual = [side.pop() if len(side) == 1 else None for side in (sources, targets)]
    groups: dict[Named, list[Job]] = defaultdict(list)
    for job, (source, target) in zip(jobs, named, strict=True):
        groups[source or usual[0], target or usual[1]].append(job)
    return groups


def _check_flags(args: Namespace, jobs: Sequence[Job]) -> None:
    if any(job.is_document for job in jobs):
        if args.bare:
            raise LecaError("--bare is for lines: it would not keep a document's markup")
        if args.json:
            raise LecaError("--json is for lines, not for a document")
    if args.previous and not args.output:
        raise LecaError("--previous is for updating a translation: name that with -o")
    if args.previous and not any(job.format in KEY_VALUE_FORMATS for job in jobs):
        tell("--previous has no effect: only key-value files need it")


def _journal_path(args: Namespace, job: Job) -> Path | None:
    if job.is_one_of_many:
        return Path(args.output, _PROGRESS)
    if job.source is None or job.output is None or is_stream(job.output):
        return None
    return job.output.with_name(f".{job.output.name}{_PROGRESS}")
