"""``leca translate`` for a document: the same document comes out, with its text translated."""

from __future__ import annotations

import sys
from argparse import Namespace
from collections import Counter, defaultdict
from pathlib import Path
from textwrap import shorten

from leca.cli.arguments import load_glossary, load_translator, search_options, summary, tell
from leca.documents.formats.opening import File, open_document
from leca.documents.formats.segments import plain
from leca.documents.paragraphs import refuse_dictionaries
from leca.errors import InputError, LecaError
from leca.loading import load_languages
from leca.terms.term import Request
from leca.text.files import atomic_binary_file
from leca.text.words import counted

_SEGMENTS_AT_ONCE = 500


def translate_document(args: Namespace, path: Path | None, format_: str) -> None:
    if args.json:
        raise LecaError("--json is for lines, not for a document")
    if format_ == "docx" and not args.output and sys.stdout.isatty():
        raise LecaError("name the new document with -o")
    languages = load_languages(args.model, args.source_lang, args.target_lang)
    file = File(path, format_)
    document = open_document(file, languages)
    glossary = args.glossary and load_glossary(args.glossary, args, languages)
    translations: dict[str, str | LecaError] = {}
    warnings: dict[str, list[str]] = defaultdict(list)
    terms, skipped = Counter[bool](), len(document.notes)
    # Texts of one length fill a batch best.
    if texts := sorted({segment.text for segment in document.segments}, key=lambda t: (len(t), t)):
        if glossary:
            refuse_dictionaries(glossary, (Request(segment.text) for segment in document.segments))
        from tqdm import tqdm

        translator, options = load_translator(args), search_options(args)
        translator.check_request(Request("", formality=args.formality))
        with tqdm(total=len(texts), unit=" segments", leave=False, disable=None) as bar:
            for start in range(0, len(texts), _SEGMENTS_AT_ONCE):
                group = texts[start : start + _SEGMENTS_AT_ONCE]
                requests = [Request(text, formality=args.formality) for text in group]
                results = translator.try_requests(requests, args.enforce, options, glossary, True)
                for text, result in zip(group, results, strict=True):
                    if isinstance(result, LecaError):
                        translations[text] = result
                    elif result.cut_off:
                        translations[text] = LecaError("its translation ran into the length limit")
                    else:
                        translations[text] = result.text
                        warnings[text] = [warning.message for warning in result.warnings]
                        terms.update(constraint.found for constraint in result.constraints)
                bar.update(len(group))
    sources = [segment.text for segment in document.segments]
    written = document.translated(
        [translations[s] for s in sources], [warnings[s] for s in sources]
    )
    content = file.encoded(written) if isinstance(written, str) else written
    if args.output:
        with atomic_binary_file(args.output) as output:
            output.write(content)
    else:
        sys.stdout.buffer.write(content)
    notes = [(line, text, f" is not translated: {cause}") for line, text, cause in document.notes]
    notes += ((s.line, plain(s.source), f": {w}") for s in document.segments for w in s.warnings)
    for line, text, message in sorted(notes, key=lambda note: note[0] or 0):
        excerpt = shorten(text, 50, placeholder="…")
        tell(str(InputError(file.name, line, f"warning: {excerpt!r}{message}")))
    done = sum(segment.target is not None for segment in document.segments)
    translated = f"{done} of {counted(len(document.segments) + skipped, 'segment')} translated"
    counts = summary(terms if glossary else None, len(notes))
    tell(f"{file.name}: {', '.join([translated, *counts])}")
