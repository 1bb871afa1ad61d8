"""``leca translate`` for documents: the same document comes out, with its text translated."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import shorten
from typing import TYPE_CHECKING

from leca.cli.arguments import summary, tell
from leca.cli.translate_direction import Direction
from leca.cli.translate_jobs import Job
from leca.collector import collector_paused
from leca.documents.formats.document import Document, Fate, Outcome
from leca.documents.formats.key_values import KeyValues
from leca.documents.formats.opening import UPDATED_FORMATS, open_document
from leca.documents.formats.segments import plain
from leca.documents.paragraphs import refuse_dictionaries
from leca.errors import InputError, LecaError
from leca.terms.term import Request, refuse_long
from leca.text.files import atomic_binary_file
from leca.text.words import counted

if TYPE_CHECKING:
    from leca.translator import Translation

_SEGMENTS_AT_ONCE = 500
#: A summary names the others only if there are some.
_ALWAYS_COUNTED = (Fate.TRANSLATED, Fate.LEFT)


class Documents:
    """Making it reads them all, so that a bad one is reported before the model is loaded."""

    def __init__(self, jobs: Sequence[Job], direction: Direction) -> None:
        self._direction = direction
        with collector_paused():
            self._documents = [(job, self._opened(job)) for job in jobs]
        _follow_moved_keys([each for job, each in self._documents if job.format == "android"])
        for _, document in self._documents:
            direction.memory.add(pair._replace(is_draft=True) for pair in document.known)
        for _, document in self._documents:
            document.recall(direction.memory.match)

    def _opened(self, job: Job) -> Document[str] | Document[bytes]:
        if job.format == "docx" and not job.output and sys.stdout.isatty():
            raise LecaError("name the new document with -o")
        languages, anew = self._direction.file_languages, job.overwrites and job.is_in_place
        fillers = job.receipt.fillers if job.receipt else ()
        try:
            document = open_document(job.file, languages, job.old, job.previous_file, anew, fillers)
        except InputError as error:
            if not (job.old and error.file == job.old.name):
                raise
            cause = f"{error.cause}. It is the output, which only --overwrite replaces"
            raise InputError(error.file, error.line, cause) from None
        for segment in document.segments:
            try:
                refuse_long(segment.text)
            except LecaError as error:
                raise InputError(job.file.name, segment.line, str(error)) from None
        return document

    def translate(self) -> None:
        texts = [each.text for _, document in self._documents for each in document.segments]
        if self._direction.glossary:
            refuse_dictionaries(self._direction.glossary, map(Request, texts))
        # Texts of one length fill a batch best.
        results = dict(self._translated(sorted(set(texts), key=lambda text: (len(text), text))))
        for job, document in self._documents:
            self._finish(job, document, results)

    def _translated(self, texts: Sequence[str]) -> Iterator[tuple[str, Translation | LecaError]]:
        from tqdm import tqdm

        formality = self._direction.args.formality
        with tqdm(
            total=len(texts), unit=" segments", leave=False, disable=not texts or None
        ) as bar:
            for start in range(0, len(texts), _SEGMENTS_AT_ONCE):
                group = texts[start : start + _SEGMENTS_AT_ONCE]
                requests = [Request(text, formality=formality) for text in group]
                for text, result in zip(
                    group, self._direction.translated(requests, True), strict=True
                ):
                    if not isinstance(result, LecaError) and result.cut_off:
                        result = LecaError("its translation ran into the length limit")
                    yield text, result
                bar.update(len(group))

    def _finish(
        self,
        job: Job,
        document: Document[str] | Document[bytes],
        results: dict[str, Translation | LecaError],
    ) -> None:
        texts = [segment.text for segment in document.segments]
        done = {text: r for text in texts if not isinstance(r := results[text], LecaError)}
        written = document.translated(
            [r if isinstance(r := results[text], LecaError) else r.text for text in texts],
            [[w.message for w in done[text].warnings] if text in done else [] for text in texts],
        )
        outcomes = list(document.outcomes())
        # Beside Android's strings lie its colours and styles, which no language has of its own.
        if job.is_one_of_many and job.format == "android" and not (outcomes or document.kept):
            return
        if job.receipt:
            if document.remarks and job.previous_file and job.old:
                job.receipt.note_update(job.previous_file, job.file, job.old)
            job.receipt.write(document.fillers)
        _write(job, (job.old or job.file).encoded(written) if isinstance(written, str) else written)
        warnings = _tell_places(job.file.name, document, outcomes)
        for remark in document.remarks:
            tell(remark)
        terms = Counter(term.found for result in done.values() for term in result.constraints)
        counts = summary(terms if self._direction.glossary else None, warnings)
        tell(f"{job.file.name}: {'; '.join([_counts(job, document, outcomes), *counts])}")


def _follow_moved_keys(documents: Sequence[object]) -> None:
    """Android's keys hold for all files of a folder, so a translation may stand in another."""
    files = [each for each in documents if isinstance(each, KeyValues)]
    orphans = {keys: text for file in files for keys, text in file.orphans().items()}
    for file in files:
        file.adopt(orphans)


def _write(job: Job, content: bytes) -> None:
    """A file that would not change is not touched, so that nothing is built anew."""
    before = job.file if job.is_in_place else job.old
    if not job.output:
        sys.stdout.buffer.write(content)
    elif not before or before.content != content:
        with atomic_binary_file(job.output) as output:
            output.write(content)


def _tell_places(
    name: str, document: Document[str] | Document[bytes], outcomes: Sequence[Outcome]
) -> int:
    """List what a reviewer should look at. How many warnings that was."""
    notes = [(line, text, f" is not translated: {cause}") for line, text, cause in document.notes]
    notes += ((s.line, plain(s.source), f": {w}") for s in document.segments for w in s.warnings)
    listed = [(line, f"warning: {_excerpt(text)}{message}") for line, text, message in notes]
    warned = {note[:2] for note in notes}
    for fate, line, text in outcomes:
        if fate == Fate.UNCHANGED and (line, text) not in warned:
            listed.append((line, f"{_excerpt(text)} is {fate.value}"))
    for line, message in sorted(dict.fromkeys(listed), key=lambda each: each[0] or 0):
        tell(str(InputError(name, line, message)))
    return len(set(notes))


def _excerpt(text: str) -> str:
    return repr(shorten(text[:200], 50, placeholder="…"))


def _counts(
    job: Job, document: Document[str] | Document[bytes], outcomes: Sequence[Outcome]
) -> str:
    counts = Counter(outcome.fate for outcome in outcomes) + Counter({Fate.KEPT: document.kept})
    total, flagged = counts.total() - counts[Fate.REMOVED], counts.pop(Fate.FLAGGED, 0)
    counts[Fate.TRANSLATED] += flagged
    always = (*_ALWAYS_COUNTED, *[Fate.KEPT] * (job.format in UPDATED_FORMATS))
    parts = {
        fate: f"{counts[fate]} {fate.value}" for fate in Fate if counts[fate] or fate in always
    }
    parts[Fate.TRANSLATED] += f" ({flagged} flagged)" * bool(flagged)
    return f"{counted(total, document.unit)}: {', '.join(parts.values())}"
