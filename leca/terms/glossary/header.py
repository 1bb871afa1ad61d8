"""What the cells of a table's header say about its columns."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from leca.errors import LecaError
from leca.terms.glossary.entries import tidied
from leca.terms.glossary.languages import Language, language_named
from leca.terms.glossary.status import FIELDS

_SOURCE, _TARGET = "(source|src|from|original)", "(target|tgt|trg|to|translated)"
_TERM = "(terms?|text|string|phrase|word)"
#: Tried in order on a cell's letters, in lowercase.
_ROLES = {
    "source language": f"{_SOURCE}(language|lang|lng|locale)(code)?|sl",
    "target language": f"{_TARGET}(language|lang|lng|locale)(code)?|tl",
    "source": f"{_SOURCE}{_TERM}?|{_TERM}|quelle|quell(text|begriff)|begriff|terme|原文|术语|源文",
    "target": f"{_TARGET}{_TERM}?|translations?|ziel(text|begriff)?"
    "|übersetzung|traduction|译文|翻译",
    **FIELDS,
    "concept": "(concept|entry)?id",
    "language": "lang(uage)?(code)?|sprache",
    "other": "(string|term)id|no|nr|description"
    "|definition|context|domain|category|example|casesensitive|tags?|beschreibung",
}
#: IATE's names begin with a letter for the entry, the language or the term.
_IATE = {"eid": "id", "lcode": "language", "tterm": "term", "tevaluation": "evaluation"}
_LONGEST_HEADING = 60


def _role(text: str) -> str | None:
    letters = "".join(filter(str.isalpha, text.lower()))
    letters = _IATE.get(letters, letters)
    return next((role for role, words in _ROLES.items() if re.fullmatch(words, letters)), None)


@lru_cache(256)
def field_named(name: str) -> str | None:
    """Which of `FIELDS` an XML element or attribute of this name is, if any."""
    role = _role(name) or ("status" if "status" in name.lower() else None)
    return role if role in FIELDS else None


def _read(cell: str, wanted: Sequence[Language]) -> tuple[str | None, Language | None]:
    """The role and language in ``de``, ``Term:English``, ``Notes [fr]`` or ``German term``."""
    cell = tidied(cell)
    if len(cell) > _LONGEST_HEADING:
        return None, None

    def language_of(text: str) -> Language | None:
        given = {str(language).lower(): language for language in wanted}
        language = given.get(text.lower()) or language_named(text)
        # Half of all short words are the code or the name of some rare language.
        common = language and (len(language.code) == 2 or language.among(wanted))
        return language if common else None

    language, role = language_of(cell), _role(cell)
    if language and (not role or language.among(wanted)):
        return None, language
    if role:
        return role, None
    for cut in re.finditer(r"[\s:_(\[-]+", cell):
        before, after = cell[: cut.start()], cell[cut.end() :]
        for word, name in ((before, after), (after, before)):
            if (role := _role(word)) and (language := language_of(name.strip("[]) "))):
                return role, language
    # A status that is not read could force a forbidden term, so any heading with the word counts.
    return (None if re.search(_SOURCE, cell.lower()) else field_named(cell)), None


class StatusColumn(NamedTuple):
    column: int
    field: str
    #: False if it may as well be about another column's term.
    is_certain: bool


@dataclass
class Header:
    cells: Sequence[str]
    #: The columns that hold terms, by language.
    languages: dict[Language, list[int]] = field(default_factory=dict)
    #: Other columns by role, with the language that they are about, if any.
    roles: dict[str, list[tuple[int, Language | None]]] = field(default_factory=dict)

    @classmethod
    def of(cls, cells: Sequence[str], wanted: Sequence[Language]) -> Header:
        header = cls(cells)
        for index, cell in enumerate(cells):
            role, language = _read(cell, wanted)
            if language and role in (None, "source", "target"):
                header.languages.setdefault(language, []).append(index)
            elif role:
                header.roles.setdefault(role, []).append((index, language))
        return header

    def column(self, role: str) -> int | None:
        """The first column with this role that is about no language."""
        return next((i for i, about in self.roles.get(role, ()) if about is None), None)

    def statuses_of(
        self, column: int, language: Language, is_target: bool
    ) -> Iterator[StatusColumn]:
        """The columns that may say how the term in `column` is to be used."""
        sides = [i for role in ("source", "target") for i, _ in self.roles.get(role, ())]
        terms = sorted({column, *chain(*self.languages.values())} if self.languages else sides)
        terms = terms or [column]
        for kind in FIELDS:
            unnamed = [i for i, about in self.roles.get(kind, ()) if about is None]
            is_between = any(terms[0] < i < terms[-1] for i in unnamed)
            follows_each_term = is_between and unnamed[-1] > terms[-1]
            for index, about in self.roles.get(kind, ()):
                before = max((term for term in terms if term < index), default=None)
                if about:
                    meant = [i for one in about.among(self.languages) for i in self.languages[one]]
                    meant = meant or [column] * (about.code == language.code)
                    if column in ([before] if before in meant else meant):
                        yield StatusColumn(index, kind, True)
                elif follows_each_term and before is not None:
                    if before == column:
                        yield StatusColumn(index, kind, True)
                else:  # It is about the whole row, unless it is about another term alone.
                    repeats = [self.cells[i] for i in unnamed].count(self.cells[index]) > 1
                    is_certain = follows_each_term or (
                        before in (None, column, terms[-1]) and not repeats
                    )
                    yield StatusColumn(index, kind, is_target and is_certain)

    def term_columns(
        self, source: Language, target: Language
    ) -> tuple[list[int], list[int]] | None:
        """None if this row does not name both sides."""
        sides = []
        for role, language in (("source", source), ("target", target)):
            meant, plain = language.among(self.languages), self.column(role)
            if len(meant) > 1 and any(
                other.among(self.languages) for other in {source, target} - {language}
            ):
                choices = " and ".join(map(str, meant))
                raise LecaError(
                    f"has columns for {choices}; choose one with -{role[0]} or --columns"
                )
            sides.append(self.languages[meant[0]] if meant else [] if plain is None else [plain])
        return (sides[0], sides[1]) if all(sides) and sides[0] != sides[1] else None

    @property
    def has_a_term_a_row(self) -> bool:
        """Whether it names a concept, a language and one term, as IATE's does."""
        is_paired = self.languages or "target" in self.roles
        return not is_paired and self.roles.keys() >= {"concept", "language", "source"}

    @property
    def is_certain(self) -> bool:
        """Whether the row is a header even though it lacks a side."""
        known = sum(map(len, self.languages.values())) + sum(map(len, self.roles.values()))
        filled = sum(1 for cell in self.cells if cell.strip())
        kinds = len({language.code for language in self.languages}) + len(self.roles)
        return known == filled and kinds > 1 and bool(self.languages or "source" in self.roles)
