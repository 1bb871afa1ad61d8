"""Check a translation's terms, placeholders, quantities and negations, and that it is complete.

FILE is PO, XLIFF or TMX. Or it is a source, and TRANSLATION has a line for each of its lines, or
a message for each of its keys: JSON, Android XML, YAML or .properties. Folders of such files will
do too. The status is 1 if there are findings.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from leca.cli.arguments import DEFAULT_SOURCE, add_glossary, files_in, load_glossary, tell
from leca.cli.receipt import Receipt
from leca.documents.formats.bilingual import Bitext, Gap, Languages, Pair
from leca.documents.formats.naming import language_of_path
from leca.documents.formats.opening import (
    BILINGUAL_FORMATS,
    DOCUMENT_FORMATS,
    KEY_VALUE_FORMATS,
    File,
    format_of,
    read_bitext,
    read_translation,
)
from leca.errors import InputError, LecaError
from leca.evaluation.findings import Finding, findings_in
from leca.terms.glossary import Glossary
from leca.text.files import read_parallel
from leca.text.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("translation", type=Path, nargs="?", metavar="TRANSLATION")
    add("-s", "--source-lang", metavar="LANG", help="default: the file's, or else en")
    add("-t", "--target-lang", metavar="LANG", help="default: the file's, or its name's")
    add(
        "--complete",
        action="store_true",
        help="also report empty PO and XLIFF messages, drafts, and all that equal their source",
    )
    add("--json", action="store_true", help="print an object for each finding")
    add_glossary(parser)


def run(args: Namespace) -> None:
    @cache
    def glossary_for(languages: Languages) -> Glossary | None:
        return args.glossary and load_glossary(args.glossary, args, languages)

    count = 0
    for file, translation in _files(args.file, args.translation):
        pairs, named, gaps = _bitext(file, translation, args)
        name, languages = str(translation or file), _languages(*named)
        glossary = glossary_for(languages)
        # A catalogue's untranslated messages fall back on their source, and many are shipped so.
        found = [(gap, "") for gap in gaps if translation or args.complete or gap.kind != "missing"]
        passed = len(gaps) - len(found)
        for pair in pairs:
            findings = list(findings_in(pair, languages, glossary, args.complete))
            if args.complete and pair.is_draft and not translation:
                findings.append(Finding("draft", "it is marked for review"))
            found += ((Gap(pair.line, *finding, pair.source), pair.target) for finding in findings)
        for gap, target in sorted(found, key=lambda each: each[0].line or 0):
            _print(name, gap, target, args.json)
        sys.stdout.flush()
        counts = f"{counted(len(found), 'finding')} in {counted(len(pairs), 'translation')}"
        others = f"; {passed} untranslated, which --complete reports" if passed else ""
        tell(f"{name}: {counts}{others}")
        count += len(found)
    if count:
        sys.exit(1)


def _print(name: str, finding: Gap, target: str, as_json: bool) -> None:
    if as_json:
        fields = {"file": name, **finding._asdict(), "translation": target}
        print(json.dumps(fields, ensure_ascii=False))
    else:
        print(InputError(name, finding.line, finding.message))


def _files(source: Path, translation: Path | None) -> Iterator[tuple[Path, Path | None]]:
    if not source.is_dir():
        yield source, translation
        return
    if translation and not translation.is_dir():
        raise InputError(translation, None, f"is no folder, as {source} is")
    formats = KEY_VALUE_FORMATS if translation else BILINGUAL_FORMATS
    files = [
        f for f in files_in(source, translation) if format_of(f) in formats and f.suffix != ".pot"
    ]
    if not files:
        kinds = "key-value" if translation else "PO, XLIFF or TMX"
        raise InputError(source, None, f"has no {kinds} file")
    yield from ((file, translation and translation / file.relative_to(source)) for file in files)


def _languages(source: str | None, target: str | None) -> Languages:
    if not target:
        raise LecaError("give the translation's language with -t")
    return source or DEFAULT_SOURCE, target


def _bitext(file: Path, translation: Path | None, args: Namespace) -> Bitext:
    source, target = args.source_lang, args.target_lang
    format_ = format_of(file, [source or DEFAULT_SOURCE])
    if translation is None:
        if format_ not in BILINGUAL_FORMATS:
            raise InputError(file, None, "is not PO, XLIFF or TMX, so name its translation too")
        return read_bitext(File(file, format_), source, target)
    if format_ in KEY_VALUE_FORMATS:
        target = target or language_of_path(file, translation, format_, source or DEFAULT_SOURCE)
        # A folder that lacks a file lacks each of its keys.
        is_lacking = args.file.is_dir() and not translation.exists()
        own = None if is_lacking else File(translation, format_)
        fillers = Receipt(translation, is_new=is_lacking).fillers
        return read_translation(File(file, format_), own, _languages(source, target), fillers)
    # A translation in a format of its own would share its source's extension.
    is_plain = format_ is None or (format_ == "other" and file.suffix != translation.suffix)
    if not is_plain or format_of(translation) in DOCUMENT_FORMATS:
        raise LecaError("two files must both be plain lines, or both in one key-value format")
    lines = enumerate(read_parallel(file, translation), 1)
    return Bitext([Pair(number, text, its) for number, (text, its) in lines], (source, target))
