"""A glossary's entries, as they are gathered from a file of any format."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from leca.terms.glossary.options import GlossaryOptions
from leca.terms.term import LONGEST_PHRASE, MAX_TERMS
from leca.text.words import counted

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\xad\u200b\u200e\u200f\u2060\ufeff]")
_DEPRECATED = re.compile(
    r"deprecated|superseded|forbidden|obsolete|not.?recommended|rejected", re.I
)


class Entry(NamedTuple):
    source: str
    #: Any one of these will do. The source itself means "do not translate".
    targets: tuple[str, ...]
    avoid: tuple[str, ...] = ()


def tidied(text: str) -> str:
    """With composed accents, single spaces, and nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def is_deprecated(status: str) -> bool:
    return _DEPRECATED.search(status) is not None


class Gathered:
    """The entries so far, and an account of the rows that gave none."""

    def __init__(self, options: GlossaryOptions) -> None:
        self.options = options
        self.entries: dict[str, Entry] = {}
        #: The line numbers of skipped rows, by reason.
        self.skipped: dict[str, list[int]] = {}
        #: What was decided about the file, for the user to check.
        self.remarks: list[str] = []

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def add(
        self, line: int, sources: Iterable[str], targets: Iterable[str], avoid: Sequence[str] = ()
    ) -> None:
        """One row or concept. Entries with the same source are merged."""
        phrases, wanted = self._terms(sources), self._terms(targets)
        unwanted = self._terms(avoid) if avoid else ()
        if not phrases:
            self.skip(line, "no source term")
        elif not (wanted or unwanted or self.options.keep_untranslated):
            self.skip(line, "no translation")
        elif max(map(len, phrases + wanted + unwanted)) > LONGEST_PHRASE:
            self.skip(line, f"a term of over {LONGEST_PHRASE} characters")
        else:
            for source in phrases:
                self._merge(line, source, wanted or (() if unwanted else (source,)), unwanted)

    def _terms(self, cells: Iterable[str]) -> tuple[str, ...]:
        if self.options.synonyms:
            cells = [part for cell in cells for part in cell.split(self.options.synonyms)]
        return tuple(filter(None, map(tidied, cells)))

    def _merge(
        self, line: int, source: str, targets: tuple[str, ...], avoid: tuple[str, ...]
    ) -> None:
        if known := self.entries.get(source):
            targets, avoid = known.targets + targets, known.avoid + avoid
        if len(targets) + len(avoid) > 1:
            targets = tuple(dict.fromkeys(targets))
            avoid = tuple(term for term in dict.fromkeys(avoid) if term not in targets)
            if max(len(targets), len(avoid)) > MAX_TERMS:
                self.skip(line, f"over {MAX_TERMS} translations of one source")
        self.entries[source] = Entry(source, targets[:MAX_TERMS], avoid[:MAX_TERMS])

    def account(self) -> list[str]:
        skips = [
            f"skipped {counted(len(lines), 'row')} with {reason} "
            f"(line {', '.join(map(str, lines[:3]))}{', …' * (len(lines) > 3)})"
            for reason, lines in self.skipped.items()
        ]
        return self.remarks + skips
