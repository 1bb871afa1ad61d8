"""A glossary's entries, as they are gathered from a file of any format."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from leca.terms.glossary import cells
from leca.terms.glossary.options import GlossaryOptions
from leca.terms.glossary.status import Rated, Status
from leca.terms.term import LONGEST_PHRASE, MAX_TERMS
from leca.text.words import counted

_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\xad\u200b\u200e\u200f\u2060\ufeff]")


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


class Gathered:
    """The entries so far, and an account of the rows that gave none."""

    def __init__(self, options: GlossaryOptions, annotated: bool = False) -> None:
        """A file's terms may be `annotated`, with notes and synonyms. A program's are not."""
        self.options, self._annotated = options, annotated
        self.entries: dict[str, Entry] = {}
        #: The line numbers of skipped rows, by reason.
        self.skipped: dict[str, list[int]] = {}
        #: What was decided about the file, for the user to check.
        self.remarks: list[str] = []
        #: The line numbers of rows about which something was decided, by what that was.
        self._decided: dict[str, list[int]] = {}
        #: For a source, the last line that contradicts another, and all that its rows forbid.
        self._disputes: dict[str, tuple[int, set[str]]] = {}
        self._first_doubt = ""

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def add_rated(self, line: int, sources: Sequence[Rated], targets: Sequence[Rated]) -> None:
        """One row or concept with statuses. A deprecated source may still turn up in a text."""
        phrases = [source.text for source in sources]
        by_status = {
            status: [text for text, own, _ in targets if own is status and text.strip()]
            for status in Status
        }
        avoid = by_status[Status.FORBIDDEN]
        wanted = by_status[Status.PREFERRED] or by_status[Status.ADMITTED]
        doubts = [term.value for term in targets if term.status is Status.DOUBTFUL]
        if doubts:
            self._first_doubt = self._first_doubt or doubts[0][:40]
            self.skip(line, f"a status in doubt, such as {self._first_doubt!r}")
        if any(term.status is Status.UNTRANSLATED for term in (*sources, *targets)):
            for phrase in phrases:
                self.add(line, [phrase], [phrase], avoid)
        elif wanted or avoid or not doubts:
            self.add(line, phrases, wanted, avoid)

    def add(
        self, line: int, sources: Iterable[str], targets: Iterable[str], avoid: Sequence[str] = ()
    ) -> None:
        """One row or concept. Entries with the same source are merged."""
        phrases, wanted = self._terms(sources), self._terms(targets)
        unwanted = self._terms(avoid) if avoid else ()
        if not phrases:
            return self.skip(line, "no source term")
        row = "".join(terms := phrases + wanted + unwanted)
        if len(row) > LONGEST_PHRASE and max(map(len, terms)) > LONGEST_PHRASE:
            return self.skip(line, f"a term of over {LONGEST_PHRASE} characters")
        if self._annotated and (cells.MARK.search(row) or not cells.FILLERS.isdisjoint(wanted)):
            if cells.has_spreadsheet_error(phrases) != cells.has_spreadsheet_error(wanted):
                return self.skip(line, "a spreadsheet's error or formula")
            wanted, unwanted = (
                self._bare(line, phrases, wanted),
                self._bare(line, phrases, unwanted),
            )
        if not (wanted or unwanted or self.options.keep_untranslated):
            return self.skip(line, "no translation")
        for source in phrases:
            self._merge(line, source, wanted or (() if unwanted else (source,)), unwanted)
        return None

    def _terms(self, texts: Iterable[str]) -> tuple[str, ...]:
        if self.options.synonyms:
            texts = [part for text in texts for part in text.split(self.options.synonyms)]
        return tuple(filter(None, map(tidied, texts)))

    def _bare(self, line: int, sources: Sequence[str], targets: Sequence[str]) -> tuple[str, ...]:
        source = " ".join(sources)
        targets = tuple(t for t in targets if t not in cells.FILLERS or source in cells.FILLERS)
        bare = cells.bare(targets, source, part=not self.options.synonyms)
        if bare != targets:
            self._decided.setdefault("dropped notes or parted synonyms in {}", []).append(line)
        elif bare and cells.are_unlike(source, " ".join(bare)):
            what = "took {} as written, which may hold notes, or synonyms for --synonyms to part"
            self._decided.setdefault(what, []).append(line)
        return bare

    def _merge(
        self, line: int, source: str, targets: tuple[str, ...], avoid: tuple[str, ...]
    ) -> None:
        if known := self.entries.get(source):
            targets, avoid = known.targets + targets, known.avoid + avoid
        if len(targets) + len(avoid) > 1:
            targets = tuple(dict.fromkeys(targets))
            if avoid and (both := set(avoid).intersection(targets)):
                self._disputes[source] = line, both.union(self._disputes.get(source, (0, ()))[1])
            avoid = tuple(term for term in dict.fromkeys(avoid) if term not in targets)
            if max(len(targets), len(avoid)) > MAX_TERMS:
                self.skip(line, f"over {MAX_TERMS} translations of one source")
                targets, avoid = targets[:MAX_TERMS], avoid[:MAX_TERMS]
        self.entries[source] = Entry(source, targets, avoid)

    def drop_disputed(self) -> None:
        """One sense of a word may forbid what another needs. That may be chosen, but not forced."""
        for source, (line, forbidden) in self._disputes.items():
            if forbidden.issuperset((entry := self.entries[source]).targets):
                self.skip(line, "a translation that is both wanted and forbidden")
                self.entries[source] = entry._replace(targets=())
                if not entry.avoid:
                    del self.entries[source]

    def account(self) -> list[str]:
        skips = {"skipped {} with " + reason: lines for reason, lines in self.skipped.items()}
        return self.remarks + [
            what.replace("{}", counted(len(lines), "row"), 1)
            + f" (line {', '.join(map(str, lines[:3]))}{', …' * (len(lines) > 3)})"
            for what, lines in (self._decided | skips).items()
        ]
