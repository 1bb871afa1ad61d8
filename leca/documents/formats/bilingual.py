"""What the formats that hold both a source and its translation share."""

from __future__ import annotations

from typing import NamedTuple

from leca.errors import InputError
from leca.terms.glossary.languages import given_language

#: The source's and the target's.
Languages = tuple[str, str]


class Pair(NamedTuple):
    #: Where the target is.
    line: int
    source: str
    target: str
    #: Whether it is marked as not yet reviewed.
    is_draft: bool = False
    #: For the singular of a message with plural forms, the source's plural.
    plural: str | None = None


class Bitext(NamedTuple):
    #: The translated messages.
    pairs: list[Pair]
    #: As far as the file names them.
    languages: tuple[str | None, str | None] = (None, None)


def is_same_language(first: str, second: str) -> bool:
    """``de`` is ``de-AT``, ``deu_Latn`` and ``de@formal``."""
    return len({given_language(name.partition("@")[0]).code for name in (first, second)}) == 1


def refuse_other_languages(
    name: str, named: tuple[str | None, str | None], languages: Languages
) -> None:
    """A template may name its source's language as its target's."""
    source, target = named
    if source and not is_same_language(source, languages[0]):
        raise InputError(name, None, f"its source language is {source}, not {languages[0]}")
    if target and not any(is_same_language(target, language) for language in languages):
        raise InputError(name, None, f"its target language is {target}, not {languages[1]}")
