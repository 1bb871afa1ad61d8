"""The one interface of all formats.

document = Html("<p>Click <a href='/'>here</a>.</p>")
texts = [segment.text for segment in document.segments]  # ["Click <g1>here</g1>."]
page = document.translated(["Klicken Sie <g1>hier</g1>."])
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from leca.documents.formats.segments import Piece, Segment, Text, plain, segmented
from leca.documents.sentences import has_words
from leca.errors import LecaError
from leca.terms.protected import protected_spans

if TYPE_CHECKING:
    from leca.documents.formats.bilingual import Pair
    from leca.documents.formats.key_tree import Filler

Content = TypeVar("Content", str, bytes)
#: Such a message in a page, as Angular has them, is no prose.
ICU_CHOICE = re.compile(r"\{\s*\w+\s*,\s*(plural|select|selectordinal|choice)\s*,")
#: Gives a pair with a translation for a message or a plain text, if it knows one.
Recall = Callable[["Pair | str"], "Pair | None"]


class Fate(Enum):
    """What a run did with a segment or a message, as its summary says it."""

    KEPT = "kept"
    REUSED = "reused"
    TRANSLATED = "translated"
    #: Translated, with a warning.
    FLAGGED = "flagged"
    LEFT = "left"
    UNCHANGED = "left as in the source"
    #: An older draft, which gettext will not use.
    FUZZY = "left fuzzy"
    COPIED = "with nothing to translate"
    #: From the old translation. It is not among the source's.
    REMOVED = "removed"


class Outcome(NamedTuple):
    fate: Fate
    line: int | None
    text: str


class Note(NamedTuple):
    """Some text that stays as it is, and why."""

    line: int | None
    text: str
    cause: str


class Passage:
    """Some of a document, as markup and segments."""

    def __init__(self, parts: Iterable[Piece | Segment]) -> None:
        self._parts = list(parts)
        self.segments = [part for part in self._parts if isinstance(part, Segment)]

    @property
    def is_translated(self) -> bool:
        return all(segment.target for segment in self.segments)

    @property
    def is_changed(self) -> bool:
        return any(s.target and s.target is not s.source for s in self.segments)

    @property
    def warnings(self) -> list[str]:
        return [warning for segment in self.segments for warning in segment.warnings]

    def __iter__(self) -> Iterator[Piece]:
        """With each segment's translation, or else its source."""
        for part in self._parts:
            yield from (part.target or part.source) if isinstance(part, Segment) else [part]

    def written(self, escape: Callable[[str], str] = str) -> str:
        return "".join(spelling(piece, escape) for piece in self)


def spelling(piece: Piece, escape: Callable[[str], str] = str) -> str:
    """For the formats whose markup is text."""
    if isinstance(piece, Text):
        return escape(piece.text) if piece.raw is None else piece.raw
    return str(piece.markup)


class Document(ABC, Generic[Content]):
    """A format's constructor finds the segments, and its `write` puts their translations in."""

    #: What its summary counts.
    unit = "segment"

    def __init__(self) -> None:
        #: Those that need a translation.
        self.segments: list[Segment] = []
        #: What is left untranslated.
        self.notes: list[Note] = []
        #: How many had a translation already, which stays.
        self.kept = 0
        #: Those translations, which other messages with the same source then get too.
        self.known: list[Pair] = []
        #: What else its owner should know.
        self.remarks: list[str] = []
        #: Once it is written, the messages that hold their source for want of a translation.
        self.fillers: list[Filler] = []
        self._recalled: set[Segment] = set()

    def recall(self, recall: Recall) -> None:
        """Use the translations that exist already. Their segments leave `segments`."""
        for segment in self.segments:
            if found := recall(segment.text):
                with suppress(LecaError):
                    segment.accept(found.target)
                    segment.is_reused = not found.is_draft
                    self._recalled.add(segment)
        self.segments = [segment for segment in self.segments if segment not in self._recalled]

    def translated(
        self, translations: Sequence[str | LecaError], warnings: Sequence[Sequence[str]] = ()
    ) -> Content:
        """The document with a translation for each segment, and any warnings. Call it once.

        A segment with an error, or whose translation would do damage, stays and gets a note.
        """
        warnings = warnings or [()] * len(translations)
        for segment, translation, own in zip(self.segments, translations, warnings, strict=True):
            try:
                if isinstance(translation, LecaError):
                    raise translation
                segment.accept(translation)
                segment.warnings = own
            except LecaError as error:
                self.notes.append(Note(segment.line, plain(segment.source), str(error)))
        return self.write()

    def outcomes(self) -> Iterator[Outcome]:
        """Once it is translated, for all but those that were `kept`."""
        yield from (Outcome(Fate.LEFT, note.line, note.text) for note in self.notes)
        for segment in (*self._recalled, *self.segments):
            if segment.target is not None:
                yield Outcome(self._fate_of([segment]), segment.line, plain(segment.source))

    def _fate_of(self, segments: Sequence[Segment]) -> Fate:
        """All of `segments` have a target."""
        if self._recalled.issuperset(segments):
            return Fate.REUSED
        if all(segment.target is segment.source for segment in segments):
            texts = (segment.text for segment in segments)
            is_worded = any(has_words(text, protected_spans(text)) for text in texts)
            return Fate.UNCHANGED if is_worded else Fate.COPIED
        return Fate.FLAGGED if any(segment.warnings for segment in segments) else Fate.TRANSLATED

    @abstractmethod
    def write(self) -> Content: ...

    def add(self, pieces: Iterable[Piece], flowing: bool = False, reserved: str = "") -> Passage:
        """Find the segments in `pieces`.

        In `flowing` text, a line break is just a space. The characters of `reserved` have
        no escape, so a translation must have as many of each as its source.
        """
        passage = Passage(segmented(pieces, flowing, reserved))
        for segment in passage.segments:
            if choice := ICU_CHOICE.search(text := plain(segment.source)):
                self.notes.append(Note(segment.line, text, f"it is an ICU {choice[1]} message"))
            else:
                self.segments.append(segment)
        return passage
