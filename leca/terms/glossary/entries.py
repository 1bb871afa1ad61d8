"""A glossary's entries, as they are gathered from a file of any format."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from leca.languages.base import GENDERS
from leca.terms.glossary import cells, grammar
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
    #: Targets, each with the part of speech or the gender that the glossary gives it.
    grammar: tuple[tuple[str, str], ...] = ()

    def labels_of(self, target: str) -> set[str]:
        return {label for labelled, label in self.grammar if labelled == target}


def tidied(text: str) -> str:
    """With composed accents, single spaces, and nothing invisible."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def _without_labels(sources: Sequence[str], targets: Sequence[str]) -> tuple[tuple[str, ...], str]:
    """``check (v)`` as the source ``check``, and its part of speech."""
    bare, labels = zip(*map(grammar.noted, sources), strict=True)
    label = grammar.most_telling(labels)
    if label in GENDERS and label in (grammar.noted(target)[1] for target in targets):
        return tuple(sources), ""  # "Length (m)" is "Länge (m)", in metres.
    return bare, "noun" if label in (*GENDERS, grammar.NOUN_OR_NEUTER) else label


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
        #: The labels in the targets' notes.
        self._notes: set[str] = set()

    def skip(self, line: int, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(line)

    def add_rated(self, line: int, sources: Sequence[Rated], targets: Sequence[Rated]) -> None:
        """One row or concept with statuses. A deprecated source may still turn up in a text."""
        phrases = [source.text for source in sources]
        by_status = {
            status: [term.text for term in targets if term.status is status and term.text.strip()]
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
            # A source's gender is its own, but it shares its part of speech with the targets.
            kind = grammar.most_telling("noun" if s.label in GENDERS else s.label for s in sources)
            self.add(line, phrases, wanted, avoid, {t.text: t.label or kind for t in targets})

    def add(
        self,
        line: int,
        sources: Iterable[str],
        targets: Iterable[str],
        avoid: Sequence[str] = (),
        labels: Mapping[str, str] | None = None,
    ) -> None:
        """One row or concept, with its targets' `labels`. Entries of one source are merged."""
        phrases, wanted = self._terms(sources), self._terms(targets)
        unwanted = self._terms(avoid) if avoid else ()
        if not phrases:
            return self.skip(line, "no source term")
        row = "".join(terms := phrases + wanted + unwanted)
        if len(row) > LONGEST_PHRASE and max(map(len, terms)) > LONGEST_PHRASE:
            return self.skip(line, f"a term of over {LONGEST_PHRASE} characters")
        given: dict[str, str] = {}
        labelled: tuple[tuple[str, str], ...] = ()
        if labels:
            given = {term: label for text, label in labels.items() for term in self._terms([text])}
            labelled = tuple((term, given[term]) for term in wanted if given.get(term))
        if self._annotated and (cells.MARK.search(row) or not cells.FILLERS.isdisjoint(wanted)):
            if cells.has_spreadsheet_error(phrases) != cells.has_spreadsheet_error(wanted):
                return self.skip(line, "a spreadsheet's error or formula")
            phrases, kind = _without_labels(phrases, wanted)
            labelled = tuple(self._labelled(" ".join(phrases), wanted, given, kind))
            wanted, unwanted = (
                self._bare(line, phrases, wanted),
                self._bare(line, phrases, unwanted),
            )
        if not (wanted or unwanted or self.options.keep_untranslated):
            return self.skip(line, "no translation")
        for source in phrases:
            self._merge(line, source, wanted or (() if unwanted else (source,)), unwanted, labelled)
        return None

    def _terms(self, texts: Iterable[str]) -> tuple[str, ...]:
        if self.options.synonyms:
            texts = [part for text in texts for part in text.split(self.options.synonyms)]
        return tuple(filter(None, map(tidied, texts)))

    def _labelled(
        self, source: str, targets: Sequence[str], given: Mapping[str, str], kind: str
    ) -> Iterator[tuple[str, str]]:
        """Each bare target with its note's label, its field's, or the `kind` of its source."""
        for target in targets:
            for synonym in [target] if self.options.synonyms else cells.synonyms(target, source):
                note = grammar.noted(synonym)[1] if "(" not in source else ""
                if note == grammar.NOUN_OR_NEUTER and kind:  # "check (n)" is "Prüfung (n)".
                    note = "noun"
                self._notes.add(note)
                if label := grammar.most_telling([note, given.get(target, ""), kind]):
                    yield from ((term, label) for term in cells.bare([synonym], source, False))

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
        self,
        line: int,
        source: str,
        targets: tuple[str, ...],
        avoid: tuple[str, ...],
        labelled: tuple[tuple[str, str], ...],
    ) -> None:
        if known := self.entries.get(source):
            targets, avoid = known.targets + targets, known.avoid + avoid
            labelled = tuple(dict.fromkeys(known.grammar + labelled))
        if len(targets) + len(avoid) > 1:
            targets = tuple(dict.fromkeys(targets))
            if avoid and (both := set(avoid).intersection(targets)):
                self._disputes[source] = line, both.union(self._disputes.get(source, (0, ()))[1])
            avoid = tuple(term for term in dict.fromkeys(avoid) if term not in targets)
            if max(len(targets), len(avoid)) > MAX_TERMS:
                self.skip(line, f"over {MAX_TERMS} translations of one source")
                targets, avoid = targets[:MAX_TERMS], avoid[:MAX_TERMS]
        self.entries[source] = Entry(source, targets, avoid, labelled)

    def settle_notes(self) -> None:
        """``(n)`` means neuter, except in a file that marks other parts of speech and no gender."""
        if grammar.NOUN_OR_NEUTER not in self._notes:
            return
        is_kind = self._notes & {"verb", "adjective"} and self._notes.isdisjoint(GENDERS)
        meant = {grammar.NOUN_OR_NEUTER: "noun" if is_kind else "neuter"}
        for source, entry in self.entries.items():
            settled = tuple((target, meant.get(label, label)) for target, label in entry.grammar)
            self.entries[source] = entry._replace(grammar=settled)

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
