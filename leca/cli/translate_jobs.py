"""Which files a run of ``leca translate`` reads and writes, settled before any work is done."""

from __future__ import annotations

import os
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TextIO

from leca.cli.arguments import DEFAULT_SOURCE, files_in, tell
from leca.cli.receipt import Receipt
from leca.documents.formats.bilingual import is_same_language
from leca.documents.formats.naming import is_other_language, language_of_path
from leca.documents.formats.opening import (
    DOCUMENT_FORMATS,
    KEY_VALUE_FORMATS,
    UPDATED_FORMATS,
    File,
    format_of,
    named_languages,
    unknown_format,
)
from leca.documents.requests import LINE_FORMATS
from leca.errors import InputError, LecaError
from leca.loading import is_public, load_languages
from leca.terms.glossary.languages import language_named
from leca.text.words import counted

#: These hold the source beside its translation, so they can be updated in place.
_KEEP_THEIR_SOURCE = ("po", "xliff")
_READ = (None, *LINE_FORMATS, *DOCUMENT_FORMATS)
#: The source's language and the target's, as far as anything says.
Named = tuple[str | None, str | None]


@dataclass
class Job:
    #: None for standard input, and for standard output.
    source: Path | None
    output: Path | None
    #: None for lines that may have terms after tabs.
    format: str | None
    #: Whether what the output holds is to be replaced.
    overwrites: bool
    previous: Path | None = None
    is_one_of_many: bool = False

    @property
    def is_document(self) -> bool:
        return self.format in DOCUMENT_FORMATS

    @cached_property
    def is_in_place(self) -> bool:
        return _identity(self.source or sys.stdin) == (_identity(self.output) or ())

    @cached_property
    def file(self) -> File:
        return File(self.source, str(self.format))

    @cached_property
    def old(self) -> File | None:
        """The translation to update."""
        if self.format not in UPDATED_FORMATS or self.overwrites or self.is_in_place:
            return None
        if not (self.output and self.output.is_file()) or is_stream(self.output):
            return None
        file = File(self.output, str(self.format))
        return file if file.content.strip() else None

    @cached_property
    def receipt(self) -> Receipt | None:
        if self.format in KEY_VALUE_FORMATS and self.output and not is_stream(self.output):
            return Receipt(self.output, is_new=not self.old)
        return None

    @cached_property
    def previous_file(self) -> File | None:
        """None if the output has had that update: a second would undo what was revised since."""
        if not (self.previous and self.receipt):
            return None
        file = File(self.previous, str(self.format))
        if self.old and self.receipt.has_update(file, self.file, self.old):
            tell(f"{self.output}: has been updated from {file.name}, as {self.receipt.path} says")
            return None
        return file

    def direction(self, args: Namespace) -> Named:
        """By -s and -t. Unless the model has only one, the files may say what those do not."""
        source, target = args.source_lang, args.target_lang
        if self.is_document and _may_choose(args.model) and not (source and target):
            for file in filter(None, (self.file, self.old)):
                own_source, own_target = map(_code, named_languages(file))
                source = source or own_source
                # A template may name the source's language as its target's.
                if own_target and not is_same_language(own_target, source or DEFAULT_SOURCE):
                    target = target or own_target
        # Only its name keeps a key-value file from an update by another language's model.
        asks_name = not args.model or self.format in KEY_VALUE_FORMATS
        if asks_name and not target and self.source and self.output:
            format_ = "folder" if self.is_one_of_many else self.format if self.is_document else None
            target = language_of_path(self.source, self.output, format_, source or DEFAULT_SOURCE)
        return source, target


def _may_choose(model: str | None) -> bool:
    return model is None or is_public(model)


def _code(name: str | None) -> str | None:
    language = language_named(name.partition("@")[0]) if name else None
    return str(language) if language else None


def jobs_of(args: Namespace) -> list[Job]:
    paths, output = args.files, args.output and Path(args.output)
    is_folder = output and (output.is_dir() or args.output.endswith(("/", os.sep)))
    if len(paths) > 1 or any(path.is_dir() for path in paths) or (paths and is_folder):
        jobs = list(_mirrored(paths, output, args))
    else:
        path = paths[0] if paths and paths[0] != Path("-") else None
        if (format_ := _format(path, args)) not in _READ:
            raise unknown_format(str(path))
        jobs = [Job(path, output, format_, args.overwrite, args.previous)]
    _check_outputs(jobs, args)
    return jobs


def _format(path: Path | None, args: Namespace) -> str | None:
    if args.input_format:
        return args.input_format
    format_ = format_of(path, [args.source_lang or DEFAULT_SOURCE])
    if format_ == "other" and args.model and not args.source_lang:
        format_ = format_of(path, load_languages(args.model, None, args.target_lang)[:1])
    return format_ or ("tsv" if args.bare else None)


def _mirrored(paths: Sequence[Path], output: Path | None, args: Namespace) -> Iterator[Job]:
    """Each file has the same place under `output` as under the folder that holds them all."""
    if output is None or Path("-") in paths:
        raise LecaError("several files must all have names, and need a folder: name it with -o")
    if output.exists() and not output.is_dir():
        raise InputError(output, None, "is a file, and several files need a folder")
    if args.previous and not args.previous.is_dir():
        raise InputError(args.previous, None, "is no folder, which --previous must be here")
    folders = (path if path.is_dir() else path.parent for path in paths)
    root = os.path.commonpath(list(map(os.path.abspath, folders)))
    formats, skipped = {}, []
    for given in paths:
        own = args.source_lang or DEFAULT_SOURCE
        for path in _sources_in(given, output, own) if given.is_dir() else [given]:
            format_ = _format(path, args)
            if path == given and format_ not in _READ:
                raise unknown_format(str(path))
            # In a folder, a name without an extension is hardly ever prose.
            if path == given or (format_ in _READ and path.suffix):
                formats[Path(os.path.relpath(path, root))] = path, format_
            else:
                skipped.append(str(path))
    if skipped:
        names = ", ".join(skipped[:3]) + ", …" * (len(skipped) > 3)
        tell(f"passed over {counted(len(skipped), 'file')} in other formats: {names}")
    if not formats:
        raise InputError(paths[0], None, "has no file in a format that LeCA translates")
    for place, (path, format_) in formats.items():
        previous = args.previous and (args.previous / place).exists() and args.previous / place
        place = place.with_suffix(".po") if place.suffix == ".pot" else place
        yield Job(path, output / place, format_, args.overwrite, previous or None, True)


def _sources_in(folder: Path, output: Path, own: str) -> list[Path]:
    """Beside an output such as ``docs/fr``, ``docs/de`` holds translations too."""
    files = files_in(folder, output)
    is_inside = output.resolve().parent.is_relative_to(folder.resolve())
    if is_inside and output.parent.is_dir() and language_of_path(folder, output, "folder", own):
        for other in sorted(output.resolve().parent.iterdir()):
            if other.is_dir() and other != output.resolve() and is_other_language(other.name, own):
                other = folder / other.relative_to(folder.resolve())
                tell(f"passed over {other}, whose name is another language's")
                files = [file for file in files if not file.is_relative_to(other)]
    return files


def _check_outputs(jobs: Sequence[Job], args: Namespace) -> None:
    """No output may take the place of an input or of another, and each must be possible."""
    inputs = [*(job.source or sys.stdin for job in jobs), *(job.previous for job in jobs)]
    read = set(map(_identity, [*inputs, *(args.glossary or ())])) - {None}
    memories = set(map(_identity, args.memory or ())) - {None}
    sources: dict[Path, Path | None] = {}
    for job in jobs:
        if job.output is None or is_stream(job.output):
            continue
        own, keeps = _identity(job.output), job.format in _KEEP_THEIR_SOURCE
        is_lost = own in memories and (job.overwrites or not keeps)
        if is_lost or (own in read and not (keeps and job.is_in_place)):
            raise InputError(job.output, None, "is an input too, and would be lost; change -o")
        if sources.setdefault(job.output, job.source) != job.source:
            cause = f"would be written for both {sources[job.output]} and {job.source}"
            raise InputError(job.output, None, cause)
        if job.output.is_dir():
            raise InputError(job.output, None, "is a folder; name a file")
    for folder, output in {path.resolve().parent: path for path in sources}.items():
        try:
            nearest = next(each for each in (folder, *folder.parents) if each.exists())
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise InputError(output, None, f"cannot be written: {error.strerror}") from None


def _identity(file: Path | TextIO | None) -> tuple[int, int] | None:
    """The same for all names of one file, and None if there is none."""
    with suppress(OSError, ValueError):
        if file is not None:
            status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
            return status.st_dev, status.st_ino
    return None


def is_stream(path: Path) -> bool:
    """A device or a pipe, or a name for wherever standard output goes."""
    if not path.exists() or path.is_dir():
        return False
    return not path.is_file() or _identity(path) in map(_identity, (sys.stdout, sys.stderr))
