"""Check a translation's terms, placeholders, quantities and negations.

FILE is PO, XLIFF or TMX. Or it is a source, and TRANSLATION has a line for each of its lines, or
in JSON a message for each of its keys. The status is 1 if there are findings.
"""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from leca.cli.arguments import add_glossary, load_glossary, tell
from leca.documents.formats.bilingual import Bitext, Pair
from leca.documents.formats.json_messages import read_json
from leca.documents.formats.opening import BILINGUAL_FORMATS, File, format_of, read_bitext
from leca.errors import InputError, LecaError
from leca.evaluation.findings import findings_in
from leca.text.files import read_parallel
from leca.text.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("translation", type=Path, nargs="?", metavar="TRANSLATION")
    add("-s", "--source-lang", metavar="LANG", help="default: the file's, or else en")
    add("-t", "--target-lang", metavar="LANG", help="default: the file's")
    add("--json", action="store_true", help="print an object for each finding")
    add_glossary(parser)


def run(args: Namespace) -> None:
    pairs, (source, target) = _bitext(args)
    if not target:
        raise LecaError("give the translation's language with -t")
    languages, name = (source or "en", target), str(args.translation or args.file)
    glossary = args.glossary and load_glossary(args.glossary, args, languages)
    count = 0
    for pair in pairs:
        for kind, message in findings_in(pair, languages, glossary):
            count += 1
            if args.json:
                fields = {"file": name, "line": pair.line, "kind": kind, "message": message}
                texts = {"source": pair.source, "translation": pair.target}
                print(json.dumps(fields | texts, ensure_ascii=False))
            else:
                print(f"{name}:{pair.line}: {message}")
    sys.stdout.flush()
    tell(f"{name}: {counted(count, 'finding')} in {counted(len(pairs), 'translation')}")
    if count:
        sys.exit(1)


def _bitext(args: Namespace) -> Bitext:
    languages, format_ = (args.source_lang, args.target_lang), format_of(args.file)
    if args.translation is None:
        if format_ not in BILINGUAL_FORMATS:
            raise InputError(
                args.file, None, "is not PO, XLIFF or TMX, so name its translation too"
            )
        return read_bitext(File(args.file, format_), *languages)
    formats = {format_, format_of(args.translation)}
    if formats == {"json"}:
        source, target = File(args.file, "json"), File(args.translation, "json")
        return Bitext(read_json(source.text, source.name, target.text, target.name), languages)
    if formats != {None}:
        raise LecaError("two files must both be plain lines, or both be JSON")
    lines = enumerate(read_parallel(args.file, args.translation), 1)
    return Bitext([Pair(number, source, target) for number, (source, target) in lines], languages)
