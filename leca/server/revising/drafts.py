"""A draft with all the wishes that shaped it, and a revision of it. Both travel as JSON."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from pydantic import TypeAdapter, ValidationError

from leca.errors import LecaError, TranslationWarning
from leca.text.words import Span

#: Comparing two drafts takes time by the square of their length, or more.
_LONGEST = 2000


@dataclass(frozen=True)
class Typed:
    """The translator's own words in the draft. All before the last of them counts as accepted."""

    span: Span
    #: What the model had written there.
    was: str = ""


@dataclass(frozen=True)
class Required:
    """The translator's term for some words of the source."""

    span: Span
    #: Those words as a glossary would list them.
    source: str
    target: str
    inflect: bool


@dataclass(frozen=True)
class Ban:
    words: str
    #: With enough of the words before them to mean one place only.
    phrase: str


@dataclass(frozen=True)
class Mark:
    """Where a term stands on each side."""

    source_span: Span
    target_span: Span | None
    text: str


@dataclass(frozen=True)
class Draft:
    source: str
    text: str = ""
    typed: tuple[Typed, ...] = ()
    required: tuple[Required, ...] = ()
    banned: tuple[Ban, ...] = ()
    #: The glossary's matches that do not count here.
    off: tuple[Span, ...] = ()
    marks: tuple[Mark, ...] = ()
    warnings: tuple[TranslationWarning, ...] = ()

    @property
    def accepted(self) -> int:
        """The length of the beginning that stays when the model translates again."""
        return max((typed.span[1] for typed in self.typed), default=0)


@dataclass(frozen=True)
class Revision:
    kind: Literal["replace", "go_on", "forbid", "write", "allow", "require", "release", "off", "on"]
    span: Span = (0, 0)
    words: str = ""

    @property
    def is_of_source(self) -> bool:
        """Whether `span` is in the source, rather than in the draft."""
        return self.kind in ("require", "release", "off", "on")


_READER = TypeAdapter(tuple[Draft | None, Revision | None])


def read(source: str, draft: object, revision: object) -> tuple[Draft | None, Revision | None]:
    """Check what a client has sent."""
    try:
        old, change = _READER.validate_python((draft, revision))
    except ValidationError as error:
        first = error.errors()[0]
        field, *path = first["loc"]
        where = ".".join(map(str, ["revision" if field else "draft", *path]))
        raise LecaError(f"{where}: {first['msg']}") from None
    if change and not (old and old.source == source):
        raise LecaError("a revision needs a draft of this sentence")
    if old is None:
        return None, None
    if max(map(len, (source, old.source, old.text, change.words if change else ""))) > _LONGEST:
        raise LecaError(f"only sentences of up to {_LONGEST:,} characters can be revised")
    of_source = [*old.off, *(r.span for r in old.required), *(m.source_span for m in old.marks)]
    of_draft = [*(t.span for t in old.typed), *(m.target_span for m in old.marks if m.target_span)]
    if change:
        (of_source if change.is_of_source else of_draft).append(change.span)
    if not (
        all(0 <= start < end <= len(old.source) for start, end in of_source)
        and all(0 <= start <= end <= len(old.text) for start, end in of_draft)
        and len(of_source) + len(of_draft) + len(old.banned) <= _LONGEST
    ):
        raise LecaError("a span lies outside its text")
    phrases = [source, *(ban.phrase for ban in old.banned), *(r.target for r in old.required)]
    if not all(map(str.strip, phrases)):
        raise LecaError("the sentence, a term or a ban is empty")
    return old, change
