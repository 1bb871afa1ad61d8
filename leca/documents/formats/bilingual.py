"""What the formats that hold both a source and its translation share."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from leca.documents.formats.messages.syntax import Syntax
from leca.errors import InputError
from leca.terms.glossary.languages import given_language

#: The source's and the target's.
Languages = tuple[str, str]
#: Why a message of a template stays. It may be a translation under a wrong header.
NO_COPY = "it has a target of its own, although the file names the source's language"


class Pair(NamedTuple):
    #: Where the target is.
    line: int
    source: str
    target: str
    #: Whether it is marked as not yet reviewed.
    is_draft: bool = False
    #: For the singular of a message with plural forms, the source's plural.
    plural: str | None = None
    #: Which syntax may stand inside it.
    syntax: Syntax = Syntax.PLAIN
    #: What tells it from other messages with the same source, in a format that has contexts.
    context: str | None = None
    #: For one of a message's plural forms, a number that takes this form.
    number: int | None = None


class Gap(NamedTuple):
    """A translation that a file lacks."""

    line: int | None
    #: ``missing``, or ``plural`` if only a form is.
    kind: str
    message: str
    source: str


class Bitext(NamedTuple):
    #: The translated messages.
    pairs: list[Pair]
    #: As far as the file names them.
    languages: tuple[str | None, str | None] = (None, None)
    gaps: Sequence[Gap] = ()


def is_same_language(first: str, second: str) -> bool:
    """``de`` is ``de-AT``, ``deu_Latn`` and ``de@formal``."""
    return len({given_language(name.partition("@")[0]).code for name in (first, second)}) == 1


def refuse_other_languages(
    name: str, named: tuple[str | None, str | None], languages: Languages
) -> None:
    for side, found, wanted in zip(("source", "target"), named, languages, strict=True):
        if found and not is_same_language(found, wanted):
            raise InputError(name, None, f"its {side} language is {found}, not {wanted}")


def is_copy_of_source(
    language: str | None, languages: Languages, texts: Iterable[tuple[str, str]]
) -> bool:
    """Whether a file with targets in `language` is a template, such as the en.po of ``msginit``.

    Most of its `texts` must agree. Otherwise its header is wrong, or its sources are only keys.
    """
    if not (language and is_same_language(language, languages[0])):
        return False
    copies = [source == target for source, target in texts if target]
    return 2 * sum(copies) >= len(copies)
